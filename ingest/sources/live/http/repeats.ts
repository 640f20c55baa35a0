// Tells a retry from an honest repeat, where nothing in the request does.
import { randomUUID } from "node:crypto";
import type { LineBatch } from "../line-sink.js";
import { hasTimestamp } from "../../../envelopes/written-time.js";

const MOST_UNANSWERED = 10_000;

function isDated({ text }: LineBatch): boolean {
  for (let start = 0, end = text.indexOf("\n"); end >= 0; start = end + 1, end = text.indexOf("\n", start))
    if (hasTimestamp(text.slice(start, end))) return true;
  return false;
}

/**
 * Equal requests with timestamps are one request. Without any, they may be the same words logged twice, so they are
 * one only if the sender never got the answer to the first.
 */
export class Repeats {
  /** By a request's sources and hash, the names under which it was last tried. The oldest comes first. */
  private readonly unanswered = new Map<string, string[]>();

  /** `isWaiting` says whether the sender is still there to be answered. */
  async write(
    batches: LineBatch[],
    write: (batches: LineBatch[]) => Promise<void>,
    isWaiting: () => boolean,
  ): Promise<void> {
    if (batches.some(isDated)) return write(batches);
    const request = `${batches[0]?.requestHash} ${batches[0]?.source}`;
    const name = this.unanswered.get(request)?.pop() ?? randomUUID();
    let isAnswered = false;
    try {
      await write(batches.map((batch) => ({ ...batch, requestHash: name })));
      isAnswered = isWaiting();
    } finally {
      this.remember(request, [...(this.unanswered.get(request) ?? []), ...(isAnswered ? [] : [name])]);
    }
  }

  private remember(request: string, names: string[]): void {
    this.unanswered.delete(request);
    if (names.length > 0) this.unanswered.set(request, names);
    const [oldest = ""] = this.unanswered.keys();
    if (this.unanswered.size > MOST_UNANSWERED) this.unanswered.delete(oldest);
  }
}
