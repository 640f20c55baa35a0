import { closeSync, createReadStream, openSync, readdirSync, readSync, statSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { compareText } from "../../../support/collections.js";
import { causeOf, InputError } from "../../../support/errors.js";
import { countingBytes } from "./bytes.js";
import type { Bytes, ExportColumns, FileOnDisk, Limits, Problem, ReadOptions, Source, Text } from "./source.js";
import { BLOCK_BYTES } from "./text.js";
import { isNotALog, Unpacker } from "./unpack.js";

export const STDIN = "-";

export interface FoundFile {
  path: string;
  size: number;
  modified: number | undefined;
  regular: boolean;
  columns?: ExportColumns;
}

/** `node-2` comes before `node-10`. A collator would take longer to load than an excerpt takes to read. */
const sortKeyOf = (name: string): string => name.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(20, "0"));

function inNaturalOrder(names: string[]): string[] {
  const keyed = names.map((name) => ({ name, key: `${sortKeyOf(name)}\0${name}` }));
  return keyed.sort((a, b) => compareText(a.key, b.key)).map(({ name }) => name);
}

export function listFiles(paths: string[], onProblem: ReadOptions["onProblem"]): FoundFile[] {
  const found: FoundFile[] = [];
  const seen = new Set<string>();
  function visit(path: string, named: boolean): void {
    try {
      const stats = statSync(path);
      // Links can loop, and Kubernetes links each container log from a second folder.
      const identity = `${stats.dev} ${stats.ino || path}`;
      if (seen.has(identity)) return;
      seen.add(identity);
      if (stats.isDirectory()) {
        const names = inNaturalOrder(readdirSync(path).filter((name) => name !== ".git"));
        for (const name of names) visit(`${path.replace(/(?<!\/)\/+$/, "")}/${name}`, false);
      } else if (named || (stats.isFile() && !isNotALog(path))) {
        found.push({ path, size: stats.size, modified: stats.mtimeMs, regular: stats.isFile() });
      }
    } catch (error) {
      if (named && paths.length === 1) throw new InputError(`${path}: ${causeOf(error)}`);
      onProblem({ file: path, cause: `not read: ${causeOf(error)}` });
    }
  }
  for (const path of new Set(paths)) {
    if (path === STDIN) found.push({ path, size: 0, modified: undefined, regular: false });
    else visit(path, true);
  }
  return found;
}

/** Other threads' answers and signals are heard this often. */
const CHUNKS_PER_TURN = 16;

/** Waiting for a stream takes longer than parsing what it brings. Only a pipe can keep a reader waiting. */
async function* bytesOf(onDisk: FileOnDisk, onBytes: (length: number) => void): Bytes {
  const { path, size } = onDisk;
  const file = openSync(path, "r");
  try {
    for (let chunks = 1, position = 0, isAtLine = true; ; chunks++) {
      if (chunks % CHUNKS_PER_TURN === 0) await setImmediate();
      const taken = isAtLine ? onDisk.shortcut?.(file, position) : undefined;
      if (taken) {
        position += taken.bytes;
        onDisk.taken += taken.lines;
        onBytes(taken.bytes);
        continue;
      }
      const chunk = Buffer.allocUnsafe(size > 0 ? Math.min(size, BLOCK_BYTES) : BLOCK_BYTES);
      const read = readSync(file, chunk, { position });
      if (read === 0) return;
      // Text that ends with a whole line need not be copied to join it to the next.
      const lines = chunk.lastIndexOf("\n", read - 1) + 1;
      const length = lines > BLOCK_BYTES / 2 ? lines : read;
      isAtLine = length === lines;
      position += length;
      onBytes(length);
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

async function* bytesOfStream(path: string): Bytes {
  yield* path === STDIN ? process.stdin : createReadStream(path);
}

/** The sources in one file. `onBytes` is told of each chunk that comes off the disk. */
export function openFile(
  { path, size, modified, regular }: FoundFile,
  options: ReadOptions,
  onBytes: (length: number) => void,
): AsyncIterable<Source> {
  const onDisk = regular ? { path, size, shortcut: undefined, taken: 0 } : undefined;
  const bytes = onDisk ? bytesOf(onDisk, onBytes) : countingBytes(bytesOfStream(path), onBytes);
  return new Unpacker(options).open({ name: path === STDIN ? "stdin" : path, modified, bytes }, onDisk);
}

export function sizeOf(files: FoundFile[]): number {
  return files.reduce((sum, file) => sum + file.size, 0);
}

export interface FileResult<Result> {
  path: string;
  sources: Result[];
  problems: Problem[];
  /** Some source in it had text, or was empty for no fault. */
  isRead: boolean;
}

/** Hands each source in the file to `read`, one after another. What cannot be read is noted and skipped. */
export async function readFile<Result>(
  file: FoundFile,
  limits: Limits,
  onBytes: (length: number) => void,
  read: (source: Source) => Promise<Result>,
): Promise<FileResult<Result>> {
  const result: FileResult<Result> = { path: file.path, sources: [], problems: [], isRead: false };
  const { sources, problems } = result;
  async function* noted(text: Text): Text {
    for await (const block of text) {
      result.isRead = true;
      yield block;
    }
  }
  for await (const source of openFile(
    file,
    { limits, columns: file.columns, onProblem: (problem) => problems.push(problem) },
    onBytes,
  )) {
    const before = problems.length;
    sources.push(await read({ ...source, text: noted(source.text) }));
    result.isRead ||= problems.length === before;
  }
  return result;
}
