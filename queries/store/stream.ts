import type { SourceParser } from "../../ingest/parser.js";
import type { Database } from "./database.js";
import type { LineWriter } from "./lines.js";
import { parseStored, saveParse } from "./parses.js";
import type { Sources, StoredSource } from "./sources.js";

/** A source that goes on growing. Its lines are taken as new: the caller's position says where it left off. */
export class SourceStream {
  /** It has read every line of the source. */
  parser!: SourceParser;
  private writer: LineWriter | undefined;
  private parseIsStored = true;

  private constructor(
    private readonly database: Database,
    private readonly sources: Sources,
    readonly source: StoredSource,
  ) {}

  /** Reads the stored lines first, so that the parser goes on as if it had never stopped. After a rollback, open it again. */
  static async open(database: Database, sources: Sources, source: StoredSource): Promise<SourceStream> {
    const stream = new SourceStream(database, sources, source);
    stream.parser = await parseStored(database, source, (record) => {
      if (!stream.writer) return;
      stream.writer.add(source.id, record);
      source.lines = record.line;
    });
    return stream;
  }

  /** `text` holds whole lines. Call `Sources.save` in the same transaction. */
  async append(writer: LineWriter, text: string, position = this.source.position): Promise<void> {
    if (this.parseIsStored) await saveParse(this.database, this.source.id);
    this.parseIsStored = false;
    this.writer = writer;
    this.parser.pushText(text);
    this.sources.update(this.source, { position });
    await writer.drain();
  }
}
