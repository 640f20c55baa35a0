// A long source is parsed in pieces. Where they begin depends on its text alone, so threads change no result.
import { readLine } from "../envelopes/read-line.js";
import { detachAll, Line } from "../line.js";
import type { UserMessage } from "../messages/user-messages.js";
import type { EventBlock, LineRecord, ParsedEvent, ParsedSource, LoggingProcess } from "../parsed.js";
import { PatternCounter } from "../patterns/tally.js";
import { allowanceForFile, IdentityFilter } from "./identity-filter.js";
import { BlockWriter } from "./large/block-writer.js";
import type { Budget } from "./large/held-text.js";
import { newParserState, type ParserState } from "./parser-state.js";
import { SourceParser } from "./parser.js";

export interface ParseOptions {
  messages: UserMessage[];
  charactersPerPiece: number;
  eventsPerBlock: number;
  /** In a long source, events that change no state are only counted. That serves a report, but no timeline or table. */
  dropsRestatements?: boolean;
  budget?: Budget;
  /** Picks the events to keep. It needs every piece, in order. */
  screen?: (events: ParsedEvent[], writers: LoggingProcess[]) => ParsedEvent[];
  /** Hears, in order, of the events of each piece that are held unpacked. */
  onHeld?: (events: ParsedEvent[]) => void;
}

export const USUAL_OPTIONS: ParseOptions = { messages: [], charactersPerPiece: 4 << 20, eventsPerBlock: 1024 };

/** The engine has a block of each file open at once. */
const EVENTS_OPEN = 1 << 16;
const SMALLEST_BLOCK = 32;

export function blockSizeFor(files: number): number {
  return Math.max(SMALLEST_BLOCK, Math.min(USUAL_OPTIONS.eventsPerBlock, Math.floor(EVENTS_OPEN / files)));
}

/** A short source keeps every event. */
const RESTATEMENTS_KEPT = 2000;

function hasHeader(raw: string): boolean {
  const line = new Line();
  line.reset(raw);
  readLine(line);
  return line.format !== undefined;
}

/** A piece begins at a line with a log header, since that ends any record or paste before it. */
export class PieceCutter {
  private length = 0;

  constructor(private readonly charactersPerPiece: number) {}

  /** `text` holds whole lines. Each part after the first begins a piece. */
  split(text: string): string[] {
    const parts: string[] = [];
    let rest = text;
    for (let cut = this.findCut(rest); cut >= 0; cut = this.findCut(rest)) {
      parts.push(rest.slice(0, cut));
      rest = rest.slice(cut);
      this.length = 0;
    }
    this.length += rest.length;
    return [...parts, rest];
  }

  private findCut(text: string): number {
    const room = this.charactersPerPiece - this.length;
    let start = room <= 0 ? 0 : text.indexOf("\n", room - 1) + 1 || text.length;
    while (start < text.length) {
      const next = text.indexOf("\n", start) + 1 || text.length;
      if (hasHeader(text.slice(start, next).trimEnd())) return start;
      start = next;
    }
    return -1;
  }
}

export interface Piece extends Pick<ParsedSource, "events" | "blocks" | "patterns"> {
  /** The parser's, after its last line. */
  state: ParserState;
}

/** An event without a time may yet be dropped as a reprint, so it cannot stand for those that follow. */
function identifying(events: ParsedEvent[], filter: IdentityFilter): ParsedEvent[] {
  return events.filter((parsed) => parsed.borrowedTime || filter.keeps(parsed)).map(detachAll);
}

export class PieceParser {
  private readonly parser: SourceParser;
  private readonly patterns = new PatternCounter();
  private readonly filter: IdentityFilter;
  private readonly writer: BlockWriter;
  private readonly blocks: EventBlock[] = [];
  private readonly identifying: ParsedEvent[] = [];

  constructor(
    state: ParserState,
    private readonly options: ParseOptions,
    private readonly isFirst: boolean,
    onLine?: (record: LineRecord) => void,
  ) {
    this.filter = new IdentityFilter(allowanceForFile(options.eventsPerBlock));
    this.writer = new BlockWriter(options.eventsPerBlock, options.budget);
    this.parser = new SourceParser("", undefined, onLine, this.patterns, state, options.messages);
    if (options.dropsRestatements) this.parser.dropRestatements(isFirst ? RESTATEMENTS_KEPT : 0);
  }

  pushText(text: string): void {
    const { parser } = this;
    const { eventsPerBlock } = this.options;
    parser.pushText(text);
    for (let events = parser.takeSettled(eventsPerBlock); events; events = parser.takeSettled(eventsPerBlock))
      this.pack(this.screened(events));
  }

  /** A source of one piece and few events keeps them as they are. */
  end(isLast: boolean): Piece {
    const { parser, blocks } = this;
    const { eventsPerBlock } = this.options;
    const { state } = parser;
    const { events: all, patterns = this.patterns.finish() } = isLast ? parser.finish(false) : endPiece(parser);
    const events = this.screened(all);
    if (this.isFirst && isLast && blocks.length === 0 && events.length < eventsPerBlock / 2)
      return { state, patterns, events: events.map(detachAll) };
    for (let from = 0; from < events.length; from += eventsPerBlock)
      this.pack(events.slice(from, from + eventsPerBlock));
    this.writer.finish();
    return { state, patterns, events: this.identifying, blocks };
  }

  private screened(events: ParsedEvent[]): ParsedEvent[] {
    return this.options.screen?.(events, this.parser.state.writers) ?? events;
  }

  private pack(events: ParsedEvent[]): void {
    if (events.length === 0) return;
    this.identifying.push(...identifying(events, this.filter));
    const block = this.writer.pack(events);
    block.loose.forEach(detachAll);
    this.blocks.push(block);
  }
}

/** No flood goes on into the next piece, whose thread could not add to it. */
export function endPiece(parser: SourceParser): ParsedSource {
  parser.flush();
  parser.state.openEvents.floods.clear();
  return parser.drain(false);
}

/** Puts a source together from its pieces, in order. */
export class Pieces {
  /** Where the next piece begins. */
  state = newParserState();
  private readonly pieces: Pick<Piece, "events" | "blocks">[] = [];
  private readonly filter = new IdentityFilter();
  private readonly patterns = new PatternCounter();

  constructor(private readonly onHeld?: ParseOptions["onHeld"]) {}

  add({ state, events, blocks, patterns }: Piece): void {
    this.state = state;
    if (patterns) this.patterns.absorb(patterns);
    const held = blocks ? identifying(events, this.filter) : events;
    this.pieces.push({ events: held, blocks });
    this.onHeld?.(held);
  }

  source(file: string, modified: number | undefined): ParsedSource {
    const { pieces } = this;
    return {
      ...new SourceParser(file, modified, undefined, null, this.state).drain(),
      events: pieces.flatMap(({ events }) => events).filter(({ reprint }) => !reprint),
      blocks: pieces[0]?.blocks && pieces.flatMap(({ blocks }) => blocks ?? []),
      patterns: this.patterns.absorbed(),
    };
  }
}
