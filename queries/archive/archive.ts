// The shared folder:
//   lines/scope=S/day=D/*.parquet   for good
//   recent/PARTITION/*.parquet      one file a commit, until they are sorted into `lines`
import { createHash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { quotedString } from "@duckdb/node-api";
import type { LineRecord } from "../../ingest/parsed.js";
import { unique } from "../../support/collections.js";
import { Database, toJson } from "../store/database.js";
import { filesUnder, makeDurable, scopeFolder } from "./folder.js";
import { RecentLines, type BufferedSource } from "./recent-lines.js";
import { linesIn } from "./schema.js";
import { inScratchDatabase } from "./scratch.js";

/** A file of one scope and day that is written, and not yet in its place. Paths are relative to the archive. */
export interface StagedFile {
  staged: string;
  path: string;
  scope: string;
}

export interface FileRange {
  file: string;
  first: number;
  last: number;
}

export interface ArchivedText {
  file: string;
  firstLine: number;
  lines: number;
  text: string;
}

const LINES_PER_READ = 20_000;

const SETTINGS = { partitioned_write_flush_threshold: "16384", enable_external_file_cache: "false" };

/** A process sorts one partition's files at a time, which bounds its memory. */
let sorting: Promise<unknown> = Promise.resolve();

/** One partition's access to the shared folder. Files are durable when a call resolves. */
export class ParquetArchive {
  private readonly lines = new RecentLines();
  private readonly own: string;
  private isClosed = false;

  private constructor(
    private readonly folder: string,
    partition: number,
  ) {
    this.own = `recent/${partition}`;
  }

  static async open(folder: string, partition: number): Promise<ParquetArchive> {
    await mkdir(join(folder, "recent", String(partition)), { recursive: true });
    return new ParquetArchive(folder, partition);
  }

  addLine(source: number, record: LineRecord): void {
    this.lines.add(source, record);
  }

  /** Writes the added lines to one new file. A line without a time belongs to the day of `now`. */
  async writeRecent(sources: BufferedSource[], epoch: number, now: number): Promise<string> {
    const path = `${this.newName(epoch, now)}.parquet`;
    const write = this.lines.seal(sources, now);
    await inScratchDatabase(this.folder, (database) => write(database, this.at(path)));
    await makeDurable(this.folder, [path]);
    return path;
  }

  /** Sorts the lines of these files by scope and day. It may run beside other calls. */
  stage(recent: string[], scopes: string[], epoch: number, now: number): Promise<StagedFile[]> {
    const staging = sorting.then(() => (this.isClosed ? [] : this.sort(recent, scopes, this.newName(epoch, now))));
    sorting = staging.catch(() => undefined);
    return staging;
  }

  /** Harmless to repeat. */
  async place(files: StagedFile[]): Promise<void> {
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

  /** Removes what the partition's holders before `epoch` wrote and never committed. */
  async removeAbandoned(epoch: number, committed: string[]): Promise<void> {
    const names = await readdir(this.at(this.own));
    const known = new Set(committed.map((path) => path.split("/")[2]));
    const abandoned = names.filter((name) => Number(name.split("-")[1]) < epoch && !known.has(name));
    await this.remove(abandoned.map((name) => `${this.own}/${name}`));
  }

  /** The placed files of a scope, each with when it was written. */
  async filed(scope: string): Promise<{ path: string; writtenAt: number }[]> {
    return (await filesUnder(this.folder, scopeFolder(scope))).flatMap((path) => {
      const writtenAt = /\/(\d+)-[\w-]+\.parquet$/.exec(path)?.[1];
      return writtenAt ? { path, writtenAt: Number(writtenAt) } : [];
    });
  }

  /** Each range's text, in order and in pieces. */
  read(paths: string[], scope: string, ranges: FileRange[]): Promise<ArchivedText[]> {
    // The parser takes a return off each line's end, and must leave one that was stored.
    return this.query<ArchivedText>(
      `SELECT file, min(line)::DOUBLE AS "firstLine", count(*)::DOUBLE AS lines,
         string_agg(raw || chr(13) || chr(10), '' ORDER BY line) AS text
       FROM (
         SELECT file, line, raw, line - row_number() OVER (PARTITION BY file ORDER BY line) AS stretch
         FROM ${linesIn(this.present(paths))}
         JOIN (SELECT unnest(from_json($2, '[{"file":"VARCHAR","first":"BIGINT","last":"BIGINT"}]'), recursive := true)) USING (file)
         WHERE coalesce(scope, $1) = $1 AND line BETWEEN "first" AND "last")
       GROUP BY file, stretch, line // ${LINES_PER_READ} ORDER BY 1, 2`,
      [scope, toJson(ranges)],
    );
  }

  /** Staging that has not begun is left undone. */
  close(): void {
    this.isClosed = true;
  }

  /** In a database of its own, so that no commit waits for it. */
  private async query<Row>(sql: string, values?: string[]): Promise<Row[]> {
    const database = await Database.open(undefined, SETTINGS, [this.folder]);
    return database.all<Row>(sql, values).finally(() => database.close());
  }

  /** A filed file has neither scope nor day. They are in its path, and pyarrow refuses a folder that has them twice. */
  private async sort(recent: string[], scopes: string[], target: string): Promise<StagedFile[]> {
    await this.query(`
      COPY (SELECT * EXCLUDE (scope, day), md5(scope) AS s, day - DATE '1970-01-01' AS d FROM ${linesIn(this.present(recent))})
      TO ${quotedString(this.at(target))}
      (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE 32768, PARTITION_BY (s, d))`);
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
