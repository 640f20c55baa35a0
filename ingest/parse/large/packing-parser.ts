// Parses a source of any length in bounded memory, by packing its events as soon as no later line can change them.
import type { UserMessage } from "../../messages/user-messages.js";
import type { EventBlock, LineRecord, ParsedEvent, ParsedSource, LoggingProcess } from "../../parsed.js";
import { FileLineCollector } from "../file-lines.js";
import { allowanceForFile, IdentityFilter } from "../identity-filter.js";
import { SourceParser } from "../parser.js";
import type { Scan } from "../templates/scan.js";
import { BlockWriter } from "./block-writer.js";
import type { Budget } from "./held-text.js";

export interface ParseOptions {
  messages: UserMessage[];
  eventsPerBlock: number;
  /** In a long source, events that change no state are only counted. That serves a report, but no timeline or table. */
  dropsRestatements?: boolean;
  budget?: Budget;
  /** Picks the events to keep. It is given them all, in order. */
  screen?: (events: ParsedEvent[], writers: LoggingProcess[]) => ParsedEvent[];
  /** Hears, in order, of the events that are held unpacked. */
  onHeld?: (events: ParsedEvent[]) => void;
}

export const USUAL_OPTIONS: ParseOptions = { messages: [], eventsPerBlock: 1024 };

/** The engine has a block of each file open at once. */
const EVENTS_OPEN = 1 << 16;
const SMALLEST_BLOCK = 32;

export function blockSizeFor(files: number): number {
  return Math.max(SMALLEST_BLOCK, Math.min(USUAL_OPTIONS.eventsPerBlock, Math.floor(EVENTS_OPEN / files)));
}

/** A short source keeps every event. */
const RESTATEMENTS_KEPT = 2000;

export class PackingParser {
  private readonly parser: SourceParser;
  private readonly collector = new FileLineCollector();
  private readonly filter: IdentityFilter;
  private readonly writer: BlockWriter;
  private readonly blocks: EventBlock[] = [];
  private readonly identifying: ParsedEvent[] = [];

  constructor(
    file: string,
    modified: number | undefined,
    private readonly options: ParseOptions,
    afterLine: number,
    onLine?: (record: LineRecord) => void,
  ) {
    this.filter = new IdentityFilter(allowanceForFile(options.eventsPerBlock));
    this.writer = new BlockWriter(options.eventsPerBlock, options.budget);
    this.parser = new SourceParser(file, modified, onLine, undefined, undefined, options.messages);
    this.parser.resumeAfter(afterLine);
    if (options.dropsRestatements) this.parser.dropRestatements(RESTATEMENTS_KEPT);
  }

  pushText(text: string): void {
    this.collector.add(text);
    this.parser.pushText(text);
    this.packSettled();
  }

  pushScanned(scan: Scan, from: number): void {
    this.parser.pushScanned(scan, from);
    this.packSettled();
  }

  /** A source of few events keeps them as they are. */
  finish(): ParsedSource {
    const { blocks } = this;
    const { eventsPerBlock, onHeld } = this.options;
    const source = { ...this.parser.finish(), fileLines: this.collector.fileLines };
    const events = this.screened(source.events);
    if (blocks.length === 0 && events.length < eventsPerBlock / 2) {
      onHeld?.(events);
      return { ...source, events, blocks: undefined };
    }
    for (let from = 0; from < events.length; from += eventsPerBlock)
      this.pack(events.slice(from, from + eventsPerBlock));
    this.writer.finish();
    return { ...source, events: this.identifying.filter(({ reprint }) => !reprint), blocks };
  }

  private packSettled(): void {
    const { parser } = this;
    const { eventsPerBlock } = this.options;
    for (let events = parser.takeSettled(eventsPerBlock); events; events = parser.takeSettled(eventsPerBlock))
      this.pack(this.screened(events));
  }

  private screened(events: ParsedEvent[]): ParsedEvent[] {
    return this.options.screen?.(events, this.parser.state.writers) ?? events;
  }

  private pack(events: ParsedEvent[]): void {
    if (events.length === 0) return;
    // An event without a time may yet be dropped as a reprint, so it cannot stand for those that follow.
    const held = events.filter((parsed) => parsed.borrowedTime || this.filter.keeps(parsed));
    this.identifying.push(...held);
    this.options.onHeld?.(held);
    this.blocks.push(this.writer.pack(events));
  }
}
