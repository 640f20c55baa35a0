import { SECOND } from "../../support/durations.js";
import type { Mark } from "./observation.js";

/** Something that keeps happening. Lines within a second of each other are one moment. */
export interface Run {
  first: Mark;
  last: Mark;
  moments: number;
  /** The newest moments, oldest first. */
  recent: Mark[];
  /** In a sampled storm: its count and newest moment as of some seconds ago, and the times of its lines since. */
  sampled?: { moments: number; at: number; times: number[] };
}

/** The lines of a sampled storm come at least this often. No rule takes such a pause for the end of anything. */
export const LONGEST_STEP = 10 * SECOND;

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

/** How many moments it has with this line, whose spared lines may fall among those of others. */
function momentsWith(run: Run, { at: now, spared = [] }: Mark, apart: number): number {
  const sampled = (run.sampled ??= { moments: run.moments, at: run.recent.at(-1)!.at, times: [] });
  const { times } = sampled;
  const isInOrder = times.length === 0 || times[times.length - 1]! <= (spared[0] ?? now);
  times.push(...spared, now);
  if (!isInOrder) times.sort((a, b) => a - b);
  let { moments, at } = sampled;
  let settled = 0;
  for (const time of times) {
    if (time - at >= apart) {
      moments++;
      at = time;
    }
    if (time >= now - LONGEST_STEP) continue;
    sampled.moments = moments;
    sampled.at = at;
    settled++;
  }
  times.splice(0, settled);
  return moments;
}

export function extend(
  run: Run | undefined,
  mark: Mark,
  { apart = SECOND, forgetAfter = Infinity }: RunOptions = {},
): Run {
  if (!run || mark.at - run.last.at > forgetAfter)
    return { first: mark, last: mark, moments: 1, recent: [mark], sampled: undefined };
  const { recent } = run;
  const isNewMoment = mark.at - recent[recent.length - 1]!.at >= apart;
  const moments =
    run.sampled || mark.spared?.length ? momentsWith(run, mark, apart) : run.moments + Number(isNewMoment);
  for (; run.moments < moments; run.moments++) recent.push(mark);
  if (recent.length > MOST_MOMENTS) recent.splice(0, recent.length - MOST_MOMENTS);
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
