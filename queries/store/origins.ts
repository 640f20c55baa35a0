// When content that is already stored is the same log, and not another node writing the same lines.
import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { StoredSource } from "./sources.js";

export const PIPE = "-";

/** No two programs write this many timestamped lines alike from their very first. */
export const TELLING_LINES = 10;

export type Arrival = Pick<StoredSource, "file" | "origin" | "modified" | "override">;

function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    // A file inside an archive.
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** The same for every way of spelling a path. */
export function originOf(file: string, paths: string[]): string {
  const isPipe =
    (paths.includes(PIPE) && /^stdin(?:\/|$)/.test(file)) || /^\/(?:dev|proc\/self)\/(?:fd\/|stdin)/.test(file);
  return isPipe ? PIPE : realPath(resolve(file));
}

/** `consul.log` for `consul.log.1`, `consul.log-20240513.gz`, `consul.log.old` and `consul-1715608964.log`. */
function unrotated(origin: string): string {
  return origin
    .replace(/\.(?:gz|zst)$/, "")
    .replace(/(?:\.\d+|\.old|\.bak|[.-]\d{4}[\dT_.-]{4,})$/, "")
    .replace(/[.-]\d{4}[\dT_.-]{4,}(?=\.\w+$)/, "");
}

export function isRotationOf(stored: StoredSource, arrival: Arrival): boolean {
  return unrotated(stored.origin) === unrotated(arrival.origin);
}

/** The user has said that they are from different places. For one file, that is a correction instead. */
export function areDeclaredApart(stored: StoredSource, arrival: Arrival): boolean {
  if (stored.origin === arrival.origin && arrival.origin !== PIPE) return false;
  return (["scope", "cluster", "node"] as const).some((key) => {
    const [was, is] = [stored.override[key], arrival.override[key]];
    return was !== undefined && is !== undefined && was !== is;
  });
}
