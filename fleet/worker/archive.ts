// A file cannot join a Kafka transaction. So it is written first under a name that nobody reads, and counts once a
// commit names it. A retry, or a worker that was fenced, leaves only files that no commit names.
import type { LineRecord } from "../../ingest/parsed.js";
import { MINUTE, DAY } from "../../support/durations.js";
import { encodeChange } from "../changes.js";
import type { KafkaConfig } from "../config.js";
import { digestOf } from "../../support/digest.js";
import type { BufferedSource } from "../../queries/archive/recent-lines.js";
import type { ArchivedText, FileRange, ParquetArchive } from "../../queries/archive/archive.js";
import type { Unsent } from "./published.js";
import type { SavedArchive } from "./saved.js";

const MOST_RECENT_LINES = 2_000_000;
/** A query that began before a file was replaced, or a server that is behind, may still want it. */
const KEEP_REPLACED = 10 * MINUTE;

/** One partition's lines, on their way into files by scope and day. */
export class Archive {
  bufferedLines = 0;
  private unsent: Unsent[] = [];
  private staging: Promise<void> | undefined;
  private staged: SavedArchive["filing"];
  private failure: Error | undefined;

  constructor(
    private readonly files: ParquetArchive,
    private readonly config: KafkaConfig,
    private readonly epoch: number,
    readonly saved: SavedArchive = { recent: [], trash: [] },
  ) {}

  addLine(source: number, record: LineRecord): void {
    this.bufferedLines++;
    this.files.addLine(source, record);
  }

  /** Once the epoch is committed. */
  removeAbandoned(): Promise<void> {
    const { recent, filing, trash } = this.saved;
    const filed = filing ? [...filing.replaced, ...filing.files.map(({ staged }) => staged)] : [];
    return this.files.removeAbandoned(this.epoch, [...[...recent, ...trash].map(({ path }) => path), ...filed]);
  }

  /** Sorts the recent files by scope and day in the background, if it is time. */
  fileIfDue(scopes: Iterable<string>, now: number): void {
    const { recent, filing } = this.saved;
    if (this.staging || filing || !recent[0]) return;
    const isOld = now - recent[0].writtenAt >= this.config.rollSeconds * 1000;
    if (!isOld && recent.reduce((sum, { lines }) => sum + lines, 0) < MOST_RECENT_LINES) return;
    const replaced = recent.map(({ path }) => path);
    this.staging = this.files.stage(replaced, [...scopes], this.epoch, now).then(
      (files) => void (this.staged = { files, replaced }),
      (error: Error) => void (this.failure = error),
    );
  }

  needsCommit(now: number): boolean {
    const { filing, trash } = this.saved;
    const isTrashDue = trash[0] !== undefined && now - trash[0].since >= KEEP_REPLACED;
    return Boolean(filing ?? this.staged ?? this.failure) || isTrashDue || this.unsent.length > 0;
  }

  /** Takes each file a step further, and returns what readers have to hear. A commit of `saved` has to follow. */
  async prepare(sources: BufferedSource[], now: number): Promise<Unsent[]> {
    const { saved, files } = this;
    if (this.failure) throw this.failure;
    await files.remove(saved.trash.flatMap(({ path, since }) => (now - since >= KEEP_REPLACED ? path : [])));
    saved.trash = saved.trash.filter(({ since }) => now - since < KEEP_REPLACED);
    if (saved.filing) {
      await files.place(saved.filing.files);
      for (const { path, scope } of saved.filing.files) this.announce(path, scope);
      for (const path of saved.filing.replaced) this.retire(path, "", now);
    }
    saved.filing = this.staged;
    if (this.staged) {
      saved.recent.splice(0, this.staged.replaced.length);
      this.staged = this.staging = undefined;
    }
    if (this.bufferedLines > 0) {
      const path = await files.writeRecent(sources, this.epoch, now);
      saved.recent.push({ path, lines: this.bufferedLines, writtenAt: now });
      this.bufferedLines = 0;
      this.announce(path, "");
    }
    return this.unsent.splice(0);
  }

  async expire(scope: string, now: number): Promise<void> {
    const trashed = new Set(this.saved.trash.map(({ path }) => path));
    for (const { path, writtenAt } of await this.files.filed(scope))
      if (now - writtenAt > this.config.archiveDays * DAY && !trashed.has(path)) this.retire(path, scope, now);
  }

  /**
   * The committed lines of a scope's sources, as far as the archive still has them. `since` spares opening the older
   * files. It is only a hint, as workers' clocks differ.
   */
  async read(scope: string, ranges: FileRange[], since?: number): Promise<ArchivedText[]> {
    const { recent, filing } = this.saved;
    // Each of these is under one of its two names.
    const staged = filing?.files.flatMap((file) => (file.scope === scope ? file.staged : [])) ?? [];
    const all = [...(await this.files.filed(scope)), ...recent];
    const newer = all.filter(({ writtenAt }) => writtenAt >= (since ?? 0));
    const texts = await this.files.read([...staged, ...newer.map(({ path }) => path)], scope, ranges);
    const wanted = ranges.reduce((sum, { first, last }) => sum + last - first + 1, 0);
    const isWhole = texts.reduce((sum, { lines }) => sum + lines, 0) === wanted;
    return isWhole || newer.length === all.length ? texts : this.read(scope, ranges);
  }

  async close(): Promise<void> {
    this.files.close();
    await this.staging;
  }

  private announce(path: string, scope: string, json: string | null = JSON.stringify({ path })): void {
    this.unsent.push({ table: "files", ...encodeChange({ table: "files", id: digestOf(path), scope }, json) });
  }

  private retire(path: string, scope: string, now: number): void {
    this.saved.trash.push({ path, since: now });
    this.announce(path, scope, null);
  }
}
