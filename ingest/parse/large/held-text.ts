// What waits for the engine. Compressing it takes time, but all of a very large input's would not fit in memory.
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { HeldText } from "../../parsed.js";

const QUICKLY = { params: { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 18 } };

/** Shared memory, with how many more bytes a job's threads may hold uncompressed. */
export type Budget = Int32Array;

const UNCOMPRESSED_BYTES = 48 << 20;

export function newBudget(): Budget {
  return new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)).fill(UNCOMPRESSED_BYTES);
}

/** Says whether there was that much left. */
export function spend(budget: Budget | undefined, bytes: number): boolean {
  return budget !== undefined && Atomics.load(budget, 0) > 0 && Atomics.sub(budget, 0, bytes) > 0;
}

export function compressText(text: string): Uint8Array<ArrayBuffer> {
  // The copy lets go of the rest of zlib's buffer.
  return new Uint8Array(brotliCompressSync(text, QUICKLY));
}

export function textOf(held: HeldText): string {
  return typeof held === "string" ? held : brotliDecompressSync(held, { chunkSize: 1 << 17 }).toString();
}
