import { compareText } from "../../support/collections.js";
import type { ClusterIdentity } from "../identity/directory.js";
import type { History } from "../state/history.js";
import { currentLeader, serversOf, type ClusterState } from "../state/model.js";
import type { ClusterReport } from "./report.js";
import { timeOf } from "./times.js";
import { toleranceOf } from "../state/availability.js";

function servicesOf(state: ClusterState): ClusterReport["services"] {
  const placed = [...state.nodes.values()].flatMap(({ name, services }) =>
    [...services].map(([id, { registered }]) => ({ id, node: name, registered })),
  );
  const ids = new Set(placed.map(({ id }) => id));
  const unplaced = [...state.services].flatMap(([id, { registered }]) =>
    ids.has(id) ? [] : { id, node: null, registered },
  );
  return [...placed, ...unplaced].sort((a, b) => compareText(a.id, b.id) || compareText(a.node ?? "", b.node ?? ""));
}

/** The parts of its report that do not grow with its size or age. */
export function outlineCluster(
  { name, system }: ClusterIdentity,
  state: ClusterState | undefined,
): Omit<ClusterReport, "nodes" | "leaders" | "services"> {
  const leader = state && currentLeader(state);
  const terms = state ? serversOf(state).flatMap(({ term }) => term ?? []) : [];
  return {
    name,
    system,
    // A cut-off candidate's term runs ahead of the cluster's.
    term: leader ? (leader.term ?? null) : terms.length > 0 ? Math.max(...terms) : null,
    leader: leader?.node ?? null,
    voters: state?.configuration?.voters ?? null,
    tolerance: (state && toleranceOf(state)) ?? null,
  };
}

/** A cluster as it stood at the end. */
export function describeCluster(
  identity: ClusterIdentity,
  state: ClusterState | undefined,
  history: History | undefined,
): ClusterReport {
  const { name, system, ...raft } = outlineCluster(identity, state);
  return {
    name,
    system,
    nodes: identity.nodes.map((node) => ({ name: node.name, aliases: node.aliases })),
    ...raft,
    leaders: (history?.reigns ?? []).map(({ term, node, from, until }) => ({
      term: term ?? null,
      node,
      from: timeOf(from),
      until: timeOf(until),
    })),
    services: state ? servicesOf(state) : [],
  };
}
