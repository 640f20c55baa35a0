// A shipper that lost its place, or a paste made twice, repeats a stretch of a log. Read again, that stretch would pass
// for another run of the process, or for another node.
import { writtenTimeOf } from "../envelopes/written-time.js";

/** Members of a cluster can log a few equal lines in the same seconds, and `cat` puts those in one file. */
const FEWEST_LINES = 10;

/** Banners and storms repeat by themselves, but not with the same two times. */
function spansTime(lines: string[]): boolean {
  let first: number | undefined;
  return lines.some((raw) => {
    const time = writtenTimeOf(raw);
    first ??= time;
    return time !== undefined && time !== first;
  });
}

/** For each line of a stretch that came before, the place of its first copy. Places count from 0. */
export function findCopies(lines: string[]): Map<number, number> {
  const firstPlaces = new Map<string, number>();
  const copies = new Map<number, number>();
  for (let place = 0; place < lines.length; place++) {
    const earlier = firstPlaces.get(lines[place]!);
    if (earlier === undefined) {
      firstPlaces.set(lines[place]!, place);
      continue;
    }
    let length = 1;
    while (earlier + length < place && lines[earlier + length] === lines[place + length]) length++;
    if (length < FEWEST_LINES) continue;
    if (spansTime(lines.slice(place, place + length)))
      for (let n = 0; n < length; n++) copies.set(place + n, copies.get(earlier + n) ?? earlier + n);
    place += length - 1;
  }
  return copies;
}
