// The shared folder:
//   lines/scope=S/day=D/*.parquet   for good
//   recent/PARTITION/*.parquet      one file a commit, until they are sorted into `lines`
import { createHash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { quotedString } from "@duckdb/node-api";
import type { LineRecord } from "../../ingest/parsed.js";
import type { Clock } from "../../ingest/time/stamps.js";
import { ZONE_STEP } from "../../ingest/time/zones.js";
import { unique } from "../../pipelines/collections.js";
import type * as Worker from "../../pipelines/runners/kafka/worker/context.js";
import { UNDERSTOOD } from "../derived/logs.js";
import { STEP } from "../derived/timed-lines.js";
import { toJson, type Database } from "../store/database.js";
import { LineWriter } from "../store/lines.js";
import { openStore } from "../store/open.js";
import { filesUnder, makeDurable, scopeFolder } from "./folder.js";
import { linesIn } from "./schema.js";

const SOURCES = '[{"id":"INTEGER","scope":"VARCHAR","file":"VARCHAR","firstWriter":"INTEGER"}]';
const SHIFTS = '[{"source":"INTEGER","clock":"VARCHAR","step":"BIGINT","shift":"BIGINT"}]';
const LINES_PER_READ = 20_000;

const BUFFERED = `
  SELECT scope, coalesce(ts, epoch_ms($3::BIGINT))::DATE AS day, ts, file, line, writer + "firstWriter" AS writer,
    level, logger, ${UNDERSTOOD} AS understood, raw, message_at, message_tail, message
  FROM (
    SELECT l.*, epoch_ms(written + CASE l.clock WHEN 'zoned' THEN 0 ELSE shift END) AS ts
    FROM internal.lines l
    LEFT JOIN (SELECT unnest(from_json($2, '${SHIFTS}'), recursive := true)) c
      ON c.source = l.source AND c.clock = l.clock AND c.step = ${STEP})
  JOIN (SELECT unnest(from_json($1, '${SOURCES}'), recursive := true)) ON id = source`;

const SETTINGS = { partitioned_write_flush_threshold: "100000", enable_external_file_cache: "false" };

export class ParquetArchive implements Worker.ArchiveFiles {
  private readonly lines: LineWriter;
  private readonly own: string;
  private staging: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly database: Database,
    private readonly folder: string,
    partition: number,
  ) {
    this.lines = new LineWriter(database);
    this.own = `recent/${partition}`;
  }

  static async open(folder: string, partition: number): Promise<ParquetArchive> {
    await mkdir(join(folder, "recent", String(partition)), { recursive: true });
    return new ParquetArchive(await openStore(undefined, { folders: [folder], settings: SETTINGS }), folder, partition);
  }

  addLine(source: number, record: LineRecord): void {
    this.lines.add(source, record);
  }

  drain(): Promise<void> {
    return this.lines.drain();
  }

  async writeRecent(sources: Worker.BufferedSource[], epoch: number, now: number): Promise<string> {
    const { database } = this;
    await this.lines.flush();
    const steps = await database.all<{ source: number; clock: Clock; step: number }>(
      `SELECT DISTINCT source, clock, ${STEP}::DOUBLE AS step FROM internal.lines WHERE clock IN ('local', 'yearless')`,
    );
    const byId = new Map(sources.map((source) => [source.id, source]));
    const shifts = steps.map((row) => {
      const time = row.step * ZONE_STEP;
      return { ...row, shift: byId.get(row.source)!.toUtc({ time, clock: row.clock })! - time };
    });
    const path = `${this.newName(epoch, now)}.parquet`;
    await database.run(
      `COPY (${BUFFERED}) TO ${quotedString(this.at(path))} (FORMAT parquet, COMPRESSION lz4, ROW_GROUP_SIZE 32768)`,
      [toJson(sources), toJson(shifts), BigInt(now)],
    );
    // Deleted rows would keep their memory.
    await database.run(`
      CREATE TABLE internal.empty AS FROM internal.lines LIMIT 0;
      DROP TABLE internal.lines; ALTER TABLE internal.empty RENAME TO lines`);
    await makeDurable(this.folder, [path]);
    return path;
  }

  stage(recent: string[], scopes: string[], epoch: number, now: number): Promise<Worker.StagedFile[]> {
    return (this.staging = this.sort(recent, scopes, this.newName(epoch, now)));
  }

  async place(files: Worker.StagedFile[]): Promise<void> {
    for (const { staged, path } of files) {
      await mkdir(dirname(this.at(path)), { recursive: true });
      await rename(this.at(staged), this.at(path)).catch((error: unknown) => {
        if (!existsSync(this.at(path))) throw error;
      });
    }
    await makeDurable(
      this.folder,
      files.map(({ path }) => path),
    );
    await this.remove(unique(files.map(({ staged }) => staged.split("/", 3).join("/"))));
  }

  async remove(paths: string[]): Promise<void> {
    for (const path of paths) {
      await rm(this.at(path), { force: true, recursive: true });
      if (path.startsWith("lines/")) await rmdir(dirname(this.at(path))).catch(() => undefined);
    }
  }

  async removeAbandoned(epoch: number, committed: string[]): Promise<void> {
    const names = await readdir(this.at(this.own));
    const known = new Set(committed.map((path) => path.split("/")[2]));
    const abandoned = names.filter((name) => Number(name.split("-")[1]) < epoch && !known.has(name));
    await this.remove(abandoned.map((name) => `${this.own}/${name}`));
  }

  async filed(scope: string): Promise<{ path: string; writtenAt: number }[]> {
    return (await filesUnder(this.folder, scopeFolder(scope))).flatMap((path) => {
      const writtenAt = /\/(\d+)-[\w-]+\.parquet$/.exec(path)?.[1];
      return writtenAt ? { path, writtenAt: Number(writtenAt) } : [];
    });
  }

  async *read(paths: string[], scope: string, after: Map<string, number>): AsyncIterable<Worker.ArchivedText> {
    const cuts = toJson([...after].map(([file, line]) => ({ file, after: line })));
    // The parser takes a return off each line's end, and must leave one that was stored.
    yield* await this.database.all<Worker.ArchivedText>(
      `SELECT file, min(line)::DOUBLE AS "firstLine", string_agg(raw || chr(13) || chr(10), '' ORDER BY line) AS text
       FROM (
         SELECT file, line, raw, line - row_number() OVER (PARTITION BY file ORDER BY line) AS stretch
         FROM ${linesIn(this.present(paths))}
         JOIN (SELECT unnest(from_json($2, '[{"file":"VARCHAR","after":"BIGINT"}]'), recursive := true)) USING (file)
         WHERE scope = $1 AND line > "after")
       GROUP BY file, stretch, line // ${LINES_PER_READ} ORDER BY 1, 2`,
      [scope, cuts],
    );
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.lines.abandon(), this.staging]);
    this.database.close();
  }

  private async sort(recent: string[], scopes: string[], target: string): Promise<Worker.StagedFile[]> {
    const connection = await this.database.connect();
    try {
      await connection.run(`
        COPY (SELECT *, md5(scope) AS s, day - DATE '1970-01-01' AS d FROM ${linesIn(this.present(recent))})
        TO ${quotedString(this.at(target))}
        (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE 32768, PARTITION_BY (s, d))`);
    } finally {
      connection.closeSync();
    }
    const byDigest = new Map(scopes.map((scope) => [createHash("md5").update(scope).digest("hex"), scope]));
    const files = await filesUnder(this.folder, target);
    await makeDurable(this.folder, files);
    return files.map((staged, n) => {
      const [, , name, digest, days] = staged.split("/").map((part) => part.split("=").at(-1));
      const scope = byDigest.get(digest!)!;
      const day = new Date(Number(days) * 86_400_000).toISOString().split("T")[0]!;
      return { staged, scope, path: `${scopeFolder(scope)}/day=${day}/${name}-${n}.parquet` };
    });
  }

  /** A file that someone has deleted must not stop the rest. */
  private present(paths: string[]): string[] {
    return paths.map((path) => this.at(path)).filter((path) => existsSync(path));
  }

  private newName(epoch: number, now: number): string {
    return `${this.own}/${now}-${epoch}-${randomBytes(4).toString("hex")}`;
  }

  private at(path: string): string {
    return join(this.folder, path);
  }
}
