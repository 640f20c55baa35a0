import type { LogEvent } from "./events.js";
import type { Quote } from "./formats/pastes/paste.js";
import type { ParsedEvent, Writer } from "./parsed.js";
import type { SourceClock } from "./time/source-clock.js";

/** Types that come in floods, and whose order among themselves means nothing. */
const FOLDABLE = new Set<LogEvent["type"]>([
  "leading",
  "leader-missing",
  "leader-changed-error",
  "slow-request",
  "storage-full",
  "resource-exhausted",
  "peer-failed",
  "auth-refused",
  "cluster-mismatch",
  "stranger-refused",
  "peer-replaced",
  "sync-failed",
]);
const FOLD_WITHIN = 250;
const MOST_FOLDING = 10_000;

function foldKey(event: LogEvent, writer: Writer): string {
  const peer = "peer" in event ? event.peer : undefined;
  // A caller's port changes with every attempt.
  const about =
    peer?.id ?? peer?.name ?? peer?.address?.replace(/:\d{5}$/, "") ?? ("service" in event ? event.service : "");
  return `${writer.index} ${event.type} ${about}`;
}

/** Collects a source's events: dates those on lines without a timestamp, and folds floods. */
export class EventList {
  private events: ParsedEvent[] = [];
  private awaitingTime: ParsedEvent[] = [];
  private readonly undatedErrors = new Map<LogEvent["type"], ParsedEvent[] | "dated">();
  private readonly lastOfKind = new Map<string, ParsedEvent>();

  constructor(private readonly clock: SourceClock) {}

  add(event: LogEvent, writer: Writer, at: Quote, ownTime?: number): void {
    const { current, latest } = this.clock;
    const borrowedTime = ownTime === undefined && current.clock === "none";
    const { time, clock } = ownTime === undefined ? latest : { time: ownTime, clock: "zoned" as const };
    const key = !borrowedTime && FOLDABLE.has(event.type) ? foldKey(event, writer) : undefined;
    const kept = key === undefined ? undefined : this.lastOfKind.get(key);
    if (kept && time >= kept.time && time - kept.time < FOLD_WITHIN && kept.text !== at.text) {
      kept.repeats++;
      return;
    }
    const parsed: ParsedEvent = {
      event,
      writer: writer.index,
      line: at.line,
      text: at.text,
      time,
      clock,
      borrowedTime,
      repeats: 1,
    };
    this.events.push(parsed);
    if (key !== undefined) this.lastOfKind.set(key, parsed);
    // A banner belongs to the lines after it; a panic, to those before.
    const leads = event.type === "process-started" || event.type === "identity" || this.awaitingTime.length > 0;
    if (borrowedTime && (clock === "none" || leads)) this.awaitingTime.push(parsed);
  }

  /** Call for each line that has a timestamp, before its own events. */
  dated(): void {
    if (this.awaitingTime.length === 0) return;
    const { time, clock } = this.clock.current;
    for (const event of this.awaitingTime) Object.assign(event, { time, clock });
    this.awaitingTime = [];
  }

  drain(writers: Writer[]): ParsedEvent[] {
    const { events } = this;
    this.events = [];
    if (this.lastOfKind.size > MOST_FOLDING) this.lastOfKind.clear();
    if (this.awaitingTime.length > MOST_FOLDING) this.awaitingTime = [];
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
    const undated = this.undatedErrors.get(type) ?? [];
    if (!error.borrowedTime) {
      if (undated !== "dated") for (const earlier of undated) earlier.reprint = true;
      this.undatedErrors.set(type, "dated");
    } else if (undated === "dated") {
      error.reprint = true;
    } else if (undated.length < MOST_FOLDING) {
      undated.push(error);
      this.undatedErrors.set(type, undated);
    }
  }
}
