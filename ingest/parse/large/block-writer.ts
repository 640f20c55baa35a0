// A large source's events wait for the engine in columns, at about 15 bytes each.
import type { LogEvent } from "../../events.js";
import type { EventBlock, EventTable, ParsedEvent, WrittenTime } from "../../parsed.js";
import { ZONE_STEP } from "../../time/zones.js";
import { CLOCKS } from "../../time/stamps.js";
import { scratchColumns, toColumns, type WideColumns } from "./columns.js";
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
    const places: number[] = [];
    for (let n = 0; n < events.length; n++) if (events[n]!.borrowedTime) places.push(n);
    const dated = places.length > 0 ? events.filter(({ borrowedTime }) => !borrowedTime) : events;
    const { time = 0, line = 0 } = dated[0] ?? {};
    const wide = scratchColumns(dated.length);
    const joined = this.fill(wide, dated);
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
    this.table.events = isHeld ? events : compressText(JSON.stringify(events));
    this.table = { events: [] };
    this.places.clear();
  }

  /** Returns their lines, end to end. */
  private fill(wide: WideColumns, events: ParsedEvent[]): string {
    const texts = new Array<string>(events.length).fill("");
    for (let n = 0; n < events.length; n++) {
      const each = events[n]!;
      const before = n > 0 ? events[n - 1]! : each;
      wide.timeStep[n] = each.time - before.time;
      wide.lineStep[n] = each.line - before.line;
      wide.clock[n] = CLOCKS.indexOf(each.clock);
      wide.writer[n] = each.writer;
      wide.event[n] = this.intern(each.event);
      wide.repeats[n] = each.repeats;
      wide.span[n] = each.span;
      wide.textLength[n] = each.text.length;
      texts[n] = each.text;
    }
    return texts.join("");
  }

  private intern(event: LogEvent): number {
    return this.places.get(event) ?? this.places.set(event, this.places.size).size - 1;
  }
}
