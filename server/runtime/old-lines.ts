import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../ingest/sources/live/line-sink.js";
import type { Database } from "../../queries/store/database.js";
import { endOfLines, finishMasking, maskLinesBefore } from "../../queries/store/masking.js";
import { SECOND } from "../../support/durations.js";
import { runPipeline, type Parts } from "./pipeline.js";
import type { WorkingState } from "./working-state.js";

const AFTER_FAILURE = SECOND;

/** Masks the lines that an earlier version or setting left in clear, in short turns at the store. */
export async function maskOldLines(parts: Parts, database: Database, isStopping: () => boolean): Promise<void> {
  const { writer, context } = parts;
  let begunIn: WorkingState | undefined;
  let end = 0;

  async function step(state: WorkingState): Promise<boolean> {
    // Making the state anew may have moved lines to the table's end.
    if (state !== begunIn) end = await writer.guard(() => endOfLines(database));
    begunIn = state;
    end = await writer.commit(() => maskLinesBefore(database, end));
    if (end > 0) return false;
    await runPipeline(parts, "checkpoint");
    await writer.commit(() => finishMasking(database));
    writer.discard();
    return true;
  }

  context.logger.info("masking the secrets in the stored lines; queries wait for that");
  // The writer logs a failure.
  while (!(await writer.turn(step).catch(() => sleep(AFTER_FAILURE, false))))
    if (isStopping()) throw new Refusal("busy", "the server is stopping");
  context.logger.info("the stored lines are masked");
}
