import { MINUTE } from "../../../support/durations.js";
import type { Clock, Stamp } from "../../time/stamps.js";
import { digitsIn, shifted, type Gap } from "./gaps.js";
import { timeAt, type StampDigits } from "./shape.js";

/** The day, the time of day and any fraction. Syslog pads the day with a space. */
const DAY_AND_TIME = /[ \d]\d[T ]\d\d:\d\d:\d\d(?:[.,](\d{3,9}))?(?=(?:Z|[+-]\d\d:?\d\d)?$)/;

/** A line with any other has no header. */
const DAY_OF_MONTH = String.raw`(?:0[1-9]|[12]\d|3[01])`;

/** A timestamp in a template. */
export interface StampForm {
  clock: Clock;
  digits: StampDigits;
  gaps: Gap[];
}

/** For a stamp that was read from `text`, and whose `end` counts from `offset`. */
export function stampFormOf(text: string, stamp: Stamp, offset: number): StampForm | undefined {
  const { clock, wholeSeconds } = stamp;
  const found = DAY_AND_TIME.exec(text.slice(0, offset + stamp.end));
  if (!found || wholeSeconds !== (found[1] === undefined)) return undefined;
  const at = found.index;
  const [day, ...time] = shifted(digitsIn(found[0], /\d{1,9}/g), at);
  if (!day) return undefined;
  const gaps = [{ ...day, fits: day.to - day.from === 1 ? "[1-9]" : DAY_OF_MONTH }, ...time];
  const base = stamp.time - timeAt({ at, base: 0, wholeSeconds }, text, at);
  return base % MINUTE === 0 ? { clock, digits: { at, base, wholeSeconds }, gaps } : undefined;
}
