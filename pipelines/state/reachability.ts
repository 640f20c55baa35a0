// Who cannot reach whom, and whose word on that can be trusted.
import {
  currentLeader,
  majorityOf,
  nodeOf,
  serverOf,
  serversOf,
  type ClusterState,
  type NodeState,
  type Outage,
} from "./model.js";
import { SECOND } from "../../support/durations.js";
import { extend, lengthOf } from "./run.js";
import type { Tracker, TrackerContext } from "./tracker.js";
import { profileOf } from "../../ingest/systems/index.js";
import type { Reason } from "../../ingest/failures/reasons.js";
import { hasGivenWay } from "./raft-lines.js";
import { downtimeOf } from "./downtime.js";

/** Failed calls are retried well within this time, so after it the caller has stopped trying or succeeded. */
const OUTAGE_LAPSES = 35 * SECOND;
/** "No contact for 0.5s" shows contact until then, if that is this much later than the outage's start. */
const CONTACT_MARGIN = 2 * SECOND;
/** A caller that was cut off for this long starts afresh when it is back. */
const LONG_CUT_OFF = 15 * SECOND;
/** A server that has logged this recently before a failed call to it is still running. */
const STILL_LOGGING = 15 * SECOND;

/** Any restart closes streams, and a dial's error says more than the EOF of the connection that broke. */
function saysMore(reason: Reason | undefined, known: string | undefined): boolean {
  return reason !== "canceled" && (!known || reason !== "eof");
}

function fail(
  context: TrackerContext,
  peer: string,
  details: { error?: string; reason?: Reason; silentFor?: number; gossip?: boolean },
): void {
  const { node, mark } = context;
  if (!node || node.stop || node.name === peer) return;
  const earlier = node.outages.get(peer);
  const contactSince =
    earlier &&
    !earlier.error &&
    !earlier.gossip &&
    mark.at - (details.silentFor ?? Infinity) > earlier.since + CONTACT_MARGIN;
  const whileCutOff = node.noLeader !== undefined && !context.cluster.leaderless;
  const wasLongCutOff = earlier?.whileCutOff && !whileCutOff && lengthOf(earlier) > LONG_CUT_OFF;
  const run = extend(contactSince || wasLongCutOff ? undefined : earlier, mark, {
    forgetAfter: earlier?.gossip ? Infinity : OUTAGE_LAPSES,
  });
  const outage: Outage = run === earlier ? earlier : { ...run, since: mark.at, gossip: false, whileCutOff };
  outage.since = Math.min(outage.since, mark.at - (details.silentFor ?? 0));
  if (details.error && saysMore(details.reason, outage.error)) {
    outage.error = details.error;
    outage.reason = details.reason;
  }
  outage.whileCutOff = whileCutOff;
  outage.gossip ||= details.gossip ?? false;
  node.outages.set(peer, outage);
  context.signal({ type: "peer-failing", peer });
}

function reach(context: TrackerContext, peer: string): void {
  const { cluster, node } = context;
  // Other servers call a peer only while they campaign, and would never log that it is back.
  const forAll = node?.role === "leader" && !profileOf(cluster).raft.everyMemberProbesPeers;
  for (const observer of forAll ? serversOf(cluster) : node ? [node] : []) observer.outages.delete(peer);
  context.signal({ type: "peer-back", peer });
}

export const reachability: Tracker = {
  name: "reachability",
  on: {
    "peer-failed"({ peer, via, error, reason, silentFor }, context) {
      serverOf(context.cluster, peer.name);
      if (context.node && via !== "rpc") serverOf(context.cluster, context.node.name);
      fail(context, peer.name, { error, reason, silentFor });
    },
    "member-status"({ peer, status, pool, listed }, context) {
      if (listed || pool === "wan" || !nodeOf(context.cluster, peer.name).server) return;
      if (status === "failed") fail(context, peer.name, { gossip: true });
      else if (status === "alive" && context.node?.outages.get(peer.name)?.gossip) reach(context, peer.name);
      else if (status === "forgotten") context.node?.outages.delete(peer.name);
    },
    "peer-reached": ({ peer }, context) => reach(context, peer.name),
    "append-rejected": ({ peer }, context) => peer && reach(context, peer.name),
    "vote-received": ({ peer }, context) => context.node?.outages.has(peer.name) && reach(context, peer.name),
    "leader-seen"({ peer, term }, context) {
      const { cluster, node } = context;
      // A member that was cut off has heard from the leader. Where no stream broke, nobody else logs that.
      if (!node?.noLeader || term === undefined || currentLeader(cluster)?.node !== peer.name) return;
      for (const observer of serversOf(cluster)) observer.outages.delete(node.name);
      context.signal({ type: "peer-back", peer: node.name });
    },
    "election-won"(_, context) {
      if (!context.node || context.cluster.leader?.node !== context.node.name) return;
      for (const observer of serversOf(context.cluster)) observer.outages.delete(context.node.name);
      context.signal({ type: "peer-back", peer: context.node.name });
    },
  },
};

export function isOngoing(outage: Outage | undefined, now: number): outage is Outage {
  return outage !== undefined && (outage.gossip || now - outage.last.at <= OUTAGE_LAPSES);
}

export function unreachableFrom(observer: NodeState, now: number): string[] {
  const peers: string[] = [];
  for (const [peer, outage] of observer.outages) if (isOngoing(outage, now)) peers.push(peer);
  return peers;
}

function isHeardSince(node: NodeState, time: number): boolean {
  return node.heard !== undefined && node.heard > time + SECOND;
}

/** Another server has just given way to a rival, who may have won. */
function mayHaveLeaderBeyond(cluster: ClusterState, observer: NodeState, now: number): boolean {
  return serversOf(cluster).some((server) => server !== observer && hasGivenWay(server, now));
}

/** A node that is itself cut off sees everybody else as failed. */
export function isCutOff(cluster: ClusterState, observer: NodeState, now: number): boolean {
  if (observer.noLeader && !cluster.leaderless) return true;
  if (observer.noLeader && mayHaveLeaderBeyond(cluster, observer, now)) return true;
  // A leader that was cut off would have stepped down.
  const isLeading = observer.watched && observer.role === "leader" && currentLeader(cluster)?.node === observer.name;
  if (observer.outages.size < 2 || isLeading) return false;
  const unreachable = unreachableFrom(observer, now);
  if (unreachable.length < 2) return false;
  return serversOf(cluster).some((other) => {
    if (!isOngoing(other.outages.get(observer.name), now)) return false;
    const since = Math.min(...unreachable.map((peer) => observer.outages.get(peer)!.since));
    return isHeardSince(other, since) && unreachableFrom(other, now).length < unreachable.length;
  });
}

export interface Accusation {
  observer: NodeState;
  outage: Outage;
}

/** The servers that cannot reach `peer`, and are not cut off themselves. */
export function accusationsOf(cluster: ClusterState, peer: string, now: number): Accusation[] {
  const accusations: Accusation[] = [];
  for (const observer of serversOf(cluster)) {
    const outage = observer.outages.get(peer);
    if (isOngoing(outage, now) && !outage.whileCutOff && !isCutOff(cluster, observer, now))
      accusations.push({ observer, outage });
  }
  return accusations;
}

/** Since when a server has been stopped, or accused and silent. Undefined while it is presumed to run. */
export function downSince(cluster: ClusterState, name: string, now: number): number | undefined {
  const node = nodeOf(cluster, name);
  const known = node.stop?.mark ?? downtimeOf(cluster, node)?.since;
  if (known) return known.at;
  const outages = accusationsOf(cluster, name, now).map(({ outage }) => outage);
  if (
    outages.length === 0 ||
    (!node.sealed &&
      outages.every(
        (outage) => isHeardSince(node, outage.last.at - STILL_LOGGING) && isHeardSince(node, outage.first.at),
      ))
  )
    return undefined;
  return Math.min(...outages.map((outage) => outage.since));
}

/** The voters outside the largest group that can reach each other, if that group is no majority. */
export function votersBeyondQuorum(cluster: ClusterState, voters: string[], now: number): string[] | undefined {
  const running = voters
    .filter((name) => downSince(cluster, name, now) === undefined)
    .map((name) => nodeOf(cluster, name));
  const fails = (outage: Outage | undefined): boolean => isOngoing(outage, now) && !outage.whileCutOff;
  const inContact = (a: NodeState, b: NodeState): boolean =>
    !fails(a.outages.get(b.name)) && !fails(b.outages.get(a.name));
  // Of groups as large as each other, take the view of a server that has been there to miss its leader.
  running.sort((a, b) => Number(Boolean(b.noLeader)) - Number(Boolean(a.noLeader)));
  const groups = running.map((node) => running.filter((other) => other === node || inContact(node, other)));
  const largest = groups.reduce((a, b) => (b.length > a.length ? b : a), []);
  return largest.length >= majorityOf(voters)
    ? undefined
    : voters.filter((name) => !largest.some((node) => node.name === name));
}
