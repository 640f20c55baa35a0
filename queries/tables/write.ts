import { groupBy } from "../../support/collections.js";
import { buildReport } from "../../pipelines/diagnosis/build-report.js";
import { describeCluster } from "../../pipelines/diagnosis/clusters.js";
import type { ClusterIdentity } from "../../pipelines/identity/directory.js";
import type { Observation } from "../../pipelines/state/observation.js";
import { replayInSteps, type Outcome } from "../../pipelines/engine/replay.js";
import { isSameProblem, outlivesItsLines } from "../../pipelines/live/incident-records.js";
import type { Settings } from "../../pipelines/detectors/settings.js";
import { History } from "../../pipelines/state/history.js";
import type { ClusterState } from "../../pipelines/state/model.js";
import type { Columns, Database } from "../store/database.js";
import { readIncidents } from "../store/incidents.js";
import { readMeta, writeMeta } from "../store/migrations.js";
import type { StoredInput } from "../store/parses.js";
import type { StoredSource } from "../store/sources.js";
import { engineStamp } from "../store/stamps.js";
import { DIAGNOSIS_TABLES } from "./diagnosis-tables.js";
import { HISTORY_TABLES } from "./history-tables.js";
import { INCIDENT_TABLES, insertIncidents } from "./incident-tables.js";
import { MERGE_COLUMNS, writeMerges } from "../store/patterns.js";
import { insertEvents } from "./event-batches.js";
import { FAILURES_VIEW } from "./failures.js";
import { FIELDS_MACROS } from "./line-fields.js";
import {
  createFileLineMacro,
  FILES_VIEW,
  LOG_LOOKUPS,
  LOGS_VIEW,
  PATTERNS_VIEW,
  shiftRows,
  writerRows,
} from "./logs.js";
import { STREAMED_TABLES, streamFacts } from "./streamed.js";
import { TEXT, type ClusterFacts, type Table } from "./table.js";
import { createTimedLines, fitTimedLines } from "./timed-lines.js";

/** Each has final rows in `derived`, and in `recent` those that a server may yet revise. */
export const TABLES = { ...DIAGNOSIS_TABLES, ...HISTORY_TABLES };

export const scoped = (columns: Columns): Columns => ({ scope: TEXT, ...columns });

/** A server's final rows carry the number of the first checkpoint that covers them, so a replay can replace them. */
export const numbered = (columns: Columns): Columns => ({ ...scoped(columns), checkpoint: "INTEGER" });

export const columnList = (columns: Columns): string =>
  Object.entries(columns)
    .map(([column, type]) => `"${column}" ${type}`)
    .join(", ");

export function viewOf(name: string, columns: Columns, schemas: string[]): string {
  const parts = schemas.map((schema) => `SELECT "${Object.keys(columns).join('", "')}" FROM ${schema}.${name}`);
  return `CREATE OR REPLACE VIEW main.${name} AS ${parts.join(" UNION ALL ")}`;
}

/** In place of `server` or `load`, until a server has made the rows of every scope. */
export const REBUILDING = "rebuilding";

/** If not, every scope has to be derived again. */
export async function isDerivedByThisVersion(database: Database): Promise<boolean> {
  const isFinished = (await readMeta(database, "derived-by")) !== REBUILDING;
  return isFinished && (await readMeta(database, "engine")) === engineStamp();
}

/** Empties all that is derived, and with it a server's checkpoints. */
export async function createTables(database: Database): Promise<void> {
  const table = (name: string, columns: Columns): string => `CREATE OR REPLACE TABLE ${name} (${columnList(columns)})`;
  const statements = [
    "CREATE SCHEMA IF NOT EXISTS derived",
    "CREATE SCHEMA IF NOT EXISTS recent",
    "CREATE SCHEMA IF NOT EXISTS replayed",
    // A server reads it from Kafka again.
    "DROP SCHEMA IF EXISTS fleet CASCADE",
    "DELETE FROM internal.checkpoints",
    table("derived.merges", MERGE_COLUMNS),
    FIELDS_MACROS,
    ...Object.entries(LOG_LOOKUPS).map(([name, columns]) => table(`derived.${name}`, scoped(columns))),
    ...Object.entries(INCIDENT_TABLES).flatMap(([name, { columns }]) => [
      table(`derived.${name}`, columns),
      viewOf(name, columns, ["derived"]),
    ]),
    ...Object.entries(TABLES).flatMap(([name, { columns }]) => [
      table(`derived.${name}`, numbered(columns)),
      table(`replayed.${name}`, numbered(columns)),
      table(`recent.${name}`, scoped(columns)),
      viewOf(name, columns, ["derived", "recent"]),
    ]),
  ];
  await database.run(statements.join(";\n"));
  await createTimedLines(database);
  await createFileLineMacro(database);
  await database.run(`${LOGS_VIEW}; ${FILES_VIEW}; ${PATTERNS_VIEW}; ${FAILURES_VIEW}`);
  await writeMerges(database);
  await writeMeta(database, "engine", engineStamp());
}

export function factsOf(
  clusters: ClusterIdentity[],
  states: ReadonlyMap<string, ClusterState>,
  histories: Map<string, History>,
  observations: Observation[],
): ClusterFacts[] {
  const observed = groupBy(observations, ({ cluster }) => cluster);
  return clusters.map((identity) => {
    const state = states.get(identity.name);
    const history = histories.get(identity.name) ?? new History();
    const summary = describeCluster(identity, state, history);
    return { identity, state, history, summary, observations: observed.get(identity.name) ?? [] };
  });
}

export function rowsOf({ rows }: Table, facts: ClusterFacts): object[] {
  const home = { scope: facts.identity.scope, cluster: facts.summary.name };
  return rows(facts).map((row) => Object.assign(row, home));
}

/** Replays `inputs`, and replaces all derived rows. Call it in the transaction that added the lines. */
export async function writeDerived(
  database: Database,
  inputs: StoredInput[],
  settings: Settings | undefined,
  sources: StoredSource[],
): Promise<Outcome> {
  async function write(clusters: ClusterFacts[], streamed: boolean): Promise<void> {
    for (const [name, table] of Object.entries(TABLES)) {
      if (STREAMED_TABLES.has(name) !== streamed) continue;
      const columns = numbered(table.columns);
      const rowsIn = (facts: ClusterFacts): object[] => rowsOf(table, facts);
      if (name === "events") await insertEvents(database, columns, clusters, rowsIn);
      else await database.insert(`derived.${name}`, columns, clusters.flatMap(rowsIn));
    }
  }
  const { outcome: run, steps } = replayInSteps(inputs, { settings, now: Date.now() });
  await createTables(database);
  await writeMeta(database, "derived-by", "load");
  await database.insert("derived.writers", scoped(LOG_LOOKUPS.writers), writerRows(run));
  await database.insert("derived.shifts", scoped(LOG_LOOKUPS.shifts), await shiftRows(database, run));
  await fitTimedLines(database);
  const campaigns = await streamFacts(run, steps, (batch) => write(batch, true));
  await write(factsOf(run.directory.clusters, run.engine.clusters, run.histories, campaigns), false);
  const { incidents } = buildReport(run);
  const kept = (await readIncidents(database))
    .filter((record) => outlivesItsLines(record, sources))
    .flatMap(({ incident }) => (incidents.some((found) => isSameProblem(incident, found)) ? [] : incident));
  await insertIncidents(database, [...incidents, ...kept]);
  return run;
}
