import { constants, type BigIntStats } from "node:fs";
import { open, type FileHandle } from "node:fs/promises";
import { decodeCut, LONGEST_LINE } from "../lines.js";
import { digest, headPrints, readAt, search, startOfText, WINDOW, windowOf, type Mark } from "./mark.js";

export function inodeOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/** A file that is held open, so that it can be read to its end whatever happens to its name. */
export class OpenFile {
  /** Undefined until its first line is stored. */
  mark: Mark | undefined;
  /** It has the name that its writer opens, not a rotated one. */
  current = false;
  /** When it was last found in its folder, or had new lines. */
  usefulAt = performance.now();
  /** Bytes after the last newline, as of the last read. Undefined if there may be whole lines left. */
  leftOver: number | undefined;
  private overlong = { from: -1, searched: 0 };

  private constructor(
    readonly handle: FileHandle,
    readonly inode: string,
    readonly modified: bigint,
  ) {}

  static async open(path: string): Promise<OpenFile> {
    // Without O_NONBLOCK, a named pipe that took the file's place would never open.
    const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const stats = await handle.stat({ bigint: true });
      return new OpenFile(handle, inodeOf(stats), stats.mtimeNs);
    } catch (error) {
      await handle.close();
      throw error;
    }
  }

  rewind(): void {
    this.mark = this.leftOver = undefined;
    this.overlong = { from: -1, searched: 0 };
  }

  /** The next whole lines, and the mark to adopt once they are stored. Nothing, if the file was truncated. */
  async read(): Promise<{ text: string; mark: Mark } | undefined> {
    const { handle, mark, inode } = this;
    this.leftOver = undefined;
    const { size } = await handle.stat();
    const start = mark?.start ?? (await startOfText(handle)) ?? size;
    const offset = mark?.offset ?? start;
    if (size === offset) this.leftOver = 0;
    if (size <= offset) return undefined;

    // One read takes the new bytes with those before them, so a truncation cannot slip in between.
    const known = windowOf({ start, offset });
    const bytes = await readAt(handle, offset - known, known + Math.min(size - offset, LONGEST_LINE));
    if (mark && digest(bytes.subarray(0, known)) !== mark.tail) return undefined;
    const fresh = bytes.subarray(known);
    const length = fresh.lastIndexOf(10) + 1;
    const lines =
      length > 0
        ? {
            text: fresh.toString("utf8", 0, length),
            offset: offset + length,
            tail: digest(bytes.subarray(Math.max(0, known + length - WINDOW), known + length)),
          }
        : await this.readOverlong(offset, fresh);
    if (!lines) {
      this.leftOver = size - offset;
      return undefined;
    }
    const prints = mark && known === WINDOW ? mark : headPrints(bytes.subarray(0, windowOf({ ...lines, start })));
    return {
      text: fresh.includes(0) ? lines.text.replaceAll("\0", "") : lines.text,
      mark: { start, offset: lines.offset, firstLine: prints.firstLine, head: prints.head, tail: lines.tail, inode },
    };
  }

  /** A line beyond the limit is cut, once its end has been written. */
  private async readOverlong(from: number, opening: Buffer) {
    if (opening.length < LONGEST_LINE) return undefined;
    const searched = this.overlong.from === from ? this.overlong.searched : from + opening.length;
    const { at, found } = await search(this.handle, searched, (block) => block.indexOf(10));
    this.overlong = { from, searched: at };
    if (!found) return undefined;
    const tail = digest(await readAt(this.handle, at + 1 - WINDOW, WINDOW));
    return { text: `${decodeCut(opening)}\n`, offset: at + 1, tail };
  }
}
