/** One file's worth of text, whether it lay on disk, in an archive or came on standard input. */
export interface Source {
  /** The path as the user gave it. A file in an archive is `archive/path-inside`. */
  file: string;
  modified: number | undefined;
  /** Blocks of whole lines. Read them to the end before asking for the next source. */
  text: Text;
  /** Only if its text is just the bytes of a file on disk, in UTF-8. */
  onDisk?: FileOnDisk;
}

export interface FileOnDisk {
  path: string;
  size: number;
  /**
   * Its reader may set this, to take lines straight from the open file. It is asked at the start of a line, once all
   * before has been read. What it takes is left out of the text.
   */
  shortcut?: (descriptor: number, position: number) => { bytes: number; lines: number } | undefined;
  /** How many lines that has taken. */
  taken: number;
}

/** Something that could not be read, in whole or in part. */
export interface Problem {
  file: string;
  cause: string;
}

export interface Limits {
  /** Longer lines are cut to this many characters. */
  lineLength: number;
  /** How deep archives and compressed files may lie inside each other. */
  nesting: number;
  /** How many times its own size a file may expand to, once past `freeExpansionBytes`. */
  expansionRatio: number;
  freeExpansionBytes: number;
  /** Files in one archive, those of the archives inside it included. */
  archiveEntries: number;
}

export const DEFAULT_LIMITS: Limits = {
  lineLength: 1 << 20,
  nesting: 4,
  expansionRatio: 300,
  freeExpansionBytes: 128 << 20,
  archiveEntries: 100_000,
};

/** For exports from log stores whose columns are ambiguous. */
export interface ExportColumns {
  message?: string;
  host?: string;
}

export interface ReadOptions {
  limits: Limits;
  columns?: ExportColumns;
  onProblem(problem: Problem): void;
  /** Bytes read from disk so far, and how many there are. */
  onProgress?(read: number, total: number): void;
}

export type Bytes = AsyncIterable<Buffer>;
export type Text = AsyncIterable<string>;
