// What a scanner has found in some lines, in columns that two threads can share.
import { detach, endOfLine } from "../../line.js";

export const NO_TEMPLATE = -1;
export const NOT_HASHED = -1;

export function bytesOfScan(mostLines: number): number {
  return 24 * mostLines + 16;
}

export class Scan {
  /** What the lines are in: text, or a file's bytes. */
  source: string | Buffer = "";
  /** The program's own. */
  readonly times: Float64Array;
  readonly templates: Int32Array;
  /** Two hashes of all from the first gap on. */
  readonly keys: Int32Array;
  readonly checks: Int32Array;
  /** There is one more than there are lines. */
  readonly starts: Int32Array;
  private readonly totals: Int32Array;

  constructor(
    readonly mostLines: number,
    buffer: ArrayBufferLike = new ArrayBuffer(bytesOfScan(mostLines)),
    at = 0,
  ) {
    const column = (n: number, length = mostLines): Int32Array =>
      new Int32Array(buffer, at + 4 * mostLines * n, length);
    this.times = new Float64Array(buffer, at, mostLines);
    this.templates = column(2);
    this.keys = column(3);
    this.checks = column(4);
    this.starts = column(5, mostLines + 1);
    this.totals = column(6, 3).subarray(1);
  }

  get lines(): number {
    return this.totals[0]!;
  }

  set lines(count: number) {
    this.totals[0] = count;
  }

  /** How many templates had been learned when it was made. */
  get learned(): number {
    return this.totals[1]!;
  }

  /** Empties it, for lines from `start` on. */
  begin(start: number, learned: number): void {
    this.starts[0] = start;
    this.totals[0] = 0;
    this.totals[1] = learned;
  }

  /** Without its ending. */
  line(n: number): string {
    const { source, starts } = this;
    const after = starts[n + 1]!;
    if (typeof source === "string") return source.slice(starts[n], endOfLine(source, after));
    return source.toString(undefined, starts[n], after - (source[after - 2] === 13 ? 2 : 1));
  }

  /** One that does not keep the source alive. */
  copyOfLine(n: number): string {
    return typeof this.source === "string" ? detach(this.line(n)) : this.line(n);
  }

  lineWithEnding(n: number): string {
    const { source, starts } = this;
    const [start, after] = [starts[n], starts[n + 1]];
    return typeof source === "string" ? source.slice(start, after) : source.toString(undefined, start, after);
  }

  /** Notes for line `n` the hashes of this stretch of `text`. */
  hash(n: number, text: string, from: number, to: number): void {
    let key = 0;
    let check = 0;
    for (let at = from; at < to; at++) {
      const code = text.charCodeAt(at);
      key = Math.imul(key ^ code, 0x01000193);
      check = (Math.imul(check, 0x2c1b3c6d) + code) | 0;
    }
    // V8 holds a number of this size without boxing it.
    this.keys[n] = key >>> 2;
    this.checks[n] = check;
  }

  hashLine(n: number, skipped: number): void {
    const { source, starts } = this;
    if (typeof source === "string") return this.hash(n, source, starts[n]! + skipped, starts[n + 1]!);
    const line = this.lineWithEnding(n);
    this.hash(n, line, skipped, line.length);
  }
}
