// Usage: npm run bench [-- LINES]
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { median } from "./common.js";
import { findLnav, lnavCommand } from "./lnav.js";
import { writeMixedLogs } from "./logs.js";

const ROUNDS = 5;
const lines = Number(process.argv[2] ?? 1_000_000);

function timed({ command, args, env }) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(command, args, {
    env: { ...process.env, ...env },
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  if (status !== 0) throw new Error(`${command} failed: ${stderr}`);
  return { seconds: (performance.now() - start) / 1000, output: JSON.parse(stdout) };
}

const folder = mkdtempSync(join(tmpdir(), "quorumscope-bench-"));
try {
  const { files, planted } = writeMixedLogs(join(folder, "logs"), lines);
  const ours = { command: process.execPath, args: ["dist/cli/main.js", "analyze", "--format", "json", ...files] };
  const peer = lnavCommand(findLnav(), join(folder, "home"), files);
  // They take turns, so that a busy moment slows both.
  const rounds = Array.from({ length: ROUNDS }, () => [timed(ours), timed(peer)]);

  const [{ output: report }, { output: groups }] = rounds[0];
  const missed = planted.filter((kind) => !report.incidents.some((incident) => incident.kind === kind));
  const indexed = groups.reduce((sum, group) => sum + group.lines, 0);
  if (missed.length > 0) throw new Error(`analyze missed the planted ${missed.join(", ")}`);
  if (report.input.lines !== lines || indexed !== lines)
    throw new Error(`of ${lines} lines, analyze read ${report.input.lines} and lnav ${indexed}`);

  const [analyze, lnav] = [0, 1].map((n) => median(rounds.map((round) => round[n].seconds)));
  const megabytes = files.reduce((sum, file) => sum + statSync(file).size, 0) / 1e6;
  console.log(`${lines} lines, ${megabytes.toFixed(0)} MB, ${report.input.events} events; median of ${ROUNDS} runs`);
  console.log(
    `${availableParallelism()} cores of ${cpus()[0].model}; Node ${process.version}; ${spawnSync(peer.command, ["-V"]).stdout.toString().trim()}`,
  );
  console.log(`analyze                      ${analyze.toFixed(2)} s`);
  console.log(`lnav, index and one GROUP BY ${lnav.toFixed(2)} s`);
  console.log(`analyze takes ${(analyze / lnav).toFixed(2)} times as long as lnav`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
