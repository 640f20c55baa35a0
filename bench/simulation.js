// Usage: node --expose-gc bench/simulation.js [life [DAYS AGENTS] | size], or npm run bench -- 100-days agents
// The server runs in this process, so its CPU time and memory include those of writing the logs.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { alertsSchema } from "../dist/alerts/config.js";
import { limitGarbage } from "../dist/cli/tuning.js";
import { rowObjects } from "../dist/queries/library.js";
import { runQuery } from "../dist/queries/run.js";
import { openLiveService } from "../dist/server/runtime/open.js";
import { faultsOf, Installation, simulate } from "../test/simulation/simulate.js";
import { World } from "../test/simulation/world.js";
import { whole } from "./common.js";
import { seeded } from "./random.js";

const [SECOND, MINUTE] = [1000, 60_000];
const product = { openLiveService, alertsSchema };
const [part, days = 100, agents = 3000] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "quorumscope-bench-"));

const cpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
const megabytes = (bytes) => `${whole(bytes / 1e6)} MB`;

function row(work, figure, target, isMet) {
  console.log(`| ${work} | ${figure} | ${target} | ${isMet ? "met" : "MISSED"} |`);
  if (!isMet) process.exitCode = 1;
}

function analyze(logs) {
  const peak = 'process.on("exit", () => console.error(process.resourceUsage().maxRSS * 1024))';
  const command = ["--import", `data:text/javascript,${peak}`, "dist/cli/main.js", "analyze", logs, "--format", "json"];
  const { stdout, stderr } = spawnSync(process.execPath, command, { encoding: "utf8", maxBuffer: 2 ** 30 });
  return { report: JSON.parse(stdout), peak: Number(stderr.trim().split("\n").at(-1)) };
}

/** Each figure is of the week up to its day, in which everything happens as often. */
async function life() {
  const it = await Installation.start(product, join(folder, "life"), {
    keepsLogs: true,
    retention: { incidentDays: 365 },
  });
  const ends = [];
  function onDay(day) {
    globalThis.gc();
    ends[day] = { cpu: cpuSeconds(), lines: it.lines, ...process.memoryUsage() };
    if (process.stderr.isTTY) console.error(`day ${day}: ${megabytes(ends[day].rss)}`);
  }
  const outages = await simulate(it, { random: seeded(1).next, days: Number(days), agents: Number(agents), onDay });
  const peak = process.resourceUsage().maxRSS * 1024;
  await it.service.catchUp();
  const incidents = rowObjects(await runQuery(it.service.database, { sql: "FROM incidents" }));
  await it.stop();
  const analyzed = analyze(it.logs);
  const faults = faultsOf(it, outages, incidents, analyzed.report);
  const what = `${days} days, ${whole(agents)} agents, ${whole(it.lines)} lines`;
  const found = `${outages.length} outages and ${incidents.length} incidents; ${faults.join("; ") || "no fault"}`;
  row(what, found, "each pages once and resolves; as analyze", faults.length === 0);
  const weekTo = (day) => ({
    cpu: (1e6 * (ends[day].cpu - ends[day - 7].cpu)) / (ends[day].lines - ends[day - 7].lines),
    heap: Math.max(...ends.slice(day - 6, day + 1).map(({ heapUsed }) => heapUsed)),
    rss: Math.max(...ends.slice(day - 6, day + 1).map(({ rss }) => rss)),
  });
  const [early, late] = [weekTo(10), weekTo(Number(days))];
  const compare = (work, key, show) =>
    row(
      `${work}, day 10 and day ${days}`,
      `${show(early[key])} and ${show(late[key])}`,
      "within 20%",
      late[key] <= 1.2 * early[key],
    );
  compare("CPU for a line", "cpu", (value) => `${value.toFixed(0)} µs`);
  compare("live heap", "heap", megabytes);
  compare("resident memory", "rss", megabytes);
  row(
    "peak memory of serve, and of analyze",
    `${megabytes(peak)} and ${megabytes(analyzed.peak)}`,
    "1 GB",
    Math.max(peak, analyzed.peak) < 1e9,
  );
}

/** Half an hour of routine lines, 200 a second, and then ten minutes of churn. Each second is evaluated. */
async function steady(count) {
  const it = await Installation.start(product, join(folder, `size-${count}`));
  const world = new World(seeded(2).next);
  await it.populate(world, count, false);
  await it.send(world.calm(it.now + 20 * MINUTE));
  const before = cpuSeconds();
  for (let second = 0; second < 1800; second++) await it.send(world.routine(it.now, 200));
  const routine = cpuSeconds() - before;
  await it.send(world.calm(it.now + 20 * MINUTE));
  const between = cpuSeconds();
  for (let second = 0; second < 600; second++) await it.send(world.churn(it.now, second));
  return { it, world, routine, churn: cpuSeconds() - between };
}

async function size() {
  const few = await steady(300);
  await few.it.stop();
  const many = await steady(3000);
  const { it, world } = many;
  for (const [what, key] of [
    ["360,000 routine lines", "routine"],
    ["600 pods, 120 new agents and lagging lines", "churn"],
  ]) {
    const ratio = many[key] / few[key];
    const figure = `${few[key].toFixed(1)} s and ${many[key].toFixed(1)} s of CPU: ${ratio.toFixed(2)} times`;
    row(`${what}, among 300 agents and 3,000`, figure, "2 times", ratio <= 2);
  }

  const restart = await it.restart("kill");
  row("a start after a kill, 3,000 sources", `${(restart / SECOND).toFixed(1)} s`, "10 s", restart < 10 * SECOND);

  await it.send([[it.now - 45 * MINUTE, world.agents[0].name, "[INFO]  agent: Synced service: service=late"]]);
  it.now += 10 * MINUTE;
  const { runner } = it.service.writer.state.scopes.get("prod");
  while (!runner.replay) await sleep(5);
  const began = performance.now();
  await it.write(world.outage(it.now - MINUTE));
  while (it.notices.length === 0) await sleep(5);
  const [waited, wasReplaying] = [it.notices[0].receivedAt - began, runner.replay !== undefined];
  const during = wasReplaying ? "" : ", but the replay had ended";
  row(
    "deciding line to page, during a replay",
    `${(waited / SECOND).toFixed(1)} s${during}`,
    "5 s",
    wasReplaying && waited < 5 * SECOND,
  );
  await it.stop();
}

limitGarbage("serve");
try {
  console.log("| Work | Measured | Target | |\n| --- | --- | --- | --- |");
  if (part !== "size") await life();
  if (part !== "life") await size();
} finally {
  rmSync(folder, { recursive: true, force: true });
}
