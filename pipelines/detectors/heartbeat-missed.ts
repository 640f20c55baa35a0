import type { Mark } from "../state/observation.js";
import { MINUTE } from "../../support/durations.js";
import { listOf, quoted } from "../../support/words.js";
import { defineDetector } from "./detector.js";
import { profileOf } from "../../ingest/systems/index.js";
import { code } from "../../support/shell.js";
import { sentences } from "./advice/commands.js";

interface Facts {
  /** What the node itself logged while it failed to heartbeat. */
  error: string | null;
  /** Other nodes that were marked down within a minute. */
  together: string[];
  /** Only a pasted listing says so. */
  listed?: boolean;
}

interface Memory {
  failures: Map<string, { error?: string; mark: Mark }>;
  /** When each node reported itself not ready, which it can only do by heartbeating. */
  unreadyAt: Map<string, number>;
  downAt: Map<string, number>;
  /** The nodes that a pasted listing shows as down, with nothing to say why. */
  listed: Map<string, Mark>;
}

/** Failed heartbeats within this time of the first are the same outage. */
const ONE_OUTAGE = 2 * MINUTE;
/** A node's and the servers' accounts of one outage come within this time of each other. */
const BOTH_SIDES_WITHIN = 10 * MINUTE;
const SAME_TIME = MINUTE;

export const heartbeatMissed = defineDetector<Facts>()({
  kind: "heartbeat-missed",
  severity: "warning",
  victim: "node",
  ending: "state",
  thresholds: {},
  causes: {
    "no-leader": "backend",
    "leader-churn": "backend",
    "peer-unreachable": "backend",
    "slow-disk": "backend",
    "slow-requests": "backend",
    "auth-failure": "node",
    "crash-loop": "node",
    "resource-exhausted": "node",
    "storage-full": "node",
  },
  memory: (): Memory => ({ failures: new Map(), unreadyAt: new Map(), downAt: new Map(), listed: new Map() }),

  on: {
    "heartbeat-failed"({ error }, { node, memory, mark }) {
      if (node && mark.at - (memory.failures.get(node.name)?.mark.at ?? -Infinity) > ONE_OUTAGE)
        memory.failures.set(node.name, { error, mark });
    },

    "node-status"({ peer, status, listed }, context) {
      const { cluster, node, memory, mark } = context;
      const name = peer?.name ?? node?.name;
      if (!name) return;
      const recent = (time: number | undefined, within: number): boolean =>
        time !== undefined && mark.at - time < within;
      if (status === "unready") return void memory.unreadyAt.set(name, mark.at);
      if (status === "up") return listed ? undefined : context.resolve(name);
      const failure = memory.failures.get(name);
      const ownFailure = failure && (listed || recent(failure.mark.at, BOTH_SIDES_WITHIN)) ? failure : undefined;
      // A listing says neither why nor when, and a node that was stopped or drained is down on purpose.
      const explained = recent(memory.unreadyAt.get(name), SAME_TIME) || cluster.nodes.get(name)?.stop !== undefined;
      if (listed && !explained) memory.listed.set(name, mark);
      if (explained || (listed && (!ownFailure || memory.downAt.has(name)))) return;
      // The servers may have reported this very node, under an ID that its own log never gives.
      const reported =
        status === "was-down" &&
        [...memory.downAt].some(
          ([other, at]) =>
            recent(at, BOTH_SIDES_WITHIN) && (other === name || cluster.nodes.get(other)?.heard === undefined),
        );
      if (!reported) {
        const together = [...memory.downAt]
          .flatMap(([other, at]) => (other !== name && recent(at, SAME_TIME) ? other : []))
          .slice(0, 20);
        memory.downAt.set(name, mark.at);
        context.raise(name, {
          subjects: [name],
          since: mark,
          evidence: ownFailure ? [ownFailure.mark, mark] : [mark],
          facts: { error: ownFailure?.error ?? null, together },
        });
      }
      if (status === "was-down") context.resolve(name);
    },
  },

  toConfirm: "The node's own log, or the servers', would show whether it failed or was stopped on purpose.",
  asLastResort({ memory, suspect }) {
    const facts = { error: null, together: [], listed: true };
    for (const [name, mark] of memory.listed) suspect(name, { subjects: [name], since: mark, evidence: [mark], facts });
  },

  forget({ memory, open }, dropOld) {
    dropOld(memory.listed, ({ at }) => at);
    dropOld(memory.failures, ({ mark }) => mark.at);
    dropOld(memory.unreadyAt, (at) => at);
    dropOld(memory.downAt, (at, node) => (open(node) ? Infinity : at));
  },

  explain(story) {
    const {
      facts: { error, together },
      subjects: [node = ""],
    } = story;
    const { commands, advice } = profileOf(story);
    const describe = commands.describeNode?.(node);
    return {
      summary: `${node} ${story.facts.listed ? "is listed as" : "missed its heartbeats and was marked"} ${advice.workloads?.nodeDown ?? "down"}, so its work is moved elsewhere${error ? `. Its own calls failed${quoted(error)}` : ""}${
        together.length > 0 ? `. So did ${listOf(together)} at about the same time` : ""
      }`,
      remedy: sentences(
        together.length > 0 && "Several nodes at once points to the servers or the network in front of them.",
        `Look at ${describe ? `${code(describe)}, and at ` : ""}whether its agent runs and can reach the servers.`,
      ),
      alternatives: error
        ? []
        : [
            { cause: `${node} or its agent was down`, test: "Its log would stop." },
            { cause: "It could not reach the servers", test: "Its log would show failing heartbeats." },
            { cause: "It was stopped on purpose, as after a drain", test: "Its log would end with a clean stop." },
          ],
    };
  },

  runbook: {
    title: "A node is marked down for missed heartbeats",
    meaning:
      "Nomad or Kubernetes stopped hearing from a client node, and moves its work elsewhere. The work may still be running there.",
    notToBeConfusedWith:
      "A drain, or a kubelet that reports itself not ready. When all nodes miss at once, suspect the servers.",
    confirm: ["`nomad node status` or `kubectl describe node`.", "Read the node's own log at that time."],
    steps: [
      "Restore the node's agent, or its path to the servers.",
      "On links that often stall, raise Nomad's `heartbeat_grace` or Kubernetes' `--node-monitor-grace-period`.",
    ],
  },
});
