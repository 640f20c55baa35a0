import { SECOND } from "../../support/durations.js";
import type { Mark } from "./observation.js";

/** Something that keeps happening. Lines within a second of each other are one moment. */
export interface Run {
  first: Mark;
  last: Mark;
  moments: number;
  /** The newest moments, oldest first. */
  recent: Mark[];
}

/** The most moments that a threshold can ask for. */
export const MOST_MOMENTS = 50;

/** Fewer moments than this are a blip. */
export const REPEATED_MOMENTS = 3;

export interface RunOptions {
  /** Lines closer than this are one moment. */
  apart?: number;
  /** A silence this long starts a new run. */
  forgetAfter?: number;
}

const NONE: number[] = [];

function addMoment(run: Run, mark: Mark): void {
  run.moments++;
  if (run.recent.push(mark) > MOST_MOMENTS) run.recent.shift();
}

export function extend(
  run: Run | undefined,
  mark: Mark,
  { apart = SECOND, forgetAfter = Infinity }: RunOptions = {},
): Run {
  if (!run || mark.at - run.last.at > forgetAfter) return { first: mark, last: mark, moments: 1, recent: [mark] };
  let counted = run.recent[run.recent.length - 1]!.at;
  for (const at of mark.spared ?? NONE) {
    if (at - counted < apart || mark.at - at < apart) continue;
    addMoment(run, mark);
    counted = at;
  }
  if (mark.at - counted >= apart) addMoment(run, mark);
  if (mark.at >= run.last.at) run.last = mark;
  return run;
}

export function extendIn<Key>(runs: Map<Key, Run>, key: Key, mark: Mark, options?: RunOptions): Run {
  const run = extend(runs.get(key), mark, options);
  runs.set(key, run);
  return run;
}

export function lengthOf(run: Run): number {
  return run.last.at - run.first.at;
}

export function newestOf(marks: (Mark | undefined)[]): number {
  return Math.max(...marks.map((mark) => mark?.at ?? -Infinity));
}

/** Whether the newest `moments` moments all fall within `window`. */
export function repeats(run: Run, moments: number, window: number): boolean {
  const oldest = run.recent.at(-moments);
  return oldest !== undefined && run.last.at - oldest.at <= window;
}

/** A run's first line and its newest few, as evidence. */
export function proofOf(run: Run, newest = 2): Mark[] {
  return [run.first, ...run.recent.slice(-newest)];
}
