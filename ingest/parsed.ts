// What parsing one source yields. It is plain data, and depends on no other source.
import type { LogEvent, System } from "./events.js";
import type { Level } from "./line.js";
import type { PatternTallies } from "./tallies.js";
import type { ClockHints } from "./time/hints.js";
import type { Clock } from "./time/stamps.js";

/** A timestamp as it was written: its zone and year may still be unknown. */
export interface WrittenTime {
  time: number;
  clock: Clock;
}

export interface ParsedEvent extends WrittenTime {
  event: LogEvent;
  /** An index into the source's `writers`. */
  writer: number;
  line: number;
  text: string;
  /** The line has no timestamp, so this is its neighbour's. */
  borrowedTime: boolean;
  /** How many lines this event stands for, once floods are folded. */
  repeats: number;
  /** Milliseconds from the first of those lines to the last. */
  span: number;
  /** It turned out to be a copy of a dated line. */
  reprint?: boolean;
  /** It is part of a live engine's final state, and it is kept only for what it says about who is who. */
  final?: boolean;
}

/** A number for each event of a block, or the one that they all have. */
export type Column = number | Uint8Array | Int16Array | Int32Array | Float64Array;

/** As it is, or compressed. */
export type HeldText = string | Uint8Array<ArrayBuffer>;

/** The distinct events of a run of blocks, as they are or as compressed JSON. */
export interface EventTable {
  events: LogEvent[] | Uint8Array<ArrayBuffer>;
}

export interface PackedEvents {
  count: number;
  /** Those of the first event. Each step is from the event before. */
  time: number;
  line: number;
  /** `event` is an index into the table. */
  columns: Record<"timeStep" | "lineStep" | "clock" | "writer" | "event" | "repeats" | "span" | "textLength", Column>;
  /** Where the columns lie. */
  buffer: ArrayBuffer;
  /** The events' lines, end to end. */
  texts: HeldText;
  table: EventTable;
}

export interface EventBlock {
  packed?: PackedEvents;
  /** Whatever the zone and year turn out to be, no packed event is before all of these. */
  earliest: WrittenTime[];
  /** The events that are not packed, and for each its place in the block. */
  loose: ParsedEvent[];
  places: number[];
}

/**
 * Who wrote some of a source's lines: a run of one program on one host. A `client` only quotes the system's errors,
 * and a `paste` is command output about the whole cluster.
 */
export interface LoggingProcess {
  index: number;
  kind: "agent" | "client" | "paste";
  host: string;
  program: string;
  system: System | undefined;
  /** The writer before this one's start or jump back in time, which may well be the same node. */
  follows: number | undefined;
  /** Lines with a log header or a known message. */
  lines: number;
  lowestLevel: Level | undefined;
  first: WrittenTime;
  last: WrittenTime;
  /** The longest silence between two lines. */
  gap: { from: number; to: number; clock: Clock } | undefined;
}

export interface LineCounts {
  lines: number;
  /** Lines in no format that is known. Blank lines are not counted. */
  unrecognized: number;
  /** Warnings and errors in a known format, whose message is not known. */
  unexplained: number;
  duplicates: number;
  /** Events that were counted and not kept, since they could change no state. */
  restatements: number;
}

/** Where an export's lines are in its file: evenly spaced runs, each as its first line parsed, that one's line, and the step. */
export type FileLines = number[];

export interface ParsedSource {
  file: string;
  /** When the file was last written, which hints at the year. */
  modified: number | undefined;
  counts: LineCounts;
  /** With `blocks`, only those from which the clock and who is who are learned. */
  events: ParsedEvent[];
  /** All the events of a large source, in order. */
  blocks?: EventBlock[];
  writers: LoggingProcess[];
  clockHints: ClockHints;
  /** The first timestamp of each kind. */
  clocks: Partial<Record<Clock, number>>;
  wildLines: number[];
  /** A CI job's output, which is about a cluster of its own. */
  buildLog: boolean;
  /** For an export from a log store. */
  fileLines?: FileLines;
  /** Only for a source that was read to its end. */
  patterns?: PatternTallies;
}

/** One line's header, for a store. `writer` is -1 for a line that belongs to nobody. */
export interface LineRecord extends WrittenTime {
  line: number;
  raw: string;
  /** `raw`, or on a line's last fragment all that it says. */
  whole: string;
  /** The ID of its pattern, or -1 if it says nothing. */
  pattern: number;
  writer: number;
  level: Level | undefined;
  logger: string;
  message: string;
  /** `known`: a rule explains it. `formatted`: only its header was understood. */
  understood: "known" | "formatted" | "no" | "blank";
}
