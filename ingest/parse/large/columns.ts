// Numbers in the narrowest typed array that holds them.
import type { Column, PackedEvents, WrittenTime } from "../../parsed.js";
import { CLOCKS } from "../../time/stamps.js";

const WIDTHS = [
  { Type: Uint8Array, least: 0, most: 0xff },
  { Type: Int16Array, least: -0x8000, most: 0x7fff },
  { Type: Int32Array, least: -0x80000000, most: 0x7fffffff },
];

function narrowestFor(values: Float64Array) {
  let least = Infinity;
  let most = -Infinity;
  let isWhole = true;
  for (let n = 0; n < values.length; n++) {
    const value = values[n]!;
    if (value < least) least = value;
    if (value > most) most = value;
    if (value !== Math.floor(value)) isWhole = false;
  }
  if (least === most) return undefined;
  return WIDTHS.find((width) => isWhole && least >= width.least && most <= width.most)?.Type ?? Float64Array;
}

const aligned = (bytes: number): number => Math.ceil(bytes / 8) * 8;

/** The columns lie in one buffer, which a thread can give away. */
export function toColumns<Name extends string>(
  lists: Record<Name, Float64Array>,
): { columns: Record<Name, Column>; buffer: ArrayBuffer } {
  const plans = Object.entries<Float64Array>(lists).map(([name, values]) => {
    const Type = narrowestFor(values);
    return { name, values, Type, bytes: aligned(values.length * (Type?.BYTES_PER_ELEMENT ?? 0)) };
  });
  const buffer = new ArrayBuffer(plans.reduce((sum, { bytes }) => sum + bytes, 0));
  const columns: Record<string, Column> = {};
  let offset = 0;
  for (const { name, values, Type, bytes } of plans) {
    const column = Type && new Type(buffer, offset, values.length);
    column?.set(values);
    columns[name] = column ?? values[0] ?? 0;
    offset += bytes;
  }
  return { columns, buffer };
}

const COLUMNS = ["timeStep", "lineStep", "clock", "writer", "event", "repeats", "span", "textLength"] as const;

export type WideColumns = Record<(typeof COLUMNS)[number], Float64Array>;

let scratch = new Float64Array();

/** They are good until the next call. */
export function scratchColumns(count: number): WideColumns {
  if (scratch.length < count * COLUMNS.length) scratch = new Float64Array(count * COLUMNS.length);
  return Object.fromEntries(
    COLUMNS.map((name, n) => [name, scratch.subarray(n * count, (n + 1) * count)]),
  ) as WideColumns;
}

/** One type of array for every column keeps the loop that reads them quick. */
export function widened({ count, columns }: PackedEvents): WideColumns {
  const wide = scratchColumns(count);
  for (const name of COLUMNS) {
    const column = columns[name];
    if (typeof column === "number") wide[name].fill(column);
    else wide[name].set(column);
  }
  return wide;
}

/** Each event's time in UTC. It takes the place of their `timeStep`. */
export function timesOf(
  { count, time: first }: PackedEvents,
  { timeStep, clock }: WideColumns,
  toUtc: (written: WrittenTime) => number | null,
): Float64Array {
  const written: WrittenTime = { time: first, clock: "none" };
  for (let n = 0; n < count; n++) {
    written.time += timeStep[n]!;
    written.clock = CLOCKS[clock[n]!]!;
    timeStep[n] = toUtc(written) ?? NaN;
  }
  return timeStep;
}
