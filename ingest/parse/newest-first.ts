// `journalctl -r` prints the newest line first. A parser has to see a start before the exit that follows it.
import { hasTimestamp } from "../envelopes/written-time.js";
import { readHeading } from "../pastes/headings.js";
import type { Line } from "../line.js";
import { lineOfRaw } from "../patterns/pattern.js";
import type { Stamp } from "../time/stamps.js";

/** This much of a source shows its order. */
export const TELLING_CHARACTERS = 1 << 15;
const FEWEST_STEPS_BACK = 2;
/** Threads log a little out of order, so some steps may go the other way. */
const STEPS_BACK_FOR_ONE_FORWARD = 9;

const isDated = ({ stamp, wrapperStamp }: Line): boolean => stamp.clock !== "none" || wrapperStamp.clock !== "none";

function difference(from: Stamp, to: Stamp): number {
  return from.clock === to.clock && to.clock !== "none" ? to.time - from.time : 0;
}

/** `text` is a source's first lines. */
export function isNewestFirst(text: string): boolean {
  const head =
    text.length < TELLING_CHARACTERS ? text : text.slice(0, text.lastIndexOf("\n", TELLING_CHARACTERS - 1) + 1);
  const raws = head.split("\n");
  let [back, forward] = [0, 0];
  let previous: Line | undefined;
  for (const raw of raws) {
    const line = lineOfRaw(raw);
    if (!isDated(line)) {
      // Excerpts under headings are in whatever order they were pasted.
      if (previous && readHeading(line.text, "")) return false;
      continue;
    }
    const step =
      previous && (difference(previous.wrapperStamp, line.wrapperStamp) || difference(previous.stamp, line.stamp));
    if (step && step < 0) back++;
    if (step && step > 0) forward++;
    if (forward > FEWEST_STEPS_BACK + back) return false;
    previous = line;
  }
  return back >= FEWEST_STEPS_BACK && back >= forward * STEPS_BACK_FOR_ONE_FORWARD;
}

/** A line without a time stays after the dated line above it. Returns each line's place as given, from 0. */
export function oldestFirst(given: string[]): number[] {
  const starts = given.flatMap((raw, n) => (hasTimestamp(raw) ? n : []));
  const places = Array.from({ length: starts[0] ?? given.length }, (_, n) => n);
  let end = given.length;
  for (const start of starts.reverse()) {
    for (let n = start; n < end; n++) places.push(n);
    end = start;
  }
  return places;
}
