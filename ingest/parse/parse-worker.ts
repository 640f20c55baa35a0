import { parentPort, workerData } from "node:worker_threads";
import type { ParsedSource } from "../parsed.js";
import { parseSmallerFiles, type Job } from "./pool.js";

/** These are given away, not copied. */
function buffersOf({ blocks = [] }: ParsedSource): ArrayBuffer[] {
  return blocks.flatMap(({ packed }) =>
    packed ? [packed.buffer, ...(typeof packed.texts === "string" ? [] : [packed.texts.buffer])] : [],
  );
}

const files = await parseSmallerFiles(workerData as Job);
parentPort!.postMessage(
  files,
  files.flatMap(({ sources }) => sources.flatMap(buffersOf)),
);
