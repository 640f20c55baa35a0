import { profileOf } from "../../ingest/systems/index.js";
import { code } from "../../support/shell.js";
import type { Mark } from "../state/observation.js";
import { accusationsOf } from "../state/reachability.js";
import { extendIn, lengthOf, proofOf, type Run } from "../state/run.js";
import { quoted } from "../../support/words.js";
import { defineDetector, threshold, type DetectorContext, type Severity } from "./detector.js";
import { downtimeOf } from "../state/downtime.js";
import type { ClusterState } from "../state/model.js";

interface Facts {
  why: "sealed-itself" | "never-unsealed" | "found-sealed" | "uninitialized";
  error: string | null;
}

interface Memory {
  /** The start of each node that has not been unsealed since. */
  started: Map<string, Mark>;
  /** Those for which `started` is only when a probe first found them sealed. */
  foundSealed: Set<string>;
  uninitialized: Map<string, Run>;
  failures: Map<string, Run>;
  /** Those that a leader is sending its data to. */
  catchingUp: Set<string>;
  /** An error that says or implies that a node is sealed, with no unsealing after it. */
  hint?: { node: string | undefined; mark: Mark; why?: Facts["why"] };
}

type Context = DetectorContext<Memory, Facts, { afterSeconds: number }>;

/** Without raft no quorum is lost, but with every node sealed or down nothing is served. */
function severityIn(cluster: ClusterState): Severity {
  const nodes = [...cluster.nodes.values()];
  return !cluster.usesRaft && nodes.every((node) => downtimeOf(cluster, node)) ? "critical" : "warning";
}

/** A sealed Vault logs next to nothing, so its peers' failing calls also show that it still is. */
function assess(name: string, context: Context): void {
  const { cluster, memory, limits, now } = context;
  const started = memory.started.get(name);
  const node = cluster.nodes.get(name);
  if (
    !started ||
    !node?.sealed ||
    node.stop ||
    memory.uninitialized.has(name) ||
    now - started.at < limits.afterSeconds
  )
    return;
  const failing = accusationsOf(cluster, name, now).map(({ outage }) => outage.last);
  if (!node.watched && failing.length === 0 && (node.answeredAt ?? -Infinity) < started.at) return;
  context.raise(name, {
    subjects: [name],
    since: started,
    evidence: [started, ...failing.slice(0, 1)],
    severity: severityIn(cluster),
    facts: context.open(name) ?? { why: memory.foundSealed.has(name) ? "found-sealed" : "never-unsealed", error: null },
  });
}

function unsealed(name: string, context: Context): void {
  context.memory.hint = undefined;
  const { started, foundSealed, uninitialized, failures, catchingUp } = context.memory;
  for (const known of [started, foundSealed, uninitialized, failures, catchingUp]) known.delete(name);
  context.resolve(name);
}

export const vaultSealed = defineDetector<Facts>()({
  kind: "vault-sealed",
  severity: "warning",
  ending: "state",
  thresholds: { afterSeconds: threshold(120, "how long a node may stay sealed after it starts") },
  inExcerpt: { alone: { afterSeconds: 5 }, only: ({ why }) => why === "uninitialized" },
  toConfirm: "Two minutes without being unsealed would confirm it, and so would its `status`.",
  causes: {
    "crash-loop": "node",
    "storage-full": "node",
    "data-corruption": "node",
    "lease-lost": "node",
    "no-leader": "backend",
  },
  memory: (): Memory => ({
    started: new Map(),
    foundSealed: new Set(),
    uninitialized: new Map(),
    failures: new Map(),
    catchingUp: new Set(),
  }),

  on: {
    restart(_, context) {
      const { cluster, node, memory, mark, limits } = context;
      if (!profileOf(cluster).traits.startsSealed) return;
      memory.started.set(node!.name, mark);
      memory.foundSealed.delete(node!.name);
      memory.uninitialized.delete(node!.name);
      context.wakeAt(mark.at + limits.afterSeconds);
    },

    seal({ state, error }, context) {
      const { node, memory, mark } = context;
      // A pasted status names no node, and may be another's than the one that is sealed.
      if (!node && state === "uninitialized") memory.hint = { node: undefined, mark, why: state };
      else if (!node && memory.hint?.why === "uninitialized") memory.hint = undefined;
      if (!node || node.stop) return;
      const { name } = node;
      if (state === "uninitialized") {
        const run = extendIn(memory.uninitialized, name, mark);
        // One that has joined a cluster says so too, until it has caught up.
        if (lengthOf(run) < context.limits.afterSeconds || memory.catchingUp.has(name)) return;
        const facts: Facts = { why: "uninitialized", error: null };
        context.raise(name, { subjects: [name], since: run.first, evidence: proofOf(run), facts });
      } else if (state === "unsealed") {
        unsealed(name, context);
      } else if (state === "unseal-failed") {
        const run = extendIn(memory.failures, name, mark);
        if (run.moments >= 3)
          context.raise(name, {
            subjects: [name],
            since: run.first,
            evidence: proofOf(run),
            severity: severityIn(context.cluster),
            facts: { why: "never-unsealed", error: error ?? null },
          });
      } else if (!memory.uninitialized.has(name) && !memory.started.has(name)) {
        context.raise(name, {
          subjects: [name],
          since: mark,
          evidence: [mark],
          severity: severityIn(context.cluster),
          facts: { why: "sealed-itself", error: null },
        });
      }
    },

    probed({ answered, sealed, initialized }, context) {
      const { node, memory, mark, limits } = context;
      if (!node || !answered || sealed === undefined || initialized === false) return;
      if (!sealed) return unsealed(node.name, context);
      if (!memory.started.has(node.name)) {
        memory.started.set(node.name, mark);
        memory.foundSealed.add(node.name);
        context.wakeAt(mark.at + limits.afterSeconds);
      }
      assess(node.name, context);
    },

    failure({ reason, activity, ends, phase }, { cluster, node, memory, mark }) {
      // Only an unsealed node gets as far as failing to take over.
      const isUnsealed = node?.role !== undefined || cluster.leaderFailedAt !== undefined;
      const isSealed = reason === "sealed" || (activity === "unseal" && !ends && !isUnsealed);
      if (isSealed && phase !== "stopping" && profileOf(cluster).traits.startsSealed)
        memory.hint ??= { node: node?.name, mark };
    },

    "append-rejected": ({ peer }, { node, memory }) => node && !peer && memory.catchingUp.add(node.name),
    "peer-failing": ({ peer }, context) => assess(peer, context),
  },
  wake: (_, context) => assess(context.node!.name, context),
  atEnd({ memory: { hint }, suspect }, isExcerpt) {
    if (!isExcerpt || !hint) return;
    const { node, mark, why = "found-sealed" } = hint;
    const facts: Facts = { why, error: null };
    suspect(node ?? "", { subjects: node ? [node] : [], since: mark, evidence: [mark], facts });
  },

  // Every new node says so after its start. Without the start, somebody has picked this line.
  asLastResort({ cluster, memory: { uninitialized, started, catchingUp }, suspect }) {
    const facts: Facts = { why: "uninitialized", error: null };
    for (const [name, run] of uninitialized)
      if (!started.has(name) && !catchingUp.has(name) && cluster.nodes.get(name)?.role === undefined)
        suspect(name, { subjects: [name], since: run.first, evidence: proofOf(run), facts });
  },

  explain(story) {
    const {
      facts: { why, error },
      subjects: [node = "the node"],
      lasting,
      ended,
    } = story;
    if (why === "uninitialized" && !ended) {
      return {
        summary: `${story.subjects[0] ?? "A node"} has not been initialised${lasting}, so it serves nothing`,
        remedy: `If ${node} is to join a cluster, see why it cannot. If it had data, see whether its storage is mounted. Initialise it only if it is the first node of a new cluster.`,
      };
    }
    const { unseal } = profileOf(story).commands;
    const byHand = `${unseal ? `Run ${code(unseal)} against` : "Unseal"} ${node}. With auto-unseal, check its access to the key service.`;
    const toUnseal = error
      ? `Auto-unseal fails, so unseal keys cannot help. Repair ${node}'s access to the key service.`
      : byHand;
    return {
      summary:
        why === "sealed-itself"
          ? `${node} was sealed without shutting down, so it serves nothing and does not vote`
          : `${story.subjects[0] ?? "A node"} stayed sealed${lasting}${why === "found-sealed" ? "" : " after it started"}, so it serves nothing and does not vote${quoted(error ?? undefined)}`,
      remedy: ended
        ? `${node} has been unsealed since. Find out why it ${why === "sealed-itself" ? "was sealed" : "took so long"}.`
        : toUnseal,
    };
  },

  runbook: {
    title: "A Vault node is sealed",
    meaning:
      "The process runs but cannot read its storage. It serves no requests, and with integrated storage it takes no part in raft.",
    notToBeConfusedWith: "Sealing at shutdown, at initialisation or after removal from the cluster.",
    confirm: ["`vault status` against that node shows `Sealed true`."],
    steps: [
      "Unseal it with `vault operator unseal`, once with each of as many key shares as the threshold in `vault status`.",
      "With auto-unseal, repair its credentials for the key service and restart it.",
      "If it sealed itself, read the storage errors just before.",
    ],
  },
});
