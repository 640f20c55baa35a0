import type { SourceOverride } from "../../ingest/input.js";
import type { OffsetChange } from "../../ingest/time/hints.js";
import type { Repeat } from "../../pipelines/live/repeats.js";
import type { Database } from "./database.js";

/** A run of lines numbered from 1: one file's content, one standard input, or one live stream. */
export interface StoredSource {
  id: number;
  /** The name that views and evidence show. Two sources may share it. */
  file: string;
  /** Where it came from: a real path, `-` for a pipe, or `live`. */
  origin: string;
  modified?: number;
  override: SourceOverride;
  /** The number of its last line. */
  lines: number;
  /** This many lines are gone from its start. */
  expired: number;
  /** Its first characters, by which a file is found again under any name. */
  head: string;
  /** Where a live input resumes. */
  position?: string;
  /** When a live input last delivered lines. */
  arrivedAt?: number;
  /** The zone of its timestamps, in milliseconds from UTC, which only their arrival may have shown. */
  zoneOffset?: number;
  /** How that has changed since, as with daylight saving. */
  zoneChanges?: OffsetChange[];
  /** The stretches that a live input has sent before, which are not evaluated again. */
  repeats?: Repeat[];
  /** What a live input said about it. A loaded file has none. */
  declared?: Pick<SourceOverride, "scope" | "node">;
}

const COLUMNS = {
  id: "INTEGER",
  file: "VARCHAR",
  origin: "VARCHAR",
  modified: "DOUBLE",
  override: "JSON",
  lines: "BIGINT",
  head: "VARCHAR",
  position: "VARCHAR",
  expired: "BIGINT",
  arrivedAt: "DOUBLE",
  declared: "JSON",
  zoneOffset: "INTEGER",
  zoneChanges: "JSON",
  repeats: "JSON",
};

export async function writeSources(database: Database, sources: StoredSource[]): Promise<void> {
  await database.deleteWhere(
    "internal.sources",
    "id",
    sources.map(({ id }) => id),
  );
  await database.insert("internal.sources", COLUMNS, sources);
}

/** The store's sources, in the order in which they were added. After a rollback, read them again. */
export class Sources {
  private readonly unsaved = new Set<StoredSource>();

  private constructor(
    private readonly database: Database,
    readonly all: StoredSource[],
  ) {}

  static async read(database: Database): Promise<Sources> {
    type Row = Omit<StoredSource, "override" | "declared" | "repeats"> & {
      repeats: string | null;
      override: string;
      declared: string | null;
      zone_changes: string | null;
    };
    const rows = await database.all<Row>(
      `SELECT * RENAME (arrived_at AS "arrivedAt", zone_offset AS "zoneOffset") FROM internal.sources ORDER BY id`,
    );
    const all = rows.map(({ zone_changes: changes, ...row }) => ({
      ...row,
      lines: Number(row.lines),
      expired: Number(row.expired),
      arrivedAt: row.arrivedAt ?? undefined,
      zoneOffset: row.zoneOffset ?? undefined,
      zoneChanges: changes === null ? undefined : (JSON.parse(changes) as OffsetChange[]),
      repeats: row.repeats === null ? undefined : (JSON.parse(row.repeats) as Repeat[]),
      declared: row.declared === null ? undefined : (JSON.parse(row.declared) as StoredSource["declared"]),
      modified: row.modified ?? undefined,
      position: row.position ?? undefined,
      override: JSON.parse(row.override) as SourceOverride,
    }));
    return new Sources(database, all);
  }

  add(source: Pick<StoredSource, "file" | "origin" | "modified" | "override">): StoredSource {
    const added = { id: (this.all.at(-1)?.id ?? 0) + 1, lines: 0, expired: 0, head: "", ...source };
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
    await writeSources(this.database, [...this.unsaved]);
    this.unsaved.clear();
  }
}
