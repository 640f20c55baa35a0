import type { Logger } from "pino";
import { causeOf } from "../../../../ingest/errors.js";
import type { FollowConfig } from "../config.js";
import { writeBackoff } from "../retry.js";
import type { WatchedSink } from "../watched-sink.js";
import { formatMarks, holds, parseMarks, type Mark } from "./mark.js";
import type { OpenFile } from "./open-file.js";

/** A rotation takes a moment, so a file is given up only when this many scans in a row have missed it. */
const PATIENCE = 4;
/** How long a writer gets to let go of a file that was moved out of sight. */
const LINGER_MS = 60_000;

/** One source: a log's current file, and the rotated files that came before it. */
export class FollowedLog {
  /** Oldest first. */
  files: OpenFile[] = [];
  /** Marks whose file is not open, each with the number of scans that have missed it. */
  readonly strays = new Map<Mark, number>();
  /** Nothing is stored for it yet. */
  isNew: boolean;
  private misses = 0;
  private hadCurrent = false;
  private present = false;
  private readonly backoff = writeBackoff();
  private retryAt = 0;

  constructor(
    readonly source: string,
    private readonly rule: FollowConfig,
    private readonly sink: WatchedSink,
    private readonly logger: Logger,
  ) {
    const marks = parseMarks(sink.positionOf(source));
    this.isNew = !marks;
    for (const mark of marks ?? []) this.strays.set(mark, 0);
  }

  /** Stores the next lines of the oldest file that has any, and says whether there were some. */
  async advance(): Promise<boolean> {
    if (performance.now() < this.retryAt) return false;
    try {
      for (const file of this.files) {
        const lines = await file.read();
        if (!lines) continue;
        await this.store(lines.text, (each) => (each === file ? lines.mark : each.mark));
        file.mark = lines.mark;
        file.usefulAt = performance.now();
        return true;
      }
      // Even an empty log gets a position, or what is rotated away during a restart would pass for old.
      if (this.isNew && this.files.length > 0) await this.store("", (each) => each.mark);
    } catch (error) {
      if (this.backoff.failures === 0) this.logger.warn({ source: this.source }, `lines wait: ${causeOf(error)}`);
      this.retryAt = performance.now() + this.backoff.next();
    }
    return false;
  }

  /** Starts again on files that were truncated. Their marks may turn up in a copy. */
  async noticeTruncation(): Promise<void> {
    for (const file of this.files) {
      if (!file.mark || (await holds(file.handle, file.mark))) continue;
      this.strays.set(file.mark, 0);
      file.rewind();
    }
  }

  /** Ends a scan that found the files in `seen`. `problem` is why the current file could not be opened. */
  async review(seen: Set<string>, problem: string | undefined): Promise<void> {
    for (const file of [...this.files]) {
      if (seen.has(file.inode)) file.usefulAt = performance.now();
      else await this.releaseIfDone(file);
    }
    this.files.sort((a, b) => Number(a.current) - Number(b.current));
    const hasCurrent = this.files.some((file) => file.current);
    this.hadCurrent ||= hasCurrent;
    // Older HashiCorp agents only ever write to dated names.
    if (hasCurrent || (!this.hadCurrent && !problem && this.files.some((file) => seen.has(file.inode)))) {
      if (!this.present) this.sink.sourceConnected(this.source);
      this.present = true;
      this.misses = 0;
      for (const [mark, misses] of this.strays) {
        if (misses < PATIENCE) this.strays.set(mark, misses + 1);
        else this.strays.delete(mark);
      }
    } else if (++this.misses === PATIENCE) {
      this.present = false;
      this.sink.sourceLost(this.source, problem ?? "the file is gone");
    }
  }

  private async releaseIfDone(file: OpenFile): Promise<void> {
    file.current = false;
    const { nlink, size } = await file.handle.stat();
    const drained = file.leftOver !== undefined && size <= (file.mark?.offset ?? 0) + file.leftOver;
    const idle = performance.now() - file.usefulAt > LINGER_MS;
    if (!(nlink === 0 ? drained || (idle && file.leftOver === 0) : drained && idle)) return;
    if (file.leftOver) this.sink.dropped("unfinished-line", 1);
    if (file.mark) this.strays.set(file.mark, 0);
    this.files = this.files.filter((each) => each !== file);
    await file.handle.close();
  }

  private async store(text: string, markOf: (file: OpenFile) => Mark | undefined): Promise<void> {
    const position = formatMarks([...this.strays.keys(), ...this.files.flatMap((file) => markOf(file) ?? [])]);
    await this.sink.write([{ source: this.source, scope: this.rule.cluster, node: this.rule.node, text, position }]);
    this.isNew = false;
    this.backoff.reset();
  }
}
