// What changed in the clusters themselves: versions, voters, leaders and restarts.
import { groupBy, unique } from "../../support/collections.js";
import { SECOND } from "../../support/durations.js";
import { counted, listOf } from "../../support/words.js";
import type { Outcome } from "../engine/replay.js";
import type { NodeIdentity } from "../identity/node-names.js";
import { versionsOf } from "../identity/versions.js";
import type { History } from "../state/history.js";
import type { Mark } from "../state/observation.js";
import { markOf } from "./patterns.js";

export type ChangeKind = "version" | "voters" | "restart" | "leader";

export interface ClusterChange {
  cluster: string;
  kind: ChangeKind;
  nodes: string[];
  summary: string;
  marks: Mark[];
}

export interface NodePast {
  name: string;
  restarts: Mark[];
  /** Oldest first. */
  versions: { version: string; component?: string; mark: Mark }[];
}

/** A process may log a few lines ahead of the one that shows its start. */
export const PREAMBLE = 5 * SECOND;

const byTime = (a: Mark, b: Mark): number => a.at - b.at;

export function versionMarks(run: Outcome, node: NodeIdentity): NodePast["versions"] {
  return versionsOf(node)
    .map(({ version, component, input, parsed }) => ({ version, component, mark: markOf(run, input, parsed) }))
    .sort((a, b) => byTime(a.mark, b.mark));
}

/** A start is a restart if the same program had logged on that node before. */
function restartsOf(run: Outcome, { streams }: NodeIdentity): Mark[] {
  const processes = streams.flatMap(({ input, writer, events }) => {
    const began = run.clocks.get(input)!.toUtc(writer.first);
    const start = events.find(({ event }) => event.type === "process-started");
    return began === null ? [] : { began, program: writer.program, start: start && markOf(run, input, start) };
  });
  return [...groupBy(processes, ({ program }) => program).values()].flatMap((same) => {
    const ranSince = same.reduce((least, { began, start }) => Math.min(least, start?.at ?? began + PREAMBLE), Infinity);
    const restarts = same.flatMap(({ start }) => (start && start.at > ranSince ? start : []));
    // Two files may hold the same lines.
    return [...new Map(restarts.map((mark) => [mark.at, mark])).values()];
  });
}

export function describeVoters(before: string[], after: string[]): { nodes: string[]; summary: string } {
  const added = after.filter((name) => !before.includes(name));
  const removed = before.filter((name) => !after.includes(name));
  const parts = [added.length > 0 && `${listOf(added)} joined`, removed.length > 0 && `${listOf(removed)} left`];
  return { nodes: [...added, ...removed], summary: `${parts.filter(Boolean).join(" and ")} the voters` };
}

function pairsOf<Item>(items: Item[]): [Item, Item][] {
  return items.slice(1).map((item, n) => [items[n]!, item]);
}

export function changesIn(cluster: string, nodes: NodePast[], history: History | undefined): ClusterChange[] {
  const change = (kind: ChangeKind, names: string[], summary: string, mark: Mark): ClusterChange => ({
    cluster,
    kind,
    nodes: names,
    summary,
    marks: [mark],
  });
  return [
    ...nodes.flatMap((node) => [
      ...node.restarts.map((mark) => change("restart", [node.name], `${node.name} restarted`, mark)),
      ...[...groupBy(node.versions, ({ component }) => component).values()]
        .flatMap(pairsOf)
        .filter(([old, { version }]) => old.version !== version)
        .map(([old, { version, component, mark }]) => {
          const whose = component ? `${node.name}'s ${component}` : node.name;
          return change("version", [node.name], `${whose} went from version ${old.version} to ${version}`, mark);
        }),
    ]),
    ...pairsOf(history?.voterSets ?? []).flatMap(([old, { leader, voters, mark }]) => {
      // A leader from outside the old voters leads another cluster, as when two servers bootstrap.
      if (!old.voters.includes(leader)) return [];
      const { nodes: names, summary } = describeVoters(old.voters, voters);
      return change("voters", names, summary, mark);
    }),
    ...pairsOf(history?.reigns ?? []).flatMap(([old, { node, from }]) =>
      old.node === node
        ? []
        : change("leader", [old.node, node], `The leader changed from ${old.node} to ${node}`, from),
    ),
  ];
}

/** Each dated change, with one mark, oldest first. */
export function clusterChangesOf(run: Outcome): ClusterChange[] {
  const pastOf = (node: NodeIdentity): NodePast => ({
    name: node.name,
    restarts: restartsOf(run, node),
    versions: versionMarks(run, node),
  });
  return run.directory.clusters
    .flatMap(({ name, nodes }) => changesIn(name, nodes.map(pastOf), run.histories.get(name)))
    .filter(({ marks }) => marks[0]!.dated)
    .sort((a, b) => byTime(a.marks[0]!, b.marks[0]!));
}

/** A node's restarts become one change, and so do a cluster's many leaders. */
export function foldRepeats(changes: ClusterChange[]): ClusterChange[] {
  const keyOf = (change: ClusterChange): unknown =>
    ({ restart: `${change.cluster} ${change.summary}`, leader: change.cluster, version: change, voters: change })[
      change.kind
    ];
  return [...groupBy(changes, keyOf).values()].map((same) => {
    const [first, last] = [same[0]!, same.at(-1)!];
    if (first === last) return first;
    const summary =
      first.kind === "restart"
        ? `${first.summary} ${counted(same.length, "time")}`
        : `The leader changed ${counted(same.length, "time")}, and was last ${last.nodes[1]}`;
    return {
      ...first,
      summary,
      nodes: unique(same.flatMap(({ nodes }) => nodes)),
      marks: [...first.marks, ...last.marks],
    };
  });
}
