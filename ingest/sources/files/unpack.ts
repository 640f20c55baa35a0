import { causeOf } from "../../../support/errors.js";
import { tarEntries, zipEntries, type Entry } from "./archives.js";
import { countingBytes, peek } from "./bytes.js";
import { unpackerOf } from "./compression.js";
import { layoutOf } from "./exports/recognize.js";
import type { Bytes, FileOnDisk, ReadOptions, Source, Text } from "./source.js";
import { decodeStream, isBinary, isUtf8, usesCarriageReturns, wholeLines, withNewlines } from "./text.js";

class LimitError extends Error {
  override name = "LimitError";
}

const HEAD = 2048;

const UNSUPPORTED: [string, string][] = [
  ["fd377a585a00", "xz is not supported; unpack it with `xz -d`"],
  ["425a68", "bzip2 is not supported; unpack it with `bzip2 -d`"],
  ["377abcaf271c", "7z is not supported; unpack it first"],
  ["456c6646696c6500", "a Windows event log; save it from Event Viewer as CSV"],
  ["d0cf11e0a1b11ae1", "an Office document; save it as CSV"],
  ["4c504b5348485248", "a binary journal; export it with `journalctl --file FILE -o short-iso-precise`"],
];

const WORKBOOK_PART = /^(?:\[Content_Types\]\.xml|_rels\/\.rels|docProps\/app\.xml|xl\/.*\.xml(?:\.rels)?|mimetype)$/;

/** What `consul debug`, `nomad operator debug`, must-gather and macOS put beside the logs. */
const NOT_LOGS =
  /\.(?:prof|pprof|ya?ml|hcl|html|png)$|(?:^|\/)(?:trace\.out|metrics\.json|goroutine-debug\d.*\.txt|\.DS_Store|\._[^/]*)$/;

export function isNotALog(path: string): boolean {
  return NOT_LOGS.test(path);
}

/** Opens one file, and the compression and archives inside it, under limits that hold for the whole. */
export class Unpacker {
  private packed = 0;
  private unpacked = 0;
  private entries = 0;
  private refusal: LimitError | undefined;

  constructor(private readonly options: ReadOptions) {}

  /** `onDisk` lets a zip, or a plain log, be read in place. */
  async *open(file: Entry, onDisk?: FileOnDisk): AsyncIterable<Source> {
    const bytes = countingBytes(file.bytes, (length) => (this.packed += length));
    yield* this.sources({ ...file, bytes }, 0, onDisk);
    if (this.refusal) this.options.onProblem({ file: file.name, cause: this.refusal.message });
  }

  private async *sources(entry: Entry, depth: number, onDisk?: FileOnDisk): AsyncIterable<Source> {
    const complain = (cause: string): void => this.options.onProblem({ file: entry.name, cause });
    const { chunks, all } = await peek(entry.bytes, HEAD);
    const head = Buffer.concat(chunks.map((chunk) => chunk.subarray(0, HEAD)));
    const magic = head.toString("hex", 0, 8);
    const decompress = unpackerOf(head);
    const unsupported = UNSUPPORTED.find(([start]) => magic.startsWith(start))?.[1];
    const isZip = magic.startsWith("504b0304") || magic.startsWith("504b0506");
    const isTar = head.toString("latin1", 257, 262) === "ustar";
    const { nesting } = this.options.limits;
    try {
      if ((decompress || isZip || isTar) && depth >= nesting) {
        complain(`not read: it is packed more than ${nesting} layers deep (limits.nesting)`);
      } else if (decompress) {
        yield* this.sources({ ...entry, bytes: this.metered(decompress(all)) }, depth + 1);
      } else if (isZip || isTar) {
        if (isZip && onDisk) this.packed = onDisk.size;
        yield* this.members(entry.name, isZip ? zipEntries(onDisk?.path ?? all) : tarEntries(all), depth, isZip);
      } else if (unsupported) {
        complain(`not read: ${unsupported}`);
      } else {
        yield* this.textSource({ ...entry, bytes: all }, complain, isUtf8(head) ? onDisk : undefined);
      }
    } catch (error) {
      if (!this.refusal) complain(causeOf(error));
    } finally {
      await close(all);
    }
  }

  private async *textSource(
    { name, modified, bytes }: Entry,
    complain: (cause: string) => void,
    file: FileOnDisk | undefined,
  ): AsyncIterable<Source> {
    const { chunks, all } = await peek(decodeStream(bytes), HEAD);
    const head = chunks.join("").slice(0, HEAD);
    if (isBinary(head)) return complain("not read: it is binary, not text");
    const { columns = {} } = this.options;
    const hasNewlines = !usesCarriageReturns(head);
    const { chunks: start, all: lines } = await peek(hasNewlines ? all : withNewlines(all), HEAD);
    const layout = layoutOf(start.join(""), columns);
    let text = lines;
    try {
      if (layout) text = await (await import("./exports/index.js")).readExport(text, layout, columns, complain);
    } catch (error) {
      return complain(`not read: ${causeOf(error)}`);
    }
    const onDisk = hasNewlines && !layout ? file : undefined;
    const whole = wholeLines(text, this.options.limits.lineLength, complain, onDisk);
    yield { file: name, modified, text: this.untilRefused(whole), onDisk };
  }

  private async *members(
    archive: string,
    entries: AsyncIterable<Entry>,
    depth: number,
    compressed: boolean,
  ): AsyncIterable<Source> {
    const { archiveEntries } = this.options.limits;
    for await (const entry of entries) {
      if (++this.entries > archiveEntries)
        this.refuse(`it has more than ${archiveEntries} files (limits.archiveEntries)`);
      if (WORKBOOK_PART.test(entry.name)) throw new Error("not read: an Office document; save it as CSV");
      if (isNotALog(entry.name)) continue;
      const name = `${archive}/${entry.name.replace(/^\.?\/+/, "")}`;
      yield* this.sources({ ...entry, name, bytes: compressed ? this.metered(entry.bytes) : entry.bytes }, depth + 1);
      if (this.refusal) return;
    }
  }

  private metered(bytes: Bytes): Bytes {
    const { expansionRatio, freeExpansionBytes } = this.options.limits;
    return countingBytes(bytes, (length) => {
      if ((this.unpacked += length) <= Math.max(freeExpansionBytes, this.packed * expansionRatio)) return;
      this.refuse(`it expands to more than ${expansionRatio} times its size (limits.expansionRatio)`);
    });
  }

  private refuse(why: string): never {
    throw (this.refusal ??= new LimitError(`not read to its end: ${why}`));
  }

  private async *untilRefused(text: Text): Text {
    try {
      yield* text;
    } catch (error) {
      if (error !== this.refusal) throw error;
    }
  }
}

/** A generator that was never started does not run its clean-up, so it is started first. */
async function close(bytes: Bytes): Promise<void> {
  const iterator = bytes[Symbol.asyncIterator]();
  await iterator.next().catch(() => undefined);
  await iterator.return?.();
}
