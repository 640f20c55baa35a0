// A large source's events wait for the engine in columns, at about 15 bytes each.
import type { LogEvent } from "../../events.js";
import { detachAll } from "../../line.js";
import type { EventBlock, EventTable, ParsedEvent, WrittenTime } from "../../parsed.js";
import { ZONE_STEP } from "../../time/zones.js";
import { CLOCKS } from "../../time/stamps.js";
import { scratchColumns, toColumns } from "./columns.js";
import { compressText, spend, type Budget } from "./held-text.js";

const BLOCKS_PER_TABLE = 4;
const BYTES_PER_EVENT = 200;

/** A zone or a year shifts a whole quarter of an hour alike, so one of these will be the earliest in UTC. */
function earliestOf(events: ParsedEvent[]): WrittenTime[] {
  const earliest = new Map<number, WrittenTime>();
  for (const { time, clock } of events) {
    const key = clock === "zoned" ? 0 : Math.floor(time / ZONE_STEP) * CLOCKS.length + CLOCKS.indexOf(clock);
    if (time < (earliest.get(key)?.time ?? Infinity)) earliest.set(key, { time, clock });
  }
  return [...earliest.values()];
}

export class BlockWriter {
  private table: EventTable = { events: [] };
  /** The parser gives one object for a message that it has seen before. */
  private readonly places = new Map<LogEvent, number>();

  constructor(
    private readonly eventsPerBlock: number,
    private readonly budget?: Budget,
  ) {}

  /** An event without a time of its own stays loose: it may yet be given one, or turn out to be a reprint. */
  pack(events: ParsedEvent[]): EventBlock {
    if (this.places.size >= BLOCKS_PER_TABLE * this.eventsPerBlock) this.finish();
    const dated = events.filter(({ borrowedTime }) => !borrowedTime);
    const places = dated.length < events.length ? events.flatMap(({ borrowedTime }, n) => (borrowedTime ? n : [])) : [];
    const { time = 0, line = 0 } = dated[0] ?? {};
    const wide = scratchColumns(dated.length);
    for (let n = 0; n < dated.length; n++) {
      const each = dated[n]!;
      const before = n > 0 ? dated[n - 1]! : each;
      wide.timeStep[n] = each.time - before.time;
      wide.lineStep[n] = each.line - before.line;
      wide.clock[n] = CLOCKS.indexOf(each.clock);
      wide.writer[n] = each.writer;
      wide.event[n] = this.intern(each.event);
      wide.repeats[n] = each.repeats;
      wide.span[n] = each.span;
      wide.textLength[n] = each.text.length;
    }
    // A line by itself would be held as a slice of its whole chunk.
    const joined = [...dated.map(({ text }) => text), "\n"].join("");
    const texts = spend(this.budget, joined.length) ? joined : compressText(joined);
    return {
      packed: { count: dated.length, time, line, ...toColumns(wide), texts, table: this.table },
      earliest: earliestOf(dated),
      loose: places.map((n) => events[n]!),
      places,
    };
  }

  /** Completes the blocks so far, which cannot be read before. */
  finish(): void {
    const events = [...this.places.keys()];
    const isHeld = spend(this.budget, events.length * BYTES_PER_EVENT);
    this.table.events = isHeld ? events.map(detachAll) : compressText(JSON.stringify(events));
    this.table = { events: [] };
    this.places.clear();
  }

  private intern(event: LogEvent): number {
    return this.places.get(event) ?? this.places.set(event, this.places.size).size - 1;
  }
}
