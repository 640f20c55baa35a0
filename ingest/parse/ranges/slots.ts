// The memory that a parser shares with a thread that scans a file for it.
import { bytesOfScan, Scan } from "../templates/scan.js";
import type { Shape } from "../templates/shape.js";

/** A range has the lines that begin in it. */
export const RANGE_BYTES = 512 << 10;
/** Room for the end of its last line. */
const OVERHANG_BYTES = 64 << 10;
const MOST_LINES = RANGE_BYTES / 32;
/** How many ranges a thread may be ahead. */
export const SLOTS = 16;

const TEXT_BYTES = RANGE_BYTES + OVERHANG_BYTES;
const SLOT_BYTES = TEXT_BYTES + bytesOfScan(MOST_LINES);

export interface RangeTask {
  /** A thread's tasks are numbered from 1, and take its slots in turn. */
  ticket: number;
  /** An open file's descriptor. */
  file: number;
  range: number;
  longestLine: number;
}

export type ScanMessage = RangeTask | Shape[];

/** Where the bytes in a range's slot come from. The one before the range shows whether a line begins with it. */
export const startOfSlot = (range: number): number => Math.max(0, range * RANGE_BYTES - 1);

export class Slots {
  private readonly scans: Scan[];
  /** The ticket whose scan is in each slot, and then whether the thread has started. */
  private readonly tickets: Int32Array;

  constructor(readonly buffer = new SharedArrayBuffer(SLOTS * SLOT_BYTES + 4 * (SLOTS + 1))) {
    this.scans = Array.from({ length: SLOTS }, (_, slot) => {
      const scan = new Scan(MOST_LINES, buffer, slot * SLOT_BYTES + TEXT_BYTES);
      scan.source = Buffer.from(buffer, slot * SLOT_BYTES, TEXT_BYTES);
      return scan;
    });
    this.tickets = new Int32Array(buffer, SLOTS * SLOT_BYTES, SLOTS + 1);
  }

  get isOpen(): boolean {
    return Atomics.load(this.tickets, SLOTS) === 1;
  }

  open(): void {
    Atomics.store(this.tickets, SLOTS, 1);
  }

  fill(ticket: number, scan: (into: Scan) => void): void {
    const slot = ticket % SLOTS;
    scan(this.scans[slot]!);
    Atomics.store(this.tickets, slot, ticket);
    Atomics.notify(this.tickets, slot);
  }

  /** Waits for it. Undefined if the thread does not answer in time. */
  take(ticket: number, patience: number): Scan | undefined {
    const slot = ticket % SLOTS;
    for (let held; (held = Atomics.load(this.tickets, slot)) !== ticket;)
      if (Atomics.wait(this.tickets, slot, held, patience) === "timed-out") return undefined;
    return this.scans[slot];
  }
}
