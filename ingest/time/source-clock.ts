import { DAY, MINUTE } from "../../support/durations.js";
import type { Line } from "../line.js";
import { changesRepeating, repeatsInSomeYear } from "./daylight-saving.js";
import {
  hintedOffset,
  hourOf,
  noteDaylightSaving,
  noteFirstOffset,
  noteReference,
  noteRepeatedHour,
  withYear,
  type ClockHints,
} from "./hints.js";
import { isYearless, Stamp, type Clock } from "./stamps.js";
import { LARGEST_OFFSET, splitOffset } from "./zones.js";

/** Two stamps on one line, or on neighbouring lines, mean the same moment if they are this close. */
const SAME_MOMENT = 5000;
const COLLECTOR_DELAY = MINUTE;
/** A line is wild if it is this far from two neighbours that agree with each other. */
const WILD_INSIDE = 30 * MINUTE;
/** The first and last lines have one neighbour, and may be honest excerpts from another day. */
const WILD_AT_EDGE = 30 * DAY;
const LONG_RUN = 4;

/** Threads and collectors swap lines that are closer than this. */
const OUT_OF_ORDER = MINUTE;

/** The timestamps without a zone that one program or envelope writes. */
interface WallClock {
  previous: number;
  latest: number;
  /** The hour in which they last went back, and whether that is one that daylight saving repeats. */
  hour: number;
  repeats: boolean;
}

const newWallClock = (): WallClock => ({ previous: 0, latest: 0, hour: 0, repeats: false });

export interface ClockState {
  hints: ClockHints;
  /** The time of the newest line that had one. */
  latest: { time: number; clock: Clock };
  latestLine: number;
  /** The time before that, or NaN. */
  earlier: number;
  /** How many lines in a row have had this kind of timestamp, up to `LONG_RUN`. */
  run: number;
  firstLine: number;
  /** Line number to the time of its neighbour, for each line with a wild timestamp. */
  wild: Map<number, number>;
  own: WallClock;
  wrapper: WallClock;
  /** The offset that the last pair of stamps showed. */
  lastOffset?: number;
}

export function newClockState(): ClockState {
  const latest: ClockState["latest"] = { time: 0, clock: "none" };
  const walls = { own: newWallClock(), wrapper: newWallClock() };
  return { hints: {}, ...walls, latest, latestLine: 0, earlier: NaN, run: 0, firstLine: 0, wild: new Map() };
}

/** Follows one source's timestamps: picks each line's time, learns zone and year, and spots wild values. */
export class SourceClock {
  /** The time of the line last read; its clock is `none` if that line had no timestamp. */
  readonly current = new Stamp();
  /** The line has only a collector's stamp, which may be when it was read and not when it was written. */
  isCollectors = false;
  readonly hints: ClockHints;
  readonly latest: ClockState["latest"];
  readonly wild: ClockState["wild"];

  constructor(private readonly state: ClockState) {
    this.hints = state.hints;
    this.latest = state.latest;
    this.wild = state.wild;
  }

  read(line: Line, number: number): void {
    this.tellPasses(line.stamp, this.state.own);
    this.tellPasses(line.wrapperStamp, this.state.wrapper);
    this.choose(line.stamp, line.wrapperStamp);
    this.isCollectors = line.stamp.clock === "none" && line.wrapperStamp.clock === "zoned";
    const { current, latest } = this;
    if (current.clock === "none") return;
    if (current.clock === latest.clock) {
      // Whole seconds among finer stamps are ordered by their position in the file.
      const behind = latest.time - current.time;
      if (current.wholeSeconds && behind > 0 && behind < 1000) current.time = latest.time;
      if (Math.abs(latest.time - this.state.earlier) > WILD_INSIDE) this.judgeLatest(current.time);
      this.state.earlier = this.wild.size > 0 && this.wild.has(this.state.latestLine) ? current.time : latest.time;
      if (this.state.run < LONG_RUN) this.state.run++;
    } else {
      this.learn(current, latest, this.state.own);
      this.learn(latest, current, this.state.own);
      if (latest.clock === "none") this.state.firstLine = number;
      this.state.earlier = NaN;
      this.state.run = 1;
    }
    latest.time = current.time;
    latest.clock = current.clock;
    this.state.latestLine = number;
  }

  /** The last few lines have one kind of timestamp, and none is far from the others. */
  get isSteady(): boolean {
    const { run, earlier, latest } = this.state;
    return run === LONG_RUN && Math.abs(latest.time - earlier) < OUT_OF_ORDER;
  }

  /** Whether the line last read was written well before `time`, whatever its zone may be. */
  isWellBefore(time: number): boolean {
    const { current, hints } = this;
    if (current.clock === "zoned") return current.time < time - COLLECTOR_DELAY;
    const wallClock = withYear(current, time);
    return wallClock - (hintedOffset(hints, wallClock, current.clock) ?? -LARGEST_OFFSET) < time - COLLECTOR_DELAY;
  }

  finish(): void {
    if (this.state.run === LONG_RUN && Math.abs(this.latest.time - this.state.earlier) > WILD_AT_EDGE) {
      this.wild.set(this.state.latestLine, this.state.earlier);
    }
  }

  private judgeLatest(next: number): void {
    const { earlier, latest } = this.state;
    if (Math.abs(next - earlier) < WILD_INSIDE / 3) {
      this.wild.set(this.state.latestLine, earlier);
    } else if (
      this.state.run === 2 &&
      Math.abs(next - latest.time) < WILD_INSIDE &&
      Math.abs(next - earlier) > WILD_AT_EDGE
    ) {
      this.wild.set(this.state.firstLine, latest.time);
    }
  }

  private choose(own: Stamp, wrapper: Stamp): void {
    if (own.clock === "none" || wrapper.clock === "none") {
      const only = own.clock === "none" ? wrapper : own;
      return this.current.set(only.time, only.clock, only.wholeSeconds);
    }
    this.learn(wrapper, own, this.state.wrapper);
    // The program's stamp is the exact one. The collector's supplies the zone, unless it came much later.
    const rest = own.clock === "zoned" ? Infinity : splitOffset(own.time - wrapper.time).rest;
    if (Math.abs(rest) < COLLECTOR_DELAY) this.current.set(wrapper.time + rest, wrapper.clock, own.wholeSeconds);
    else this.current.set(own.time, own.clock, own.wholeSeconds);
  }

  /** Only the order of the lines tells the two passes of a repeated hour apart. */
  private tellPasses(stamp: Stamp, wall: WallClock): void {
    const { time, clock } = stamp;
    if (clock !== "local" && clock !== "yearless") return;
    const hour = hourOf(time);
    if (time < wall.latest - OUT_OF_ORDER && hour === hourOf(wall.latest) && hour !== wall.hour) {
      wall.hour = hour;
      wall.repeats = clock === "local" ? changesRepeating(hour).length > 0 : repeatsInSomeYear(hour);
      if (wall.repeats) noteRepeatedHour(this.hints, { time: hour, clock });
    }
    // Without a year, the same hour comes round again.
    if (Math.abs(hour - wall.hour) > DAY) wall.hour = 0;
    if (wall.repeats && hour === wall.hour) stamp.clock = `${clock}-again`;
    wall.previous = wall.latest;
    wall.latest = time;
  }

  private learn(vague: ClockState["latest"], better: ClockState["latest"], wall: WallClock): void {
    const { hints } = this;
    if (better.clock === "none" || isYearless(better.clock) || vague.clock === "none" || vague.clock === "zoned")
      return;
    noteReference(hints, better.time);
    // This is the usual case, and needs no calendar.
    if (better.clock !== "zoned" || isWholeDays(vague.time - better.time - (this.state.lastOffset ?? NaN))) return;
    const { clock } = vague;
    const wallClock = withYear(vague, better.time);
    const { zone: offset, rest } = splitOffset(wallClock - better.time);
    if (Math.abs(rest) >= SAME_MOMENT || Math.abs(offset) > LARGEST_OFFSET) return;
    const previous = wallClock - (vague.time - wall.previous);
    if (hints.offset === undefined) noteFirstOffset(hints, wallClock, offset);
    else noteDaylightSaving(hints, { wallClock, clock, offset, previous, confirmed: 0 });
    this.state.lastOffset = hintedOffset(hints, wallClock, clock) ?? offset;
  }
}

function isWholeDays(difference: number): boolean {
  return Math.abs(difference - Math.round(difference / DAY) * DAY) < SAME_MOMENT;
}
