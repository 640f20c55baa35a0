import { fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { InputError } from "../../support/errors.js";
import { lowerPriority } from "../../support/priority.js";
import { duration } from "../../support/words.js";
import type { UploadJob, UploadResult } from "./job.js";
import type { Findings } from "./load.js";

export const OPEN_INSTEAD = "run `quorumscope open` on it instead";

/** Runs `main.ts`, and settles only once that has ended, so that its folder can be removed. */
export async function readUpload(job: UploadJob, signal: AbortSignal): Promise<Findings & { name: string }> {
  const { time, megabytes } = job.limits;
  const child = fork(fileURLToPath(new URL("./main.js", import.meta.url)), {
    execArgv: [`--max-old-space-size=${megabytes}`],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    timeout: time,
    killSignal: "SIGKILL",
    signal,
  });
  lowerPriority(child.pid);
  const result = await new Promise<UploadResult>((resolve) => {
    let answer: UploadResult | undefined;
    child.once("message", (message: UploadResult) => {
      answer = message;
      child.kill("SIGKILL");
    });
    child.on("error", (error) => child.pid === undefined && resolve({ failure: error.message }));
    // Only the time limit kills it from here before it has answered. A full heap aborts it.
    child.once("exit", () => resolve(answer ?? { exceeded: child.killed ? "time" : "memory" }));
    // A failure to send shows as the process's end.
    if (child.connected) child.send(job, () => undefined);
  });
  signal.throwIfAborted();
  if ("exceeded" in result) {
    const limit = result.exceeded === "time" ? duration(time) : `${megabytes} MB of memory`;
    throw new InputError(`the upload could not be read within ${limit}; ${OPEN_INSTEAD}`);
  }
  if ("refusal" in result) throw new InputError(result.refusal);
  if ("failure" in result) throw new Error(result.failure);
  return result;
}
