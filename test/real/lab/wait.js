import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 200;

/** Ends a wait at once, where any other error only means "not yet". */
export class Hopeless extends Error {}

/** Polls `probe` and returns its first truthy result. */
export async function waitFor(what, probe, { seconds = 60 } = {}) {
  const deadline = Date.now() + seconds * 1000;
  let lastError;
  while (Date.now() < deadline) {
    try {
      const result = await probe();
      if (result) return result;
    } catch (error) {
      if (error instanceof Hopeless) throw error;
      lastError = error;
    }
    await sleep(POLL_MS);
  }
  throw new Error(`Waited ${seconds} s in vain for ${what}${lastError ? `: ${lastError.message}` : ""}`);
}

/** For faults that are defined by how long they last. Everything else waits on a condition. */
export function holdFor(seconds) {
  return sleep(seconds * 1000);
}

/** Repeats `action` for a while. Its failures are ignored, since they are what a fault is meant to cause. */
export async function keepDoing(seconds, action) {
  const deadline = Date.now() + seconds * 1000;
  while (Date.now() < deadline) {
    await action().catch(() => {});
    await sleep(POLL_MS);
  }
}
