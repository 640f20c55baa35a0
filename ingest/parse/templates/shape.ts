// How to tell a template's lines and read their times. It is plain data, so that another thread can do that.

/** Stands in `opening` for a digit of a timestamp or a process ID. */
export const ANY = "\n";

/** A template fixes a timestamp's form, month and zone, so its time is a sum of a few digits. */
export interface StampDigits {
  /** Where the day is in the line that it was learned from. */
  at: number;
  /** The time that the digits are added to. */
  base: number;
  wholeSeconds: boolean;
}

export interface Shape {
  /** Templates are numbered as they are learned. */
  number: number;
  /** Of a regular expression for a whole line, with its ending. It must hold for the bytes of both in UTF-8 too. */
  source: string;
  /** The text before the first gap of no fixed width. */
  opening: string;
  stamp: StampDigits;
  /** Its lines' events depend on what stands in the gaps. */
  varies: boolean;
}

/** A space counts as 0. */
function pairAt(text: string, at: number): number {
  return (text.charCodeAt(at) & 15) * 10 + (text.charCodeAt(at + 1) & 15);
}

/** `at` is where the day is. */
export function timeAt({ base, wholeSeconds }: StampDigits, text: string, at: number): number {
  const hours = pairAt(text, at) * 24 + pairAt(text, at + 3);
  const seconds = (hours * 60 + pairAt(text, at + 6)) * 60 + pairAt(text, at + 9);
  return base + seconds * 1000 + (wholeSeconds ? 0 : pairAt(text, at + 12) * 10 + (text.charCodeAt(at + 14) & 15));
}

const HCLOG_TIME = '@timestamp":"';

/** The program's own time, in a line of this shape that begins at `start`. */
export function timeOfLine({ stamp, opening }: Shape, text: string, start: number): number {
  // hclog's JSON has the message, and so perhaps a gap, before the time.
  const isAfterGap = stamp.at > opening.length;
  const at = isAfterGap
    ? text.indexOf(HCLOG_TIME, start + opening.length) + HCLOG_TIME.length + "2024-05-".length
    : start + stamp.at;
  return timeAt(stamp, text, at);
}
