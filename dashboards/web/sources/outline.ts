// A store that one query can count needs no sampling: its size and its first and last time say where to cut it.
// These only guide the cuts. The outermost stretches are open-ended, so an outline that is out of date loses no line.
import { HOUR, MINUTE } from "../../../support/durations.js";
import type { Range } from "../model/time.js";
import { datedPart, split, stretchOf, type Ask, type SearchRange, type Walk } from "./stretches.js";

export interface Outline extends Range {
  lines: number;
}

const GOOD_FOR = MINUTE;
const FEW_LINES = 100_000;

/** The result is undefined while the store has no dated line. */
export function outlineFrom(ask: Ask): () => Promise<Outline | undefined> {
  let last: { askedAt: number; outline: Promise<Outline | undefined> } | undefined;
  async function read(): Promise<Outline | undefined> {
    const [row] = await ask<Outline>(
      `SELECT sum(lines) AS lines, epoch_ms(min(first_seen)) AS "from", epoch_ms(max(last_seen)) + 1 AS "to"
       FROM files HAVING "from" IS NOT NULL`,
    );
    return row;
  }
  return async () => {
    if (!last || Date.now() - last.askedAt > GOOD_FOR) last = { askedAt: Date.now(), outline: read() };
    const kept = last;
    const outline = await kept.outline.catch(() => undefined);
    // Neither a failure nor a few lines are worth remembering.
    if (last === kept && (outline?.lines ?? 0) < FEW_LINES) last = undefined;
    return outline;
  };
}

/** The part of `range` in which there are lines, or its edge that is nearest to them. */
export function within({ from, to }: Range, outline: Range): Range {
  const start = Math.min(Math.max(from, outline.from), to - 1);
  return { from: start, to: Math.max(Math.min(to, outline.to), start + 1) };
}

/** How far from the walk's start each cut is. The first are near, since most walks end there. */
function cutsOf({ most, isSelective }: Walk, length: number, linesPerTime: number): number[] {
  const parts = Math.ceil((length * linesPerTime) / (most / 2));
  const even = Array.from({ length: parts - 1 }, (_, n) => Math.ceil((length * (n + 1)) / parts));
  const near = isSelective ? [MINUTE] : [MINUTE, HOUR];
  return [...near.filter((width) => width < (even[0] ?? length)), ...even];
}

/** The stretches of a walk's dated lines. */
export function* cutByOutline(walk: Walk, outline: Outline): Iterable<SearchRange> {
  const { side } = walk;
  let rest = datedPart(walk);
  if (rest.from >= rest.to) return;
  const filled = within(rest, outline);
  const linesPerTime = outline.lines / (outline.to - outline.from);
  for (const cut of [...cutsOf(walk, filled.to - filled.from, linesPerTime), Infinity]) {
    const [near, far] = split(rest, side, side === "after" ? filled.from + cut : filled.to - cut);
    const times = within(near, outline);
    const stretch = stretchOf(walk, near, Math.ceil((times.to - times.from) * linesPerTime));
    const edge = side === "after" ? times.to : times.from;
    yield { ...stretch, times, reached: { at: edge, file: "", line: 0 } };
    rest = far;
  }
}
