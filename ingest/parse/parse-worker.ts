import { parentPort, workerData } from "node:worker_threads";
import type { ParsedSource } from "../parsed.js";
import { guessPiece, type PieceTask } from "./guessing.js";
import { parseSmallerFiles, type Job } from "./pool.js";

const port = parentPort!;

/** These are given away, not copied. */
function buffersOf({ blocks = [] }: Pick<ParsedSource, "blocks">): ArrayBuffer[] {
  return blocks.flatMap(({ packed }) =>
    packed ? [packed.buffer, ...(typeof packed.texts === "string" ? [] : [packed.texts.buffer])] : [],
  );
}

const files = await parseSmallerFiles(workerData as Job);
port.postMessage(
  files,
  files.flatMap(({ sources }) => sources.flatMap(buffersOf)),
);
port.on("message", (task: PieceTask) => {
  const guess = guessPiece(task);
  port.postMessage(guess, buffersOf(guess.piece));
});
