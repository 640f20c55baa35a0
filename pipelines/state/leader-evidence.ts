// How much a line, or a silence, says about who leads. Each judgement returns the name of the rule that decided it.
import { profileOf } from "../../ingest/systems/index.js";
import { SECOND } from "../../support/durations.js";
import {
  blockingCountOf,
  nodeOf,
  serversOf,
  votersOf,
  type ClusterState,
  type NodeState,
  type Outage,
} from "./model.js";
import { hasOwnLogAt } from "./raft-lines.js";
import { REPEATED_MOMENTS } from "./run.js";
import { downtimeOf, majorityDownSince } from "./downtime.js";

/** Followers go on naming the old leader for this long after a win. */
const NEWS_SPREADS = 15 * SECOND;

/** A line that names a leader other than by that leader's own win. */
export interface LeaderClaim {
  /** Who says so. Nobody, for a listing of unknown age. */
  by: NodeState | undefined;
  leader: NodeState;
  term: number | undefined;
  /** Passed on by gossip, as opposed to learned through raft. */
  gossip: boolean;
  at: number;
}

/**
 * The ranking of evidence about who leads, strongest first:
 *
 * 1. A term, from anybody: it orders claims whatever the clocks say.
 * 2. The named server's own log, which would have told of its win.
 * 3. A server's word, through raft or gossip.
 * 4. A client's gossip.
 * 5. A listing, whose age is unknown.
 *
 * `install` makes the named server the leader, and `confirm` shows that the known leader never left.
 */
export const CLAIM_RULES = {
  "first-known-term": "install",
  "higher-term": "install",
  "same-term": "confirm",
  "old-term": "ignore",
  "own-log-outranks": "ignore",
  "servers-outrank-client": "ignore",
  "log-outranks-listing": "ignore",
  "recent-win-outranks": "ignore",
  "names-another": "install",
  "announced-again": "install",
  "follower-agrees": "confirm",
  "nothing-new": "ignore",
} as const;

export function weighClaim(cluster: ClusterState, claim: LeaderClaim): keyof typeof CLAIM_RULES {
  const { by, leader, term, gossip, at } = claim;
  const { leader: known, leaderless } = cluster;
  if (term !== undefined) {
    if (known?.term === undefined) return "first-known-term";
    if (term > known.term) return "higher-term";
    return term === known.term && !known.resigned && leaderless ? "same-term" : "old-term";
  }
  if (hasOwnLogAt(leader, at)) return "own-log-outranks";
  if (by && !by.server && serversDenyLeader(cluster, at)) return "servers-outrank-client";
  if (!by && known) return "log-outranks-listing";
  if (known?.node !== leader.name)
    return !gossip && known && at - known.mark.at <= NEWS_SPREADS ? "recent-win-outranks" : "names-another";
  if (!leaderless) return "nothing-new";
  if (gossip) return "announced-again";
  return by?.role === "follower" && !leaderless.campaigned ? "follower-agrees" : "nothing-new";
}

/** A server whose log goes on says that there is no leader, and would say so too if one came. */
export function serversDenyLeader(cluster: ClusterState, now: number): boolean {
  return (
    cluster.leaderless !== undefined && serversOf(cluster).some((server) => server.noLeader && hasOwnLogAt(server, now))
  );
}

/** What it shows that one server does not report a missing leader while others do. True means that it has one. */
const SILENCE_RULES = {
  "reports-no-leader": false,
  "not-running": false,
  "follows-quietly": true,
  "gave-way-since": true,
  "not-heard-since": false,
  "just-started": false,
  "deposed-unawares": false,
  "died-since": false,
  "heard-since": true,
} as const;

/** `since` is when the first of the `reporters`, or of the clients, said that there is no leader. */
function weighSilence(
  cluster: ClusterState,
  server: NodeState,
  since: number,
  reporters: NodeState[],
): keyof typeof SILENCE_RULES {
  const { leader } = cluster;
  const { heard, role, start } = server;
  if (server.noLeader) return "reports-no-leader";
  if (server.stop || server.sealed || server.fresh || role === "stopped" || downtimeOf(cluster, server))
    return "not-running";
  if (heard === undefined) return "not-heard-since";

  const refusals = reporters.map(({ outages }) => outages.get(server.name)).filter(isRefusal);
  const leaderGone = leader !== undefined && (leader.resigned !== undefined || server.outages.has(leader.node));
  const leaderHasLog = leader !== undefined && cluster.nodes.get(leader.node)?.heard !== undefined;
  // With the leader's log missing, a follower's log that goes on without a report has to do.
  if (server.watched && !leaderGone && !leaderHasLog && refusals.length === 0) return "follows-quietly";
  if (server.watched && (server.gaveWayAt ?? -Infinity) >= since) return "gave-way-since";

  const timeout = profileOf(cluster).traits.noticesLostLeaderWithin;
  if (heard < since + (leaderGone ? timeout : SECOND)) return "not-heard-since";
  if (start && heard < start.at + timeout && role !== "leader") return "just-started";
  if (role === "leader" && leader?.node !== server.name) return "deposed-unawares";
  if ((leaderGone || !server.watched) && refusals.some(({ last }) => last.at > heard + timeout)) return "died-since";
  return "heard-since";
}

function isRefusal(outage: Outage | undefined): outage is Outage {
  return outage?.reason === "refused";
}

/** Whether the cluster is without a leader, as opposed to one member being without one. Strongest first. */
export const LEADERLESS_RULES = {
  "majority-down": true,
  "nobody-reports": false,
  "too-many-voters-report": true,
  "no-log-shows-a-win": true,
  "leader-outranks-few-errors": false,
  "a-server-has-a-leader": false,
  "nothing-contradicts-reports": true,
} as const;

export function weighReports(cluster: ClusterState): keyof typeof LEADERLESS_RULES {
  const { noLeaderErrors, leader } = cluster;
  if (cluster.leaderless?.majorityDown && majorityDownSince(cluster)) return "majority-down";
  const servers = serversOf(cluster);
  const reporters = servers.filter((server) => server.noLeader);
  const reports = [...reporters.map((server) => server.noLeader), noLeaderErrors].filter((run) => run !== undefined);
  if (reports.length === 0) return "nobody-reports";

  const voters = votersOf(cluster);
  const reportingVoters = reporters.filter(({ name }) => voters.includes(name));
  const leading = leader && !leader.resigned ? cluster.nodes.get(leader.node) : undefined;
  // Without a configuration there may be more voters than the lines mention, as a leader that carries on would show.
  const canCount = cluster.configuration !== undefined || !leading?.watched;
  if (canCount && reportingVoters.length >= Math.max(2, blockingCountOf(voters))) return "too-many-voters-report";

  // This needs no clocks to agree: the winner would have logged its win.
  const reportedAt = Math.max(...reports.map(({ last }) => last.at));
  const logsItsRole = (name: string): boolean => hasOwnLogAt(nodeOf(cluster, name), reportedAt);
  if (leader?.resigned && reportingVoters.length > 0 && cluster.configuration && voters.every(logsItsRole))
    return "no-log-shows-a-win";

  // Any failover or slow call leaves a few errors behind.
  const campaigned = cluster.leaderless?.campaigned || reportingVoters.some(({ role }) => role === "candidate");
  if (leading && !campaigned && reports.every(({ moments }) => moments < REPEATED_MOMENTS))
    return "leader-outranks-few-errors";

  const since = Math.min(...reports.map(({ first }) => first.at));
  const hasLeader = servers.some((server) => SILENCE_RULES[weighSilence(cluster, server, since, reporters)]);
  return hasLeader ? "a-server-has-a-leader" : "nothing-contradicts-reports";
}
