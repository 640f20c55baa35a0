import type { EventType, LogEvent } from "../events.js";
import type { EventTraits } from "../events/declare.js";
import { traitsOf } from "../events/index.js";
import { detach, detachAll } from "../line.js";
import type { Quote } from "../pastes/paste.js";
import type { LineCounts, ParsedEvent, LoggingProcess } from "../parsed.js";
import type { SourceClock } from "../time/source-clock.js";
import type { Clock } from "../time/stamps.js";
import {
  allFloods,
  endFloodsBefore,
  endOldFloods,
  floodOf,
  fold,
  foldAgain,
  keepInFlood,
  STORM_WITHIN,
  type Flood,
  type Floods,
} from "./folding.js";
import type { Restatements, Subject } from "./restatements.js";
import { SECOND } from "../../support/durations.js";

const MOST_FOLDING = 10_000;
/** Lines that a collector stamps this close together were read in one go. */
const ONE_READING = 3 * SECOND;
const LONGEST_BANNER = 50;

/** The events that a later line may yet change. They are also in the list, or have been drained from it. */
export interface OpenEvents {
  awaitingTime: ParsedEvent[];
  undatedErrors: Map<EventType, ParsedEvent[] | "dated">;
  floods: Floods;
}

export function newOpenEvents(): OpenEvents {
  return { awaitingTime: [], undatedErrors: new Map(), floods: new Map() };
}

/** Saving has made copies of the open events. This points back at the ones that the caller holds. */
export function relink(open: OpenEvents, held: ParsedEvent[]): void {
  const keyOf = ({ line, writer, event }: ParsedEvent): string => `${line} ${writer} ${JSON.stringify(event)}`;
  const errors = [...open.undatedErrors.values()].filter((list) => list !== "dated");
  const lists = [open.awaitingTime, ...errors, ...allFloods(open.floods).map(({ kept }) => kept)];
  const lines = new Set(lists.flat().map(({ line }) => line));
  const originals = new Map(held.filter(({ line }) => lines.has(line)).map((parsed) => [keyOf(parsed), parsed]));
  const original = (copy: ParsedEvent): ParsedEvent => originals.get(keyOf(copy)) ?? copy;
  for (const list of lists) for (const [n, copy] of list.entries()) list[n] = original(copy);
}

/** An event with all that has been looked up for it, so that it is quick to add again. */
export class AddedEvent {
  flood: Flood | undefined = undefined;
  /** The list's, when the flood was looked up. */
  sweeps = 0;
  /** The event that last stood for it. */
  folded: ParsedEvent | undefined = undefined;
  subject: Subject | undefined = undefined;

  constructor(
    readonly event: LogEvent,
    readonly writer: number,
    readonly traits: EventTraits,
    public isDetached = false,
    readonly rule = traits.fold,
  ) {}
}

/** Collects a source's events: dates those on lines without a timestamp, and folds floods. */
export class EventList {
  private events: ParsedEvent[] = [];
  /** While it is set, each event that is added is noted in it. */
  noted: AddedEvent[] | undefined;
  /** How often floods have been ended. */
  private sweeps = 0;
  private dropping: { restatements: Restatements; counts: LineCounts } | undefined;

  constructor(
    private readonly open: OpenEvents,
    private readonly clock: SourceClock,
  ) {}

  dropRestatements(restatements: Restatements, counts: LineCounts): void {
    this.dropping = { restatements, counts };
  }

  add(event: LogEvent, writer: LoggingProcess, at: Quote, ownTime?: number): void {
    const { current, latest } = this.clock;
    const borrowedTime = ownTime === undefined && current.clock === "none";
    const { time, clock } = ownTime === undefined ? latest : { time: ownTime, clock: "zoned" as const };
    const added = new AddedEvent(event, writer.index, traitsOf(event));
    this.noted?.push(added);
    const parsed = this.take(added, { line: at.line, text: detach(at.text) }, time, clock, borrowedTime);
    if (!parsed) return;
    // A banner or a caught signal belongs to the lines after it; a panic, to those before.
    const leads = borrowedTime && (added.traits.precedesItsLines || this.open.awaitingTime.length > 0);
    const mayBeLate = ownTime === undefined && this.clock.isCollectors;
    if (mayBeLate || (borrowedTime && (clock === "none" || leads))) this.open.awaitingTime.push(parsed);
  }

  /** The quick way for one that has been added before. If it says no, call `addAgain`. */
  countsAgain({ flood, rule, folded, sweeps, subject }: AddedEvent, time: number): boolean {
    if (flood && rule && folded) return sweeps === this.sweeps && foldAgain(flood, rule, folded, time);
    return subject !== undefined && this.isRestatement(subject, time);
  }

  /** For a line that has a timestamp of its own, and a text that is detached. Undefined if it is only counted. */
  addAgain(added: AddedEvent, at: Quote, time: number, clock: Clock): ParsedEvent | undefined {
    return this.take(added, at, time, clock, false);
  }

  private isRestatement(subject: Subject, time: number): boolean {
    if (!this.dropping?.restatements.isOne(subject, time)) return false;
    this.dropping.counts.restatements++;
    return true;
  }

  private take(
    added: AddedEvent,
    at: Quote,
    time: number,
    clock: Clock,
    borrowedTime: boolean,
  ): ParsedEvent | undefined {
    const { event, writer, traits } = added;
    const { line } = at;
    const rule = borrowedTime ? undefined : added.rule;
    const flood = rule && this.floodOf(added, time, line);
    added.folded = flood && fold(flood, rule, event, time, at);
    if (added.folded) return undefined;
    const ownTime = borrowedTime ? NaN : time;
    added.subject ??= this.dropping?.restatements.subjectOf(event, traits, writer);
    if (added.subject && this.isRestatement(added.subject, ownTime)) return undefined;
    this.dropping?.restatements.keep(event, added.subject, writer, ownTime);
    // A slice would keep its whole block of text alive, and the garbage collector would have to copy that.
    if (!added.isDetached) detachAll(event);
    added.isDetached = true;
    const parsed = { event, writer, line, text: at.text, time, clock, borrowedTime, repeats: 1, span: 0 };
    if (flood) keepInFlood(flood, rule, parsed);
    added.folded = parsed;
    this.events.push(parsed);
    return parsed;
  }

  private floodOf(added: AddedEvent, time: number, line: number): Flood {
    if (added.flood && added.sweeps === this.sweeps) return added.flood;
    added.sweeps = this.sweeps;
    return (added.flood = floodOf(this.open.floods, added.event, added.writer, time, line));
  }

  /** Call for each line that has a timestamp, before its own events. */
  dated(): void {
    if (this.open.awaitingTime.length === 0) return;
    const { time, clock } = this.clock.current;
    const { isCollectors } = this.clock;
    const { awaitingTime } = this.open;
    // A shipper that reads a log from the top stamps undated lines with the present. The next line's own time shows it.
    const readAt = isCollectors ? time : (awaitingTime.at(-1)?.time ?? time);
    const readTogether = awaitingTime.filter((event) => !event.borrowedTime && readAt - event.time < ONE_READING);
    const wereOld = !isCollectors && this.clock.isWellBefore(readAt);
    for (const event of [...awaitingTime.filter(({ borrowedTime }) => borrowedTime), ...(wereOld ? readTogether : [])])
      Object.assign(event, { time, clock });
    this.open.awaitingTime = isCollectors ? readTogether.slice(-LONGEST_BANNER) : [];
  }

  drain(writers: LoggingProcess[]): ParsedEvent[] {
    const { events } = this;
    this.events = [];
    this.sweeps++;
    endOldFloods(this.open.floods, this.clock.latest.time);
    if (this.open.awaitingTime.length > MOST_FOLDING) this.open.awaitingTime = [];
    return this.settle(events, writers);
  }

  /** The oldest `count` events, once so many have followed that no later line can fold into them or call them wild. */
  takeSettled(count: number, writers: LoggingProcess[]): ParsedEvent[] | undefined {
    const { events } = this;
    if (events.length < 2 * count) return undefined;
    const isFolding = Math.abs(this.clock.latest.time - events[count - 1]!.time) < STORM_WITHIN;
    if (isFolding && events.length < MOST_FOLDING) return undefined;
    const taken = events.splice(0, count);
    this.sweeps++;
    endFloodsBefore(this.open.floods, events[0]!.line);
    return this.settle(taken, writers);
  }

  private settle(events: ParsedEvent[], writers: LoggingProcess[]): ParsedEvent[] {
    for (const event of this.clock.wild.size > 0 ? events : []) {
      const neighbour = this.clock.wild.get(event.line);
      if (neighbour !== undefined) Object.assign(event, { time: neighbour, borrowedTime: true });
    }
    for (const event of events) if (writers[event.writer]!.kind === "client") this.spotReprints(event);
    return events.filter(({ reprint }) => !reprint);
  }

  /** Build logs reprint an error without its time, under each test that it failed, before or after the original. */
  private spotReprints(error: ParsedEvent): void {
    const { type } = error.event;
    const undated = this.open.undatedErrors.get(type) ?? [];
    if (!error.borrowedTime) {
      if (undated !== "dated") for (const earlier of undated) earlier.reprint = true;
      this.open.undatedErrors.set(type, "dated");
    } else if (undated === "dated") {
      error.reprint = true;
    } else if (undated.length < MOST_FOLDING) {
      undated.push(error);
      this.open.undatedErrors.set(type, undated);
    }
  }
}
