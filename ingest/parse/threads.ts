import { availableParallelism } from "node:os";

/** V8 compiles the parser anew for each thread, which takes about as long as parsing this much. */
export const BYTES_PER_THREAD = 32 << 20;
/** The compiler and a scanner work on a spare core. A parser gains from taking it only if each has this much to do. */
const BYTES_PER_BUSY_CORE = 150 << 20;
const MOST_PARSERS = 8;
/** Less is read before a scanner has started. */
const BYTES_WORTH_SCANNING = 12 << 20;
/** More would only wait for the parser. */
const MOST_SCANNERS = 3;

export interface Threads {
  /** The main thread is one. Each takes whole files. */
  parsers: number;
  /** They work for the main thread, on byte ranges of its file. */
  scanners: number;
}

/** How many threads will read this many files and bytes soonest. */
export function threadsWorth(files: number, bytes: number, cores = availableParallelism()): Threads {
  const usable = bytes >= cores * BYTES_PER_BUSY_CORE ? cores : cores - 1;
  const parsers = Math.max(1, Math.min(usable, files, MOST_PARSERS, Math.floor(bytes / BYTES_PER_THREAD)));
  const scanners = Math.max(1, Math.min(cores - parsers, MOST_SCANNERS));
  return { parsers, scanners: cores > 1 && bytes >= BYTES_WORTH_SCANNING ? scanners : 0 };
}
