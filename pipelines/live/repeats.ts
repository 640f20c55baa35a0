// A sender that has lost its place goes back and sends lines again. To the parser they would be another run of the
// process, or another node, so it is not given them.

/** The first and last of a stretch of a source's lines that only repeat earlier ones. */
export type Repeat = [first: number, last: number];

/** The oldest are forgotten, which can matter only to a replay that reaches back so far. */
const MOST_REPEATS = 200;

export function withRepeat(repeats: Repeat[] = [], [first, last]: Repeat): Repeat[] {
  const latest = repeats.at(-1);
  if (latest?.[1] === first - 1) return repeats.with(-1, [latest[0], last]);
  return [...repeats.slice(1 - MOST_REPEATS), [first, last]];
}

export const isRepeated = (repeats: Repeat[] = [], line: number): boolean =>
  repeats.some(([first, last]) => first <= line && line <= last);

/** `text` holds whole lines, from number `from`. */
export function splitAtRepeats(
  text: string,
  from: number,
  repeats: Repeat[] = [],
): { text: string; isRepeat: boolean }[] {
  const ahead = repeats.filter(([, last]) => last >= from);
  if (ahead.length === 0) return [{ text, isRepeat: false }];
  const lines = text.split(/(?<=\n)/);
  const cuts = [0, ...ahead.flatMap(([first, last]) => [Math.max(0, first - from), last + 1 - from])];
  const parts = cuts.map((cut, n) => ({ text: lines.slice(cut, cuts[n + 1]).join(""), isRepeat: n % 2 === 1 }));
  return parts.filter((part) => part.text !== "");
}
