// Runs quorumscope and lnav as a user would, from start to exit, and checks what they print.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { median } from "./common.js";
import { FOLDER } from "./inputs.js";
import { findLnav, lnavCommand } from "./lnav.js";

const ROUNDS = 3;
const PEAK_MEMORY = new URL("peak-memory.js", import.meta.url).href;

function timed({ command, args, env, input }) {
  const start = performance.now();
  const { status, stdout, stderr, output } = spawnSync(command, args, {
    // Node reads those certificates as it starts, which can take a quarter of an excerpt's time.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...env },
    input,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} failed: ${stderr}`);
  return { seconds, stdout, peak: Number(output[3]) };
}

export function quorumscope(args, input) {
  return timed({ command: process.execPath, args: ["--import", PEAK_MEMORY, "dist/cli/main.js", ...args], input });
}

export function analyze({ folder, planted }, ...flags) {
  const { stdout, ...run } = quorumscope(["analyze", folder, "--format", "json", ...flags]);
  const { incidents, input } = JSON.parse(stdout);
  const missed = planted.filter((kind) => !incidents.some((incident) => incident.kind === kind));
  if (missed.length > 0) throw new Error(`analyze missed the planted ${missed.join(", ")} in ${folder}`);
  return { ...run, lines: input.lines, events: input.events };
}

export function lnav({ files }) {
  const { stdout, seconds } = timed(lnavCommand(findLnav(), join(FOLDER, "lnav"), files));
  return { seconds, lines: JSON.parse(stdout).reduce((sum, group) => sum + group.lines, 0) };
}

/** Each one's run of median time. They take turns, so that a busy moment slows them all. */
export function inTurns(contestants, rounds = ROUNDS) {
  const results = Array.from({ length: rounds }, () => contestants.map((run) => run()));
  return contestants.map((_, n) => {
    const runs = results.map((round) => round[n]);
    return runs.find(({ seconds }) => seconds === median(runs.map((run) => run.seconds)));
  });
}
