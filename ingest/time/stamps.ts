// Timestamps are read by position: this runs once or twice for every line.

/**
 * How much a timestamp says. Without a zone it is held as if UTC; without a year, as if in `PLACEHOLDER_YEAR`.
 * `-again` marks the second pass of the hour that is repeated when the clocks go back.
 */
export const CLOCKS = ["none", "zoned", "local", "yearless", "local-again", "yearless-again"] as const;
export type Clock = (typeof CLOCKS)[number];

export function isYearless(clock: Clock): boolean {
  return clock === "yearless" || clock === "yearless-again";
}

export function isSecondPass(clock: Clock): boolean {
  return clock === "local-again" || clock === "yearless-again";
}

/** A leap year, so that 29 February survives until the real year is known. */
const PLACEHOLDER_YEAR = 2000;

export class Stamp {
  time = 0;
  clock: Clock = "none";
  wholeSeconds = false;
  /** The position just after the timestamp in the text that it was read from. */
  end = 0;

  set(time: number, clock: Clock, wholeSeconds = false): void {
    this.time = time;
    this.clock = clock;
    this.wholeSeconds = wholeSeconds;
  }
}

export function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

/** Stays negative through every sum below. NaN would do too, but would turn them all into floating point. */
const NOT_DIGITS = -10_000;

function twoDigits(text: string, at: number): number {
  const tens = text.charCodeAt(at) - 48;
  const ones = text.charCodeAt(at + 1) - 48;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? tens * 10 + ones : NOT_DIGITS;
}

/** A line under syslog has two dates, and one has no year, so each kind remembers its own last day. */
class Calendar {
  private day = 0;
  private start = NaN;

  midnight(year: number, month: number, day: number): number {
    if (!(year >= 0 && month >= 1 && month <= 12 && day >= 1 && day <= 31)) return NaN;
    const key = year * 10_000 + month * 100 + day;
    if (key !== this.day) {
      this.day = key;
      this.start = Date.UTC(year, month - 1, day);
    }
    return this.start;
  }
}

const withYear = new Calendar();
const withoutYear = new Calendar();

function readTimeOfDay(text: string, at: number, day: number, clock: Clock, into: Stamp): boolean {
  const { length } = text;
  if (at + 8 > length || text.charCodeAt(at + 2) !== 58 || text.charCodeAt(at + 5) !== 58) return false;
  const hour = twoDigits(text, at);
  const minute = twoDigits(text, at + 3);
  const second = twoDigits(text, at + 6);
  if ((hour | minute | second) < 0 || Number.isNaN(day)) return false;
  let time = ((hour * 60 + minute) * 60 + second) * 1000;
  let end = at + 8;
  const separator = end < length ? text.charCodeAt(end) : 0;
  if (separator === 46 || separator === 44) {
    for (let next = end + 1, scale = 100; next < length; scale = (scale / 10) | 0) {
      const code = text.charCodeAt(next);
      if (!isDigit(code)) break;
      time += (code - 48) * scale;
      end = ++next;
    }
  }
  into.set(day + time, clock, end === at + 8);
  into.end = end;
  return true;
}

function readZone(text: string, into: Stamp): void {
  const at = into.end;
  const sign = text.charCodeAt(at);
  if (sign === 90) {
    into.clock = "zoned";
    into.end = at + 1;
  } else if (sign === 43 || sign === 45) {
    const minutesAt = text.charCodeAt(at + 3) === 58 ? at + 4 : at + 3;
    const offset = (twoDigits(text, at + 1) * 60 + twoDigits(text, minutesAt)) * 60_000;
    if (offset < 0) return;
    into.time += sign === 43 ? -offset : offset;
    into.clock = "zoned";
    into.end = minutesAt + 2;
  }
}

/** `2021-09-29T02:44:30.385Z`, `2020-02-06 01:07:33.123456` and `2017/06/07 17:24:57`. */
export function readDate(text: string, at: number, into: Stamp): boolean {
  const separator = text.charCodeAt(at + 4);
  if ((separator !== 45 && separator !== 47) || text.charCodeAt(at + 7) !== separator) return false;
  const year = twoDigits(text, at) * 100 + twoDigits(text, at + 2);
  const day = withYear.midnight(year, twoDigits(text, at + 5), twoDigits(text, at + 8));
  if (!readTimeOfDay(text, at + 11, day, "local", into)) return false;
  readZone(text, into);
  return true;
}

/** Three letters as one number, which is quicker to look up than a substring. */
function threeLetters(text: string, at: number): number {
  const a = text.charCodeAt(at);
  const b = text.charCodeAt(at + 1);
  const c = text.charCodeAt(at + 2);
  return (a | b | c) < 128 ? (a << 14) | (b << 7) | c : 0;
}

const MONTHS = new Map(
  "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ").map((name, n) => [threeLetters(name, 0), n + 1]),
);

/** `Feb  6 21:47:10`, `Feb 06 21:47:10.123` and `Feb 6 21:47:10`. */
export function readSyslogDate(text: string, at: number, into: Stamp): boolean {
  if (text.charCodeAt(at + 3) !== 32) return false;
  const month = MONTHS.get(threeLetters(text, at));
  if (month === undefined) return false;
  const dayAt = text.charCodeAt(at + 4) === 32 ? at + 5 : at + 4;
  const short = text.charCodeAt(dayAt + 1) === 32;
  const day = short ? text.charCodeAt(dayAt) - 48 : twoDigits(text, dayAt);
  return readTimeOfDay(
    text,
    dayAt + (short ? 2 : 3),
    withoutYear.midnight(PLACEHOLDER_YEAR, month, day),
    "yearless",
    into,
  );
}

/** klog's `0912 22:26:59.856579`. */
export function readKlogDate(text: string, at: number, into: Stamp): boolean {
  const day = withoutYear.midnight(PLACEHOLDER_YEAR, twoDigits(text, at), twoDigits(text, at + 2));
  return readTimeOfDay(text, at + 5, day, "yearless", into);
}

/** A JSON timestamp: a date, or time since the epoch in any unit from seconds to nanoseconds. */
export function readJsonTime(value: unknown, into: Stamp): boolean {
  if (typeof value === "string" && readDate(value, 0, into)) return true;
  let time = typeof value === "string" || typeof value === "number" ? Number(value) : NaN;
  if (!(time > 1e8 && time < 1e20)) return false;
  if (time < 1e11) time *= 1000;
  while (time >= 1e14) time /= 1000;
  into.set(Math.floor(time), "zoned");
  return true;
}
