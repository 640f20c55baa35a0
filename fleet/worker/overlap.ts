// A sender that has lost its place, as after a power cut, goes back and sends lines again under new numbers. To the
// parser they would be another run, or another node. So a source remembers a few of its lines, and when a record goes
// back in time and holds one of them, lines are dropped until the sender has caught up.
import { writtenTimeOf } from "../../ingest/envelopes/written-time.js";
import {
  firstDated,
  firstTimeIn,
  JITTER,
  linesFromEnd,
  linesFromStart,
} from "../../ingest/sources/live/written-times.js";
import { digestOf } from "../../support/digest.js";

/** The last ones may be missing from a file that lost its end. */
const MOST_ENDINGS = 8;

export interface Endings {
  /** As written on the latest dated line. */
  time: number;
  /** Each record's last dated line, and how many undated lines came after it. The latest is last. */
  lines: [digest: string, undated: number][];
  /** How many records there have been. */
  records: number;
  /** The source's first dated line, and then the ending of the latest record whose number has each power of two. */
  older: string[];
  /** Its sender is going through lines that it has sent before. */
  isRepeating: boolean;
}

/** What is left of a record without the lines that its source already has. It updates `isRepeating`. */
export function withoutOverlap(text: string, endings: Endings | undefined, isNewSender: boolean): string {
  if (!endings) return text;
  const goesBack = (firstTimeIn(text) ?? Infinity) < endings.time - (isNewSender ? 0 : JITTER);
  if (!goesBack && !endings.isRepeating) return text;
  const known = new Map([...endings.older.map((digest) => [digest, 0] as const), ...endings.lines]);
  const latest = endings.lines.at(-1)?.[0];
  let [end, cut, undatedLeft] = [0, 0, 0];
  for (const whole of linesFromStart(text)) {
    end += whole.length;
    const line = whole.trimEnd();
    const [digest, time] = [digestOf(line), writtenTimeOf(line)];
    const undated = known.get(digest);
    if (undated !== undefined) endings.isRepeating = digest !== latest;
    else if (time !== undefined && time > endings.time) endings.isRepeating = false;
    const isKnown = undated !== undefined || (time === undefined ? undatedLeft > 0 : endings.isRepeating);
    if (isKnown) cut = end;
    undatedLeft = undated ?? (time === undefined ? undatedLeft - 1 : 0);
  }
  return endings.isRepeating ? "" : text.slice(cut);
}

/** The endings, once the source has taken this text too. */
export function endingsAfter(text: string, endings: Endings | undefined): Endings | undefined {
  const earlier = endings?.lines ?? [];
  const ending = firstDated(linesFromEnd(text));
  if (!ending) {
    const [digest, undated] = earlier.at(-1) ?? ["", 0];
    return endings && { ...endings, lines: earlier.with(-1, [digest, undated + [...linesFromEnd(text)].length]) };
  }
  const digest = digestOf(ending.line);
  const records = (endings?.records ?? 0) + 1;
  const older = [...(endings?.older ?? [digestOf(firstDated(linesFromStart(text))?.line ?? ending.line)])];
  older[Math.min(older.length, 32 - Math.clz32(records & -records))] = digest;
  const lines: Endings["lines"] = [...earlier.slice(1 - MOST_ENDINGS), [digest, ending.undated]];
  return { time: ending.time, lines, records, older, isRepeating: false };
}
