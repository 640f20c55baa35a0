import { createReadStream, readdirSync, statSync } from "node:fs";
import { causeOf, InputError } from "../errors.js";
import { counted } from "./bytes.js";
import type { Bytes, ReadOptions, Source } from "./source.js";
import { isNotALog, Unpacker } from "./unpack.js";

export const STDIN = "-";

interface Found {
  path: string;
  size: number;
  modified: number | undefined;
  regular: boolean;
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

function listFiles(paths: string[], options: ReadOptions): Found[] {
  const found: Found[] = [];
  const seen = new Set<string>();
  function visit(path: string, named: boolean): void {
    try {
      const stats = statSync(path);
      // Links can loop, and Kubernetes links each container log from a second folder.
      const identity = `${stats.dev} ${stats.ino || path}`;
      if (seen.has(identity)) return;
      seen.add(identity);
      if (stats.isDirectory()) {
        const names = readdirSync(path)
          .filter((name) => name !== ".git")
          .sort(byName);
        for (const name of names) visit(`${path.replace(/\/+$/, "")}/${name}`, false);
      } else if (named || (stats.isFile() && !isNotALog(path))) {
        found.push({ path, size: stats.size, modified: stats.mtimeMs, regular: stats.isFile() });
      }
    } catch (error) {
      if (named && paths.length === 1) throw new InputError(`${path}: ${causeOf(error)}`);
      options.onProblem({ file: path, cause: `not read: ${causeOf(error)}` });
    }
  }
  for (const path of paths) {
    if (path === STDIN) found.push({ path, size: 0, modified: undefined, regular: false });
    else visit(path, true);
  }
  return found;
}

/** Streams every file under `paths`, one after another. What cannot be read is reported and skipped. */
export async function* readSources(paths: string[], options: ReadOptions): AsyncIterable<Source> {
  const files = listFiles(paths, options);
  const total = files.reduce((sum, file) => sum + file.size, 0);
  let read = 0;
  for (const { path, size, modified, regular } of files) {
    const before = read;
    const stream = (path === STDIN ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 })) as Bytes;
    const bytes = counted(stream, (length) => {
      read += length;
      options.onProgress?.(read, total);
    });
    const name = path === STDIN ? "stdin" : path;
    yield* new Unpacker(options).open({ name, modified, bytes }, regular ? { path, size } : undefined);
    read = Math.max(read, before + size);
  }
}
