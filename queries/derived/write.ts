import { groupBy } from "../../pipelines/collections.js";
import { describeCluster } from "../../pipelines/diagnosis/clusters.js";
import type { Report } from "../../pipelines/diagnosis/report.js";
import type { Replay } from "../../pipelines/replay.js";
import { History } from "../../pipelines/state/history.js";
import type { Columns, Database } from "../store/database.js";
import { readMeta, writeMeta } from "../store/migrations.js";
import { engineStamp } from "../store/stamps.js";
import { DIAGNOSIS_TABLES } from "./diagnosis-tables.js";
import { HISTORY_TABLES } from "./history-tables.js";
import { LOG_LOOKUPS, LOGS_VIEW, shiftRows, writerRows } from "./logs.js";
import { TEXT, type ClusterFacts } from "./table.js";

const TABLES = { ...DIAGNOSIS_TABLES, ...HISTORY_TABLES };

const scoped = (columns: Columns): Columns => ({ scope: TEXT, ...columns });

/** If not, every scope has to be derived again. */
export async function isDerivedByThisVersion(database: Database): Promise<boolean> {
  return (await readMeta(database, "engine")) === engineStamp();
}

async function createTables(database: Database): Promise<void> {
  const table = (name: string, columns: Columns): string => {
    const list = Object.entries(scoped(columns)).map(([column, type]) => `"${column}" ${type}`);
    return `CREATE OR REPLACE TABLE derived.${name} (${list.join(", ")})`;
  };
  const statements = [
    "CREATE SCHEMA IF NOT EXISTS derived",
    ...Object.entries(LOG_LOOKUPS).map(([name, columns]) => table(name, columns)),
    LOGS_VIEW,
    ...Object.entries(TABLES).flatMap(([name, { columns }]) => [
      table(name, columns),
      `CREATE OR REPLACE VIEW main.${name} AS SELECT "${Object.keys(columns).join('", "')}" FROM derived.${name}`,
    ]),
  ];
  await database.run(statements.join(";\n"));
  await writeMeta(database, "engine", engineStamp());
}

function factsOf({ directory, engine, histories, observations }: Replay, report: Report): ClusterFacts[] {
  const observed = groupBy(observations, ({ cluster }) => cluster);
  const incidents = groupBy(report.incidents, ({ cluster }) => cluster);
  return directory.clusters.map((identity) => {
    const state = engine.clusters.get(identity.name);
    const history = histories.get(identity.name) ?? new History();
    return {
      identity,
      state,
      history,
      summary: describeCluster(identity, state, history),
      observations: observed.get(identity.name) ?? [],
      incidents: incidents.get(identity.name) ?? [],
    };
  });
}

/**
 * Replaces the derived rows of one scope, or of all. `run` is a replay of `StoredInput`s, all of that scope's and no
 * others. Call it in the transaction that added the lines, once they are flushed.
 */
export async function writeDerived(database: Database, run: Replay, report: Report, scope?: string): Promise<void> {
  const isWhole = scope === undefined || !(await isDerivedByThisVersion(database));
  if (isWhole) await createTables(database);
  async function replace(name: string, columns: Columns, rows: object[]): Promise<void> {
    if (!isWhole) await database.run(`DELETE FROM derived.${name} WHERE scope = $1`, [scope]);
    await database.insert(`derived.${name}`, scoped(columns), rows);
  }
  await replace("writers", LOG_LOOKUPS.writers, writerRows(run));
  await replace("shifts", LOG_LOOKUPS.shifts, await shiftRows(database, run));
  const clusters = factsOf(run, report);
  for (const [name, { columns, rows }] of Object.entries(TABLES)) {
    const all = clusters.flatMap((facts) => {
      const home = { scope: facts.identity.scope, cluster: facts.identity.name };
      return rows(facts).map((row) => Object.assign(row, home));
    });
    await replace(name, columns, all);
  }
}
