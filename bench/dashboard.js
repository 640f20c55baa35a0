// Usage: npm run bench:dashboard [-- LINES [STORE]]. A STORE that is named is kept, and used again if it exists.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../dist/support/durations.js";
import { launchChromium } from "../test/dashboard/browser.js";
import { median, urlOf } from "./common.js";
import { hclog, START, writeMixedLogs } from "./logs.js";

const MAIN = "dist/cli/main.js";
const ROUNDS = 3;
/** Planted halfway through the logs. A search is usable once it says how far it has got, and can be stopped. */
const RARE = { q: "entering candidate" };
const UNEXPLAINED = ["error", "agent.ledger", "ledger was not flushed", {}];
const COUNTED = ".histogram-room:not(:has(.progress)) .histogram svg";
const lines = Number(process.argv[2] ?? 10_000_000);
const folder = mkdtempSync(join(tmpdir(), "quorumscope-bench-"));
const store = process.argv[3] ?? join(folder, "store");

function fillStore() {
  const { files } = writeMixedLogs(join(folder, "logs"), lines);
  const { status, stderr } = spawnSync(process.execPath, [MAIN, "analyze", "--store", store, ...files]);
  if (status !== 0) throw new Error(`analyze failed: ${stderr}`);
}

/** From asking for the page until `ready` is on it, in a new tab. */
async function timed(browser, url, ready) {
  const page = await browser.newPage();
  await page.goto(url, { waitUntil: "commit" });
  const shown = (selector) =>
    document.querySelector("[role=alert]") ? -1 : document.querySelector(selector) && performance.now();
  const milliseconds = await (
    await page.waitForFunction(shown, ready, { polling: 10, timeout: 20 * SECOND })
  ).jsonValue();
  await page.close();
  return milliseconds < 0 ? Infinity : milliseconds / 1000;
}

/** Each is a name, a view, its parameters, and what shows once it is ready. */
async function viewsOf(ask) {
  const incidents = await ask("incidents");
  const [raft, check] = ["term-inflation", "check-critical"].map((wanted) =>
    incidents.find(({ kind }) => kind === wanted),
  );
  const { file, line } = raft.evidence[0];
  const query = "SELECT pattern FROM pattern_texts WHERE text = 'entering candidate state'";
  const [{ pattern }] = (await ask("sql", { query })).rows;
  const later = (length) => new Date(Date.parse(raft.start) + length).toISOString();
  return [
    ["fleet", "", {}, ".card"],
    ["fleet, with its clues", "", {}, ".pattern"],
    ["timeline", "timeline", { cluster: raft.cluster }, ".bar.candidate"],
    ["who believes what", "beliefs", { cluster: raft.cluster }, "[aria-label=Elections] tbody tr"],
    ["incident, complete", "incident", { id: raft.id }, "main:not(:has(.loading)) .quote .line"],
    ["registrations", "registrations", { cluster: check.cluster }, ".lane .bar"],
    ["one line in its file", "line", { file, line }, ".line"],
    ["SQL, with a result", "sql", {}, "tbody tr"],
    ["logs, newest", "logs", {}, ".line"],
    ["logs, at an incident", "logs", { cluster: raft.cluster, at: raft.start }, ".line"],
    ["logs, a rare pattern", "logs", { pattern }, ".line"],
    ["logs, with the histogram", "logs", {}, COUNTED],
    ["by pattern, first counts", "logs", { group: "pattern" }, ".pattern"],
    ["by pattern, complete", "logs", { group: "pattern" }, "[aria-busy=false] ~ .patterns"],
    ["what changed in 5 minutes", "changes", { from: raft.start, to: later(5 * MINUTE) }, ".pattern"],
    ["what changed in one half", "changes", { from: raft.start }, ".pattern"],
    ["rare word, usable", "logs", RARE, ".progress [data-far], .line"],
    ["rare word, first hit", "logs", RARE, ".line"],
    ["rare word, complete", "logs", RARE, COUNTED],
  ];
}

async function measure(browser, url) {
  async function ask(path, body) {
    const response = await fetch(`${url}/api/v1/${path}`, body && { method: "POST", body: JSON.stringify(body) });
    return response.json();
  }
  // The server first reads the lines that it was not sent itself.
  while ((await ask("clusters")).length === 0) await sleep(SECOND);
  const { rows } = await ask("sql", { query: "SELECT count(*) AS n FROM logs" });
  if (rows[0].n < lines) throw new Error(`the store holds ${rows[0].n} lines, not ${lines}`);
  // The planted incidents explain every other warning.
  const body = Array.from({ length: 9 }, (_, n) => `${hclog(START + n * MINUTE, UNEXPLAINED)}\n`).join("");
  if (rows[0].n === lines) await fetch(`${url}/api/v1/logs?cluster=ledger`, { method: "POST", body });
  console.log(`${lines} lines; ${availableParallelism()} cores of ${cpus()[0].model}; Chromium ${browser.version()}`);
  const shown = (seconds) => (seconds < Infinity ? `${seconds.toFixed(2)} s` : "failed");
  for (const [name, view, parameters, ready] of await viewsOf(ask)) {
    const times = [];
    while (times.length < ROUNDS)
      times.push(await timed(browser, `${url}/#/${view}?${new URLSearchParams(parameters)}`, ready));
    console.log(`${name.padEnd(28)}${shown(median(times))}, at worst ${shown(Math.max(...times))}`);
  }
}

try {
  if (!existsSync(store)) fillStore();
  const browser = await launchChromium();
  const server = spawn(process.execPath, [MAIN, "serve", "--store", store, "--listen", "127.0.0.1:0"]);
  const closed = once(server, "close");
  try {
    const url = await urlOf(server);
    await measure(browser, url);
  } finally {
    await browser.close();
    server.kill();
    await closed;
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
