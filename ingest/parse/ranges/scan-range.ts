// Scans a range of a file as bytes, one letter to each. Only the few lines that the parser needs are ever decoded.
import { isUtf8 } from "node:buffer";
import { readSync } from "node:fs";
import { DECORATIONS, isPlain } from "../../envelopes/plain.js";
import type { Scan } from "../templates/scan.js";
import { Scanner } from "../templates/scanner.js";
import type { Shape } from "../templates/shape.js";
import { RANGE_BYTES, startOfSlot, type RangeTask } from "./slots.js";

const NEWLINE = 10;
/** V8 makes a string of about this size much sooner than a larger one. */
const PART_BYTES = 100 << 10;

const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
/** Whoever reads the file as text removes these, or tells of them. */
const IRREGULARITIES = [...DECORATIONS, "\0", "\uFFFD"].map(asBytes);

export class RangeScanner {
  private readonly scanner = new Scanner(true);

  add(shape: Shape): void {
    // A gap that takes one letter beyond ASCII takes them all, and so takes their bytes.
    const { source, opening, stamp } = shape;
    const at = stamp.at + asBytes(opening.slice(0, stamp.at)).length - opening.slice(0, stamp.at).length;
    this.scanner.add({ ...shape, source: asBytes(source), opening: asBytes(opening), stamp: { ...stamp, at } });
  }

  /** Leaves the scan empty if the range has to be read as text. */
  scan({ file, range, longestLine }: RangeTask, into: Scan): void {
    const all = into.source as Buffer;
    const bytes = all.subarray(0, readIfPossible(file, all, startOfSlot(range)));
    const from = range === 0 ? 0 : bytes.indexOf(NEWLINE) + 1;
    const last = (range + 1) * RANGE_BYTES - 1 - startOfSlot(range);
    const to = (bytes.includes(NEWLINE, last) ? bytes.indexOf(NEWLINE, last) : bytes.lastIndexOf(NEWLINE)) + 1;
    into.begin(from, this.scanner.learned);
    if (!isUtf8(bytes.subarray(from, to)) || !this.scanParts(bytes, from, to, into) || hasLonger(into, longestLine))
      into.lines = 0;
  }

  private scanParts(bytes: Buffer, from: number, to: number, into: Scan): boolean {
    for (let start = from, end; start < to && into.lines < into.mostLines; start = end) {
      end = bytes.indexOf(NEWLINE, Math.min(start + PART_BYTES, to - 1)) + 1;
      const part = bytes.toString("latin1", start, end);
      if (!isPlain(part, IRREGULARITIES)) return false;
      this.scanner.scan(part, 0, into, start);
    }
    return true;
  }
}

/** The parser's thread will meet the same error, and tell of it. */
function readIfPossible(file: number, into: Buffer, position: number): number {
  try {
    return readSync(file, into, { position });
  } catch {
    return 0;
  }
}

function hasLonger({ starts, lines, source }: Scan, longest: number): boolean {
  for (let n = longest < source.length ? 0 : lines; n < lines; n++)
    if (starts[n + 1]! - starts[n]! > longest) return true;
  return false;
}
