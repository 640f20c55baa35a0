import type { Heading } from "../pastes/headings.js";
import { newPastesState, type PastesState } from "../pastes/index.js";
import type { LineCounts, ParsedSource, LoggingProcess } from "../parsed.js";
import { newClockState, type ClockState } from "../time/source-clock.js";
import type { ContinuationState } from "./continuation-lines.js";
import type { CoverageState } from "./coverage.js";
import { newOpenEvents, type OpenEvents } from "./event-list.js";
import { newInterpreterState, type InterpreterState } from "./interpreter.js";
import type { FragmentsState } from "./records.js";
import type { OriginState } from "./origins.js";

/**
 * All that a parser remembers from one line to the next. It is plain objects, arrays and Maps, so that a server can
 * save it and go on from it. The parser's parts keep nothing else but caches.
 */
export interface ParserState {
  counts: LineCounts;
  clocks: ParsedSource["clocks"];
  heading: Heading;
  /** The machine that an envelope last named. */
  lastHost: string;
  buildLog: boolean;
  writers: LoggingProcess[];
  /** By host and program. */
  origins: Map<string, OriginState>;
  clock: ClockState;
  coverage: CoverageState;
  fragments: FragmentsState;
  continuation: ContinuationState;
  interpreter: InterpreterState;
  pastes: PastesState;
  openEvents: OpenEvents;
}

export function newParserState(): ParserState {
  return {
    counts: { lines: 0, unrecognized: 0, unexplained: 0, duplicates: 0, restatements: 0 },
    clocks: {},
    heading: { host: "", program: "" },
    lastHost: "",
    buildLog: false,
    writers: [],
    origins: new Map(),
    clock: newClockState(),
    coverage: { writer: 0, line: 0, time: 0, clock: "none" },
    fragments: {},
    continuation: { stamp: { time: 0, clock: "none" }, level: undefined, host: "", program: "" },
    interpreter: newInterpreterState(),
    pastes: newPastesState(),
    openEvents: newOpenEvents(),
  };
}
