// Two groups of running servers that each reach their own, and not the other.
import { downtimeOf } from "./downtime.js";
import { currentLeader, nodeOf, serversOf, type ClusterState, type NodeState, type Outage } from "./model.js";
import { isOngoing } from "./reachability.js";

export interface NetworkPartition {
  minority: string[];
  majority: string[];
  /** One failing call in each direction, the majority's first. */
  outages: [Outage, Outage];
}

/** The servers that it cannot reach, leaving out those that are known to be down. */
function beyondReachOf(cluster: ClusterState, observer: NodeState, now: number): string[] {
  return cluster.servers.filter((name) => {
    const outage = observer.outages.get(name);
    return isOngoing(outage, now) && outage.reason !== "refused" && !downtimeOf(cluster, nodeOf(cluster, name));
  });
}

function between(cluster: ClusterState, a: NodeState, b: NodeState, now: number): NetworkPartition | undefined {
  const [aToB, bToA] = [a.outages.get(b.name), b.outages.get(a.name)];
  if (!aToB || !bToA) return undefined;
  const [beyondA, beyondB] = [beyondReachOf(cluster, a, now), beyondReachOf(cluster, b, now)];
  // What neither reaches is down, and on no side.
  const sideOfA = beyondB.filter((name) => !beyondA.includes(name)).sort();
  const sideOfB = beyondA.filter((name) => !beyondB.includes(name)).sort();
  if (!sideOfA.includes(a.name) || !sideOfB.includes(b.name) || sideOfB.length < 2) return undefined;
  const leader = currentLeader(cluster)?.node;
  const isMinority =
    sideOfB.length === sideOfA.length ? !sideOfB.includes(leader ?? "") : sideOfB.length < sideOfA.length;
  // A voter that both reach joins the sides, or one of them has not missed it yet.
  const isAccountedFor = (name: string): boolean =>
    a.outages.has(name) || b.outages.has(name) || downtimeOf(cluster, nodeOf(cluster, name)) !== undefined;
  if (!isMinority || !(cluster.configuration?.voters ?? []).every(isAccountedFor)) return undefined;
  return { minority: sideOfB, majority: sideOfA, outages: [aToB, bToA] };
}

/** It takes a log from each side: from one alone, the other side might as well be down. */
export function findPartition(cluster: ClusterState, now: number): NetworkPartition | undefined {
  const callers = serversOf(cluster).filter(({ outages }) => outages.size >= 2);
  if (callers.length < 2) return undefined;
  return callers.flatMap((a) => callers.flatMap((b) => between(cluster, a, b, now) ?? []))[0];
}
