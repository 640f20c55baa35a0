// DuckDB takes a write-ahead log that it cannot follow for one that a crash cut short, and drops the rest without a
// word. Its checksums cover the entries, but neither the header nor their lengths.
import { closeSync, existsSync, openSync, readSync } from "node:fs";

/** As written at the `storage_compatibility_version` that stores use. */
const HEADER = Buffer.from("640062650002ffff", "hex");
/** A length and a checksum. */
const ENTRY_HEAD = 16;

export function isLogGarbled(file: string): boolean {
  if (!existsSync(file)) return false;
  const log = openSync(file, "r");
  const word = Buffer.alloc(8);
  // A power cut can leave zeros where nothing had been committed yet.
  const read = (at: number): boolean => readSync(log, word, 0, 8, at) === 8 && word.some(Boolean);
  try {
    if (!read(0)) return false;
    if (!word.equals(HEADER)) return true;
    // No entry has 4 GiB.
    for (let at = HEADER.length; read(at); at += ENTRY_HEAD + word.readUInt32LE(0))
      if (word.readUInt32LE(4) > 0) return true;
    return false;
  } finally {
    closeSync(log);
  }
}
