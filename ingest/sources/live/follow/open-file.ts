import { constants, type BigIntStats } from "node:fs";
import { open, type FileHandle } from "node:fs/promises";
import { SECOND } from "../../../../support/durations.js";
import { unpackerOf } from "../../files/compression.js";
import { withoutZeros } from "../../files/text.js";
import { hasTimestamp } from "../../../envelopes/written-time.js";
import { decodeCut, LONGEST_LINE } from "../lines.js";
import { PackedContent, plainContent, type Content } from "./content.js";
import { digest, headPrints, holds, markAtEnd, markOfHead, search, WINDOW, windowOf, type Bookmark } from "./mark.js";

/** A line that has had no newline for this long is not going to get one: its writer may have crashed. */
const UNFINISHED_FOR = 5 * SECOND;

export function inodeOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/** Lines, and the mark to adopt once they are stored. */
export interface ReadLines {
  text: string;
  mark: Bookmark;
}

/** A file that is held open, so that it can be read to its end whatever happens to its name. */
export class OpenFile {
  /** Undefined until its first line is stored. */
  mark: Bookmark | undefined;
  /** It has the name that its writer opens, not a rotated one. */
  current = false;
  /** When it was last found in its folder, or had new lines. */
  usefulAt = performance.now();
  /** Stands in for the mark until then, so that an unread file's truncation is noticed too. */
  private glimpse: Bookmark | undefined;
  private overlong = { from: -1, searched: 0 };
  private unfinished = { size: -1, since: 0 };

  private constructor(
    readonly handle: FileHandle,
    readonly inode: string,
    readonly content: Content,
    private sizeOnDisk: number,
  ) {}

  static async open(path: string): Promise<OpenFile> {
    // Without O_NONBLOCK, a named pipe that took the file's place would never open.
    const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const stats = await handle.stat({ bigint: true });
      const plain = plainContent(handle);
      const unpack = unpackerOf(await plain.readAt(0, 4));
      return new OpenFile(
        handle,
        inodeOf(stats),
        unpack ? new PackedContent(plain, unpack) : plain,
        Number(stats.size),
      );
    } catch (error) {
      await handle.close();
      throw error;
    }
  }

  get packed(): PackedContent | undefined {
    return this.content instanceof PackedContent ? this.content : undefined;
  }

  /** What the file held when it was last checked or read. Undefined if that was nothing. */
  get known(): Bookmark | undefined {
    return this.mark ?? this.glimpse;
  }

  /** Says whether the file still holds what is known of it. If not, it will be read from its start. */
  async check(): Promise<boolean> {
    if (this.packed && this.known) {
      // To look into it would unpack it again.
      const { size } = await this.handle.stat();
      if (size === this.sizeOnDisk) return true;
      this.sizeOnDisk = size;
      await this.packed.reset();
    }
    const intact = !this.known || (await holds(this.content, this.known));
    if (!intact) {
      this.mark = undefined;
      this.overlong = { from: -1, searched: 0 };
    }
    this.glimpse = this.mark ? undefined : await (this.packed ? markOfHead : markAtEnd)(this.content, this.inode);
    return intact;
  }

  /** Passes over all that it holds now. */
  async skip(): Promise<void> {
    const mark = await (this.packed ? markOfHead : markAtEnd)(this.content, this.inode);
    this.mark = mark && this.packed ? { ...mark, finished: true } : mark;
  }

  async isDrained(): Promise<boolean> {
    if (this.mark?.finished) return true;
    const { mark, glimpse } = this;
    return mark ? (await this.content.size()) <= mark.offset : !glimpse;
  }

  /** The next lines. Nothing, if the file was truncated. Once it is `abandoned`, its last line needs no newline. */
  async read(abandoned: boolean): Promise<ReadLines | undefined> {
    const { content, mark, known, inode } = this;
    if (!known || mark?.finished) return undefined;
    const { start } = known;
    const size = await content.size();
    const offset = mark?.offset ?? start;
    if (size <= offset) return mark && this.finish(mark);

    // One read takes the new bytes with those before them, so a truncation cannot slip in between.
    const before = windowOf({ start, offset });
    const bytes = await content.readAt(offset - before, before + Math.min(size - offset, LONGEST_LINE));
    if (mark ? digest(bytes.subarray(0, before)) !== mark.tail : !(await holds(content, known))) return undefined;
    const fresh = bytes.subarray(before);
    const whole = fresh.lastIndexOf(10) + 1;
    const length = whole > 0 ? whole : fresh.length;
    const isOverlong = whole === 0 && length === LONGEST_LINE;
    const end = isOverlong ? await this.endOfOverlong(offset) : { at: offset + length, found: whole > 0 };
    if (!end.found && !abandoned && !this.isIdle(size)) return undefined;

    const text = whole > 0 ? fresh.toString("utf8", 0, whole) : `${decodeCut(fresh)}\n`;
    const { firstLine, head } =
      mark && before === WINDOW ? mark : headPrints(bytes.subarray(0, windowOf({ start, offset: end.at })));
    const tail = isOverlong
      ? await content.readAt(end.at - WINDOW, WINDOW)
      : bytes.subarray(Math.max(0, before + length - WINDOW), before + length);
    const next = { start, offset: end.at, firstLine, head, tail: digest(tail), inode };
    return {
      text: withoutZeros(mark?.openLine === undefined ? text : await this.resumeLine(mark.openLine, offset, text)),
      mark: end.found ? next : { ...next, openLine: mark?.openLine ?? offset },
    };
  }

  /** A sound compressed file is noted as finished, so that it is not unpacked again at each start. */
  private async finish(mark: Bookmark): Promise<ReadLines | undefined> {
    if (!this.packed || this.packed.damage) return undefined;
    await this.packed.reset();
    return { text: "", mark: { ...mark, finished: true } };
  }

  private isIdle(size: number): boolean {
    if (this.packed && !this.packed.damage) return true;
    if (this.unfinished.size !== size) this.unfinished = { size, since: performance.now() };
    return performance.now() - this.unfinished.since >= UNFINISHED_FOR;
  }

  /** What follows a line that was stored unfinished is its newline, the next run's first line, or its own rest. */
  private async resumeLine(lineStart: number, offset: number, text: string): Promise<string> {
    const rest = text.slice(0, text.indexOf("\n"));
    if (rest.trim() === "" || offset - lineStart + rest.length >= LONGEST_LINE) return text.slice(rest.length + 1);
    if (hasTimestamp(rest)) return text;
    // Half a line says nothing, so the whole is stored after all.
    return decodeCut(await this.content.readAt(lineStart, offset - lineStart)) + text;
  }

  /** A line beyond the limit is cut, and the rest of it passed over. */
  private async endOfOverlong(from: number): Promise<{ at: number; found: boolean }> {
    const searched = this.overlong.from === from ? this.overlong.searched : from + LONGEST_LINE;
    const { at, found } = await search(this.content, searched, (block) => block.indexOf(10));
    this.overlong = { from, searched: at };
    return { at: found ? at + 1 : at, found };
  }
}
