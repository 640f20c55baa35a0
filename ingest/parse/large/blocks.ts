import type { LogEvent } from "../../events.js";
import type { EventBlock, EventTable, PackedEvents, ParsedEvent, ParsedSource } from "../../parsed.js";
import { CLOCKS, type Clock } from "../../time/stamps.js";
import { widened } from "./columns.js";
import { textOf } from "./held-text.js";

/** Few lines are ever quoted, so its text is looked up only when it is read. */
class StoredEvent implements ParsedEvent {
  readonly borrowedTime = false;

  constructor(
    readonly event: LogEvent,
    readonly writer: number,
    readonly line: number,
    readonly time: number,
    readonly clock: Clock,
    readonly repeats: number,
    readonly span: number,
    private readonly texts: () => string,
    private readonly from: number,
    private readonly to: number,
  ) {}

  get text(): string {
    return this.texts().slice(this.from, this.to);
  }
}

/** Reads one source's blocks, more or less in order, and holds only what the newest need. */
export class BlockReader {
  private table: { of: EventTable; events: LogEvent[] } | undefined;
  private texts: { of: PackedEvents; text: string }[] = [];

  read(block: EventBlock): ParsedEvent[] {
    const events: ParsedEvent[] = [];
    this.forEach(block, undefined, (parsed) => events.push(parsed));
    return events;
  }

  /** Skips the packed events that have a 0 in `wanted`. `visit` is told each one's place there, or -1. */
  forEach(
    { packed, loose, places }: EventBlock,
    wanted: Uint8Array | undefined,
    visit: (parsed: ParsedEvent, place: number) => void,
  ): void {
    let next = 0;
    if (packed) {
      const { timeStep, lineStep, clock, writer, event, repeats, span, textLength } = widened(packed);
      const table = this.eventsOf(packed.table);
      const texts = (): string => this.textsOf(packed);
      let { time, line } = packed;
      for (let n = 0, to = 0; n < packed.count; n++) {
        while (next < places.length && places[next] === n + next) visit(loose[next++]!, -1);
        time += timeStep[n]!;
        line += lineStep[n]!;
        const from = to;
        to += textLength[n]!;
        if (wanted?.[n] === 0) continue;
        visit(
          new StoredEvent(
            table[event[n]!]!,
            writer[n]!,
            line,
            time,
            CLOCKS[clock[n]!]!,
            repeats[n]!,
            span[n]!,
            texts,
            from,
            to,
          ),
          n,
        );
      }
    }
    while (next < loose.length) visit(loose[next++]!, -1);
  }

  /** After the last block, so that memory does not grow with the number of sources. */
  release(): void {
    this.table = undefined;
  }

  eventsOf(table: EventTable): LogEvent[] {
    if (Array.isArray(table.events)) return table.events;
    if (this.table?.of !== table) this.table = { of: table, events: JSON.parse(textOf(table.events)) as LogEvent[] };
    return this.table.events;
  }

  private textsOf(packed: PackedEvents): string {
    const known = this.texts.find(({ of }) => of === packed);
    if (known) return known.text;
    const text = textOf(packed.texts);
    this.texts = [{ of: packed, text }, ...this.texts.slice(0, 1)];
    return text;
  }
}

export function blocksOf({ blocks, events }: ParsedSource): EventBlock[] {
  return blocks ?? [{ earliest: [], loose: events, places: [] }];
}

/** As plain data, with its text. */
export function plainEvent(parsed: ParsedEvent): ParsedEvent {
  if (!(parsed instanceof StoredEvent)) return parsed;
  const { event, writer, line, text, time, clock, borrowedTime, repeats, span } = parsed;
  return { event, writer, line, text, time, clock, borrowedTime, repeats, span };
}

export function allEventsOf(source: ParsedSource): ParsedEvent[] {
  const reader = new BlockReader();
  return blocksOf(source)
    .flatMap((block) => reader.read(block).map(plainEvent))
    .filter(({ reprint }) => !reprint);
}
