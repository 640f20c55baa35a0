// When events become final.
import { MINUTE } from "../../support/durations.js";
import type { Observation } from "../state/observation.js";
import type { Cut } from "./final-state.js";

export interface ReorderWindow {
  /** How long an event stays open to reordering, at least. */
  duration: number;
  /** Past this many such events the oldest become final early, as far as every active source has got. */
  events: number;
  /** Past this many, they do whatever the sources do. */
  mostEvents: number;
  /** Both grow by this many for each source, since making events final costs as much as the scope is large. */
  perSource: number;
  /** Up to this many events and sources, running them all again costs too little to be worth putting off. */
  alwaysExact: number;
}

export const REORDER_WINDOW: ReorderWindow = {
  duration: 10 * MINUTE,
  events: 10_000,
  mostEvents: 100_000,
  perSource: 20,
  alwaysExact: 200,
};

/** Events that are old enough become final together, this often. */
export const STEP = 5 * MINUTE;

export function widened(window: ReorderWindow, sources: number): ReorderWindow {
  const more = window.perSource * sources;
  return { ...window, events: window.events + more, mostEvents: window.mostEvents + more };
}

/** A replay knows which sources have more, so it can afford to wait for them much longer. */
export const forReplay = (window: ReorderWindow): ReorderWindow => ({ ...window, mostEvents: 5 * window.mostEvents });

interface Progress {
  now: number;
  finalUntil: number;
  /** Events before this have been open for the whole window. */
  oldBefore: number;
  /** No active source is behind this. */
  reachedByAll: number;
  /** Events before this have to become final. */
  needed: number;
}

export function cutFor(all: Observation[], window: ReorderWindow, progress: Progress): Cut {
  const { now, finalUntil, oldBefore, reachedByAll, needed } = progress;
  // A final future, as a zone that is not yet known suggests it, would make every true time late.
  const dated = all.filter(({ mark }) => mark.dated && mark.at >= finalUntil && mark.at <= now);
  const halfOf = (most: number): number => (dated.length > most ? dated.at(-(most >> 1))!.mark.at : -Infinity);
  // No further than the events go, so that a backlog that follows them is not late.
  const afterLast = (dated.at(-1)?.mark.at ?? -Infinity) + 1;
  const isDue = (dated[0]?.mark.at ?? Infinity) < oldBefore - STEP;
  const aged = isDue ? Math.min(oldBefore, reachedByAll, afterLast) : -Infinity;
  const crowded = Math.max(Math.min(halfOf(window.events), reachedByAll), halfOf(window.mostEvents));
  const undated = all.filter(({ mark }) => !mark.dated).length;
  return {
    until: Math.max(finalUntil, aged, crowded, Math.min(needed, afterLast)),
    undatedToo: aged > -Infinity || needed > -Infinity || undated > window.events,
  };
}
