// A template fixes a timestamp's form, month and zone, so its time is a sum of a few digits.
import { DAY, HOUR, MINUTE, SECOND } from "../../../support/durations.js";
import type { Clock, Stamp } from "../../time/stamps.js";
import { digitsIn, shifted, type Gap } from "./gaps.js";

/** The day, the time of day and any fraction. Syslog pads the day with a space. */
const DAY_AND_TIME = /[ \d]\d[T ]\d\d:\d\d:\d\d(?:[.,](\d{3,9}))?(?=(?:Z|[+-]\d\d:?\d\d)?$)/;

/** A line with any other has no header. */
const DAY_OF_MONTH = String.raw`(?:0[1-9]|[12]\d|3[01])`;

/** A space counts as 0. */
const digitAt = (text: string, at: number): number => text.charCodeAt(at) & 15;
const pairAt = (text: string, at: number): number => digitAt(text, at) * 10 + digitAt(text, at + 1);

export class StampForm {
  readonly clock: Clock;
  private readonly wholeSeconds: boolean;
  /** The time that its digits are added to. */
  private base = 0;

  /** `at` is where the day is in the example. */
  private constructor(
    readonly at: number,
    readonly gaps: Gap[],
    { clock, wholeSeconds }: Stamp,
  ) {
    this.clock = clock;
    this.wholeSeconds = wholeSeconds;
  }

  /** For a stamp that was read from `text`, and whose `end` counts from `offset`. */
  static of(text: string, stamp: Stamp, offset: number): StampForm | undefined {
    const found = DAY_AND_TIME.exec(text.slice(0, offset + stamp.end));
    if (!found || stamp.wholeSeconds !== (found[1] === undefined)) return undefined;
    const [day, ...time] = shifted(digitsIn(found[0], /\d{1,9}/g), found.index);
    if (!day) return undefined;
    const gaps = [{ ...day, fits: day.to - day.from === 1 ? "[1-9]" : DAY_OF_MONTH }, ...time];
    const form = new StampForm(found.index, gaps, stamp);
    form.base = stamp.time - form.timeAt(text, found.index);
    return form.base % MINUTE === 0 ? form : undefined;
  }

  read(text: string, at: number, into: Stamp): void {
    into.set(this.timeAt(text, at), this.clock, this.wholeSeconds);
  }

  timeAt(text: string, at: number): number {
    const fraction = this.wholeSeconds ? 0 : pairAt(text, at + 12) * 10 + digitAt(text, at + 14);
    const sinceMidnight =
      pairAt(text, at + 3) * HOUR + pairAt(text, at + 6) * MINUTE + pairAt(text, at + 9) * SECOND + fraction;
    return this.base + pairAt(text, at) * DAY + sinceMidnight;
  }
}
