// A pattern's count over time, in few numbers: for each span, its first time, its last time and its lines.
// Spans are joined where the rate is steady, so a burst keeps its edges however long the log is.
import { SECOND } from "../../support/durations.js";

const MOST_SPANS = 96;
const WIDTH = 3;

/** By how many lines an even spread over both spans would misplace the border between them. */
function errorOfJoining(spans: number[], at: number): number {
  const [from, to, count] = [spans[at]!, spans[at + 1]!, spans[at + 2]!];
  const [nextFrom, nextTo, nextCount] = [spans[at + 3]!, spans[at + 4]!, spans[at + 5]!];
  if (nextFrom <= to) return 0;
  const rate = (count + nextCount - 1) / (nextTo - from);
  return Math.max(Math.abs((to - from) * rate - (count - 1)), Math.abs((nextFrom - from) * rate - count));
}

function inOrder(spans: number[]): number[] {
  if (spans.every((time, at) => at % WIDTH !== 0 || at === 0 || time >= spans[at - WIDTH]!)) return spans;
  const starts = Array.from({ length: spans.length / WIDTH }, (_, n) => n * WIDTH);
  return starts.sort((a, b) => spans[a]! - spans[b]!).flatMap((at) => spans.slice(at, at + WIDTH));
}

/** Joins the half of the neighbours that it costs least to join, until there are few enough. */
function compacted(given: number[]): number[] {
  if (given.length <= MOST_SPANS * WIDTH) return given;
  const spans = inOrder(given);
  const errors = new Float64Array(spans.length / WIDTH - 1);
  for (let n = 0; n < errors.length; n++) errors[n] = errorOfJoining(spans, n * WIDTH);
  const bearable = errors.slice().sort()[errors.length >> 1]!;
  const joined: number[] = [];
  for (let at = 0; at < spans.length; at += WIDTH) {
    if (errors[at / WIDTH]! <= bearable) {
      joined.push(spans[at]!, Math.max(spans[at + 1]!, spans[at + 4]!), spans[at + 2]! + spans[at + 5]!);
      at += WIDTH;
    } else {
      joined.push(spans[at]!, spans[at + 1]!, spans[at + 2]!);
    }
  }
  return compacted(joined);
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
  return compacted(spans);
}
