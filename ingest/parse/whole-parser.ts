import { forEachLine } from "../line.js";
import type { LineRecord, ParsedSource } from "../parsed.js";
import type { Source } from "../sources/files/source.js";
import { PackingParser, USUAL_OPTIONS, type ParseOptions } from "./large/packing-parser.js";
import { isNewestFirst, oldestFirst } from "./newest-first.js";
import type { LinesAt, ScannedLines } from "./ranges/scan-threads.js";
import { findCopies } from "./repeated-stretches.js";

type OnLine = (record: LineRecord) => void;

const LINES_PER_BLOCK = 500;
/** A source up to this size is searched for stretches that it repeats. */
const SMALL_SOURCE = 1 << 20;

/** Parses a source that is read to its end. One that has its newest line first is held whole. */
export class WholeParser {
  private readonly options: ParseOptions;
  private afterLine = 0;
  private held = { texts: [] as string[], length: 0, isNewestFirst: undefined as boolean | undefined };
  private parser: PackingParser | undefined;

  constructor(
    private readonly file: string,
    private readonly modified?: number,
    private readonly onLine?: OnLine,
    options: Partial<ParseOptions> = {},
  ) {
    this.options = { ...USUAL_OPTIONS, ...options };
  }

  /** For a source whose first lines are gone: numbers the first line `line + 1`. */
  resumeAfter(line: number): void {
    this.afterLine = line;
  }

  /** `text` holds whole lines. `onLine` may hear of them only later, but always in the order given. */
  pushText(text: string): void {
    if (this.parser) return this.parser.pushText(text);
    this.held.texts.push(text);
    this.held.length += text.length;
    if (this.held.length > SMALL_SOURCE && !this.isNewestFirst()) this.begin();
  }

  /** Its first lines have shown their order, so that later ones are parsed as they come. */
  get takesScans(): boolean {
    return this.parser !== undefined && this.options.messages.length === 0;
  }

  pushScanned({ scan, from }: ScannedLines): void {
    this.parser!.pushScanned(scan, from);
  }

  finish(): ParsedSource {
    if (this.parser) return this.parser.finish();
    const given: string[] = [];
    for (const text of this.held.texts) forEachLine(text, (raw) => given.push(raw));
    if (this.isNewestFirst()) return this.parseAt(given, oldestFirst(given), new Map());
    const copies = this.held.length > SMALL_SOURCE ? new Map<number, number>() : findCopies(given);
    if (copies.size === 0) return this.begin().finish();
    return this.parseAt(
      given,
      [...given.keys()].filter((place) => !copies.has(place)),
      copies,
    );
  }

  private isNewestFirst(): boolean {
    this.held.isNewestFirst ??= isNewestFirst(this.held.texts.join(""));
    return this.held.isNewestFirst;
  }

  private begin(): PackingParser {
    this.parser = new PackingParser(this.file, this.modified, this.options, this.afterLine, this.onLine);
    for (const text of this.held.texts.splice(0)) this.parser.pushText(text);
    return this.parser;
  }

  /** Reads the lines at `places`, in that order. Whatever names a line gets the number that it has in the source. */
  private parseAt(given: string[], places: number[], copies: Map<number, number>): ParsedSource {
    const { options, afterLine, onLine } = this;
    const lines = places.map((place) => given[place]!);
    const numberOf = (line: number): number => afterLine + places[line - 1]! + 1;
    const screen: ParseOptions["screen"] = (events, writers) => {
      for (const event of events) event.line = numberOf(event.line);
      return options.screen?.(events, writers) ?? events;
    };
    const records = new Map<number, LineRecord>();
    const keep: OnLine = (record) => records.set(places[record.line - 1]!, { ...record });
    const parser = new PackingParser(this.file, this.modified, { ...options, screen }, 0, onLine && keep);
    for (let n = 0; n < lines.length; n += LINES_PER_BLOCK)
      parser.pushText(`${lines.slice(n, n + LINES_PER_BLOCK).join("\n")}\n`);
    const source = parser.finish();
    for (const { first, last } of source.patterns?.tallies ?? []) {
      first.line = numberOf(first.line);
      last.line = numberOf(last.line);
    }
    for (const place of given.keys())
      onLine?.({ ...records.get(copies.get(place) ?? place)!, line: afterLine + place + 1 });
    source.counts.lines += afterLine + copies.size;
    source.counts.duplicates += copies.size;
    return { ...source, wildLines: source.wildLines.map(numberOf) };
  }
}

/** `linesAt` spares it the reading of a plain file, where it can. */
export async function parseSource(
  { file, modified, text, onDisk }: Source,
  options: Partial<ParseOptions>,
  linesAt?: LinesAt,
): Promise<ParsedSource> {
  const parser = new WholeParser(file, modified, undefined, options);
  if (onDisk && linesAt) {
    onDisk.shortcut = (descriptor, position) => {
      const lines = parser.takesScans ? linesAt(descriptor, position) : undefined;
      if (!lines) return undefined;
      const { scan, from } = lines;
      parser.pushScanned(lines);
      return { lines: scan.lines - from, bytes: scan.starts[scan.lines]! - scan.starts[from]! };
    };
  }
  for await (const block of text) parser.pushText(block);
  return parser.finish();
}
