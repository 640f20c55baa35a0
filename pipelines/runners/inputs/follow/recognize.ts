// Decides what each file that turns up is: one read before under another name, a copy, or new.
import { realpath } from "node:fs/promises";
import { dirname } from "node:path";
import type { FollowedLog } from "./followed-log.js";
import { findInode, type Listed } from "./listing.js";
import { fallsShortOf, holds, markAtEnd, type Mark } from "./mark.js";
import { OpenFile } from "./open-file.js";

export interface Newcomer extends Listed {
  file: OpenFile;
}

/** A copy is left alone until its original is truncated: before that, its lines are read from the original. */
export async function isCopyOf(file: OpenFile, originals: OpenFile[]): Promise<boolean> {
  const end = await markAtEnd(file.handle, file.inode);
  if (!end) return true;
  for (const original of originals) if (await holds(original.handle, end)) return true;
  return false;
}

function adopt(log: FollowedLog, stray: Mark, file: OpenFile, mark = stray): true {
  log.strays.delete(stray);
  file.mark = { ...mark, inode: file.inode };
  log.files.push(file);
  return true;
}

/** A renamed file has both its inode and its content. It stays with its source, whatever it is called now. */
export async function adoptRenamed(file: OpenFile, logs: Iterable<FollowedLog>): Promise<boolean> {
  for (const log of logs) {
    for (const stray of log.strays.keys()) {
      if (stray.inode === file.inode && (await holds(file.handle, stray))) return adopt(log, stray, file);
    }
  }
  return false;
}

/** Content alone counts only within one source, since different nodes do write identical lines. */
export async function adoptCopied(file: OpenFile, log: FollowedLog): Promise<boolean> {
  const strays = [...log.strays.keys()].sort((a, b) => b.offset - a.offset);
  for (const stray of strays) if (await holds(file.handle, stray)) return adopt(log, stray, file);
  const end = file.current ? undefined : await markAtEnd(file.handle, file.inode);
  const longer = end && strays.find((stray) => fallsShortOf(end, stray));
  return longer ? adopt(log, longer, file, end) : false;
}

/** After a restart, looks beside the log for files that were given names that say nothing of rotation. */
export async function adoptMoved(log: FollowedLog): Promise<void> {
  const folder = dirname(await realpath(log.source).catch(() => log.source));
  for (const { inode } of [...log.strays.keys()]) {
    const path = await findInode(folder, inode);
    const file = path === undefined ? undefined : await OpenFile.open(path).catch(() => undefined);
    if (file && !(await adoptRenamed(file, [log]))) await file.handle.close();
  }
}

/** Within one tick of the file system's clock, `.2` is older than `.1`, and a date older than the next. */
export function oldestFirst(a: Newcomer, b: Newcomer): number {
  const rank = ({ path }: Newcomer): number => -Number(/\.(\d{1,4})$/.exec(path)?.[1] ?? 0);
  return Number(a.file.modified - b.file.modified) || rank(a) - rank(b) || (a.path < b.path ? -1 : 1);
}
