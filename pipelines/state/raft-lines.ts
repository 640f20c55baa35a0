import { serverOf, type NodeState } from "./model.js";
import { MINUTE, SECOND } from "../../support/durations.js";
import type { TrackerContext } from "./tracker.js";

/** A log that ended this recently still counts: excerpts are cut at slightly different times. */
const LOG_JUST_ENDED = MINUTE;

const WIND_DOWN = 5 * SECOND;

/** The writer of a raft line is a server. */
export function writer({ cluster, node, mark }: TrackerContext): NodeState | undefined {
  cluster.usesRaft = true;
  // Raft winds down for a moment after a seal or a fatal error.
  const isWindingDown =
    node?.down !== undefined &&
    node.down.proof.at > (node.start?.at ?? -Infinity) &&
    mark.at - node.down.proof.at < WIND_DOWN;
  if (node && !isWindingDown) {
    node.sealed = false;
    if (!node.stop) node.down = undefined;
  }
  return node && serverOf(cluster, node.name);
}

/** Its own log covers this moment, or did until just now, so it would have told us of a win. */
export function hasOwnLogAt(node: NodeState, now: number): boolean {
  return node.roleAt !== undefined && (node.watched || now - (node.heard ?? 0) < LOG_JUST_ENDED);
}

/** By then a server that gave way has a leader, has stood again, or has died without a word. */
const SETTLED_WITHIN = 15 * SECOND;

/** It has just gone back from standing to following, and its log goes on with no word of a missing leader. */
export function hasGivenWay(node: NodeState, now: number): boolean {
  const { role, roleAt = -Infinity, campaign, noLeader, watched, stop } = node;
  if (role !== "follower" || !campaign || !watched || stop) return false;
  return now - roleAt <= SETTLED_WITHIN && (noLeader?.last.at ?? Infinity) <= roleAt;
}
