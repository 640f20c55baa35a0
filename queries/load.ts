import { maskSecrets } from "../support/secrets.js";
import type { Problem } from "../ingest/sources/files/source.js";
import type { Outcome } from "../pipelines/engine/replay.js";
import { forEachSource, type ReadingOptions } from "../ingest/parse/read.js";
import type { Settings } from "../pipelines/detectors/settings.js";
import { findExports } from "./export-paths.js";
import { forEachExportedSource } from "./exported-sources.js";
import { isDerivedByThisVersion, writeDerived } from "./tables/write.js";
import { toJson, type Database } from "./store/database.js";
import { FileLoader } from "./store/file-loader.js";
import { writingLines } from "./store/lines.js";
import { settleMasking } from "./store/masking.js";
import { explainStoreError, openStore, requireStore } from "./store/open.js";
import { originOf, PIPE, type Arrival } from "./store/origins.js";
import { inputsOf, readParses, type Parses, type StoredInput } from "./store/parses.js";
import { Sources } from "./store/sources.js";
import { hasMessages, settleMessages, storedMessages } from "./store/user-messages.js";

export interface LoadOptions extends ReadingOptions {
  settings?: Settings;
  /** Whether credentials are masked before lines are stored. They are, unless the store was last told otherwise. */
  maskSecrets?: boolean;
  /** Hears that the store has lost its latest changes. */
  onLoss?: (loss: Problem) => void;
}

export interface Contents {
  inputs: StoredInput[];
  /** The replay from which the tables were derived, if that has just been done. */
  outcome?: Outcome;
  /** What could not be read, in this load or an earlier one. */
  problems: Problem[];
}

function readProblems(database: Database): Promise<Problem[]> {
  return database.all("SELECT file, cause FROM internal.problems ORDER BY file, cause");
}

async function* masked(blocks: AsyncIterable<string>): AsyncIterable<string> {
  for await (const block of blocks) yield maskSecrets(block);
}

/** Returns the problems that are not about stored content, such as a mistyped path. */
async function addFiles(
  database: Database,
  sources: Sources,
  parses: Parses,
  paths: string[],
  options: LoadOptions,
): Promise<Problem[]> {
  const origins: string[] = [];
  const problems = await writingLines(database, async (writer) => {
    const loader = new FileLoader(database, writer, sources, parses, await storedMessages(database));
    function load(arrival: Arrival, text: AsyncIterable<string>): Promise<void> {
      origins.push(arrival.origin);
      return loader.load(arrival, options.maskSecrets ? masked(text) : text);
    }
    const { exported, others } = findExports(paths);
    for (const path of exported)
      await forEachExportedSource(path, ({ override, ...arrival }, text) =>
        load({ ...arrival, override: { ...override, ...options.overrideFor?.(arrival.file) } }, text),
      );
    const found =
      others.length === 0
        ? []
        : await forEachSource(others, options, ({ file, modified, text }, override) =>
            load({ file, origin: originOf(file, paths), modified, override }, text),
          );
    await loader.finish();
    return found;
  });
  await sources.save();
  const isPassing = ({ cause }: Problem): boolean => cause.endsWith("no such file or folder");
  const lasting = problems.flatMap((each) => (isPassing(each) ? [] : { origin: originOf(each.file, paths), ...each }));
  // Reading a file or archive again replaces what was wrong with it.
  await database.run(
    `DELETE FROM internal.problems WHERE EXISTS (
       SELECT 1 FROM unnest($1::JSON::VARCHAR[]) AS again(path)
       WHERE path = origin OR starts_with(path, origin || '/'))`,
    [toJson([...origins.filter((origin) => origin !== PIPE), ...lasting.map(({ origin }) => origin)])],
  );
  await database.insert("internal.problems", { origin: "VARCHAR", file: "VARCHAR", cause: "VARCHAR" }, lasting);
  return problems.filter(isPassing);
}

/** Adds what is new under `paths`, if there are any, and derives the tables from the whole store: all or nothing. */
export function loadPaths(database: Database, paths: string[], options: LoadOptions = {}): Promise<Contents> {
  return database.transaction(async () => {
    const adding = { ...options, maskSecrets: await settleMasking(database, options.maskSecrets) };
    await settleMessages(database, options.settings?.messages);
    const sources = await Sources.read(database);
    const parses = await readParses(database, sources.all);
    const passing = paths.length > 0 ? await addFiles(database, sources, parses, paths, adding) : [];
    const inputs = inputsOf(sources.all, parses);
    const outcome = await writeDerived(database, inputs, options.settings, sources.all);
    return { inputs, outcome, problems: [...passing, ...(await readProblems(database))] };
  });
}

/** Needs a store that this version derived. */
export async function readContents(database: Database): Promise<Contents> {
  const { all } = await Sources.read(database);
  return { inputs: inputsOf(all, await readParses(database, all)), problems: await readProblems(database) };
}

/**
 * Runs `use` on the store in `folder`, or on one in memory, after loading `paths` into it. With no paths, a store
 * that is up to date is only read. `loaded` is given if the store was written.
 */
export async function usingStore<Result>(
  folder: string | undefined,
  paths: string[],
  options: LoadOptions & { derive?: boolean },
  use: (database: Database, loaded?: Contents) => Promise<Result>,
): Promise<Result> {
  if (folder !== undefined && paths.length === 0) requireStore(folder);
  const readOnly = folder !== undefined && paths.length === 0 && !options.derive;
  const database = await openStore(folder, { readOnly, onLoss: options.onLoss });
  try {
    if (!readOnly) return await use(database, await loadPaths(database, paths, options));
    const isCurrent =
      (await isDerivedByThisVersion(database)) && (await hasMessages(database, options.settings?.messages));
    if (isCurrent) return await use(database);
  } catch (error) {
    throw explainStoreError(error, folder);
  } finally {
    database.close();
  }
  return usingStore(folder, paths, { ...options, onLoss: undefined, derive: true }, use);
}
