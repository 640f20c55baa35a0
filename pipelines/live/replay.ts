import type { LineRecord } from "../../ingest/parsed.js";
import type { Incident } from "../diagnosis/report.js";
import { isCheckpointDue, thinned, type Checkpoint, type CheckpointInfo } from "./checkpoints.js";
import type { Evaluation } from "./evaluation.js";
import type { Excerpt } from "./excerpt.js";
import type { SavedParse } from "./saved-parse.js";
import type { LiveScope } from "./scope.js";
import type { SourceDescription } from "./source.js";

/** Other work has its turn between rounds. */
const LINES_PER_ROUND = 20_000;
/** One step of every source fills this many rounds. So a source that is behind gains on the others this much faster. */
const ROUNDS_PER_LAP = 4;
const LEAST_PER_STEP = 16;
const LINES_PER_EVALUATION = 50_000;

/** A source as its store has it. */
export interface ScopeSource extends SourceDescription {
  /** The number of its last line. */
  lines: number;
  /** This many lines are gone from its start. */
  expired: number;
  /** When a live input last delivered lines. */
  arrivedAt?: number;
}

export interface LineRange {
  key: string;
  first: number;
  last: number;
}

/**
 * Runs stored lines through an engine of its own, from a checkpoint or from the start. It reads nothing itself: its
 * owner asks it for `nextRanges`, `feed`s it those, and calls `evaluate`, until there are none.
 */
export class ScopeReplay {
  /** Those that it has saved, after the one that it began from. */
  checkpoints: CheckpointInfo[] = [];
  /** The incidents that it has found, and since forgotten for their age. */
  readonly past = new Map<string, Incident>();
  /** By source, the last line that was not there to be read. */
  readonly missing = new Map<string, number>();
  linesRead = 0;
  private readonly done: Map<string, number>;
  /** The sources of which it has been given some lines. */
  private readonly begun = new Set<string>();
  private incidents: Incident[] = [];
  private evaluatedAt = 0;

  constructor(
    readonly scope: LiveScope,
    private readonly sources: ReadonlyMap<string, ScopeSource>,
    readonly from: CheckpointInfo | undefined,
    private readonly excerpt: Excerpt = new Map(),
  ) {
    this.done = new Map(Object.entries(from?.positions ?? {}));
    for (const [key, source] of scope.sources.byKey) {
      const described = sources.get(key);
      if (described) source.describe(described);
      else scope.close(key);
    }
    if (!from) for (const [key, { expired }] of sources) this.skipTo(key, expired);
  }

  get linesLeft(): number {
    return this.behind().reduce((sum, { first, last }) => sum + last - first + 1, 0);
  }

  /** What is left fits in one round, so its owner can finish without letting new lines in. */
  get isNearlyDone(): boolean {
    return this.linesLeft <= LINES_PER_ROUND;
  }

  /** What becomes final now belongs to the checkpoint with this number. */
  get nextNumber(): number {
    return ((this.checkpoints.at(-1) ?? this.from)?.number ?? 0) + 1;
  }

  /** The next lines of the sources that have got least far in time. */
  nextRanges(now: number, most = LINES_PER_ROUND): LineRange[] {
    const { linesLeft } = this;
    const behind = this.behind();
    if (linesLeft <= most) return behind;
    const { sources } = this.scope;
    const clocks = sources.clocks(now);
    for (const source of sources.byKey.values()) source.noteNewest(clocks.get(source.input)!);
    // A source that the scope has no room for shows no progress, and is read last.
    const timeOf = (key: string): number =>
      this.begun.has(key) && !sources.byKey.has(key) ? Infinity : this.scope.progressOf(key);
    const slowestFirst = behind
      .map((range) => ({ range, time: timeOf(range.key) }))
      .sort((a, b) => a.time - b.time || 0);
    const ranges: LineRange[] = [];
    let lines = 0;
    for (const { range } of slowestFirst) {
      if (lines >= most) break;
      const left = range.last - range.first + 1;
      const share = Math.max(LEAST_PER_STEP, Math.ceil((left / linesLeft) * most * ROUNDS_PER_LAP));
      const step = Math.min(left, share, most);
      ranges.push({ ...range, last: range.first + step - 1 });
      lines += step;
    }
    return ranges;
  }

  /** `text` holds a source's lines from number `first`. */
  feed(key: string, first: number, text: string, onLine?: (record: LineRecord) => void): void {
    const source = this.sources.get(key)!;
    this.skipTo(key, first - 1);
    const delivery = { text, afterLine: first - 1, arrivedAt: source.arrivedAt ?? 0, isReplayed: true, onLine };
    const { lines } = this.scope.sources.push(key, source, delivery);
    this.linesRead += lines - first + 1;
    this.done.set(key, lines);
    this.begun.add(key);
  }

  feedParsed({ key, first, last }: LineRange, parse: SavedParse): void {
    this.scope.sources.pushParsed(key, this.sources.get(key)!, parse.through(last));
    this.linesRead += last - first + 1;
    this.done.set(key, last);
    this.begun.add(key);
  }

  /** The lines up to this one that it has not read are not to be had. */
  skipTo(key: string, line: number): void {
    if (line <= (this.done.get(key) ?? 0)) return;
    const source = this.sources.get(key)!;
    const delivery = { text: "", afterLine: line, arrivedAt: source.arrivedAt ?? 0, excerpt: this.excerpt.get(key) };
    this.scope.sources.push(key, source, delivery);
    this.done.set(key, line);
    this.missing.set(key, line);
  }

  /** Between rounds. It makes events final as often as memory needs, and what it returns has to be kept. */
  evaluate(now: number): Evaluation | undefined {
    if (this.linesRead - this.evaluatedAt < LINES_PER_EVALUATION) return undefined;
    const unfinished = this.behind().map(({ key }) => key);
    // Nothing can be final while some source may yet begin with the oldest line of all.
    if (unfinished.some((key) => !this.begun.has(key) && this.scope.progressOf(key) === -Infinity)) return undefined;
    this.evaluatedAt = this.linesRead;
    const evaluation = this.scope.evaluate(now, { thorough: true, exact: true, unfinished });
    if (evaluation) this.note(evaluation);
    return evaluation;
  }

  /** Notes which incidents have left for their age. */
  note({ incidents, forgottenBefore }: Evaluation): void {
    const present = new Set(incidents.map(({ id }) => id));
    for (const incident of this.incidents) {
      const { id, open, end } = incident;
      if (!present.has(id) && !open && (end === null ? 0 : Date.parse(end)) < forgottenBefore)
        this.past.set(id, incident);
    }
    this.incidents = incidents;
  }

  /** After an evaluation. Without these, each later replay would have to begin where this one did. */
  checkpointIfDue(now: number): Checkpoint | undefined {
    const last = this.checkpoints.at(-1) ?? this.from;
    const lines = (this.from?.lines ?? 0) + this.linesRead;
    if (!isCheckpointDue(last && { ...last, savedAt: now }, lines, this.sources.size, now)) return undefined;
    const checkpoint = checkpointOf(this.scope, { number: this.nextNumber, savedAt: now, lines }, this.done);
    this.checkpoints = thinned([...this.checkpoints, checkpoint.info]);
    return checkpoint;
  }

  private behind(): LineRange[] {
    return [...this.sources].flatMap(([key, { lines }]) => {
      const done = this.done.get(key) ?? 0;
      return done < lines ? { key, first: done + 1, last: lines } : [];
    });
  }
}

export function checkpointOf(
  scope: LiveScope,
  info: Pick<CheckpointInfo, "number" | "savedAt" | "lines">,
  positions: Iterable<readonly [string, number]>,
): Checkpoint {
  const finite = (time: number): number | null => (Number.isFinite(time) ? time : null);
  const times = { finalUntil: finite(scope.finalUntil), forgottenBefore: finite(scope.forgottenBefore) };
  return { info: { ...info, ...times, positions: Object.fromEntries(positions) }, state: scope.save() };
}
