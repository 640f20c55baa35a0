// Text that waits for the engine. Most of it is never read, and all of a very large input's would not fit in memory.
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { HeldText } from "../../parsed.js";

const QUICKLY = { params: { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 18 } };

/** Shared memory, with how many more characters a job's threads may hold as they are. */
export type TextBudget = Int32Array;

const PLAIN_CHARACTERS = 40 << 20;

export function newTextBudget(): TextBudget {
  return new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)).fill(PLAIN_CHARACTERS);
}

export function holdText(text: string, budget: TextBudget | undefined): HeldText {
  if (budget && Atomics.load(budget, 0) > 0 && Atomics.sub(budget, 0, text.length) > 0) return text;
  // The copy lets go of the rest of zlib's buffer.
  return new Uint8Array(brotliCompressSync(text, QUICKLY));
}

export function textOf(held: HeldText): string {
  return typeof held === "string" ? held : brotliDecompressSync(held, { chunkSize: 1 << 17 }).toString();
}
