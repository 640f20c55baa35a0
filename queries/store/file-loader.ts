import { WholeParser } from "../../ingest/parse/whole-parser.js";
import { detach } from "../../ingest/line.js";
import type { UserMessage } from "../../ingest/messages/user-messages.js";
import type { LineRecord } from "../../ingest/parsed.js";
import type { Database } from "./database.js";
import { copyLines, deleteLines, type LineWriter } from "./lines.js";
import { PIPE, type Arrival } from "./origins.js";
import { Heads, Overlap } from "./overlap.js";
import { saveParses, type Parses } from "./parses.js";
import type { Sources, StoredSource } from "./sources.js";
import { GossipEchoes } from "../../ingest/parse/gossip-echoes.js";

const HEAD_LENGTH = 2000;
const CHARACTERS_PER_COMPARISON = 1 << 20;

function headOf(records: LineRecord[]): string {
  const text = records.slice(0, 100).map(({ raw }) => raw);
  return detach(text.join("\n").slice(0, HEAD_LENGTH)).replace(/[\ud800-\udbff]$/, "");
}

/** Adds to the store whatever it lacks of each file, reading the file once and holding little of it. */
export class FileLoader {
  /** Sources that were met again under another name. */
  private readonly copies = new Map<StoredSource, Arrival>();
  private readonly unsaved: Parses = new Map();
  private readonly heads = new Heads();
  private readonly echoes = new GossipEchoes();

  constructor(
    private readonly database: Database,
    private readonly writer: LineWriter,
    private readonly sources: Sources,
    private readonly parses: Parses,
    private readonly messages: UserMessage[],
  ) {
    for (const source of sources.all) this.heads.add(source);
  }

  async load(arrival: Arrival, text: AsyncIterable<string>): Promise<void> {
    let target: StoredSource | undefined;
    let overlap: Overlap | undefined;
    let head = "";
    let pending: LineRecord[] = [];
    let characters = 0;
    const parser = new WholeParser(
      arrival.file,
      arrival.modified,
      (record) => (target ? this.writer.add(target.id, record) : pending.push(record)),
      { messages: this.messages, screen: this.echoes.screen() },
    );
    const compare = async (): Promise<Overlap> => {
      if (!overlap) {
        head = headOf(pending);
        overlap = new Overlap(this.database, arrival, head, this.heads.like(head));
      }
      if (overlap.isOpen && pending.length > 0) {
        await this.writer.flush();
        if (await overlap.covers(pending)) pending = [];
      }
      characters = 0;
      return overlap;
    };
    for await (const block of text) {
      // Lines are judged only once more follow, since the file's last may be cut short.
      if (!target && pending.length > 0 && characters >= CHARACTERS_PER_COMPARISON && !(await compare()).isOpen)
        target = await this.begin(arrival, overlap!, pending.splice(0));
      parser.pushText(block);
      characters += block.length;
      await this.writer.drain();
    }
    const parsed = parser.finish();
    const { lines } = parsed.counts;
    if (!target) {
      const holder = (await compare()).holder(lines);
      if (holder) return this.meetAgain(holder, arrival, lines);
      target = await this.begin(arrival, overlap!, pending);
      await this.writer.drain();
    }
    const name = arrival.origin === target.origin || arrival.origin === PIPE ? {} : arrival;
    const override = { ...target.override, ...arrival.override };
    this.sources.update(target, { ...name, modified: arrival.modified, override, lines, head });
    this.parses.set(target.id, parsed);
    this.unsaved.set(target.id, parsed);
    this.heads.add(target);
  }

  /** After the last file. */
  async finish(): Promise<void> {
    this.followRotations();
    await saveParses(this.database, this.unsaved);
  }

  /** Content whose path now holds something else takes the name under which it can be found. */
  private followRotations(): void {
    for (const [source, { file, origin }] of this.copies) {
      const isReplaced = this.sources.all.some((other) => other.id > source.id && other.origin === source.origin);
      if (isReplaced || source.origin === PIPE) this.sources.update(source, { file, origin });
    }
  }

  private meetAgain(source: StoredSource, arrival: Arrival, lines: number): void {
    this.sources.update(source, { override: { ...source.override, ...arrival.override } });
    if (lines === source.lines && arrival.origin !== source.origin && arrival.origin !== PIPE)
      this.copies.set(source, arrival);
  }

  /** Chooses the source that takes the file's new lines, and brings it up to the end of `pending`. */
  private async begin(
    arrival: Arrival,
    { continued, repeated }: Overlap,
    pending: LineRecord[],
  ): Promise<StoredSource> {
    const { source, whole } = continued ?? { source: this.sources.add(arrival), whole: 0 };
    if (whole < source.lines) await deleteLines(this.database, source.id, whole + 1, source.lines);
    if (repeated && repeated.lines > whole)
      await copyLines(this.database, repeated.source.id, source.id, whole + 1, repeated.lines);
    for (const record of pending) if (record.line > whole) this.writer.add(source.id, record);
    this.copies.delete(source);
    return source;
  }
}
