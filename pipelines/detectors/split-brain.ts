import { profileOf } from "../../ingest/systems/index.js";
import { code } from "../../support/shell.js";
import type { Mark } from "../state/observation.js";
import { nodeOf } from "../state/model.js";
import { MINUTE } from "../../support/durations.js";
import { extend, proofOf, type Run } from "../state/run.js";
import { listOf } from "../../support/words.js";
import { sentences, statusCommand } from "./advice/commands.js";
import { joinAnew } from "./advice/membership.js";
import { defineDetector, threshold } from "./detector.js";
import { oddOnesOut, type Dispute } from "./odd-one-out.js";

interface Facts {
  why: "two-leaders" | "bootstrap-mode" | "cluster-id";
  term: number | null;
  clusterIds: string[];
}

interface Memory {
  win?: { node: string; term: number; mark: Mark };
  rival?: { node: string; term: number; mark: Mark };
  mismatches?: Run;
  disputes: Map<string, Dispute>;
  complainers: string[];
}

const QUIET = 10 * MINUTE;

const STILL_GOING = MINUTE;

export const splitBrain = defineDetector<Facts>()({
  kind: "split-brain",
  severity: "critical",
  ending: "state",
  thresholds: { moments: threshold(2, "moments at which members refuse each other's cluster ID") },
  causes: {},
  memory: (): Memory => ({ disputes: new Map(), complainers: [] }),

  on: {
    "election-won"(_, { node, cluster, memory, mark }) {
      if (node?.role !== "leader" || node.term === undefined || memory.win?.node === node.name) {
        if (node?.term !== undefined && node.role === "leader" && memory.win!.term !== node.term)
          memory.win = { node: node.name, term: node.term, mark };
        return;
      }
      const { win } = memory;
      memory.rival = win?.term === node.term && nodeOf(cluster, win.node).role === "leader" ? win : undefined;
      memory.win = { node: node.name, term: node.term, mark };
    },

    "bootstrap-conflict"({ members }, context) {
      const { mark, memory } = context;
      // Servers of different regions log it of each other too, which only their names would show.
      if (members.length === 0) return;
      const { win, rival } = memory;
      const evidence = win && rival ? [mark, rival.mark, win.mark] : [mark];
      const facts: Facts = { why: "bootstrap-mode", term: rival?.term ?? null, clusterIds: [] };
      context.raise("", { subjects: members.map(({ name }) => name), since: mark, evidence, facts });
    },

    "cluster-mismatch"({ peer, ownCluster, peerCluster }, context) {
      const { node, memory, mark, limits } = context;
      if (!node) return;
      if (peer)
        memory.disputes.set(`${node.name} ${peer.name}`, {
          a: node.name,
          b: peer.name,
          blamed: node.leader ? peer.name : node.fresh ? node.name : undefined,
        });
      else if (!memory.complainers.includes(node.name)) memory.complainers.push(node.name);
      const run = (memory.mismatches = extend(memory.mismatches, mark, { forgetAfter: QUIET }));
      if (run.moments < limits.moments) return;
      const subjects = memory.disputes.size > 0 ? oddOnesOut(memory.disputes.values()) : memory.complainers;
      const clusterIds = [ownCluster, peerCluster].flatMap((id) => id ?? []).sort();
      context.raise("", {
        subjects,
        since: run.first,
        evidence: proofOf(run, 1),
        facts: { why: "cluster-id", term: null, clusterIds },
      });
      context.wakeAt(mark.at + QUIET);
    },
  },

  // Members that disagree say so many times a second.
  wake(_, context) {
    const { node, memory, mark } = context;
    if (node?.watched && memory.mismatches?.last.at === mark.at) context.resolve("");
  },

  finish(context) {
    const {
      cluster,
      memory: { win, rival, mismatches, disputes, complainers },
    } = context;
    if (context.open("")) return;
    if (mismatches?.moments === 1 && mismatches.last.at > context.now - STILL_GOING) {
      const subjects = disputes.size > 0 ? oddOnesOut(disputes.values()) : complainers;
      context.raise("", {
        subjects,
        since: mismatches.first,
        evidence: [mismatches.first],
        facts: { why: "cluster-id", term: null, clusterIds: [] },
      });
    }
    // The earlier winner has to outlive the later win, or the cluster was only wiped and started again.
    if (!win || !rival || (nodeOf(cluster, rival.node).heard ?? 0) < win.mark.at) return;
    context.raise("", {
      subjects: [rival.node, win.node],
      since: win.mark,
      evidence: [rival.mark, win.mark],
      facts: { why: "two-leaders", term: win.term, clusterIds: [] },
    });
  },

  explain(story) {
    const { why, term, clusterIds } = story.facts;
    const names = listOf(story.subjects);
    const summaries = {
      "two-leaders": `${names} each won term ${term}, so they lead separate clusters with separate data`,
      "bootstrap-mode": `${names} were both started in bootstrap mode, so each leads a cluster of its own${term === null ? "" : ` (both won term ${term})`}`,
      "cluster-id": `${names} and its peers belong to different clusters${clusterIds.length === 2 ? ` (IDs ${listOf(clusterIds)})` : ""} and refuse each other: one side was started as a new cluster instead of joining`,
    };
    const { saveSnapshot } = profileOf(story).commands;
    return {
      summary: summaries[why],
      remedy: sentences(
        `See with ${statusCommand(story)} which servers are on which side${story.ended ? " now. If there is one side, nothing is left to do" : ""}.`,
        `Save each side to a file of its own${saveSnapshot ? ` with ${code(saveSnapshot)}` : ""}, and choose one: the other's writes are lost.`,
        `Stop each server of the other side, remove any old entry for it, ${joinAnew(story)}.`,
      ),
    };
  },

  runbook: {
    title: "Two clusters where there should be one",
    meaning:
      "Servers that are in contact were bootstrapped apart. Each side has its own log, and raft never merges them.",
    notToBeConfusedWith:
      "Unrelated clusters whose logs share a folder, or an old leader that has not yet noticed its successor.",
    confirm: [
      "Ask each server for its peers and its leader. For etcd, compare the cluster IDs in `etcdctl endpoint status -w json`.",
    ],
    steps: [
      "Take a snapshot of each side, and decide which to keep.",
      "Stop the other side's servers and move their data aside.",
      "Join them anew: with `bootstrap_expect` instead of `bootstrap`, with Vault's `retry_join` and no second `vault operator init`, or with `etcdctl member add` and `--initial-cluster-state=existing`.",
    ],
    dataLoss: "Everything written only to the side that you give up is lost.",
  },
});
