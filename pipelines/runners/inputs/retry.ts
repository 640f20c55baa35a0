import { setTimeout as sleep } from "node:timers/promises";
import type { LiveInput } from "../line-sink.js";

/** Waits that double up to a limit, spread out so that sources don't all retry together. */
export class Backoff {
  failures = 0;

  constructor(
    private readonly firstMs: number,
    private readonly longestMs: number,
  ) {}

  next(): number {
    return Math.min(this.longestMs, this.firstMs * 2 ** this.failures++) * (0.75 + Math.random() / 4);
  }

  reset(): void {
    this.failures = 0;
  }
}

/** How soon a write that the sink refused is tried again. */
export function writeBackoff(): Backoff {
  return new Backoff(50, 5000);
}

/** Ends early, without an error, when `signal` is aborted. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}

/** Runs `work` in the background. Stopping aborts its signal and waits for it. */
export function runUntilStopped(work: (signal: AbortSignal) => Promise<void>): LiveInput {
  const controller = new AbortController();
  const done = work(controller.signal);
  return {
    stop() {
      controller.abort();
      return done;
    },
  };
}
