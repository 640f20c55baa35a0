import { traitsOf } from "../../ingest/events/index.js";
import type { Input, SourceOverride } from "../../ingest/input.js";
import { detach } from "../../ingest/line.js";
import type { UserMessage } from "../../ingest/messages/user-messages.js";
import { gossiperOf, showsServer, type Gossiper } from "../../ingest/parse/gossip-echoes.js";
import { IdentityFilter } from "../../ingest/parse/identity-filter.js";
import { relink } from "../../ingest/parse/event-list.js";
import type { ParserState } from "../../ingest/parse/parser-state.js";
import { SourceParser } from "../../ingest/parse/parser.js";
import type { LineRecord, ParsedEvent, ParsedSource } from "../../ingest/parsed.js";
import { learnClockError, type ClockErrors } from "../../ingest/time/clock-errors.js";
import type { ResolvedClock } from "../../ingest/time/resolve.js";
import { noteArrival, type Arrivals } from "../../ingest/time/arrivals.js";
import { restoreHints, type Arrived } from "../../ingest/time/hints.js";
import { parseCollections, stringifyCollections } from "../../support/collections-json.js";
import { MINUTE, SECOND } from "../../support/durations.js";
import { splitAtRepeats, type Repeat } from "./repeats.js";

/** A source whose lines are this fresh when they arrive is live. Any other is a backfill, and is read like a file. */
export const FRESH = 10 * MINUTE;
/** A record that spans lines is complete once its source has paused for this long. */
const END_OF_RECORD = SECOND;

/** Thousands of sources each keep what passes it, for months. */
export const liveIdentityFilter = (): IdentityFilter =>
  new IdentityFilter({ firstEvents: 1, landmarks: 0, withoutNodes: 4 });

/** What its owner knows about a source. */
export interface SourceDescription extends Arrived {
  /** In a store. */
  id?: number;
  file: string;
  modified?: number;
  override: SourceOverride;
  /** Only their arrival can have shown these. */
  clockErrors?: ClockErrors;
  repeats?: Repeat[];
}

/** `raw` is its line, where the quoted text lacks an envelope or an end that a parser would need. */
export type LiveEvent = ParsedEvent & { raw?: string };

export interface SavedSource {
  events: LiveEvent[];
  /** All else, with the parser as it stands, even in the middle of a record. */
  state: string;
}

interface Status {
  lost: boolean;
  arrivedAt: number;
  unflushed: boolean;
  /** Its events came from a finished parse, not from its parser. */
  isParsed: boolean;
  excerptedThrough: number;
  arrivals: Arrivals;
  isServer: boolean;
  /** By host. */
  gossipers: Map<string, Gossiper>;
}

interface SourceState {
  parser: ParserState;
  input: Omit<Input, "source">;
  source: Pick<ParsedSource, "file" | "modified"> & Partial<ParsedSource>;
  status: Status;
}

/** An event that is not admitted never reaches the engine. */
export type Admits = (parsed: ParsedEvent, from: Gossiper) => boolean;

/**
 * What a source's latest lines may change about who is who: `little` if other nodes come or go or lead, `itself` if
 * the source may be another's than was thought, and `much` if they bear on a server or on the source's earlier times.
 */
export type IdentityChange = "none" | "little" | "itself" | "much";

/** One source while it is being written. */
export class LiveSource {
  readonly input: Input & { id?: number };
  /** The time of its newest line, as of the last evaluation. */
  newest = -Infinity;
  private status: Status = {
    lost: false,
    arrivedAt: 0,
    unflushed: false,
    excerptedThrough: 0,
    isParsed: false,
    arrivals: {},
    isServer: false,
    gossipers: new Map(),
  };
  private readonly parser: SourceParser;
  private onLine: ((record: LineRecord) => void) | undefined;
  private repeats: Repeat[] | undefined;
  private fresh: ParsedEvent[] = [];
  private filter: IdentityFilter | undefined;
  private outline: { writers: string; clock: string } | undefined;

  constructor({ file, modified, override }: SourceDescription, messages?: UserMessage[], state?: ParserState) {
    this.parser = new SourceParser(file, modified, (record) => this.onLine?.(record), null, state, messages);
    this.input = { source: this.parser.drain(), override };
  }

  static restore({ events, state }: SavedSource, messages?: UserMessage[]): LiveSource {
    const { parser, input, source, status } = parseCollections(state) as SourceState;
    relink(parser.openEvents, events);
    const restored = new LiveSource({ ...source, override: input.override }, messages, parser);
    Object.assign(restored.input, input, { source: { ...restored.input.source, ...source, events } });
    restored.status = status;
    return restored;
  }

  save(): SavedSource {
    const { status } = this;
    const { source: whole, ...input } = this.input;
    const { events, ...parsed } = whole;
    const source = status.isParsed ? parsed : { file: parsed.file, modified: parsed.modified };
    const state: SourceState = { parser: this.parser.state, input, source, status };
    return { events, state: stringifyCollections(state) };
  }

  get lines(): number {
    return this.input.source.counts.lines;
  }

  /** When its last lines came, by the wall clock. */
  get arrivedAt(): number {
    return this.status.arrivedAt;
  }

  /** The lines up to this one came from an excerpt. */
  get excerptedThrough(): number {
    return this.status.excerptedThrough;
  }

  get isServer(): boolean {
    return this.status.isServer;
  }

  get isLive(): boolean {
    return Math.abs(this.arrivedAt - this.newest) < FRESH;
  }

  get lost(): boolean {
    return this.status.lost;
  }

  set lost(lost: boolean) {
    this.status.lost = lost;
  }

  describe({ id, override, clockErrors, repeats, ...arrived }: SourceDescription): void {
    this.repeats = repeats;
    if (clockErrors) this.input.clockErrors = clockErrors;
    Object.assign(this.input, { id, override });
    restoreHints(this.input.source.clockHints, arrived);
  }

  /** `text` holds whole lines. Returns how many events were admitted. */
  push(text: string, now: number, admits: Admits, onLine?: (record: LineRecord) => void): number {
    const first = this.lines + 1;
    const raws: string[] = [];
    this.onLine = (record) => {
      raws.push(record.raw);
      onLine?.(record);
    };
    for (const part of splitAtRepeats(text, first, this.repeats)) {
      if (part.isRepeat) this.passOver(part.text);
      else this.parse(part.text);
    }
    this.onLine = undefined;
    Object.assign(this.status, { arrivedAt: now, unflushed: true, lost: false });
    const admitted = this.collect(this.parser.drain(), admits);
    for (const parsed of admitted) {
      const raw = traitsOf(parsed.event).ownNodeOnly ? undefined : raws[parsed.line - first];
      if (raw !== undefined && raw !== parsed.text && !parsed.text.includes("\n")) parsed.raw = detach(raw);
    }
    return admitted.length;
  }

  /** For lines that have just arrived, and not for a replay. Returns whether earlier times have to be read anew. */
  learnClock(now: number): boolean {
    noteArrival(this.status.arrivals, this.input.source.clockHints, this.parser.state.clock.latest, now);
    const { time, clock } = this.parser.state.clock.latest;
    const { writers } = this.input.source;
    // A source that mixes several machines has no one clock.
    if (clock !== "zoned" || writers.some(({ host }) => host !== writers[0]?.host)) return false;
    this.input.clockErrors ??= { stretches: [] };
    return learnClockError(this.input.clockErrors, time, now);
  }

  /** Goes on after `line`. Of the lines in between, it reads those that `excerpt` has. */
  skipTo(line: number, excerpt: [number, string][], arrivedAt: number, admits: Admits): void {
    if (line <= this.lines) return;
    for (const [number, text] of excerpt) {
      if (number <= this.lines || number > line) continue;
      this.parser.resumeAfter(number - 1);
      this.push(`${text.replaceAll("\n", "")}\n`, arrivedAt, admits);
      this.flush(admits);
      this.status.excerptedThrough = number;
    }
    this.parser.resumeAfter(line);
  }

  /** Takes the next part of a finished source in place of its lines. No lines may follow. */
  pushParsed(part: ParsedSource, admits: Admits): void {
    const { file, modified } = this.input.source;
    this.status.isParsed = true;
    this.collect({ ...part, file, modified }, admits);
  }

  get isUnflushed(): boolean {
    return this.status.unflushed;
  }

  /** Returns how many events that completed. */
  flushIfIdle(now: number, admits: Admits): number {
    return this.status.unflushed && now - this.arrivedAt >= END_OF_RECORD ? this.flush(admits) : 0;
  }

  /** The events since the last call. */
  takeNews(): { events: ParsedEvent[]; change: IdentityChange } {
    const { fresh, outline: before } = this;
    const { writers } = this.input.source;
    const outline = this.outlineNow();
    this.outline = outline;
    this.fresh = [];
    const revealing = fresh.filter(({ event, writer }) => {
      const { system, kind } = writers[writer]!;
      return !traitsOf(event).ownNodeOnly || !system || kind !== "agent" || event.self;
    });
    const filter = revealing.length > 0 ? this.filterBefore(fresh.length) : undefined;
    const facts = revealing.filter((parsed) => filter?.keeps(parsed));
    const isAboutItself = ({ event }: ParsedEvent): boolean => !traitsOf(event).transientPeers || !!event.self;
    let change: IdentityChange = facts.length > 0 || revealing.some(isChangeOfRole) ? "little" : "none";
    if (outline.writers !== before?.writers || facts.some(isAboutItself)) change = this.isServer ? "much" : "itself";
    if (before && outline.clock !== before.clock) change = "much";
    return { events: fresh, change };
  }

  noteNewest({ toUtc }: ResolvedClock): void {
    const { writers, events } = this.input.source;
    const last = events.at(-1);
    this.newest = writers.reduce(
      (newest, writer) => Math.max(newest, toUtc(writer.last) ?? -Infinity),
      (last && toUtc(last)) ?? -Infinity,
    );
    this.input.lost = this.lost;
    this.input.open = !this.lost && this.isLive;
  }

  keepOnly(events: ParsedEvent[]): void {
    this.input.source.events = events;
    this.filter = undefined;
  }

  forgetAbsent(isKnown: (member: string) => boolean): void {
    for (const gossiper of this.status.gossipers.values()) gossiper.absent = gossiper.absent.filter(isKnown);
  }

  private parse(text: string): void {
    // The parser holds on to its last line, which must not hold the whole text.
    const lastLine = text.lastIndexOf("\n", text.length - 2) + 1;
    if (lastLine > 0) this.parser.pushText(text.slice(0, lastLine));
    this.parser.pushText(detach(text.slice(lastLine)));
  }

  /** Reads lines only for their records. */
  private passOver(text: string): void {
    const { counts, writers } = this.parser.state;
    const writer = writers.findLast(({ kind }) => kind === "agent")?.index ?? -1;
    const parser = new SourceParser("", undefined, (record) => this.onLine?.({ ...record, writer }), null);
    parser.resumeAfter(counts.lines);
    parser.pushText(text);
    this.parser.resumeAfter(parser.state.counts.lines);
  }

  private outlineNow(): { writers: string; clock: string } {
    const { events, writers, clockHints, clocks } = this.input.source;
    const [writer, event] = [writers.at(-1), events.at(-1)];
    // A later line may yet give it its time.
    const unsure = event?.borrowedTime ? event.time : "";
    const corrected = this.input.clockErrors?.stretches.map(({ from }) => from) ?? [];
    const hints = { ...clockHints, reference: clockHints.reference !== undefined };
    return {
      writers: `${writers.length} ${writer?.system} ${writer?.first.clock} ${unsure}`,
      clock: JSON.stringify([hints, Object.keys(clocks), corrected]),
    };
  }

  private filterBefore(fresh: number): IdentityFilter {
    if (this.filter) return this.filter;
    this.filter = liveIdentityFilter();
    for (const parsed of this.input.source.events.slice(0, -fresh)) this.filter.keeps(parsed);
    return this.filter;
  }

  private flush(admits: Admits): number {
    this.status.unflushed = false;
    this.parser.flush();
    return this.collect(this.parser.drain(), admits).length;
  }

  private collect(drained: ParsedSource, admits: Admits): LiveEvent[] {
    const { events } = this.input.source;
    const { status } = this;
    status.isServer ||= drained.events.some(({ event }) => showsServer(event));
    const admitted = drained.events.filter((parsed) =>
      admits(parsed, gossiperOf(status.gossipers, drained.writers[parsed.writer]!)),
    );
    for (const parsed of admitted) {
      events.push(parsed);
      this.fresh.push(parsed);
    }
    this.input.source = { ...drained, events };
    return admitted;
  }
}

/** Identity also follows from when a node led, and whom the others named then. */
function isChangeOfRole({ event }: ParsedEvent): boolean {
  return traitsOf(event).landmark === true && event.type !== "member-status";
}
