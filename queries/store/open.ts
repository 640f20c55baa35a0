import { existsSync, mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { causeOf, InputError } from "../../ingest/errors.js";
import { Database } from "./database.js";
import { formatOf, migrate, MIGRATIONS, type Migration } from "./migrations.js";

export const STORE_FILE = "quorumscope.duckdb";

export interface OpenOptions {
  /** Many processes can read a store at once. It must exist, and is opened for writing only if it has to be migrated. */
  readOnly?: boolean;
  migrations?: Migration[];
  /** DuckDB's own, such as `memory_limit`. They hold for every connection. */
  settings?: Record<string, string>;
  /** The one folder in which SQL may touch files. */
  writableFolder?: string;
}

export class StoreInUse extends InputError {}

/** Puts a failure of the store's file into words. Any other error is returned as it is. */
export function explainStoreError(error: unknown, folder: string | undefined): unknown {
  if (!(error instanceof Error) || error instanceof InputError) return error;
  const cause = error.message.split("\n")[0]!;
  const store = folder === undefined ? "the store in memory" : `${folder}: the store`;
  if (/Could not set lock/.test(cause)) {
    const holder = /PID (\d+)/.exec(cause)?.[1];
    return new StoreInUse(
      `${store} is in use by ${holder ? `process ${holder}` : "another process"}; try again when that has finished`,
    );
  }
  if (/newer version of DuckDB|database file with version number/.test(error.message))
    return new InputError(`${store} was written by a newer quorumscope; upgrade to read it`);
  if (
    /not a valid DuckDB|corrupt|checksum|Could not read (?:enough|all) bytes|Serialization Error|replaying WAL/i.test(
      cause,
    )
  )
    return new InputError(`${store} is damaged; move it aside and load the logs again\n${cause}`);
  return /(?:IO|Out of Memory) Error|Failed to commit/.test(cause)
    ? new InputError(`${store} cannot be used: ${cause}`)
    : error;
}

/** Throws unless `folder` holds a store. */
export function requireStore(folder: string): void {
  if (!existsSync(join(folder, STORE_FILE)))
    throw new InputError(`${folder}: there is no store in it; give the logs to load as well`);
}

export function createFolder(folder: string): void {
  try {
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) throw new Error("it is not a folder");
    // Logs can hold secrets.
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new InputError(`${folder}: cannot keep a store there: ${causeOf(error)}`);
  }
}

/** Opens the store in `folder`, or one in memory, creating and migrating it as needed. */
export async function openStore(folder: string | undefined, options: OpenOptions = {}): Promise<Database> {
  const { readOnly = false, migrations = MIGRATIONS, settings } = options;
  if (folder !== undefined) (readOnly ? requireStore : createFolder)(folder);
  let database: Database | undefined;
  try {
    database = await Database.open(
      folder === undefined ? undefined : resolve(folder, STORE_FILE),
      {
        ...(readOnly && { access_mode: "READ_ONLY" }),
        ...settings,
      },
      options.writableFolder,
    );
    const format = await formatOf(database);
    if (Number.isNaN(format)) throw new InputError(`${folder}: ${STORE_FILE} is not a quorumscope store`);
    if (format > migrations.length) {
      throw new InputError(
        `${folder}: the store has format ${format}, and this quorumscope reads up to ${migrations.length}; upgrade to read it`,
      );
    }
    if (format === migrations.length) return database;
    if (!readOnly) {
      await migrate(database, format, migrations);
      return database;
    }
  } catch (error) {
    database?.close();
    throw explainStoreError(error, folder);
  }
  database.close();
  (await openStore(folder, { ...options, readOnly: false })).close();
  return openStore(folder, options);
}
