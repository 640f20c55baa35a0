import type { LineRecord } from "../../ingest/parsed.js";
import { getOrAdd, unique } from "../../support/collections.js";
import type { Database } from "./database.js";
import { readLines } from "./lines.js";
import { areDeclaredApart, isRotationOf, TELLING_LINES, type Arrival } from "./origins.js";
import type { StoredSource } from "./sources.js";

/** A cut can fall inside a character, which is then read as U+FFFD. */
function isCutFrom(cut: string, whole: string): boolean {
  return whole.startsWith(cut.endsWith("\uFFFD") ? cut.slice(0, -1) : cut);
}

/** Enough to get past a banner's first lines. */
const KEY_LENGTH = 160;

/** Empty for a head that is too short, and so may be the start of any other. */
const keyOf = (head: string): string => (head.length > KEY_LENGTH ? head.slice(0, KEY_LENGTH) : "");

/** Sources by how they begin, so that a file is not compared with thousands. */
export class Heads {
  private readonly byKey = new Map<string, Set<StoredSource>>();

  add(source: StoredSource): void {
    getOrAdd(this.byKey, keyOf(source.head), () => new Set()).add(source);
  }

  /** Those that may begin as `head` does, oldest first. */
  like(head: string): StoredSource[] {
    const key = keyOf(head);
    const sets = key === "" ? [...this.byKey.values()] : [this.byKey.get(key), this.byKey.get("")];
    return unique(sets.flatMap((set) => [...(set ?? [])])).sort((a, b) => a.id - b.id);
  }
}

/** Follows a file as it is read, for as long as it repeats what some stored source holds. */
export class Overlap {
  /** The longest source that the file continues, and how many of its lines were complete. */
  continued: { source: StoredSource; whole: number } | undefined;
  /** The file's first lines, which need not be kept in memory since this source has them. */
  repeated: { source: StoredSource; lines: number } | undefined;
  private matching: StoredSource[];
  /** Sources that hold more of the line last read, so that they match only if it is the file's last. */
  private longer: StoredSource[] = [];
  private datedLines = 0;
  private tellingFrom = Infinity;

  constructor(
    private readonly database: Database,
    private readonly arrival: Arrival,
    head: string,
    sources: StoredSource[],
  ) {
    this.matching = sources.filter(
      (source) =>
        source.expired === 0 &&
        (source.head === ""
          ? source.origin === arrival.origin
          : isCutFrom(source.head, head) || isCutFrom(head, source.head)) &&
        !areDeclaredApart(source, arrival),
    );
  }

  /** Some source may hold the file's next lines. */
  get isOpen(): boolean {
    return this.matching.length > 0;
  }

  /** Takes the file's next lines, and says whether the store has all of them. */
  async covers(records: LineRecord[]): Promise<boolean> {
    for (const { clock, line } of records)
      if (clock !== "none" && ++this.datedLines === TELLING_LINES) this.tellingFrom = line;
    const first = records[0]!.line;
    const last = records.at(-1)!.line;
    const candidates = this.matching;
    this.matching = [];
    this.longer = [];
    for (const source of candidates) {
      const stored = await readLines(this.database, source.id, first, last);
      let n = 0;
      while (n < stored.length && stored[n] === records[n]!.raw) n++;
      const whole = first - 1 + n;
      if (whole === last) this.matching.push(source);
      else if (whole === source.lines) this.continues(source, whole);
      else if (whole === source.lines - 1 && isCutFrom(stored[n]!, records[n]!.raw)) this.continues(source, whole);
      else if (whole === last - 1 && n < stored.length && isCutFrom(records[n]!.raw, stored[n]!))
        this.longer.push(source);
    }
    if (this.matching.length > 0) this.repeated = { source: this.matching[0]!, lines: last };
    return this.matching.length > 0;
  }

  /** The source that holds all of the file, if it ends after these many lines. */
  holder(lines: number): StoredSource | undefined {
    const holders = [...this.matching, ...this.longer].filter((source) => this.isSameLog(source, lines));
    return holders.find(({ origin }) => origin === this.arrival.origin) ?? holders[0];
  }

  private continues(source: StoredSource, whole: number): void {
    if (this.isSameLog(source, whole) && whole >= (this.continued?.whole ?? 0)) this.continued = { source, whole };
  }

  private isSameLog(source: StoredSource, linesAlike: number): boolean {
    return linesAlike >= this.tellingFrom || isRotationOf(source, this.arrival);
  }
}
