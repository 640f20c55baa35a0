// Counts a source's lines by writer and pattern, in bounded memory.
import { getOrAdd } from "../../support/collections.js";
import type { EventOf } from "../events.js";
import { detach, detachAll, severityOf, type Level, type Line } from "../line.js";
import type { WrittenTime } from "../parsed.js";
import { LONGEST_QUOTE, quotable } from "../quotes.js";
import type { PatternTallies, PatternTally, TalliedLine } from "../tallies.js";
import type { Clock } from "../time/stamps.js";
import { lineOfRaw, patternTextOf } from "./pattern.js";
import { joinsLastSpan, withSpanAt } from "./spans.js";
import { apparentLevel } from "./statement.js";

const MOST_TALLIES = 5000;
/** A line's text keeps its whole chunk alive, so it is copied after this many more lines. */
const LINES_BETWEEN_COPIES = 4096;

export interface TallyEntry {
  tally: PatternTally;
  isBorrowingText: boolean;
  /** It had to make room, so a further line of its pattern begins another. */
  isDropped: boolean;
}

function quote({ text, ...place }: TalliedLine): TalliedLine {
  const unwrapped = lineOfRaw(text).text;
  return { ...place, text: quotable(unwrapped) };
}

const keep = (raw: string): string => detach(raw.slice(0, 2 * LONGEST_QUOTE));

export class PatternCounter {
  /** By writer or, for lines that have none, by host and program. Then by pattern. */
  private readonly owners = new Map<number | string, Map<number, TallyEntry>>();
  private size = 0;
  /** That of the line last added. */
  latest: TallyEntry | undefined;
  private copiedAt = 0;
  private borrowing: TallyEntry[] = [];
  private dropped: PatternTallies["dropped"];

  constructor(private readonly mostTallies = MOST_TALLIES) {}

  /** The line's `pattern` must be set. `when` is the line's time or else that of the last line that had one. */
  add(
    line: Line,
    raw: string,
    number: number,
    writer: number,
    when: WrittenTime,
    isKnown: boolean,
    isTransient = false,
  ): void {
    const { time, clock } = when;
    const id = line.pattern;
    const owner = writer < 0 ? `${line.host} ${line.program}` : writer;
    const entry =
      this.owners.get(owner)?.get(id) ?? this.create(owner, id, line, { line: number, text: raw, time, clock });
    const { tally } = entry;
    if (line.level !== tally.level && line.level && severityOf(line.level) > severityOf(tally.level))
      tally.level = line.level;
    this.latest = entry;
    this.count(entry, number, time, clock, isKnown && severityOf(line.level) > severityOf("info"), isTransient);
    this.quoteLast(entry, raw);
  }

  /** For a line with the pattern, writer and level of an earlier one. Its text must follow, unless another's does. */
  count(entry: TallyEntry, number: number, time: number, clock: Clock, isKnown: boolean, isTransient: boolean): void {
    const { tally } = entry;
    const { last } = tally;
    tally.count++;
    if (isTransient) tally.transient++;
    if (isKnown) tally.known++;
    if (clock !== "none" && (clock === last.clock || last.clock === "none")) {
      last.time = time;
      last.clock = clock;
      if (!joinsLastSpan(tally.spans, time)) tally.spans = withSpanAt(tally.spans, time);
    }
    last.line = number;
  }

  quoteLast(entry: TallyEntry, raw: string): void {
    const { last } = entry.tally;
    last.text = raw;
    if (!entry.isBorrowingText) this.borrowing.push(entry);
    entry.isBorrowingText = true;
    if (last.line - this.copiedAt < LINES_BETWEEN_COPIES) return;
    this.copiedAt = last.line;
    this.copyTexts();
  }

  /** What the grammar read in the line last added. */
  noteFailure({ level, activity, target, reason, ends }: EventOf<"failure">, text: string): void {
    if (this.latest) this.latest.tally.failure ??= detachAll({ level, activity, target, reason, ends, text });
  }

  finish(): PatternTallies {
    this.copyTexts();
    const tallies = this.entries().map(({ tally }) => ({
      ...tally,
      first: quote(tally.first),
      last: quote(tally.last),
    }));
    return { tallies: tallies.sort((a, b) => a.first.line - b.first.line), dropped: this.dropped };
  }

  private entries(): TallyEntry[] {
    return [...this.owners.values()].flatMap((entries) => [...entries.values()]);
  }

  private copyTexts(): void {
    for (const entry of this.borrowing) {
      entry.tally.last.text = keep(entry.tally.last.text);
      entry.isBorrowingText = false;
    }
    this.borrowing = [];
  }

  private create(owner: number | string, id: number, line: Line, at: TalliedLine): TallyEntry {
    const first = { line: at.line, text: keep(at.text), time: at.time, clock: at.clock };
    const tally: PatternTally = {
      id,
      text: patternTextOf(line),
      writer: typeof owner === "number" ? owner : -1,
      host: detach(line.host),
      program: detach(line.program),
      logger: detach(line.logger),
      level: line.level ?? apparentLevel(line),
      count: 0,
      known: 0,
      transient: 0,
      first,
      // A spread copy has another shape, on which V8 keeps throwing the counting loop away.
      last: { line: first.line, text: first.text, time: first.time, clock: first.clock },
      spans: [],
    };
    return this.insert(owner, tally);
  }

  private insert(owner: number | string, tally: PatternTally): TallyEntry {
    if (this.size >= this.mostTallies) this.dropLeastTelling();
    const entry = { tally, isBorrowingText: false, isDropped: false };
    getOrAdd(this.owners, typeof owner === "number" ? owner : detach(owner), () => new Map()).set(tally.id, entry);
    this.size++;
    return entry;
  }

  /** Errors outlast chatter, and what is said often outlasts what was said once. */
  private dropLeastTelling(): void {
    const ranked = this.entries()
      .map(({ tally }) => tally)
      .sort((a, b) => severityOf(a.level) - severityOf(b.level) || a.count - b.count || a.last.line - b.last.line);
    const doomed = new Set(ranked.slice(0, Math.ceil(ranked.length / 4)));
    for (const { count, level } of doomed) this.noteDropped(count, level);
    for (const [owner, entries] of this.owners) {
      for (const [id, entry] of entries) if (doomed.has(entry.tally)) entry.isDropped = entries.delete(id);
      if (entries.size === 0) this.owners.delete(owner);
    }
    this.size -= doomed.size;
  }

  private noteDropped(lines: number, level: Level | undefined): void {
    const dropped = (this.dropped ??= { lines: 0, level: undefined });
    dropped.lines += lines;
    if (severityOf(level) >= severityOf(dropped.level)) dropped.level = level;
  }
}
