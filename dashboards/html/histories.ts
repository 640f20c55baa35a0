import { describeCluster } from "../../pipelines/diagnosis/clusters.js";
import type { Replay } from "../../pipelines/engine/replay.js";
import { History } from "../../pipelines/state/history.js";
import { DIAGNOSIS_TABLES } from "../../queries/tables/diagnosis-tables.js";
import { HISTORY_TABLES } from "../../queries/tables/history-tables.js";
import { lineOf, type Table } from "../../queries/tables/table.js";
import { MOST_ROWS, START_EVENT, type FileData, type Past, type Registration } from "./data.js";

/** An agent syncs the same service again and again. */
function changesIn(rows: Registration[]): Registration[] {
  const statuses = new Map<string, string>();
  return rows.filter(({ kind, id, node, status }) => {
    const key = JSON.stringify([kind, id, node]);
    const was = statuses.get(key);
    statuses.set(key, status);
    return status !== was;
  });
}

/** The rows that the SQL views would hold for one cluster. */
export function historyOf(run: Replay, name: string): FileData["histories"][number] {
  const identity = run.directory.clusters.find((cluster) => cluster.name === name)!;
  const state = run.engine.clusters.get(name);
  const history = run.histories.get(name) ?? new History();
  const observations = run.observations.filter(({ cluster }) => cluster === name);
  const summary = describeCluster(identity, state, history);
  const cut: string[] = [];

  /** Thousands of agents must not crowd out the servers. */
  function newest<Item extends object>(list: string, items: Item[]): Item[] {
    if (items.length <= MOST_ROWS) return items;
    cut.push(list);
    const rank = ({ node }: { node?: string }): number =>
      Number(list !== "registrations" && state?.nodes.get(node ?? "")?.server === true);
    const kept = new Set(items.toSorted((a, b) => rank(a) - rank(b)).slice(-MOST_ROWS));
    return items.filter((item) => kept.has(item));
  }

  function rowsOf<Item>(view: string, { columns, rows }: Table = HISTORY_TABLES[view]!): Item[] {
    const kept = Object.keys(columns).filter((column) => column !== "cluster" && column !== "members");
    return newest(view, rows({ identity, state, history, summary, observations })).map(
      (row) => Object.fromEntries(kept.map((key) => [key, (row as Record<string, unknown>)[key] ?? null])) as Item,
    );
  }

  const starts = observations.flatMap(({ node, event, mark }) =>
    event.type === START_EVENT ? { node, stage: event.stage, ...lineOf(mark) } : [],
  );
  const failures = observations.flatMap(({ node, event, mark }) =>
    event.type === "peer-failed" && event.via === "vote" ? { node, peer: event.peer.name, ...lineOf(mark) } : [],
  );
  const nodes = rowsOf<Past["nodes"][number]>("nodes", DIAGNOSIS_TABLES.nodes);
  const past: Past = {
    nodes: nodes.map(({ name, server, has_log }) => ({ name, server, has_log })),
    beliefs: rowsOf("beliefs"),
    configurations: rowsOf("configurations"),
    elections: rowsOf("elections"),
    votes: rowsOf("votes"),
    failures: newest("failures", failures),
    leaderless: rowsOf("leaderless"),
    starts: newest("starts", starts),
    cut: [...cut],
  };
  const table = HISTORY_TABLES.registrations!;
  const rows = rowsOf<Registration>("registrations", {
    ...table,
    rows: (facts) => changesIn(table.rows(facts) as Registration[]),
  });
  return { past, registrations: { rows, cut: cut.includes("registrations") } };
}
