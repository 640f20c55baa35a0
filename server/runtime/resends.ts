// Finds the lines that a sender has sent before, by looking them up in the store.
import { SourceParser } from "../../ingest/parse/parser.js";
import type { LineRecord } from "../../ingest/parsed.js";
import type { LineBatch } from "../../ingest/sources/live/line-sink.js";
import { firstTimeIn, JITTER, lastTimeIn } from "../../ingest/sources/live/written-times.js";
import { isRepeated } from "../../pipelines/live/repeats.js";
import type { LiveStore } from "../../queries/live/store.js";
import type { StoredSource } from "../../queries/store/sources.js";

interface Delivery {
  source: StoredSource;
  batch: LineBatch;
}

interface Suspect {
  delivery: Delivery;
  raws: string[];
  /** Its first line with a time. */
  anchor: LineRecord;
}

function suspectOf(delivery: Delivery): Suspect | [] {
  const records: LineRecord[] = [];
  new SourceParser("", undefined, (record) => records.push(record), null).pushText(delivery.batch.text);
  const anchor = records.find(({ clock }) => clock !== "none");
  return anchor ? { delivery, anchor, raws: records.map(({ raw }) => raw) } : [];
}

/** How many of a suspect's first lines are the `stored` ones, which begin with number `first`. */
function countAlike({ delivery, raws, anchor }: Suspect, first: number, stored: string): number {
  const originals = stored.split("\r\n").filter((_, n) => !isRepeated(delivery.source.repeats, first + n));
  // The text's end has made an empty one.
  const length = Math.min(raws.length, originals.length - 1);
  let alike = 0;
  while (alike < length && raws[alike] === originals[alike]) alike++;
  return alike >= anchor.line ? alike : 0;
}

export class Resends {
  /** A text that begins after this, as written, is new. Nothing is known of a source just after a start. */
  private readonly newAfter = new WeakMap<StoredSource, number>();

  constructor(private readonly store: LiveStore) {}

  /** For each batch, how many of its first lines are committed already. Only a source's first one is looked up. */
  async find(
    batches: LineBatch[],
    sourceOf: (batch: LineBatch) => StoredSource | undefined,
  ): Promise<Map<LineBatch, number>> {
    const bySource = new Map(batches.toReversed().map((batch) => [sourceOf(batch), batch]));
    const firsts = [...bySource].flatMap(([source, batch]) => (source ? { source, batch } : []));
    const suspects = firsts.filter((each) => this.goesBack(each)).flatMap(suspectOf);
    const found = await this.store.findLines(
      suspects.map(({ delivery, anchor }) => ({ id: delivery.source.id, raw: anchor.raw, written: anchor.time })),
    );
    const located = suspects.flatMap((suspect) => {
      const { id, lines, expired, repeats = [] } = suspect.delivery.source;
      const first = (found.get(id) ?? -Infinity) - suspect.anchor.line + 1;
      if (first <= expired) return [];
      let last = first + suspect.raws.length - 1;
      for (const [from, to] of repeats) if (to >= first && from <= last) last += to - from + 1;
      return { suspect, range: { id, first, last: Math.min(last, lines) } };
    });
    const texts = await this.store.readRanges(located.map(({ range }) => range));
    return new Map(
      located.map(({ suspect, range }, n) => [
        suspect.delivery.batch,
        countAlike(suspect, range.first, texts[n]!.text),
      ]),
    );
  }

  /** Call it for each batch that is stored. */
  note(source: StoredSource, text: string, isAllRepeated: boolean): void {
    const time = lastTimeIn(text);
    if (time === undefined) return;
    if (isAllRepeated) this.newAfter.delete(source);
    else this.newAfter.set(source, time - JITTER);
  }

  private goesBack({ source, batch }: Delivery): boolean {
    return source.lines > 0 && (firstTimeIn(batch.text) ?? Infinity) < (this.newAfter.get(source) ?? Infinity);
  }
}
