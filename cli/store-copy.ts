// Copies of a store, whether or not its server runs.
import { existsSync, rmSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { FleetStore } from "../fleet/follow/store.js";
import type { Problem } from "../ingest/sources/files/source.js";
import { copyHeldStore, copyIdleStore } from "../queries/store/copy.js";
import type { Database } from "../queries/store/database.js";
import { openStore, STORE_FILE } from "../queries/store/open.js";
import { InputError } from "../support/errors.js";
import { makeTemporaryFolder } from "../support/temporary-folders.js";
import { Client } from "./commands/serve-client.js";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface ScratchFolder {
  path: string;
  remove(): void;
  /** For a caller that handles signals itself from now on. */
  outliveSignals(): void;
}

/** A private folder, which also goes if the program ends or is interrupted. */
export function scratchFolder(parent?: string): ScratchFolder {
  const path = makeTemporaryFolder(parent);
  function outliveSignals(): void {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
  function remove(): void {
    process.off("exit", remove);
    outliveSignals();
    rmSync(path, { recursive: true, force: true });
  }
  const interrupt = (signal: (typeof STOP_SIGNALS)[number]): never => process.exit(128 + constants.signals[signal]);
  process.on("exit", remove);
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  return { path, remove, outliveSignals };
}

export function checkHasStore(store: string): void {
  if (!existsSync(join(store, STORE_FILE)))
    throw new InputError(`${store}: there is no store in it; name one with --store`);
}

/** The copy has everything that was acknowledged before the call. `to` is an empty folder. */
export async function copyStore(store: string, to: string): Promise<void> {
  const server = Client.holding(store);
  if (!server) {
    checkHasStore(store);
    return copyIdleStore(store, to);
  }
  const hold = await server.open("POST", "/hold");
  try {
    const first = await hold[Symbol.asyncIterator]()
      .next()
      .catch(() => ({ done: true }));
    if (first.done) throw new InputError(`${store}: its server could not hold the store still; see the server's log`);
    await copyHeldStore(store, to);
  } finally {
    hold.destroy();
  }
}

/** Leaves a copy as a stopped server would have. Returns whether it follows a fleet, whose lines are elsewhere. */
export async function detachFleet(copy: Database): Promise<boolean> {
  const schemas = await copy.all("FROM duckdb_schemas() WHERE schema_name = 'fleet'");
  if (schemas.length > 0) await new FleetStore(copy, "").detachArchive();
  return schemas.length > 0;
}

const FLEET_LINES =
  "the fleet's lines are not in this store; to read them, run `quorumscope export` and give its folder";

/** For reading a store at leisure, with no effect on it or its server. */
export async function privateCopy(store: string, onLoss: (loss: Problem) => void): Promise<ScratchFolder> {
  const copy = scratchFolder();
  try {
    await copyStore(store, copy.path);
    const database = await openStore(copy.path, { onLoss });
    try {
      if (await detachFleet(database))
        await database.run("INSERT INTO internal.problems VALUES ('', $1, $2)", [store, FLEET_LINES]);
    } finally {
      database.close();
    }
    return copy;
  } catch (error) {
    copy.remove();
    throw error;
  }
}
