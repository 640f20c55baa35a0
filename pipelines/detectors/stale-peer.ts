import { hostOf, isIp, isLoopback } from "../../ingest/addresses.js";
import { profileOf } from "../../ingest/systems/index.js";
import type { Mark, NamedRef } from "../state/observation.js";
import { nodeOf, serversOf, type ClusterState } from "../state/model.js";
import { MINUTE } from "../../support/durations.js";
import { extendIn, lengthOf, proofOf, type Run } from "../state/run.js";
import { listPeersCommand, onCluster, sentences } from "./advice/commands.js";
import { joinAnew, peerUrlOf } from "./advice/membership.js";
import { forceQuorum } from "./advice/recovery.js";
import { serverNamed } from "./advice/servers.js";
import { defineDetector, threshold, type DetectorContext, type Story } from "./detector.js";
import { listOf } from "../../support/words.js";

interface Facts {
  why: "moved" | "replaced" | "loopback" | "absent" | "refuses-to-start";
  listedAs: string;
  /** Its present address or ID. */
  actual: string | null;
  listedBy: string | null;
  id: string | null;
}

type Context = DetectorContext<Map<string, Run>, Facts, { afterSeconds: number }>;
type Mismatch = Pick<Facts, "why" | "listedAs" | "actual"> & { proof?: Mark };

const FORGET_AFTER = 15 * MINUTE;

function mismatchOf(cluster: ClusterState, { name, id, address }: NamedRef): Mismatch | undefined {
  const node = nodeOf(cluster, name);
  const host = hostOf(address ?? "");
  if (isIp(host) && !isLoopback(host) && node.address && node.address.host !== host) {
    return { why: "moved", listedAs: host, actual: node.address.host, proof: node.address.mark };
  }
  const replaced =
    id && node.id && node.id.id !== id && id.length === node.id.id.length && !profileOf(cluster).raft.namesMembersById;
  return replaced ? { why: "replaced", listedAs: id, actual: node.id!.id, proof: node.id!.mark } : undefined;
}

function used(peer: NamedRef, mismatch: Mismatch | undefined, marks: Mark[], context: Context): void {
  const { memory, mark, limits, node } = context;
  if (!mismatch) return;
  const { proof, ...found } = mismatch;
  const run = extendIn(memory, peer.name, mark, { forgetAfter: FORGET_AFTER });
  if (run.moments < 2 || (lengthOf(run) < limits.afterSeconds && mark.dated)) return;
  const facts = context.open(peer.name) ?? { ...found, listedBy: node?.name ?? null, id: peer.id ?? null };
  context.raise(peer.name, {
    subjects: [peer.name],
    since: run.first,
    evidence: [...marks, ...(proof ? [proof] : []), ...proofOf(run, 1)],
    facts,
  });
}

/** A clause, for a cluster that has a leader. */
function correctEntry(story: Story<Facts>, node: string): string {
  const { why, listedAs } = story.facts;
  const { commands, traits } = profileOf(story);
  const server = serverNamed(story, node);
  // The name of a replaced server may stand for either of its IDs.
  const id = story.facts.id ?? (why === "replaced" ? undefined : server?.listedId);
  const list = listPeersCommand(story, [node]);
  if (id === undefined || !commands.removePeer) return `find the entry for ${listedAs} in ${list}, and correct that`;
  const check = `check in ${list} that ${why === "replaced" ? `${id} is still listed` : `${id} is listed at ${listedAs}`}`;
  const update = why !== "replaced" && commands.updatePeer?.(id, peerUrlOf(story, server) ?? "PEER_URL");
  if (update) return `${check}, and correct it with ${onCluster(story, update, [node])}`;
  const back = traits.leaderAddsServers
    ? `The leader adds ${node} again once gossip has its new address, which can take a minute`
    : `Then stop ${node}, ${joinAnew(story, node)}`;
  return `${check}, and remove that entry with ${onCluster(story, commands.removePeer(id), [node])}. ${back}`;
}

export const stalePeer = defineDetector<Facts>()({
  kind: "stale-peer",
  severity: "warning",
  ending: "state",
  thresholds: { afterSeconds: threshold(10, "how long an old address or ID may stay in use") },
  causes: { "split-brain": "node" },
  effects: { "join-failed": "node" },
  memory: () => new Map<string, Run>(),

  on: {
    "peer-failed"({ peer, via }, context) {
      // A client's list of servers is not a raft configuration, and etcd's errors show only the address that a name resolved to.
      if (via !== "rpc" && (!profileOf(context.cluster).raft.namesMembersById || !context.cluster.leaderless))
        used(peer, mismatchOf(context.cluster, peer), [], context);
    },
    "peer-replaced": ({ peer }, context) =>
      used(peer, { why: "replaced", listedAs: peer.id ?? peer.name, actual: null }, [], context),
    // A lone server whose only voter is somebody else was that voter, before it moved.
    "not-a-voter"(_, context) {
      const { node, mark } = context;
      if (node) extendIn(context.memory, `no vote ${node.name}`, mark);
      const [only, ...others] = node?.configuration?.members ?? [];
      const listedAs = hostOf(only?.address ?? "");
      if (
        profileOf(context.cluster).traits.joinsWithLeadersConfiguration ||
        !node?.address ||
        !only ||
        others.length > 0 ||
        node.stop ||
        !isIp(listedAs) ||
        listedAs === node.address.host
      )
        return;
      if (only.name !== node.name && nodeOf(context.cluster, only.name).heard !== undefined) return;
      const facts: Facts = {
        why: "moved",
        listedAs,
        actual: node.address.host,
        listedBy: node.name,
        id: only.id ?? null,
      };
      context.raise(node.name, {
        subjects: [node.name],
        since: mark,
        evidence: [...node.configuration!.marks, node.address.mark, mark],
        facts,
      });
    },
    "own-address-changed"({ listedAs, actual }, { node, mark, raise }) {
      if (!node) return;
      const facts: Facts = { why: "refuses-to-start", listedAs, actual, listedBy: null, id: null };
      raise(node.name, { subjects: [node.name], since: mark, evidence: [mark], facts });
    },
    "process-phase"({ phase }, { node, open, resolve }) {
      if (node && phase === "ready" && open(node.name)?.why === "refuses-to-start") resolve(node.name);
    },
    "peer-back"({ peer }, context) {
      context.memory.delete(peer);
      context.resolve(peer);
    },
    "member-removed": ({ peer }, context) => context.resolve(peer.name),
  },

  toConfirm: "A new server says the same until a leader has added it, so more of its log would confirm it.",
  atEnd({ cluster, memory, suspect }, isExcerpt) {
    for (const { name, configuration, stop } of isExcerpt && !cluster.leader ? cluster.nodes.values() : []) {
      const run = memory.get(`no vote ${name}`);
      const listed = configuration?.members.map((member) => member.name) ?? [];
      if (!run || stop || !configuration || listed.length === 0 || listed.includes(name)) continue;
      const facts: Facts = { why: "absent", listedAs: listOf(listed), actual: null, listedBy: name, id: null };
      suspect(name, { subjects: [name], since: run.first, evidence: [run.first, ...configuration.marks], facts });
    }
  },

  finish(context) {
    const { cluster } = context;
    // A candidate that still lists itself where it used to be.
    for (const { name, configuration, campaign } of serversOf(cluster)) {
      const own =
        campaign && campaign.moments > 1 && !configuration?.outdated
          ? configuration?.members.find((member) => member.name === name)
          : undefined;
      const { proof, ...found } = (own && mismatchOf(cluster, own)) ?? {};
      if (!own || !proof || context.open(name)) continue;
      // A configuration is listed in one line, or in one for each member.
      const { members, marks } = configuration!;
      const evidence = [marks[members.indexOf(own)] ?? marks[0]!, proof];
      context.raise(name, {
        subjects: [name],
        since: campaign!.first,
        evidence,
        facts: { ...(found as Mismatch), listedBy: name, id: own.id ?? null },
      });
    }
    // Every other server reaches itself at a loopback address.
    const { members = [], marks = [] } = cluster.configuration ?? {};
    const local = members.filter(({ address }) => address && isLoopback(hostOf(address)));
    if (local.length !== 1 || members.filter(({ address }) => address).length < 2) return;
    const [{ name, address, id }] = local as [NamedRef];
    const facts: Facts = { why: "loopback", listedAs: address!, actual: null, listedBy: null, id: id ?? null };
    context.raise(name, { subjects: [name], since: marks[0]!, evidence: marks.slice(0, 3), facts });
  },

  explain(story) {
    const { why, listedAs, actual, listedBy } = story.facts;
    const [node = ""] = story.subjects;
    const { leader } = story.present();
    const lister = listedBy === node ? `${node} lists itself` : `${listedBy ?? "The configuration"} lists ${node}`;
    if (why === "absent") {
      return {
        summary: `${node} is not among the servers of its own configuration (${listedAs}), so it never stands for election`,
        remedy: `If ${node} used to have one of those names or addresses, give it that one back. Otherwise it has to be added by a cluster that has a leader.`,
      };
    }
    if (why === "refuses-to-start") {
      return {
        summary: `etcd's member list has ${node} at ${listedAs}, but it now runs at ${actual}, and so does not start`,
        remedy: `Give ${node} the address ${listedAs} back, which loses nothing. Otherwise, if the other servers have a quorum, remove it there and join it anew. Keep servers' addresses fixed.`,
      };
    }
    const summaries = {
      moved: `${lister} at ${listedAs}, an old address: it now runs at ${actual}`,
      replaced: `${lister} under the old ID ${listedAs}${actual ? `, but it now has the ID ${actual}` : ", but another member answers at that address"}`,
      loopback: `The configuration lists ${node} at ${listedAs}, where every other server reaches only itself`,
    };
    const lead = leader === "present" ? "First" : "If there is a leader,";
    return {
      summary: summaries[why],
      remedy: sentences(
        !story.ended && leader !== "absent" && `${lead} ${correctEntry(story, node)}.`,
        !story.ended &&
          leader === "absent" &&
          `Without a leader no entry can be changed.${why === "loopback" ? "" : " Giving the servers their old addresses and data back loses nothing."}`,
        why === "loopback" && "Have that server advertise an address that the others can reach.",
        leader === "absent" && forceQuorum(story),
        "Give servers addresses and data directories that survive a restart.",
      ),
    };
  },

  runbook: {
    title: "The configuration names an old address or ID",
    meaning:
      "Raft still counts a server at an address or ID that it no longer has. The entry counts towards the quorum but can never vote.",
    notToBeConfusedWith: "A server that is only down.",
    confirm: [
      "Compare the addresses and IDs in `raft list-peers` or `etcdctl member list` with those in each server's start-up lines.",
    ],
    steps: [
      "With a quorum, remove the old entry before adding the new one: `operator raft remove-peer`, or `etcdctl member remove`. For a changed etcd URL, `etcdctl member update` is enough.",
      "Clear the old address from gossip with `consul force-leave` or `nomad server force-leave`.",
      "Without a quorum, follow `quorum-loss`.",
    ],
  },
});
