import type { SourceOverride } from "../../ingest/input.js";
import { toJson, type Database } from "./database.js";

/** A run of lines numbered from 1: one file's content, one standard input, or one live stream. */
export interface StoredSource {
  id: number;
  /** The name that views and evidence show. Two sources may share it. */
  file: string;
  /** Where it came from: a real path, `-` for a pipe, or the name of a live stream. */
  origin: string;
  modified?: number;
  override: SourceOverride;
  lines: number;
  /** Its first characters, by which a file is found again under any name. */
  head: string;
  /** Where a live input resumes. */
  position?: string;
}

const COLUMNS = {
  id: "INTEGER",
  file: "VARCHAR",
  origin: "VARCHAR",
  modified: "DOUBLE",
  override: "JSON",
  lines: "INTEGER",
  head: "VARCHAR",
  position: "VARCHAR",
};

/** The store's sources, in the order in which they were added. After a rollback, read them again. */
export class Sources {
  private readonly unsaved = new Set<StoredSource>();

  private constructor(
    private readonly database: Database,
    readonly all: StoredSource[],
  ) {}

  static async read(database: Database): Promise<Sources> {
    type Row = Omit<StoredSource, "override"> & { override: string };
    const rows = await database.all<Row>("SELECT * FROM internal.sources ORDER BY id");
    const all = rows.map((row) => ({
      ...row,
      modified: row.modified ?? undefined,
      position: row.position ?? undefined,
      override: JSON.parse(row.override) as SourceOverride,
    }));
    return new Sources(database, all);
  }

  add(source: Pick<StoredSource, "file" | "origin" | "modified" | "override">): StoredSource {
    const added = { id: (this.all.at(-1)?.id ?? 0) + 1, lines: 0, head: "", ...source };
    this.all.push(added);
    this.unsaved.add(added);
    return added;
  }

  update(source: StoredSource, changes: Partial<Omit<StoredSource, "id">>): void {
    Object.assign(source, changes);
    this.unsaved.add(source);
  }

  /** Writes what was added or updated. It belongs in the same transaction as the lines. */
  async save(): Promise<void> {
    const sources = [...this.unsaved];
    if (sources.length === 0) return;
    await this.database.run("DELETE FROM internal.sources WHERE id IN (SELECT unnest($1::JSON::INTEGER[]))", [
      toJson(sources.map(({ id }) => id)),
    ]);
    await this.database.insert("internal.sources", COLUMNS, sources);
    this.unsaved.clear();
  }
}
