import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";

const MAIN = resolve("dist/cli/main.js");

export function quorumscope(args, { env, ...options } = {}) {
  return spawnSync(process.execPath, [MAIN, ...args], {
    encoding: "utf8",
    maxBuffer: 1 << 26,
    env: { PATH: process.env.PATH, ...env },
    ...options,
  });
}

/** A folder with these files in it, which is removed when the test ends. */
export function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), "quorumscope-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}
