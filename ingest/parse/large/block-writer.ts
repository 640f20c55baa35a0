// A large source's events wait for the engine in columns, at about 15 bytes each.
import type { LogEvent } from "../../events.js";
import type { EventBlock, EventTable, ParsedEvent, WrittenTime } from "../../parsed.js";
import { ZONE_STEP } from "../../time/zones.js";
import { CLOCKS } from "../../time/stamps.js";
import { scratchColumns, toColumns } from "./columns.js";
import { holdText, type TextBudget } from "./held-text.js";

const EVENTS_PER_TABLE = 8192;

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
  private table: EventTable = { json: "" };
  private readonly byJson = new Map<string, number>();
  /** The parser gives one object for a message that it has seen before, which spares spelling it out. */
  private readonly byObject = new Map<LogEvent, number>();

  constructor(private readonly budget?: TextBudget) {}

  /** An event without a time of its own stays loose: it may yet be given one, or turn out to be a reprint. */
  pack(events: ParsedEvent[]): EventBlock {
    if (this.byObject.size >= EVENTS_PER_TABLE) this.byObject.clear();
    if (this.byJson.size >= EVENTS_PER_TABLE) this.finish();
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
    const texts = holdText([...dated.map(({ text }) => text), "\n"].join(""), this.budget);
    return {
      packed: { count: dated.length, time, line, ...toColumns(wide), texts, table: this.table },
      earliest: earliestOf(dated),
      loose: places.map((n) => events[n]!),
      places,
    };
  }

  /** Completes the blocks so far, which cannot be read before. */
  finish(): void {
    this.table.json = holdText(`[${[...this.byJson.keys()].join()}]`, this.budget);
    this.table = { json: "" };
    this.byJson.clear();
    this.byObject.clear();
  }

  private intern(event: LogEvent): number {
    const known = this.byObject.get(event);
    if (known !== undefined) return known;
    const json = JSON.stringify(event);
    const index = this.byJson.get(json) ?? this.byJson.set(json, this.byJson.size).size - 1;
    this.byObject.set(event, index);
    return index;
  }
}
