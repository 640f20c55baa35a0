// Splits a large file by byte range among spare cores, which scan ahead of the parser. They need so little code that
// they are up to speed at once, which a second parser is not.
import { Worker } from "node:worker_threads";
import { SECOND } from "../../../support/durations.js";
import { sharedTemplates } from "../templates/index.js";
import type { Scan } from "../templates/scan.js";
import { RANGE_BYTES, Slots, SLOTS, startOfSlot, type RangeTask } from "./slots.js";

/** After this long without an answer, the parser goes on without the threads. */
const PATIENCE = 5 * SECOND;
/** The first megabyte is read as text anyway. */
const SMALLEST_FILE = 2 << 20;

/** Lines from one on, up to the end of their scan. */
export interface ScannedLines {
  scan: Scan;
  from: number;
}

/** For one open file: the lines from a position on, which stay as they are until it is asked again. */
export type LinesAt = (file: number, position: number) => ScannedLines | undefined;

class ScanThread {
  readonly slots = new Slots();
  private readonly worker = new Worker(new URL("./scan-worker.js", import.meta.url), {
    workerData: this.slots.buffer,
    execArgv: [],
  });
  private tickets = 0;
  private learned = 0;

  constructor(onError: () => void) {
    this.worker.on("error", onError);
  }

  teach(): void {
    const shapes = sharedTemplates.shapesAfter(this.learned);
    if (shapes.length === 0) return;
    this.learned = shapes.at(-1)!.number + 1;
    this.worker.postMessage(shapes);
  }

  /** Returns its ticket. */
  order(task: Omit<RangeTask, "ticket">): number {
    this.worker.postMessage({ ticket: ++this.tickets, ...task } satisfies RangeTask);
    return this.tickets;
  }

  stop(): void {
    // Nothing depends on when it has gone.
    void this.worker.terminate();
  }
}

interface Order {
  range: number;
  thread: ScanThread;
  ticket: number;
}

export class ScanThreads {
  /** They start with the first file that is large enough. */
  private threads: ScanThread[] | undefined;

  constructor(
    private readonly count: number,
    private readonly longestLine: number,
  ) {}

  get areReady(): boolean {
    const { threads = [] } = this;
    return threads.length > 0 && threads.every(({ slots }) => slots.isOpen);
  }

  /** For the next file. Its lines are not to be had until the threads have started, nor where they are irregular. */
  scanning(size: number): LinesAt | undefined {
    if (size < SMALLEST_FILE) return undefined;
    this.threads ??= Array.from({ length: this.count }, () => new ScanThread(() => this.stop()));
    const { threads, longestLine } = this;
    const orders: Order[] = [];
    return (file, position) => {
      if (!this.areReady) return undefined;
      const range = Math.floor(position / RANGE_BYTES);
      while (orders[0] && orders[0].range < range) orders.shift();
      for (const thread of threads) thread.teach();
      const end = Math.min(range + SLOTS * threads.length, size / RANGE_BYTES);
      for (let next = range + orders.length; next < end; next++) {
        const thread = threads[next % threads.length]!;
        orders.push({ range: next, thread, ticket: thread.order({ file, range: next, longestLine }) });
      }
      return orders[0] && this.linesIn(orders[0], position);
    };
  }

  private linesIn({ range, thread, ticket }: Order, position: number): ScannedLines | undefined {
    const scan = thread.slots.take(ticket, PATIENCE);
    if (!scan) return void this.stop();
    const from = scan.starts.subarray(0, scan.lines).indexOf(position - startOfSlot(range));
    return from < 0 ? undefined : { scan, from };
  }

  /** The parser reads on without them, so one that fails costs only time. */
  stop(): void {
    for (const thread of this.threads?.splice(0) ?? []) thread.stop();
  }
}
