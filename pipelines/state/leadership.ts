// The cluster's view, derived from its nodes' beliefs: who leads, and whether anybody does.
import type { Mark } from "../observation.js";
import { adoptLeadersConfiguration } from "./configurations.js";
import {
  hasSlowTiming,
  majorityOf,
  serverOf,
  serversOf,
  votersOf,
  type ClusterState,
  type NodeState,
} from "./model.js";
import { extend, MINUTE, SECOND } from "./run.js";
import type { TrackerContext } from "./tracker.js";

/** An election this soon after a transfer was asked for is that transfer. */
const TRANSFER_TAKES = 15 * SECOND;
/** Complaints this far apart are separate outages, unless somebody keeps campaigning. */
const COMPLAINTS_LAPSE = 5 * MINUTE;

export function resign(context: TrackerContext, node: NodeState, how: "cleanly" | "unwillingly"): void {
  const { leader } = context.cluster;
  if (leader?.node !== node.name) return;
  if (!leader.resigned) context.record({ type: "leader-gone", mark: context.mark });
  // A leader that stops cleanly steps down on the way, in either order.
  if (!leader.resigned || (how === "cleanly" && !context.cluster.leaderless?.campaigned)) leader.resigned = how;
}

export function endCampaign(context: TrackerContext, node: NodeState): void {
  if (node.campaign) context.signal({ type: "campaign-ended", candidate: node.name, campaign: node.campaign });
  node.campaign = undefined;
}

/** The node has a leader again. What it could not reach while it was cut off says nothing about the others. */
export function rejoin(context: TrackerContext, node: NodeState): void {
  if (node.dissent && !context.cluster.leaderless && node.outages.size > 1) node.outages.clear();
  const isLed = context.cluster.configuration?.voters.includes(node.name) ?? true;
  if (node.configuration && isLed && context.cluster.system !== "etcd" && node.role !== "leader") {
    node.configuration.outdated = !node.configuration.inferred;
  }
  node.dissent = undefined;
  node.fresh = false;
  endCampaign(context, node);
}

export function confirmLeader(context: TrackerContext, elected: boolean): void {
  const { cluster, mark } = context;
  const spell = cluster.leaderless;
  cluster.everLed = true;
  cluster.complaints = cluster.leaderless = undefined;
  if (!elected && (!cluster.leader || cluster.leader.resigned)) cluster.leaderUnknown = true;
  if (!spell) return;
  context.record({
    type: "leaderless-ended",
    retracted: !elected && !cluster.leaderUnknown && mark.at - spell.first.at < 15 * SECOND,
    mark,
  });
  context.signal({ type: "leader-back", spell, elected });
}

function isRoutine(
  { cluster, mark }: TrackerContext,
  winner: NodeState,
  term: number | undefined,
  quorum: number | undefined,
): boolean {
  const recently = (time: number | undefined): boolean => time !== undefined && mark.at - time < TRANSFER_TAKES;
  if (recently(cluster.leaderFailedAt)) return false;
  if (quorum === 1 || winner.configuration?.voters.length === 1) return true;
  if (!cluster.everLed && (term === undefined || term <= 2 || winner.fresh || winner.start !== undefined)) return true;
  // hashicorp/raft logs a transfer only at DEBUG, but its target campaigns without a timeout.
  const summoned = winner.round?.timedOut === false && winner.campaign?.moments === 1;
  // In etcd, only a transfer skips the pre-vote.
  const skippedPreVote =
    cluster.preVoteAt !== undefined &&
    !recently(cluster.preVoteAt) &&
    serversOf(cluster).some(({ votedAt }) => recently(votedAt));
  return summoned || skippedPreVote || recently(cluster.transferAt) || cluster.leader?.resigned === "cleanly";
}

/** Without `elected`, the lines merely reveal a leader that was already there. */
export function installLeader(
  context: TrackerContext,
  name: string,
  term: number | undefined,
  elected: boolean,
  quorum?: number,
): void {
  const { cluster, mark } = context;
  const winner = serverOf(cluster, name);
  if (elected) {
    context.signal({ type: "election", winner: name, term, routine: isRoutine(context, winner, term, quorum) });
    cluster.transferAt = undefined;
  }
  cluster.leader = { node: name, term, mark };
  cluster.leaderUnknown = false;
  confirmLeader(context, true);
  context.record({ type: "leader", node: name, term, mark });
  adoptLeadersConfiguration(context, winner);
  for (const server of serversOf(cluster)) {
    // A candidate that is cut off goes on campaigning; the others follow without a word.
    if (server.role !== "candidate") rejoin(context, server);
    else if (server.dissent && mark.at - server.dissent.first.at < 30 * SECOND && server.outages.size < 2)
      server.dissent = undefined;
  }
}

/** A running server that is heard well after the trouble began, and has no complaint, must have a leader. */
function vouchesForLeader(cluster: ClusterState, server: NodeState, since: number, dissenters: NodeState[]): boolean {
  const { leader } = cluster;
  if (
    server.dissent ||
    server.stop ||
    server.sealed ||
    server.fresh ||
    server.role === "stopped" ||
    server.heard === undefined
  )
    return false;
  const timeout = (hasSlowTiming(cluster) || cluster.system === "nomad" ? 12 : 4) * SECOND;
  const leaderGone = leader !== undefined && (leader.resigned !== undefined || server.outages.has(leader.node));
  // With the leader's log missing, a follower's log that goes on without a word of complaint has to do.
  const followsQuietly =
    server.watched &&
    !leaderGone &&
    (!leader || cluster.nodes.get(leader.node)!.heard === undefined) &&
    !dissenters.some(({ outages }) => outages.get(server.name)?.error?.includes("refused"));
  if (followsQuietly) return true;
  if (server.heard < since + (leaderGone ? timeout : SECOND)) return false;
  if (server.start && server.heard < server.start.at + timeout && server.role !== "leader") return false;
  if (server.role === "leader" && leader?.node !== server.name) return false;
  return !dissenters.some(({ outages }) => {
    const outage = outages.get(server.name);
    return (
      outage !== undefined &&
      outage.last.at > server.heard! + timeout &&
      !server.watched &&
      outage.error?.includes("refused") === true
    );
  });
}

/** One cut-off member's view counts only while no other line shows that the majority has a leader. */
function isLeaderless(cluster: ClusterState): boolean {
  const servers = serversOf(cluster);
  const voters = votersOf(cluster);
  const dissenters = servers.filter((server) => server.dissent);
  const dissentingVoters = dissenters.filter(({ name }) => voters.includes(name));
  const { complaints, leader } = cluster;
  if (dissenters.length === 0 && !complaints) return false;
  const leading = leader && !leader.resigned ? cluster.nodes.get(leader.node) : undefined;
  if (
    dissentingVoters.length > Math.max(1, voters.length - majorityOf(voters)) &&
    (cluster.configuration || !leading?.watched)
  )
    return true;
  // A leader's own word outweighs a few errors, which any failover or slow call leaves behind.
  const runs = [...dissenters.map((server) => server.dissent!), ...(complaints ? [complaints] : [])];
  if (
    leading &&
    !cluster.leaderless?.campaigned &&
    !dissentingVoters.some((server) => server.role === "candidate") &&
    runs.every((run) => run.moments < 3)
  )
    return false;
  const since = Math.min(...runs.map((run) => run.first.at));
  return !servers.some((server) => vouchesForLeader(cluster, server, since, dissenters));
}

/** Call after each event. `complaint` is the line, if it says that there is no leader. */
export function assess(context: TrackerContext, complaint: Mark | undefined): void {
  const { cluster, node } = context;
  if (!complaint && !cluster.leaderless) return;
  if (!isLeaderless(cluster)) {
    if (cluster.leaderless && (cluster.complaints || serversOf(cluster).some((server) => server.dissent)))
      confirmLeader(context, false);
    return;
  }
  if (!complaint) return;
  const previous = cluster.leaderless;
  const forgetAfter = previous?.campaigned ? Infinity : COMPLAINTS_LAPSE;
  const spell = (cluster.leaderless = Object.assign(extend(previous, complaint, { forgetAfter }), {
    campaigned: previous?.campaigned === true || node?.role === "candidate",
  }));
  if (!previous) context.record({ type: "leaderless", mark: complaint });
  context.signal({ type: "leaderless", spell });
}

export function complain({ cluster, node, mark }: TrackerContext): void {
  if (node?.server)
    node.dissent = extend(node.dissent, mark, { forgetAfter: node.campaign ? Infinity : COMPLAINTS_LAPSE });
  else cluster.complaints = extend(cluster.complaints, mark, { forgetAfter: COMPLAINTS_LAPSE });
}
