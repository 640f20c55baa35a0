import { InputError } from "../ingest/errors.js";
import type { Input } from "../ingest/input.js";
import type { Problem } from "../ingest/sources/source.js";
import { readInputs, type ReadingOptions } from "../pipelines/runners/batch.js";
import type { Settings } from "../pipelines/settings.js";
import type { InputOptions } from "./options.js";
import { progressBar } from "./progress.js";

export interface Setup {
  settings: Settings;
  reading: ReadingOptions;
}

/** The configuration file, with the flags laid over it. */
export async function setUp({ config, cluster, zone, year }: InputOptions): Promise<Setup> {
  const { settings = {}, reading = {} } = config ? await (await import("./config/load.js")).loadSetup(config) : {};
  const flags = Object.fromEntries(
    Object.entries({ scope: cluster, zone, year }).filter(([, value]) => value !== undefined),
  );
  return { settings, reading: { ...reading, overrideFor: (file) => ({ ...reading.overrideFor?.(file), ...flags }) } };
}

export interface Loaded {
  inputs: Input[];
  problems: Problem[];
  settings: Settings;
}

export async function load(paths: string[], options: InputOptions): Promise<Loaded> {
  if (paths.length === 0) throw new InputError("give a file or folder of logs, or - for standard input");
  const { settings, reading } = await setUp(options);
  const progress = progressBar();
  try {
    return { ...(await readInputs(paths, { ...reading, onProgress: progress.update })), settings };
  } finally {
    progress.clear();
  }
}
