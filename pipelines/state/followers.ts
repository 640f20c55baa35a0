// Nodes that step down, start out, or say that they have no leader.
import { traitsOf } from "../../ingest/events/index.js";
import { learnLeader } from "./known-leaders.js";
import { assessLeaderless, isAmidStorm, reportNoLeader } from "./leaderless.js";
import { confirmLeader, installLeader, rejoin, resign } from "./leadership.js";
import { serverOf, serversOf, type ClusterState, type NodeState } from "./model.js";
import { hasGivenWay, writer } from "./raft-lines.js";
import { isOngoing } from "./reachability.js";
import { SECOND } from "../../support/durations.js";
import { believe, type Tracker, type TrackerContext } from "./tracker.js";
import { profileOf } from "../../ingest/systems/index.js";

/** A hashicorp/raft follower with no leader campaigns within this time, so one that stays quiet has found one. */
const QUIET_FOLLOWER = 30 * SECOND;
/** A call waits for seconds before it fails, so it can fail this long after a leader came. */
const CALL_OVERTAKEN = 3 * SECOND;

/** A candidate gives way only to a rival. If that one had not won, it would stand again within its timeout. */
function settlingTime(cluster: ClusterState): number {
  return profileOf(cluster).traits.noticesLostLeaderWithin;
}

/** Then it is not their requests for votes that keep it from standing. */
function isBeyondReachOfLeaderless(cluster: ClusterState, node: NodeState, now: number): boolean {
  const others = serversOf(cluster).filter((server) => server !== node && server.noLeader && !hasGivenWay(server, now));
  return others.length > 0 && others.every(({ outages }) => isOngoing(outages.get(node.name), now));
}

function stepDown(context: TrackerContext, node: NodeState, removed = false): void {
  resign(context, node, node.stop || removed ? "cleanly" : "unwillingly");
  if (node.stop) return;
  believe(context, node, { role: "follower", leader: null });
  if (!removed) reportNoLeader(context);
}

export const followers: Tracker = {
  name: "followers",

  on: {
    "raft-started"({ fresh, term, lastIndex }, context) {
      const node = writer(context);
      if (!node) return;
      // Vault restarts raft, within one process, when it is initialised.
      if (node.role === "leader") resign(context, node, "cleanly");
      node.fresh = fresh ?? node.fresh;
      believe(context, node, { role: "follower", leader: null, term, lastIndex });
    },

    "became-follower"({ term, peer }, context) {
      const { cluster, mark } = context;
      const node = writer(context);
      if (!node) return;
      const was = node.role;
      node.round = undefined;
      const isBeforeItsWin = was !== undefined && (term ?? Infinity) < (cluster.leader?.term ?? 0);
      if (was === "leader" || (cluster.leader?.node === node.name && !cluster.leader.resigned && !isBeforeItsWin))
        stepDown(context, node);
      if (!node.stop) believe(context, node, { role: "follower", term });
      if (peer) learnLeader(context, peer, undefined, false);
      else if (profileOf(cluster).raft.followersLogLeader || !node.noLeader) return;
      else if (was === "candidate" && !cluster.leaderless) rejoin(context, node);
      else context.wakeAt(mark.at + (was === "candidate" ? settlingTime(cluster) : QUIET_FOLLOWER));
    },

    "leader-lost"({ peer, steppedDown, removed }, context) {
      const { cluster } = context;
      const node = writer(context);
      if (!node || (steppedDown && node.role !== undefined && node.role !== "leader")) return;
      if (!cluster.leader && (peer ?? steppedDown)) installLeader(context, peer?.name ?? node.name, undefined, false);
      if (steppedDown) return stepDown(context, node, removed);
      believe(context, node, { leader: null });
      if (!node.stop) reportNoLeader(context);
    },

    "leader-missing"(_, context) {
      const { cluster, node, mark } = context;
      const overtaken =
        cluster.leader &&
        !cluster.leader.resigned &&
        !cluster.leaderless &&
        mark.at - cluster.leader.mark.at < CALL_OVERTAKEN;
      if (!node?.stop && !overtaken && node?.role !== "leader") reportNoLeader(context);
    },

    "not-a-voter"(_, context) {
      const node = writer(context);
      if (node && !node.stop) reportNoLeader(context);
    },

    "bootstrap-waiting"(_, context) {
      const node = context.node && serverOf(context.cluster, context.node.name);
      if (!node || node.stop || node.leader) return;
      node.fresh = true;
      // A Vault node that cannot join knows nothing about the cluster that it is asking.
      if (!context.cluster.everLed && !profileOf(context.cluster).traits.startsSealed) reportNoLeader(context);
    },

    configuration({ basis }, context) {
      const { cluster, node, mark } = context;
      if (basis === "bootstrap" && node?.role === "follower") node.noLeader = undefined;
      if (basis !== "listed" && !profileOf(cluster).raft.followersLogLeader && node?.role === "follower")
        context.wakeAt(mark.at + QUIET_FOLLOWER);
    },
  },

  after(event, context) {
    const { fold, ownNodeOnly, reportsNoLeader } = traitsOf(event);
    if ((fold ?? ownNodeOnly ?? context.mark.spared) && isAmidStorm(context)) return;
    const { node, cluster, mark } = context;
    const run = node?.server ? node.noLeader : cluster.noLeaderErrors;
    assessLeaderless(context, reportsNoLeader && run?.last === mark ? mark : undefined);
  },

  wake(_, context) {
    const { cluster, node, mark } = context;
    if (!node?.watched || node.role !== "follower" || node.sealed || (node.noLeader?.last.at ?? 0) > mark.at) return;
    const endsPeriod = node.noLeader && serversOf(cluster).every((server) => server === node || !server.noLeader);
    const isBeyondReach = hasGivenWay(node, context.now) && isBeyondReachOfLeaderless(cluster, node, context.now);
    if (!isBeyondReach && context.now < mark.at + QUIET_FOLLOWER) return context.wakeAt(mark.at + QUIET_FOLLOWER);
    if (isBeyondReach) node.gaveWayAt = mark.at;
    rejoin(context, node);
    if (endsPeriod || isBeyondReach || !cluster.everLed) confirmLeader(context, false);
  },
};
