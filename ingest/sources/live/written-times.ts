// The times at either end of a text of whole lines, as they are written, without reading the rest.
import { SECOND } from "../../../support/durations.js";
import { writtenTimeOf } from "../../envelopes/written-time.js";

/** A log may step back this far and repeat a line by itself, as when some of its times are in whole seconds. */
export const JITTER = SECOND;
/** How far into a text, from either end, a dated line is looked for. */
const MOST_UNDATED = 200;

export interface DatedLine {
  line: string;
  time: number;
  /** How many lines lie between it and the text's edge. */
  undated: number;
}

export function* linesFromStart(text: string): Iterable<string> {
  for (let start = 0; start < text.length;) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    yield text.slice(start, end);
    start = end;
  }
}

export function* linesFromEnd(text: string): Iterable<string> {
  for (let end = text.length; end > 0;) {
    const start = end > 1 ? text.lastIndexOf("\n", end - 2) + 1 : 0;
    yield text.slice(start, end);
    end = start;
  }
}

export function firstDated(lines: Iterable<string>): DatedLine | undefined {
  let undated = 0;
  for (const whole of lines) {
    const line = whole.trimEnd();
    const time = writtenTimeOf(line);
    if (time !== undefined) return { line, time, undated };
    if (++undated > MOST_UNDATED) break;
  }
  return undefined;
}

export const firstTimeIn = (text: string): number | undefined => firstDated(linesFromStart(text))?.time;
export const lastTimeIn = (text: string): number | undefined => firstDated(linesFromEnd(text))?.time;
