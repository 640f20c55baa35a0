import { InputError } from "../../support/errors.js";
import type { Input, SourceOverride } from "../input.js";
import type { UserMessage } from "../messages/user-messages.js";
import { WholeParser } from "./whole-parser.js";
import { listFiles, readFile, sizeOf, type FileResult, type FoundFile } from "../sources/files/files.js";
import { DEFAULT_LIMITS, type ExportColumns, type Limits, type Problem, type Source } from "../sources/files/source.js";
import { parseFiles } from "./pool.js";

export interface ReadingOptions {
  limits?: Partial<Limits>;
  /** For exports from log stores, where the columns are ambiguous. */
  columns?: ExportColumns;
  /** Only a report will be made, so events that change no state need only be counted. */
  forReportOnly?: boolean;
  overrideFor?: (file: string) => SourceOverride;
  onProgress?: (bytesRead: number, bytesInAll: number) => void;
}

function nothingRead(paths: string[], problems: Problem[]): InputError {
  return new InputError(
    problems.length > 0
      ? problems
          .slice(0, 10)
          .map(({ file, cause }) => `${file}: ${cause}`)
          .join("\n")
      : `${paths.join(", ")}: there are no log files in it`,
  );
}

/** Throws if nothing under `paths` could be read. */
async function readPaths<Result>(
  paths: string[],
  { limits, columns }: ReadingOptions,
  read: (files: FoundFile[], limits: Limits) => Promise<FileResult<Result>[]>,
): Promise<{ sources: Result[]; problems: Problem[] }> {
  const unlisted: Problem[] = [];
  const files = listFiles(paths, (problem) => unlisted.push(problem)).map((file) => ({ ...file, columns }));
  const results = await read(files, { ...DEFAULT_LIMITS, ...limits });
  const problems = [...unlisted, ...results.flatMap((result) => result.problems)];
  if (!results.some(({ isRead }) => isRead)) throw nothingRead(paths, problems);
  return { sources: results.flatMap((result) => result.sources), problems };
}

/** Hands each source under `paths` to `read`, in order, and returns what could not be read. */
export async function forEachSource(
  paths: string[],
  { overrideFor, onProgress, ...reading }: ReadingOptions,
  read: (source: Source, override: SourceOverride) => Promise<void>,
): Promise<Problem[]> {
  const { problems } = await readPaths(paths, reading, async (files, limits) => {
    const total = sizeOf(files);
    let bytes = 0;
    function count(length: number): void {
      bytes += length;
      onProgress?.(bytes, total);
    }
    const results: FileResult<void>[] = [];
    for (const file of files)
      results.push(await readFile(file, limits, count, (source) => read(source, overrideFor?.(source.file) ?? {})));
    return results;
  });
  return problems;
}

/** Parses every source under `paths`, on as many threads as their size is worth. */
export async function readInputs(
  paths: string[],
  { overrideFor, onProgress, ...reading }: ReadingOptions = {},
  messages: UserMessage[] = [],
): Promise<{ inputs: Input[]; problems: Problem[] }> {
  const { sources, problems } = await readPaths(paths, reading, (files, limits) =>
    parseFiles(files, { limits, messages, dropsRestatements: reading.forReportOnly }, onProgress),
  );
  return { inputs: sources.map((source) => ({ source, override: overrideFor?.(source.file) ?? {} })), problems };
}

/** The text is held anyway, so the events stay unpacked. */
const UNPACKED = { eventsPerBlock: Infinity };

export function parseTexts(
  files: Record<string, string>,
  overrideFor?: ReadingOptions["overrideFor"],
  messages: UserMessage[] = [],
): Input[] {
  return Object.entries(files).map(([file, text]) => {
    const parser = new WholeParser(file, undefined, undefined, { messages, ...UNPACKED });
    parser.pushText(text);
    return { source: parser.finish(), override: overrideFor?.(file) ?? {} };
  });
}
