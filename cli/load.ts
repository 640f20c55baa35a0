import { InputError } from "../support/errors.js";
import type { Input } from "../ingest/input.js";
import type { Problem } from "../ingest/sources/files/source.js";
import type { Outcome } from "../pipelines/engine/replay.js";
import { LARGE_INPUT_BYTES } from "../ingest/parse/pool.js";
import { readInputs, type ReadingOptions } from "../ingest/parse/read.js";
import type { Settings } from "../pipelines/detectors/settings.js";
import { findExports } from "../queries/export-paths.js";
import type { Database } from "../queries/store/database.js";
import type { Contents } from "../queries/load.js";
import type { InputOptions } from "./options.js";
import { progressBar, type ProgressBar } from "./progress.js";
import type { ScratchFolder } from "./store-copy.js";
import { limitCompiling, limitGarbage } from "./tuning.js";

const SIZABLE_INPUT_BYTES = 1 << 20;

export interface Setup {
  settings: Settings;
  reading: ReadingOptions;
  maskSecrets?: boolean;
}

/** The configuration file, with the flags laid over it. */
export async function setUp(options: InputOptions): Promise<Setup> {
  const { config, cluster, zone, year } = options;
  const columns = { message: options.messageColumn, host: options.hostColumn };
  const setup = config ? await (await import("./config/load.js")).loadSetup(config) : undefined;
  const { settings = {}, reading = {}, maskSecrets } = setup ?? {};
  const flags = Object.fromEntries(
    Object.entries({ scope: cluster, zone, year }).filter(([, value]) => value !== undefined),
  );
  return {
    settings,
    maskSecrets,
    reading: { ...reading, columns, overrideFor: (file) => ({ ...reading.overrideFor?.(file), ...flags }) },
  };
}

export interface LoadedLogs {
  inputs: Input[];
  /** A store that was written has already replayed them. */
  outcome?: Outcome;
  problems: Problem[];
  settings: Settings;
}

export function checkPaths(paths: string[], options: InputOptions): void {
  if (options.store === "") throw new InputError("--store needs the name of a folder");
  if (paths.length > 0) return;
  if (options.store === undefined) throw new InputError("give a file or folder of logs, or - for standard input");
  const flag = (["cluster", "zone", "year"] as const).find((name) => options[name] !== undefined);
  if (flag) throw new InputError(`--${flag} describes the logs being loaded, so give their paths as well`);
}

/** A store admits one process, so that of a running server is read from a private copy. */
async function copyIfServed(store: string | undefined, paths: string[]): Promise<ScratchFolder | undefined> {
  const server = store && (await import("../server/locator.js")).findServer(store);
  if (!store || !server) return undefined;
  if (paths.length === 0) return (await import("./store-copy.js")).privateCopy(store, warnOfLoss);
  throw new InputError(
    `${store}: \`quorumscope serve\` (process ${server.pid}) holds this store, and only it can add to it.\n` +
      `Leave out the paths to read the store, or post the lines to ${server.publicUrl}/api/v1/logs.`,
  );
}

/** Shows the progress, and sets V8 up for the input's size once that is known. */
function watching(progress: ProgressBar): ProgressBar["update"] {
  let seen = 0;
  return (read, total) => {
    progress.update(read, total);
    const size = Math.max(read, total);
    if (seen < SIZABLE_INPUT_BYTES && size >= SIZABLE_INPUT_BYTES) limitCompiling();
    if (seen < LARGE_INPUT_BYTES && size >= LARGE_INPUT_BYTES) limitGarbage("largeInput");
    seen = Math.max(seen, size);
  };
}

export function warnOfLoss({ file, cause }: Problem): void {
  process.stderr.write(`quorumscope: ${file}: ${cause}\n`);
}

/** Loads `paths` into the store that the options name, or into one in memory, and hands it to `use`. */
export async function withStore<Result>(
  paths: string[],
  options: InputOptions,
  use: (database: Database, settings: Settings, loaded?: Contents) => Promise<Result>,
  derive = false,
): Promise<Result> {
  checkPaths(paths, options);
  const { settings, reading, maskSecrets } = await setUp(options);
  const { usingStore } = await import("../queries/load.js");
  const copy = await copyIfServed(options.store, paths);
  const progress = progressBar();
  const loading = { ...reading, settings, maskSecrets, derive, onLoss: warnOfLoss, onProgress: watching(progress) };
  try {
    return await usingStore(copy?.path ?? options.store, paths, loading, (database, loaded) => {
      progress.clear();
      return use(database, settings, loaded);
    });
  } finally {
    progress.clear();
    copy?.remove();
  }
}

/** The logs under `paths`; with `--store`, everything in the store once they have been added to it. */
export async function load(paths: string[], options: InputOptions, forReportOnly = false): Promise<LoadedLogs> {
  if (options.store !== undefined || findExports(paths).exported.length > 0) {
    const { readContents } = await import("../queries/load.js");
    return withStore(paths, options, async (database, settings, loaded) => ({
      ...(loaded ?? (await readContents(database))),
      settings,
    }));
  }
  checkPaths(paths, options);
  const { settings, reading } = await setUp(options);
  const progress = progressBar();
  try {
    return {
      ...(await readInputs(paths, { ...reading, forReportOnly, onProgress: watching(progress) }, settings.messages)),
      settings,
    };
  } finally {
    progress.clear();
  }
}
