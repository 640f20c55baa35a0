import { InputError } from "../../support/errors.js";
import type { UserMessage } from "../../ingest/messages/user-messages.js";
import type { LineRecord, ParsedSource } from "../../ingest/parsed.js";
import type { AlertRow } from "../../alerts/page-state.js";
import { readAlerts } from "../store/alerts.js";
import type { Incident } from "../../pipelines/diagnosis/report.js";
import { deleteIncidents, INCIDENT_TABLES, insertIncidents } from "../tables/incident-tables.js";
import { createTables, REBUILDING } from "../tables/write.js";
import { rowObjects } from "../library.js";
import { runQuery } from "../run.js";
import type { Database } from "../store/database.js";
import { appendIncidents, readIncidents } from "../store/incidents.js";
import { LineWriter } from "../store/lines.js";
import { readMeta, writeMeta } from "../store/migrations.js";
import { readSavedParse } from "../store/parses.js";
import { Sources, writeSources, type StoredSource } from "../store/sources.js";
import { engineStamp, parserStamp } from "../store/stamps.js";
import { settleMessages } from "../store/user-messages.js";
import type { Disk } from "./disk.js";
import { Expiry, usedBlockBytes } from "./retention.js";
import { Shifts } from "./shifts.js";
import { ScopeTables, type RowOwner } from "./scope-tables.js";
import type { StoredRequest } from "../../ingest/sources/live/requests.js";
import type { Retention } from "../../pipelines/live/config.js";
import type { IncidentChanges, IncidentRecord } from "../../pipelines/live/incident-records.js";
import type { Evaluation } from "../../pipelines/live/evaluation.js";
import type { CheckpointInfo } from "../../pipelines/live/checkpoints.js";
import { StoredCheckpoints } from "./checkpoints.js";
import {
  deleteRanges,
  findLines,
  readRanges,
  type SourceRange,
  type StoredText,
  type WantedLine,
} from "./line-ranges.js";

export interface CommittedState {
  sources: StoredSource[];
  /** The oldest first. */
  requests: StoredRequest[];
  /** All but the past ones. */
  incidents: IncidentRecord[];
  alerts: AlertRow[];
}

const MOST_RULE_ROWS = 10_000;
/** Of the log's limit. At the limit DuckDB checkpoints by itself, on one core and before the commit is answered. */
const EARLY_CHECKPOINT = 0.9;

/** Calls come one at a time, but for `shortage`, `query` and `readRanges`. Whatever writes belongs in a `transaction`. */
export class LiveStore {
  private lines: LineWriter;
  private expiry: Expiry;
  private readonly shifts: Shifts;
  readonly tables: ScopeTables;
  readonly checkpoints: StoredCheckpoints;

  constructor(
    private readonly database: Database,
    private readonly disk: Disk,
    private readonly mostLogBytes: number,
  ) {
    this.lines = new LineWriter(database);
    this.expiry = new Expiry(database);
    this.shifts = new Shifts(database);
    this.tables = new ScopeTables(database);
    this.checkpoints = new StoredCheckpoints(database);
  }

  /** Durable when it resolves. */
  async transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.disk.logBytes() >= EARLY_CHECKPOINT * this.mostLogBytes) await this.database.checkpoint();
    return this.database.transaction(async () => {
      try {
        const result = await work();
        await this.lines.flush();
        await this.lines.patterns.mergeIfDue();
        return result;
      } finally {
        await this.lines.abandon();
      }
    });
  }

  /** What is committed. After a failure, it first makes the store usable again. */
  async read(): Promise<CommittedState> {
    const { database } = this;
    await database.reopenIfInvalid();
    this.lines = new LineWriter(database);
    this.expiry = new Expiry(database);
    this.shifts.reset();
    this.tables.reset();
    return {
      sources: (await Sources.read(database)).all,
      requests: await database.all('SELECT stored_at AS "storedAt", request FROM internal.requests ORDER BY stored_at'),
      incidents: await readIncidents(database, "status <> 'past'"),
      alerts: await readAlerts(database),
    };
  }

  /** Makes the derived tables this build's. Returns the checkpoints that still fit them, by scope. */
  async prepare(messages: UserMessage[]): Promise<Map<string, CheckpointInfo[]>> {
    const { database } = this;
    await settleMessages(database, messages);
    const isThisBuild = (await readMeta(database, "engine")) === engineStamp();
    if (!isThisBuild) await createTables(database);
    if (isThisBuild && (await readMeta(database, "derived-by")) !== "load") {
      await this.tables.dropStaged();
      return this.checkpoints.list();
    }
    // A load's other rows serve until a replay has made its own.
    for (const name of Object.keys(INCIDENT_TABLES)) await database.run(`DELETE FROM derived.${name}`);
    const incidents = (await readIncidents(database)).map(({ incident }) => incident);
    await insertIncidents(database, incidents);
    return new Map();
  }

  /** Tells whoever opens the store next whether every scope has its rows. */
  async noteRebuilding(isRebuilding: boolean): Promise<void> {
    const by = isRebuilding ? REBUILDING : "server";
    if ((await readMeta(this.database, "derived-by")) !== by) await writeMeta(this.database, "derived-by", by);
  }

  addLine(source: number, record: LineRecord): void {
    this.lines.add(source, record);
    this.shifts.notice(source, record);
  }

  /** Call it now and then while adding lines. */
  drain(): Promise<void> {
    return this.lines.drain();
  }

  async saveSources(sources: StoredSource[]): Promise<void> {
    await this.lines.flush();
    await writeSources(this.database, sources);
  }

  saveRequests(requests: StoredRequest[]): Promise<void> {
    return this.database.insert("internal.requests", { storedAt: "DOUBLE", request: "VARCHAR" }, requests);
  }

  readRanges(ranges: SourceRange[]): Promise<StoredText[]> {
    return readRanges(this.database, ranges);
  }

  findLines(wanted: WantedLine[]): Promise<Map<number, number>> {
    return findLines(this.database, wanted);
  }

  /** Has `parse` read these lines again, and stores its records in their place if their headers differ. */
  async correctHeaders(texts: StoredText[], parse: (text: StoredText) => LineRecord[]): Promise<void> {
    if (texts.length === 0) return;
    // The transaction at hand may have just dropped these, which `readRanges` cannot see.
    const parsed = await this.database.all<{ source: number }>(
      "SELECT source FROM internal.parses WHERE parser = $1 AND source IN (SELECT unnest($2::JSON::INTEGER[]))",
      [parserStamp(), JSON.stringify(texts.map(({ id }) => id))],
    );
    const current = new Set(parsed.map(({ source }) => source));
    const outdated = texts.flatMap((stored) => {
      const records = parse(stored);
      for (const record of records) this.shifts.notice(stored.id, record);
      const isRight = current.has(stored.id) && stored.writers === records.map(({ writer }) => writer).join();
      return isRight ? [] : { ...stored, records };
    });
    await deleteRanges(this.database, outdated);
    for (const { id, records } of outdated) for (const record of records) this.lines.add(id, record);
    await this.lines.flush();
  }

  /** What a load made of all its stored lines, if this version would make the same. */
  async savedParse({ id, lines, expired }: StoredSource): Promise<ParsedSource | undefined> {
    const parsed = expired === 0 ? await readSavedParse(this.database, id) : undefined;
    return parsed?.counts.lines === lines ? parsed : undefined;
  }

  /** These sources are new, or all their lines have been read again. */
  async noteParsed(sources: StoredSource[]): Promise<void> {
    const rows = sources.map(({ id }) => ({ source: id, parser: parserStamp() }));
    await this.database.deleteWhere(
      "internal.parses",
      "source",
      rows.map(({ source }) => source),
    );
    await this.database.insert("internal.parses", { source: "INTEGER", parser: "VARCHAR", parsed: "BLOB" }, rows);
  }

  /** Appends the rows that have become final, and replaces the scope's pending ones. */
  async saveEvaluation(owner: RowOwner, evaluation: Evaluation): Promise<void> {
    await this.tables.write(owner, evaluation);
    await this.shifts.write(evaluation.clocks);
  }

  /** Removes all that is derived from a scope's lines, but for its incidents. */
  async clearScope(scope: string): Promise<void> {
    await this.checkpoints.keepOnly(scope, []);
    await this.checkpoints.saveExcerpt(scope, undefined);
    await this.tables.clear(scope);
  }

  incidentsOf(owner: string): Promise<IncidentRecord[]> {
    return readIncidents(this.database, "owner = $1", [owner]);
  }

  async findIncident(id: string): Promise<Incident | undefined> {
    return (await readIncidents(this.database, "id = $1", [id]))[0]?.incident;
  }

  async saveIncidents({ saved, deleted }: IncidentChanges): Promise<void> {
    const { database } = this;
    const incidents = saved.map(({ incident }) => incident);
    const ids = [...deleted, ...incidents.map(({ id }) => id)];
    await database.deleteWhere("internal.incidents", "id", ids);
    await deleteIncidents(database, ids);
    await appendIncidents(database, saved);
    await insertIncidents(database, incidents);
  }

  async saveAlerts(rows: AlertRow[]): Promise<void> {
    const keyOf = ({ table, id }: AlertRow): string => `${table} ${id}`;
    const kept = rows.flatMap((row) => (row.value === null ? [] : { key: keyOf(row), content: JSON.stringify(row) }));
    await this.database.deleteWhere("internal.alerts", "key", rows.map(keyOf));
    await this.database.insert("internal.alerts", { key: "VARCHAR", content: "VARCHAR" }, kept);
  }

  /** By source, the last line that should go now. It also notes how far each source has got. */
  linesToExpire(retention: Retention, now: number): Promise<Map<number, number>> {
    return this.expiry.due(retention, now);
  }

  /** Removes lines up to each source's `expired`, and the history made from them. */
  async expireLines(sources: StoredSource[]): Promise<void> {
    if (sources.length === 0) return;
    await this.lines.flush();
    await this.expiry.remove(sources);
    await this.lines.patterns.removeUnused();
  }

  async removeSources(sources: StoredSource[]): Promise<void> {
    const ids = sources.map(({ id }) => id);
    this.shifts.forget(ids);
    await this.database.deleteWhere("internal.sources", "id", ids);
    for (const table of ["internal.parses", "derived.shifts", "derived.writers"])
      await this.database.deleteWhere(table, "source", ids);
  }

  /** Removes requests and past incidents from before these times. */
  async expireRecords(before: { requests: number; incidents: number }): Promise<void> {
    const { database } = this;
    await database.run("DELETE FROM internal.requests WHERE stored_at < $1::DOUBLE", [String(before.requests)]);
    const old = await readIncidents(database, "status = 'past' AND changed_at < $1::DOUBLE", [`${before.incidents}`]);
    await this.saveIncidents({ saved: [], deleted: old.map(({ incident }) => incident.id) });
  }

  /** Outside a transaction: frees the room of what was removed. */
  reclaim(): Promise<void> {
    return this.expiry.reclaim();
  }

  async usedBytes(): Promise<number> {
    return (await usedBlockBytes(this.database)) + this.disk.logBytes();
  }

  /** At any time: why the disk should take no more lines. */
  shortage(): string | undefined {
    return this.disk.shortage();
  }

  /** At any time: runs a user's read-only query. */
  async query(sql: string, signal: AbortSignal): Promise<Record<string, unknown>[]> {
    const result = await runQuery(this.database, { sql }, { signal, maxRows: MOST_RULE_ROWS });
    // Those left out would seem to have recovered.
    if (result.truncated) throw new InputError(`it returns over ${MOST_RULE_ROWS} rows`);
    return rowObjects(result);
  }

  close(): void {
    this.database.close();
  }
}
