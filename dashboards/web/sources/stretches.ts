// Cuts a store's lines into stretches that one query can read quickly, however large the store and whatever its gaps.
import { MINUTE } from "../../../support/durations.js";
import type { Range } from "../model/time.js";
import type { Values } from "./api.js";
import { END, UNDATED, type LogKey, type Direction } from "../model/source.js";

export type Ask = <Row>(query: string, values?: Values) => Promise<Row[]>;

/** A condition on `logs`, with the values of its parameters. */
export interface Condition {
  test: string;
  values: Values;
}

export interface SearchRange extends Condition {
  /** How many lines a query of it reads. */
  size: number;
  /** From its first line to just past its last. Undated lines have none. */
  times?: Range;
  /** Its far end. */
  reached: LogKey;
}

export interface Walk {
  side: Direction;
  /** The walk starts here, and leaves this place out. */
  key: LogKey;
  from?: number;
  to?: number;
  /** The most lines in a stretch. */
  most: number;
  /** Few of the lines may be wanted, so the walk will probably be long. */
  isSelective: boolean;
  /** Where the lines probably end, for a walk from `END`. */
  newest: number;
}

interface Sample {
  size: number;
  first: number;
  last: number;
}

export const ALL_LINES = "true";

const BEGINNING = Date.parse("0000-01-01T00:00:00Z");
const FIRST_WIDTH = MINUTE;
const GROWTH = 100;
/** Times alone are quick to read. */
const MOST_TIMES = 20_000_000;

/** SQL for the number of a line's bar. `epoch_ms` would take twice as long. */
export const barOf = (width: number): string => `epoch_us(ts) // ${width * 1000}`;

export function during({ from, to }: Range): string {
  return `ts >= epoch_ms(${from}) AND ts < epoch_ms(${to})`;
}

/** Stops at `most` lines, which are then any of the range's. */
async function sample(ask: Ask, range: Range, most: number): Promise<Sample> {
  const [row] = await ask<Sample>(
    `SELECT count(*) AS size, epoch_ms(min(ts)) AS "first", epoch_ms(max(ts)) AS "last"
     FROM (SELECT ts FROM logs WHERE ${during(range)} LIMIT ${most})`,
  );
  return row!;
}

/** Where a walk through `range` meets its first line, as the edge of a range that holds that line. */
async function firstMet(ask: Ask, range: Range, side: Direction): Promise<number | undefined> {
  if (range.from >= range.to) return undefined;
  const { size, first, last } = await sample(ask, range, MOST_TIMES);
  if (size === 0) return undefined;
  const edge = side === "after" ? first : last + 1;
  return size < MOST_TIMES ? edge : ((await firstMet(ask, split(range, side, edge)[0], side)) ?? edge);
}

/** Events are few and quick to search, and the gap most likely ends by the next one. */
async function endOfGap(ask: Ask, range: Range, side: Direction): Promise<number | undefined> {
  if (range.from >= range.to) return undefined;
  const past = side === "after" ? "epoch_ms(min(ts)) + 1" : "epoch_ms(max(ts))";
  const [event] = await ask<{ edge: number | null }>(`SELECT ${past} AS edge FROM events WHERE ${during(range)}`);
  const [close, distant] = split(range, side, event!.edge ?? range.from);
  return (await firstMet(ask, close, side)) ?? firstMet(ask, distant, side);
}

/** The part of `range` that a walk meets before `edge`, and the rest. */
export function split({ from, to }: Range, side: Direction, edge: number): [Range, Range] {
  const at = Math.min(Math.max(edge, from), to);
  const [earlier, later] = [
    { from, to: at },
    { from: at, to },
  ];
  return side === "after" ? [earlier, later] : [later, earlier];
}

function splitAfter(range: Range, side: Direction, width: number): [Range, Range] {
  return split(range, side, side === "after" ? range.from + width : range.to - width);
}

/** Keeps to the walk's side of its key, among lines that have the key's time. */
function pastKey({ side, key: { file, line } }: Walk): Condition {
  return { test: `(file, line) ${side === "after" ? ">" : "<"} ($file::VARCHAR, ${line}::BIGINT)`, values: { file } };
}

/** The times that a walk goes through. */
export function datedPart({
  side,
  key,
  from = BEGINNING,
  to = END.at,
}: Pick<Walk, "side" | "key" | "from" | "to">): Range {
  const start = key.at === UNDATED ? BEGINNING : side === "after" ? key.at : key.at + 1;
  return split({ from, to }, side, start)[1];
}

export function stretchOf(walk: Walk, times: Range, size: number): SearchRange {
  const { side, key } = walk;
  const { test, values } = pastKey(walk);
  const holdsKey = key.at !== UNDATED && key.at >= times.from && key.at < times.to;
  return {
    test: holdsKey ? `${during(times)} AND (ts <> epoch_ms(${key.at}) OR ${test})` : during(times),
    values: holdsKey ? values : {},
    size,
    times,
    reached: { at: side === "after" ? times.to : times.from, file: "", line: 0 },
  };
}

/** Lines that time cannot tell apart go by file and number. */
async function* byPlace(ask: Ask, walk: Walk, at: number): AsyncIterable<SearchRange> {
  const { side, key, most } = walk;
  const times = at === UNDATED ? undefined : { from: at, to: at + 1 };
  const { test, values } = at === key.at ? pastKey(walk) : { test: "true", values: {} };
  const wanted = `${times ? during(times) : "ts IS NULL"} AND ${test}`;
  // A query reads the lines in between too, so those count.
  const parts = await ask<{
    low: string;
    high: string;
    first: number;
    last: number;
    lowest: number;
    highest: number;
    size: number;
  }>(
    `WITH cells AS (
       SELECT file, min(line) AS a, max(line) AS z FROM logs WHERE ${wanted} GROUP BY file, line // ${Math.ceil(most / 2)})
     SELECT min(file) AS low, max(file) AS high, first(a ORDER BY file, a) AS "first", last(z ORDER BY file, a) AS "last",
       min(a) AS lowest, max(z) AS highest, sum(z - a + 1)::BIGINT AS size
     FROM (SELECT *, sum(z - a + 1) OVER (ORDER BY file, a) // ${Math.ceil(most / 2)} AS part FROM cells)
     GROUP BY part ORDER BY part ${side === "after" ? "ASC" : "DESC"}`,
    values,
  );
  for (const { low, high, first, last, lowest, highest, size } of parts)
    yield {
      test: `${wanted} AND file BETWEEN $low AND $high AND line BETWEEN ${lowest} AND ${highest}
        AND (file > $low OR line >= ${first}) AND (file < $high OR line <= ${last})`,
      values: { ...values, low, high },
      size,
      times,
      reached: side === "after" ? { at, file: high, line: last } : { at, file: low, line: first },
    };
}

async function* cutBySampling(ask: Ask, walk: Walk): AsyncIterable<SearchRange> {
  const { side, most, isSelective, newest } = walk;
  let rest = datedPart(walk);
  let width = FIRST_WIDTH + (rest.to === END.at && side === "before" ? Math.max(0, END.at - newest) : 0);
  while (rest.from < rest.to) {
    const [near, far] = splitAfter(rest, side, width);
    const { size, first, last } = await sample(ask, near, most);
    const times = { from: first, to: last + 1 };
    if (size === 0) {
      const edge = await endOfGap(ask, far, side);
      if (edge === undefined) return;
      [, rest] = split(far, side, edge);
      width = FIRST_WIDTH;
    } else if (size < most) {
      yield stretchOf(walk, times, size);
      rest = far;
      const wanted = isSelective ? most / 2 : Math.min(most / 2, size * GROWTH);
      width = Math.ceil((Math.max(times.to - first, Math.min(width, FIRST_WIDTH)) * wanted) / size);
    } else if (near.to - near.from > 1) {
      [, rest] = split(rest, side, (await firstMet(ask, near, side)) ?? (side === "after" ? near.to : near.from));
      width = Math.ceil((times.to - first) / 4);
    } else {
      yield* byPlace(ask, walk, near.from);
      rest = far;
    }
  }
}

/** In the walk's order. Undated lines come before all others, and belong to no range of times. */
export async function* searchRangesOf(
  ask: Ask,
  walk: Walk,
  dated: Iterable<SearchRange> | AsyncIterable<SearchRange> = cutBySampling(ask, walk),
): AsyncIterable<SearchRange> {
  const { side, key, from, to } = walk;
  const hasUndated = from === undefined && to === undefined;
  if (hasUndated && side === "after" && key.at === UNDATED) yield* byPlace(ask, walk, UNDATED);
  yield* dated;
  if (hasUndated && side === "before") yield* byPlace(ask, walk, UNDATED);
}
