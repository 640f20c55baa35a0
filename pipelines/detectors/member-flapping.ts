import { getOrAdd } from "../../support/collections.js";
import type { Mark } from "../state/observation.js";
import { nodeOf } from "../state/model.js";
import { MINUTE, SECOND } from "../../support/durations.js";
import { extend, extendIn, proofOf, repeats, type Run } from "../state/run.js";
import { counted } from "../../support/words.js";
import { defineDetector, REPEATED, threshold, type DetectorContext } from "./detector.js";

interface Facts {
  episodes: number;
  refutations: number;
  /** How often a peer reached it over TCP and not over UDP. */
  udpFailures?: number;
}

interface Member {
  /** Who holds it to be failed now, and since which line. */
  failedFor: Map<string, Mark>;
  /** How many observers marked it failed, in its newest episode. */
  observers: number;
  lastFailedAt: number;
  episodes?: Run;
  proofs: Mark[];
  /** A probe of it has failed since it came back. */
  suspectedAgain?: Mark;
}

interface Memory {
  /** By pool and name. */
  members: Map<string, Member>;
  refutations: Map<string, Run>;
  /** Whom each node has accused, and when it last did. */
  accused: Map<string, Map<string, number>>;
}

type Context = DetectorContext<
  Memory,
  Facts,
  Record<"episodes" | "refutations" | "udpFailures" | "withinSeconds", number>
>;

/** Gossip spreads one change to all observers and both pools within this time. */
const ONE_EPISODE = 10 * SECOND;

/** Failures that are seen this close together have one cause. */
const SAME_TROUBLE = MINUTE;
const JUST_STARTED = 30 * SECOND;

/** A node with a bad link sees healthy members fail, but more of them see it fail. */
function isUnreliable(observer: string, member: Member, since: number, { memory, cluster }: Context): boolean {
  const own = memory.members.get(`lan ${observer}`);
  if (own && own.lastFailedAt > since - SAME_TROUBLE && own.observers >= member.observers)
    return own.observers > member.observers || accusesMany(observer, since - SAME_TROUBLE, memory);
  const refuted = (memory.refutations.get(observer)?.last.at ?? -Infinity) > since - SAME_TROUBLE;
  return (
    member.observers === 1 &&
    (refuted || nodeOf(cluster, observer).noLeader !== undefined) &&
    accusesMany(observer, since - SAME_TROUBLE, memory)
  );
}

function accusesMany(accuser: string, since: number, memory: Memory): boolean {
  return [...(memory.accused.get(accuser)?.values() ?? [])].filter((at) => at > since).length >= 2;
}

function accuse(accuser: string, member: string, { memory, mark }: Context): void {
  getOrAdd(memory.accused, accuser, () => new Map()).set(member, mark.at);
}

function raise(name: string, since: Mark, evidence: Mark[], update: Partial<Facts>, context: Context): void {
  context.raise(name, {
    subjects: [name],
    since,
    evidence,
    facts: { episodes: 0, refutations: 0, ...context.open(name), ...update },
  });
}

export const memberFlapping = defineDetector<Facts>()({
  kind: "member-flapping",
  severity: "warning",
  victim: "member",
  ending: "repetition",
  thresholds: {
    episodes: threshold(2, "times that a member is marked failed and alive again"),
    refutations: threshold(3, "times that a member refutes being suspect or dead"),
    udpFailures: threshold(3, "times that a peer reaches a member over TCP and not over UDP"),
    withinSeconds: REPEATED.withinSeconds,
  },
  inExcerpt: { thresholds: { udpFailures: 1 }, alone: { refutations: 2 } },
  toConfirm: "The same again within ten minutes would confirm it.",
  causes: { "crash-loop": "node", "resource-exhausted": "node", "node-conflict": "node", "auth-failure": "node" },
  memory: (): Memory => ({ members: new Map(), refutations: new Map(), accused: new Map() }),

  on: {
    "member-status"({ peer, status, pool, listed }, context) {
      const { node, memory, mark, limits, cluster } = context;
      if (!node || listed) return;
      const key = `${pool} ${peer.name}`;
      if (status === "failed") {
        if (nodeOf(cluster, peer.name).stop) return;
        const member = getOrAdd(memory.members, key, (): Member => ({
          failedFor: new Map(),
          observers: 0,
          lastFailedAt: 0,
          proofs: [],
        }));
        if (member.failedFor.has(node.name)) return;
        member.failedFor.set(node.name, mark);
        member.observers =
          mark.at - member.lastFailedAt < SAME_TROUBLE ? Math.max(member.failedFor.size, member.observers) : 1;
        member.lastFailedAt = mark.at;
        return accuse(node.name, peer.name, context);
      }
      const member = memory.members.get(key);
      const failed = member?.failedFor.get(node.name);
      if (!member || !failed || status === "forced-out") return;
      member.failedFor.delete(node.name);
      // Another observer's report of the episode that has just been counted.
      if (
        status !== "alive" ||
        (member.episodes && failed.at <= member.episodes.last.at) ||
        isUnreliable(node.name, member, failed.at, context)
      )
        return;
      const run = (member.episodes = extend(member.episodes, mark, { forgetAfter: limits.withinSeconds }));
      member.proofs = [...(run.moments > 1 ? member.proofs.slice(-2) : []), failed, mark];
      if (repeats(run, limits.episodes, limits.withinSeconds))
        raise(peer.name, member.proofs[0]!, member.proofs, { episodes: run.moments }, context);
    },

    "member-suspected"({ peer }, { memory, mark }) {
      const member = memory.members.get(`lan ${peer.name}`);
      if (member?.episodes) member.suspectedAgain = mark;
    },

    "udp-blocked"({ peer }, context) {
      const { memory, mark, limits } = context;
      const run = extendIn(memory.refutations, `udp ${peer.name}`, mark, { forgetAfter: limits.withinSeconds });
      if (repeats(run, limits.udpFailures, limits.withinSeconds))
        raise(peer.name, run.first, proofOf(run), { udpFailures: run.moments }, context);
    },

    "suspicion-refuted"({ peer }, context) {
      const { node, memory, mark, limits } = context;
      // After a start, the others still remember it as dead.
      if (!node || node.stop || mark.at - (node.start?.at ?? -Infinity) < JUST_STARTED) return;
      if (peer.name !== node.name) accuse(peer.name, node.name, context);
      const since = mark.at - limits.withinSeconds;
      const accuserFlaps =
        (memory.members.get(`lan ${peer.name}`)?.lastFailedAt ?? -Infinity) > since ||
        context.open(peer.name) !== undefined;
      if (peer.name !== node.name && accuserFlaps) return;
      const run = extendIn(memory.refutations, node.name, mark, {
        apart: mark.dated ? ONE_EPISODE : SECOND,
        forgetAfter: limits.withinSeconds,
      });
      if (repeats(run, limits.refutations, limits.withinSeconds))
        raise(node.name, run.first, proofOf(run), { refutations: run.moments }, context);
    },
  },

  /** One return is no flapping, unless the member is missed again, or others come and go too. */
  asLastResort({ memory, suspect }) {
    const returned = [...memory.members].filter(([key, { episodes }]) => episodes && key.startsWith("lan "));
    const isInTurn = ({ proofs }: Member): boolean =>
      returned.some(([, other]) => Math.abs(other.proofs[0]!.at - proofs[0]!.at) > SAME_TROUBLE);
    for (const [key, member] of returned) {
      const { proofs, episodes, suspectedAgain } = member;
      const again = suspectedAgain && suspectedAgain.at >= episodes!.last.at ? suspectedAgain : undefined;
      if (!again && !isInTurn(member)) continue;
      const name = key.slice("lan ".length);
      const facts = { episodes: episodes!.moments, refutations: 0 };
      suspect(name, { subjects: [name], since: proofs[0]!, evidence: again ? [...proofs, again] : proofs, facts });
    }
  },

  forget({ memory }, dropOld) {
    dropOld(memory.members, ({ lastFailedAt, episodes }) => Math.max(lastFailedAt, episodes?.last.at ?? -Infinity));
    dropOld(memory.refutations, (run) => run.last.at);
    for (const accusations of memory.accused.values()) dropOld(accusations, (at) => at);
    dropOld(memory.accused, ({ size }) => (size > 0 ? Infinity : undefined));
  },

  explain({ facts: { episodes, refutations, udpFailures }, subjects: [node], lasting }) {
    if (udpFailures) {
      return {
        summary: `Gossip reached ${node} over TCP but not over UDP${lasting}, so it will be suspected again and again`,
        remedy: `Open ${node}'s gossip port for UDP in both directions, in its firewall and in any port mapping.`,
      };
    }
    const what =
      episodes > 0
        ? `Gossip marked ${node} failed and alive again ${counted(episodes, "time")}`
        : `${node} had to refute being suspect or dead ${counted(refutations, "time")}`;
    return {
      summary: `${what}${lasting.replace(" for ", " in ")}`,
      remedy: `Check that ${node}'s gossip port is open for both UDP and TCP in both directions, and that it has CPU to spare.`,
      alternatives: [
        {
          cause: `Packets to or from ${node} are lost or filtered`,
          test: "Its peers would log that TCP reaches it while UDP probes fail.",
        },
        {
          cause: `${node} is starved of CPU`,
          test: "Its log would stall, and its load or steal time would be high at those moments.",
        },
      ],
    };
  },

  runbook: {
    title: "A member keeps failing and returning",
    meaning: "Gossip keeps losing a member that is in fact running. Each time, its services drop out of discovery.",
    notToBeConfusedWith:
      "One episode seen by several observers or in both pools, clean restarts, and healthy members that a flapping one accuses.",
    confirm: [
      "Watch `consul members` or `nomad server members` from another node.",
      "Test the gossip port over UDP and over TCP, in both directions.",
    ],
    steps: [
      "Open the gossip ports for both protocols between all members.",
      "Relieve the member's CPU, and check that it advertises an address that all can reach.",
    ],
  },
});
