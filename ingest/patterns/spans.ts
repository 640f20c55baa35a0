// A pattern's count over time, in few numbers: for each span, its first time, its last time and its lines.
// Spans are joined where the rate is steady, so a burst keeps its edges however long the log is.
import { SECOND } from "../../support/durations.js";

const MOST_SPANS = 96;
const WIDTH = 3;

/** By how many lines an even spread over both spans would misplace the border between them. */
function errorOfJoining(spans: number[], at: number): number {
  const from = spans[at]!;
  const to = spans[at + 1]!;
  const count = spans[at + 2]!;
  const nextFrom = spans[at + WIDTH]!;
  if (nextFrom <= to) return 0;
  const rate = (count + spans[at + WIDTH + 2]! - 1) / (spans[at + WIDTH + 1]! - from);
  return Math.max(Math.abs((to - from) * rate - (count - 1)), Math.abs((nextFrom - from) * rate - count));
}

function inOrder(spans: number[]): number[] {
  let next = WIDTH;
  while (next < spans.length && spans[next]! >= spans[next - WIDTH]!) next += WIDTH;
  if (next >= spans.length) return spans;
  const starts = Array.from({ length: spans.length / WIDTH }, (_, n) => n * WIDTH);
  return starts.sort((a, b) => spans[a]! - spans[b]!).flatMap((at) => spans.slice(at, at + WIDTH));
}

/** A pattern's spans are joined as soon as there is one too many, so these serve every time. */
const errors = new Float64Array(MOST_SPANS);
const ranked = new Float64Array(MOST_SPANS);

/** Joins the half of the neighbours that it costs least to join. */
function compacted(given: number[]): number[] {
  const spans = inOrder(given);
  for (let n = 0; n < MOST_SPANS; n++) ranked[n] = errors[n] = errorOfJoining(spans, n * WIDTH);
  const bearable = ranked.sort()[MOST_SPANS >> 1]!;
  let length = 0;
  for (let at = 0; at < spans.length; at += WIDTH) {
    const isJoined = at + WIDTH < spans.length && errors[at / WIDTH]! <= bearable;
    spans[length++] = spans[at]!;
    spans[length++] = isJoined ? Math.max(spans[at + 1]!, spans[at + 4]!) : spans[at + 1]!;
    spans[length++] = isJoined ? spans[at + 2]! + spans[at + 5]! : spans[at + 2]!;
    if (isJoined) at += WIDTH;
  }
  spans.length = length;
  return spans;
}

/** Counts a line in the last span, if it is from the second in which that began. */
export function joinsLastSpan(spans: number[], time: number): boolean {
  const last = spans.length - WIDTH;
  if (last < 0 || time < spans[last]! || Math.floor(time / SECOND) * SECOND > spans[last]!) return false;
  if (time > spans[last + 1]!) spans[last + 1] = time;
  spans[last + 2]!++;
  return true;
}

/** It may return the same array. */
export function withSpanAt(spans: number[], time: number): number[] {
  spans.push(time, time, 1);
  return spans.length > MOST_SPANS * WIDTH ? compacted(spans) : spans;
}
