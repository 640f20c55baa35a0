// Usage: npm run bench:dashboard [-- LINES [STORE]]. A STORE that is named is kept, and used again if it exists.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium } from "../test/dashboard/browser.js";
import { median, urlOf } from "./common.js";
import { writeMixedLogs } from "./logs.js";

const MAIN = "dist/cli/main.js";
const ROUNDS = 3;
/** Planted halfway through the logs. A search is usable once it says how far it has got, and can be stopped. */
const RARE = { q: "entering candidate" };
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
  const milliseconds = await (await page.waitForFunction(shown, ready, { timeout: 120_000 })).jsonValue();
  await page.close();
  return milliseconds < 0 ? Infinity : milliseconds / 1000;
}

async function measure(browser, url) {
  const ask = async (path, init) => (await fetch(`${url}/api/v1/${path}`, init)).json();
  const { rows } = await ask("sql", {
    method: "POST",
    body: JSON.stringify({ query: "SELECT count(*) AS n FROM logs" }),
  });
  if (rows[0].n !== lines) throw new Error(`the store holds ${rows[0].n} lines, not ${lines}`);
  const incidents = await ask("incidents");
  const [raft, check] = ["term-inflation", "check-critical"].map((wanted) =>
    incidents.find(({ kind }) => kind === wanted),
  );
  const { file, line } = raft.evidence[0];
  const views = [
    ["fleet", "", {}, ".card"],
    ["timeline", "timeline", { cluster: raft.cluster }, ".bar.candidate"],
    ["who believes what", "beliefs", { cluster: raft.cluster }, "[aria-label=Elections] tbody tr"],
    ["incident, with context", "incident", { id: raft.id }, ".quote .line"],
    ["registrations", "registrations", { cluster: check.cluster }, ".lane .bar"],
    ["one line in its file", "line", { file, line }, ".line"],
    ["SQL, with a result", "sql", {}, "tbody tr"],
    ["logs, newest", "logs", {}, ".line"],
    ["logs, at an incident", "logs", { cluster: raft.cluster, at: raft.start }, ".line"],
    ["logs, histogram complete", "logs", {}, COUNTED],
    ["rare word, usable", "logs", RARE, ".progress [data-far], .line"],
    ["rare word, first hit", "logs", RARE, ".line"],
    ["rare word, complete", "logs", RARE, COUNTED],
  ];
  console.log(
    `${lines} lines; ${availableParallelism()} cores of ${cpus()[0].model}; Chromium ${browser.version()}; median of ${ROUNDS}`,
  );
  for (const [name, view, parameters, ready] of views) {
    const times = [];
    while (times.length < ROUNDS)
      times.push(await timed(browser, `${url}/#/${view}?${new URLSearchParams(parameters)}`, ready));
    const seconds = median(times);
    console.log(
      `${name.padEnd(26)}${seconds < Infinity ? `${seconds.toFixed(2)} s` : "failed"}  (load ${loadavg()[0].toFixed(1)})`,
    );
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
