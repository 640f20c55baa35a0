// A process that is killed cannot remove its temporary folders. Each is named after its maker, so the next one can.
import { lstatSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { digestOf } from "./digest.js";
import { causeOf, InputError } from "./errors.js";

/** A process ID means nothing on another machine, or in another container, that shares the folder. */
const prefix = (): string => `quorumscope-${digestOf(hostname())}-`;

const swept = new Set<string>();

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

function isAbandoned(parent: string, name: string): boolean {
  const maker = new RegExp(`^${prefix()}([1-9]\\d*)-\\w{6}$`).exec(name)?.[1];
  if (maker === undefined) return false;
  // This process has made none yet. In a container, each start has the same ID.
  if (Number(maker) !== process.pid && isRunning(Number(maker))) return false;
  const stats = lstatSync(join(parent, name), { throwIfNoEntry: false });
  return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}

/** Only the first call for a folder does anything. */
export function removeAbandonedFolders(parent = tmpdir()): void {
  if (swept.has(parent)) return;
  swept.add(parent);
  try {
    for (const name of readdirSync(parent))
      if (isAbandoned(parent, name)) rmSync(join(parent, name), { recursive: true, force: true });
  } catch {
    // What is left only takes up room, and is no reason not to start.
  }
}

/** Only its owner can read it. The caller removes it. */
export function makeTemporaryFolder(parent = tmpdir()): string {
  removeAbandonedFolders(parent);
  try {
    return mkdtempSync(join(parent, `${prefix()}${process.pid}-`));
  } catch (error) {
    throw new InputError(`${parent}: cannot write there: ${causeOf(error)}`);
  }
}
