// The tables that hold the record. Derived tables and views need no migration: they are made again.
import { deflateSync, inflateSync } from "node:zlib";
import { blobValue } from "@duckdb/node-api";
import type { Database } from "./database.js";

/** Takes a store from the format before it to its own. The first is format 1. */
export type Migration = (database: Database) => Promise<void>;

export const MIGRATIONS: Migration[] = [
  (database: Database): Promise<void> =>
    database.run(`
      CREATE SCHEMA internal;
      CREATE TABLE internal.meta (key VARCHAR PRIMARY KEY, value VARCHAR NOT NULL);
      CREATE TABLE internal.sources (
        id INTEGER NOT NULL, file VARCHAR NOT NULL, origin VARCHAR NOT NULL, modified DOUBLE, override JSON NOT NULL,
        lines BIGINT NOT NULL, head VARCHAR NOT NULL, position VARCHAR, expired BIGINT NOT NULL, arrived_at DOUBLE,
        declared JSON, zone_offset INTEGER);
      CREATE TABLE internal.lines (
        source INTEGER NOT NULL, line BIGINT NOT NULL, raw VARCHAR USING COMPRESSION zstd,
        writer INTEGER, written BIGINT, clock VARCHAR, level VARCHAR, understood VARCHAR, logger VARCHAR,
        message_at INTEGER, message_tail INTEGER, message VARCHAR USING COMPRESSION zstd);
      CREATE TABLE internal.parses (source INTEGER NOT NULL, parser VARCHAR NOT NULL, parsed BLOB);
      CREATE TABLE internal.problems (origin VARCHAR NOT NULL, file VARCHAR NOT NULL, cause VARCHAR NOT NULL);
      CREATE TABLE internal.arrivals (stored_at DOUBLE NOT NULL, source INTEGER NOT NULL, line BIGINT NOT NULL);
      CREATE TABLE internal.requests (stored_at DOUBLE NOT NULL, request VARCHAR NOT NULL);
      CREATE TABLE internal.checkpoints (scope VARCHAR NOT NULL, engine VARCHAR NOT NULL, state BLOB NOT NULL);
      CREATE TABLE internal.incidents (
        id VARCHAR NOT NULL, owner VARCHAR NOT NULL, status VARCHAR NOT NULL, changed_at DOUBLE NOT NULL,
        incident VARCHAR NOT NULL);
      CREATE TABLE internal.alerts (key VARCHAR NOT NULL, content VARCHAR NOT NULL)`),
  async (database: Database): Promise<void> => {
    // The lines get their patterns when they are parsed again, as they are after any change to the parser.
    await database.run(`
      ALTER TABLE internal.sources ADD COLUMN zone_changes JSON;
      ALTER TABLE internal.sources ADD COLUMN repeats JSON;
      ALTER TABLE internal.lines ADD COLUMN pattern BIGINT;
      CREATE TABLE internal.patterns (id BIGINT NOT NULL, text VARCHAR NOT NULL, archived BOOLEAN NOT NULL)`);
    await keepExcerpts(database);
  },
];

/** No later build can go on from format 1's checkpoints, but the lines that they quote are kept. */
async function keepExcerpts(database: Database): Promise<void> {
  await database.run("CREATE TABLE internal.excerpts (scope VARCHAR NOT NULL, lines BLOB NOT NULL)");
  const checkpoints = await database.all<{ scope: string; state: Uint8Array }>("FROM internal.checkpoints");
  for (const { scope, state } of checkpoints) {
    const { encodeExcerpt, excerptOfFormat1 } = await import("../../pipelines/live/excerpt.js");
    const excerpt = encodeExcerpt(excerptOfFormat1(inflateSync(state).toString()));
    await database.run("INSERT INTO internal.excerpts VALUES ($1, $2)", [scope, blobValue(deflateSync(excerpt))]);
  }
  await database.run(`
    CREATE OR REPLACE TABLE internal.checkpoints (
      scope VARCHAR NOT NULL, engine VARCHAR NOT NULL, number INTEGER NOT NULL, info VARCHAR NOT NULL, state BLOB NOT NULL)`);
}

export async function readMeta(database: Database, key: string): Promise<string | undefined> {
  return (await database.all<{ value: string }>("SELECT value FROM internal.meta WHERE key = $1", [key]))[0]?.value;
}

export function writeMeta(database: Database, key: string, value: string): Promise<void> {
  return database.run("INSERT OR REPLACE INTO internal.meta VALUES ($1, $2)", [key, value]);
}

/** 0 for an empty database, and NaN for one that is not a store. */
export async function formatOf(database: Database): Promise<number> {
  const tables = await database.all<{ name: string }>(
    "SELECT schema_name || '.' || table_name AS name FROM duckdb_tables()",
  );
  if (tables.length === 0) return 0;
  return tables.some(({ name }) => name === "internal.meta") ? Number(await readMeta(database, "format")) : NaN;
}

/** Applies all the migrations after format `from`, or none of them. */
export function migrate(database: Database, from: number, migrations: Migration[]): Promise<void> {
  return database.transaction(async () => {
    for (const migration of migrations.slice(from)) await migration(database);
    await writeMeta(database, "format", String(migrations.length));
  });
}
