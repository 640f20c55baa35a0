import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { sql } from "../../queries/library.ts";

export const EXAMPLE = resolve("examples/quorum-loss");
const MAIN = resolve("dist/cli/main.js");

/** `count` distinct lines, a second apart. */
export function logLines(count, tag = "a", from = 0) {
  const time = (n) => new Date(Date.UTC(2024, 4, 13) + n * 1000).toISOString();
  const line = (_, n) => `${time(from + n)} [INFO]  agent: note ${tag} ${from + n}\n`;
  return Array.from({ length: count }, line).join("");
}

/** A folder for one test, with a store in it. */
export function workspace() {
  const folder = mkdtempSync(join(tmpdir(), "quorumscope-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const store = join(folder, "store");
  const rows = async (query, paths = [], options = {}) => (await sql(query, { store, paths, ...options })).rows;
  return {
    folder,
    store,
    rows,
    write(name, text) {
      const path = join(folder, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
      return path;
    },
    /** Loads the paths, and returns every stored line in order. */
    async load(...paths) {
      const all = await rows("SELECT string_agg(raw || chr(10), '' ORDER BY raw) AS text FROM logs", paths);
      return all[0].text;
    },
    cli: (args, options) => spawnSync(process.execPath, [MAIN, ...args], { cwd: folder, encoding: "utf8", ...options }),
  };
}

export const sorted = (text) =>
  text
    .split(/(?<=\n)/)
    .sort()
    .join("");
