import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { compare } from "./compare.js";
import { recordScenario } from "./scenario.js";

const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

// Only a backstop: each wait inside a scenario has a shorter limit and a better message.
const TIMEOUT_MS = 10 * 60_000;

/** Declares a test that plays the scenario and checks the built CLI's report against the servers' own answers. */
export function testScenario(name) {
  test(name, { timeout: TIMEOUT_MS }, async () => {
    if (!existsSync(CLI)) throw new Error(`${CLI} is missing. Run: npm run build`);
    const folder = mkdtempSync(join(tmpdir(), "quorumscope-real-"));
    const expected = await recordScenario(name, folder);
    const mismatches = compare(expected, await analyze(join(folder, "logs")));
    expect(mismatches, `The case is kept in ${folder}`).toEqual([]);
    rmSync(folder, { recursive: true });
  });
}

async function analyze(logs) {
  const args = [CLI, "analyze", logs, "--format", "json"];
  const { stdout } = await promisify(execFile)(process.execPath, args, { maxBuffer: 1 << 26 });
  return JSON.parse(stdout);
}
