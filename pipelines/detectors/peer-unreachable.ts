import { isBootstrapping, nodeOf, serversOf, votersOf, type ClusterState, type NodeState } from "../state/model.js";
import type { Mark } from "../state/observation.js";
import { accusationsOf, isCutOff, isOngoing, unreachableFrom, type Accusation } from "../state/reachability.js";
import { sortedUnion } from "../../support/collections.js";
import { MINUTE, SECOND } from "../../support/durations.js";
import { listOf, quoted } from "../../support/words.js";
import { sentences } from "./advice/commands.js";
import { removeIfGone } from "./advice/membership.js";
import { serverNamed } from "./advice/servers.js";
import { defineDetector, threshold, type DetectorContext, type Finding, type Story } from "./detector.js";
import { adviceFor } from "./reason-advice.js";
import { profileOf } from "../../ingest/systems/index.js";
import { isTlsReason, type Reason } from "../../ingest/failures/reasons.js";

interface Facts {
  observers: string[];
  error: string | null;
  reason: Reason | null;
  /** Its own log goes on during the outage, so it is running. */
  running: boolean;
  /** Only a pasted listing says so. */
  listed?: boolean;
}

interface Memory {
  /** When each server was last reached. */
  reached: Map<string, number>;
  /** When each member was added, and has not been reached since. */
  awaited: Map<string, number>;
  removed: Set<string>;
  /** Servers that were removed for being dead, and how many voters that left. */
  reaped: Map<string, number>;
  /** The members that a pasted listing shows as failed. */
  listedAsFailed: Map<string, Mark>;
}

type Context = DetectorContext<Memory, Facts, { afterSeconds: number; restartSeconds: number }>;

/** A member that still fails to reach a peer says so again within this time. */
const BETWEEN_PROBES = 6 * SECOND;
/** A member replays every addition when it restarts, and is nearly done by the time that it has a leader. */
const REPLAY = MINUTE;
const REPLAY_WITH_LEADER = 5 * SECOND;
/** A replication that starts later than this after a win is to a new server. */
const JUST_ELECTED = SECOND;

/** Starts the key of a timer that checks a return. No name has a line break. */
const BACK = "back\n";

/** A client's word counts only where no server's log could contradict it. */
function accusers(cluster: ClusterState, peer: string, { node, now }: Context): Accusation[] {
  const outage = node?.outages.get(peer);
  const fromClient =
    node &&
    !node.server &&
    isOngoing(outage, now) &&
    outage.moments >= 3 &&
    serversOf(cluster).every(({ heard }) => heard === undefined);
  return fromClient ? [{ observer: node, outage }] : accusationsOf(cluster, peer, now);
}

function patienceFor(peer: NodeState, { cluster, memory, limits, now }: Context): number {
  if (
    memory.removed.has(peer.name) ||
    (peer.stop && peer.stop.reason !== "signal" && !cluster.configuration?.voters.includes(peer.name))
  )
    return Infinity;
  const starting = peer.heard === undefined || now - (peer.start?.at ?? -Infinity) < limits.afterSeconds;
  const notStartedYet =
    !cluster.leaderless && memory.awaited.has(peer.name) && !memory.reached.has(peer.name) && starting;
  // It takes a while after a start before calls get through again.
  const restarting =
    now - (peer.cleanStopAt ?? -Infinity) < limits.restartSeconds &&
    (memory.reached.get(peer.name) ?? 0) < peer.cleanStopAt!;
  return peer.stop || restarting || notStartedYet ? limits.restartSeconds : limits.afterSeconds;
}

function findingOf(context: Context, peer: NodeState, accusations: Accusation[], observers: string[]): Finding<Facts> {
  const outages = accusations.map(({ outage }) => outage);
  const first = outages.map((outage) => outage.first).reduce((a, b) => (b.at < a.at ? b : a));
  const known = context.open(peer.name);
  const telling = outages.find(({ error }) => error);
  const facts = {
    observers: sortedUnion(known?.observers, observers),
    error: telling?.error ?? known?.error ?? null,
    reason: telling?.reason ?? known?.reason ?? null,
    running:
      known?.running === true ||
      (peer.outages.size > 0 &&
        peer.noLeader !== undefined &&
        peer.noLeader.last.at > first.at &&
        (peer.start?.at ?? 0) < first.at),
  };
  return {
    subjects: [peer.name],
    since: first,
    evidence: outages.slice(0, 2).flatMap((outage) => [outage.first, outage.last]),
    facts,
  };
}

function raise(context: Context, peer: NodeState, accusations: Accusation[], observers: string[]): void {
  context.raise(peer.name, findingOf(context, peer, accusations, observers));
}

function assess(name: string, context: Context): void {
  const { cluster, now, limits, node } = context;
  if (isBootstrapping(cluster)) return;
  const peer = nodeOf(cluster, name);
  const accusations = accusers(cluster, name, context);
  const patience = patienceFor(peer, context);
  const lasted = ({ outage }: Accusation): boolean =>
    (outage.gossip ? now : outage.last.at) - outage.since >= patience ||
    (!outage.last.dated && outage.moments >= 3 && patience <= limits.afterSeconds);
  if (accusations.some(lasted))
    return raise(
      context,
      peer,
      accusations,
      accusations.map(({ observer }) => observer.name),
    );
  const gossip = accusations.find(({ outage }) => outage.gossip);
  if (gossip && patience < Infinity) context.wakeAt(gossip.outage.since + patience, name);
  // Where the logs of the servers that call it are missing, a cut-off server's own failures show it.
  if (
    !node?.server ||
    !cluster.leader ||
    cluster.leaderless ||
    !isCutOff(cluster, node, now) ||
    context.open(node.name)
  )
    return;
  const own = unreachableFrom(node, now).map((other) => ({ observer: node, outage: node.outages.get(other)! }));
  const callerUnheard = nodeOf(cluster, cluster.leader.node).heard === undefined;
  if (
    callerUnheard &&
    (own.length >= 2 || node.outages.has(cluster.leader.node)) &&
    own.length > 0 &&
    own.every(({ outage }) => outage.last.at - outage.since >= limits.afterSeconds)
  )
    raise(context, node, own, []);
}

/** Any restart breaks connections, and a busy server answers late. */
function showsOutage(reason: Reason | null | undefined): boolean {
  return Boolean(reason) && reason !== "eof" && reason !== "unknown" && reason !== "reset" && reason !== "canceled";
}

/** Suspects the servers that some node, of those that `counts` picks, has missed to the end. */
function suspectWhere(context: Context, counts: (accusation: Accusation) => boolean): void {
  const { cluster, now } = context;
  for (const peer of serversOf(cluster)) {
    const accusations = [...cluster.nodes.values()].flatMap((observer) => {
      const outage = observer.outages.get(peer.name);
      return isOngoing(outage, now) && counts({ observer, outage }) ? { observer, outage } : [];
    });
    const observers = accusations.map(({ observer }) => observer.name);
    if (accusations.length > 0 && patienceFor(peer, context) === context.limits.afterSeconds)
      context.suspect(peer.name, findingOf(context, peer, accusations, observers));
  }
}

function suspectFromClients(context: Context): void {
  if (serversOf(context.cluster).some(({ heard }) => heard !== undefined)) return;
  suspectWhere(context, ({ outage }) => showsOutage(outage.reason) || (!outage.gossip && outage.moments >= 3));
}

function suspectMissing(context: Context): void {
  suspectWhere(context, ({ outage }) => outage.gossip);
  for (const [name, mark] of context.memory.listedAsFailed) {
    const facts = { observers: [], error: null, reason: null, running: false, listed: true };
    if (nodeOf(context.cluster, name).server)
      context.suspect(name, { subjects: [name], since: mark, evidence: [mark], facts });
  }
}

function remedyOf(story: Story<Facts>, node: string): string {
  if (story.ended) return `${node} is no longer missed. Read its log from that time for what happened.`;
  const { reason } = story.facts;
  if (reason === "blocked") return adviceFor({ reason, target: node }, "");
  if (isTlsReason(reason))
    return `${node} takes connections, and then TLS fails. Read its log from that time, and compare the certificates and TLS settings of both sides.`;
  if (serverNamed(story, node)?.status === "running")
    return `${node} is running. Check that it listens at the address that the others call, and that its raft port is open in both directions.`;
  return sentences(
    reason === "refused"
      ? `Start ${node}, and read the end of its log for why it stopped.`
      : `Check that ${node} runs and that its raft port is open in both directions.`,
    !story.likely && removeIfGone(story, node),
  );
}

function confirmReturn(peer: string, context: Context): void {
  const { cluster, now } = context;
  const hasCeased = ({ observer, outage }: Accusation): boolean =>
    observer.watched && now - outage.last.at >= BETWEEN_PROBES;
  if (accusationsOf(cluster, peer, now).every(hasCeased)) context.resolve(peer);
}

export const peerUnreachable = defineDetector<Facts>()({
  kind: "peer-unreachable",
  severity: "warning",
  ending: "state",
  thresholds: {
    afterSeconds: threshold(10, "how long calls to a server must fail"),
    restartSeconds: threshold(120, "the same for a server that stopped cleanly, or was just added"),
  },
  inExcerpt: {
    thresholds: { afterSeconds: 0 },
    only: ({ reason }) => showsOutage(reason),
  },
  toConfirm: "Ten seconds of failing calls would confirm it, and so would that server's own log.",
  causes: {
    "network-partition": "node",
    "crash-loop": "node",
    "data-corruption": "node",
    "storage-full": "node",
    "resource-exhausted": "node",
    "auth-failure": "node",
    "stale-peer": "node",
    "split-brain": "node",
    "vault-sealed": "node",
    "node-conflict": "node",
    "slow-disk": "node",
    "task-restart-loop": "node",
  },
  memory: (): Memory => ({
    reached: new Map(),
    awaited: new Map(),
    removed: new Set(),
    reaped: new Map(),
    listedAsFailed: new Map(),
  }),

  on: {
    "peer-failing": ({ peer }, context) => assess(peer, context),

    "peer-back"({ peer }, context) {
      const { cluster, memory, now } = context;
      if (context.node?.role === "leader" || profileOf(cluster).raft.everyMemberProbesPeers)
        memory.reached.set(peer, now);
      memory.removed.delete(peer);
      if (!context.open(peer)) return;
      if (!accusationsOf(cluster, peer, now).some(({ outage }) => now - outage.last.at < BETWEEN_PROBES))
        context.resolve(peer);
      // Another member's failure may only have trailed its own reconnection, which it will not log again.
      else if (profileOf(cluster).raft.everyMemberProbesPeers) context.wakeAt(now + 2 * BETWEEN_PROBES, BACK + peer);
    },

    "campaign-ended"({ candidate }, context) {
      if (context.open(candidate)?.observers.length === 0) context.resolve(candidate);
    },

    "member-added"({ peer }, { memory, node, mark }) {
      memory.removed.delete(peer.name);
      const replayTime = node?.leader ? REPLAY_WITH_LEADER : REPLAY;
      if (node?.fresh || mark.at - (node?.start?.at ?? -Infinity) > replayTime) memory.awaited.set(peer.name, mark.at);
    },

    "replication-started"({ peer }, { memory, cluster, mark }) {
      memory.removed.delete(peer.name);
      if (mark.at - (cluster.leader?.mark.at ?? mark.at) > JUST_ELECTED) memory.awaited.set(peer.name, mark.at);
    },

    "member-removed"({ peer }, context) {
      const { cluster, memory, node } = context;
      // Autopilot removes a server for being dead, which is no recovery.
      const gossip = node?.absent.get(`lan ${peer.name}`);
      if (node?.outages.get(peer.name)?.gossip || gossip === "failed" || gossip === "forced-out") {
        memory.reaped.set(peer.name, votersOf(cluster).filter((name) => name !== peer.name).length);
        return;
      }
      memory.removed.add(peer.name);
      context.resolve(peer.name);
    },

    configuration(_, context) {
      const { cluster, memory } = context;
      const voters = votersOf(cluster);
      for (const [name, left] of memory.reaped) {
        if (!cluster.configuration || voters.length <= left) continue;
        memory.reaped.delete(name);
        if (voters.includes(name)) continue;
        // Another server has taken its place.
        memory.removed.add(name);
        context.resolve(name);
        return;
      }
    },

    "member-status"({ peer, status, listed }, context) {
      if (listed && status === "failed") context.memory.listedAsFailed.set(peer.name, context.mark);
      else context.memory.listedAsFailed.delete(peer.name);
      if (status === "forgotten" && context.open(peer.name)) context.resolve(peer.name);
    },
  },

  atEnd: (context, isExcerpt) => isExcerpt && suspectFromClients(context),
  asLastResort: suspectMissing,

  wake(key, context) {
    if (key.startsWith(BACK)) confirmReturn(key.slice(BACK.length), context);
    else if (context.node?.watched) assess(key, context);
  },

  explain(story) {
    const {
      facts: { observers, error, reason, running },
      subjects: [node = ""],
      lasting,
    } = story;
    if (story.facts.listed)
      return { summary: `${node} is listed as failed or unhealthy`, remedy: remedyOf(story, node) };
    const refused = reason === "refused";
    const cutOff = {
      cause: `The network to ${node} is broken`,
      test: `${node}'s own log would go on, with failed calls to the others.`,
    };
    const down = { cause: `${node}'s machine is down or frozen`, test: "Its log would stop at that moment." };
    const ownFault = {
      cause: `${observers[0]} is the one that is cut off`,
      test: `A third server would fail to reach it, and not ${node}.`,
    };
    const state = refused
      ? ". Its machine answers, but nothing listens on the port"
      : running
        ? `. ${node} itself kept running`
        : "";
    return {
      summary: `${observers.length > 0 ? `${listOf(observers)} could not reach ${node}` : `${node} was cut off from the other servers`}${lasting}${quoted(error ?? undefined)}${isTlsReason(reason) ? "" : state}`,
      remedy: remedyOf(story, node),
      alternatives: refused || running ? [] : [down, cutOff, ...(observers.length === 1 ? [ownFault] : [])],
    };
  },

  runbook: {
    title: "A server cannot be reached",
    meaning:
      "Calls to a server keep failing. The cluster works while a majority remains, but has less room for the next failure.",
    notToBeConfusedWith:
      "A server that left or restarted cleanly, one that is not started yet, and healthy servers that one cut-off node accuses.",
    confirm: [
      "`connection refused` means that the machine is up and the process is not. A timeout or `no route to host` means the machine or the network.",
      "See whether the server's own log goes on.",
    ],
    steps: [
      "Start the server with its data, or repair the link.",
      "If it will not come back, remove it from the configuration before you add its replacement.",
    ],
  },
});
