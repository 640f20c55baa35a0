// Usage: npm run bench:live [-- MILLIONS OF LINES], on Linux
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer, request } from "node:http";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { median, urlOf, usageOf, whole } from "./common.js";
import { writeMixedLogs } from "./logs.js";

const LINES_PER_DAY = 1_000_000;
const LINES_PER_REQUEST = 5000;
/** Two of them keep both cores busy until their time is up. */
const ENDLESS_QUERY = "SELECT sum(hash(a.raw, b.raw) % 2) FROM logs a, logs b";
const days = Number(process.argv[2] ?? 10);
const folder = mkdtempSync(join(tmpdir(), "quorumscope-bench-"));
const store = join(folder, "store");

/** Each body, with the places at which it gives the date. */
function requestsOf(file) {
  const lines = readFileSync(file, "latin1").split(/(?<=\n)/);
  return Array.from({ length: lines.length / LINES_PER_REQUEST }, (_, n) => {
    const text = lines.slice(n * LINES_PER_REQUEST, (n + 1) * LINES_PER_REQUEST).join("");
    const places = datesOf(0).map((date) => Array.from(text.matchAll(date), ({ index }) => index));
    return { bytes: Buffer.from(text, "latin1"), places };
  });
}

/** As ISO 8601 and as syslog write it, `later` days after the generated one. */
function datesOf(later) {
  const date = new Date(Date.UTC(2024, 4, 13 + later));
  const [, day, month] = date.toUTCString().split(" ");
  return [date.toISOString().slice(0, 10), `${month} ${day}`];
}

/** Changes the dates in place, since the senders share the server's cores. */
function onDay({ bytes, places }, later) {
  datesOf(later).forEach((text, kind) => {
    const date = Buffer.from(text);
    for (const place of places[kind]) for (let n = 0; n < date.length; n++) bytes[place + n] = date[n];
  });
  return bytes;
}

async function post(url, body) {
  for (;;) {
    const [response] = await once(request(url, { method: "POST" }).end(body), "response");
    const answer = await json(response);
    if (response.statusCode === 200) return answer;
    if (response.statusCode !== 429) throw new Error(`${url}: ${answer.error}`);
    await sleep(50);
  }
}

const receiver = createServer(async (incoming, response) => {
  const { status, incident } = await json(incoming);
  if (status === "firing") receiver.emit(`paged ${incident.cluster}`);
  response.end();
});

/** Seconds from sending the line that decides an incident to its page, with the default wait for related ones. */
async function timePage(url, cluster) {
  const slowSync = (ago) =>
    `${JSON.stringify({ level: "warn", ts: new Date(Date.now() - ago), msg: "slow fdatasync", took: "2s" })}\n`;
  const paged = once(receiver, `paged ${cluster}`, { signal: AbortSignal.timeout(120_000) });
  const began = performance.now();
  await post(`${url}/api/v1/logs?cluster=${cluster}&node=etcd-1`, [10_000, 5000, 0].map(slowSync).join(""));
  await paged;
  return (performance.now() - began) / 1000;
}

let server;
try {
  const { files, planted } = writeMixedLogs(join(folder, "logs"), LINES_PER_DAY);
  const senders = files.map((file) => ({ node: basename(file).split(".")[0], bodies: requestsOf(file) }));
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const flags = [
    "--store",
    store,
    "--listen",
    "127.0.0.1:0",
    "--webhook",
    `http://127.0.0.1:${receiver.address().port}`,
  ];
  server = spawn(process.execPath, ["dist/cli/main.js", "serve", ...flags], { stdio: ["ignore", "ignore", "pipe"] });
  const url = await urlOf(server);
  const idle = await timePage(url, "idle");

  const lines = days * LINES_PER_DAY;
  const [before, began] = [usageOf(server.pid), performance.now()];
  const memory = [];
  const pages = [];
  let sent = 0;
  await Promise.all(
    senders.map(async ({ node, bodies }) => {
      for (let day = 0; day < days; day++) {
        for (const body of bodies) {
          await post(`${url}/api/v1/logs?cluster=load&node=${node}`, onDay(body, day));
          memory.push(usageOf(server.pid).megabytes);
          if ((sent += LINES_PER_REQUEST) % LINES_PER_DAY === LINES_PER_DAY / 2)
            pages.push(timePage(url, `busy-${sent}`));
        }
      }
    }),
  );
  const seconds = (performance.now() - began) / 1000;
  const cpuSeconds = usageOf(server.pid).seconds - before.seconds;
  const waits = await Promise.all(pages);

  const ask = async (query) => (await post(`${url}/api/v1/sql`, JSON.stringify({ query }))).rows;
  const [{ stored }] = await ask("SELECT count(*) AS stored FROM logs WHERE starts_with(file, 'http:load/')");
  if (stored !== lines) throw new Error(`of ${lines} lines, ${stored} are stored`);
  const found = await ask("SELECT DISTINCT kind FROM incidents WHERE starts_with(cluster, 'load')");
  const missed = planted.filter((kind) => !found.some((row) => row.kind === kind));
  if (missed.length > 0) throw new Error(`serve missed the planted ${missed.join(", ")}`);
  const queries = [1, 2].map(() => ask(ENDLESS_QUERY).catch(() => undefined));
  await sleep(1000);
  const queried = await timePage(url, "queried");
  await Promise.all(queries);
  server.kill();
  await once(server, "close");

  const fifth = (n) => median(memory.slice((n * memory.length) / 5, ((n + 1) * memory.length) / 5));
  const megabytes = (days * files.reduce((sum, file) => sum + statSync(file).size, 0)) / 1e6;
  const onDisk = statSync(join(store, "quorumscope.duckdb")).size / 1e6;
  console.log(
    `${whole(lines)} lines, ${whole(megabytes)} MB, from ${files.length} HTTP senders; ${whole(onDisk)} MB stored`,
  );
  console.log(
    `${availableParallelism()} cores of ${cpus()[0].model}; Node ${process.version}; load average ${loadavg()[0].toFixed(1)}`,
  );
  console.log(`lines a second, durable      ${whole(lines / seconds)}`);
  console.log(`lines per server CPU second  ${whole(lines / cpuSeconds)}`);
  console.log(
    `memory in each fifth, MB     ${[0, 1, 2, 3, 4].map((n) => whole(fifth(n))).join(", ")}; peak ${whole(Math.max(...memory))}`,
  );
  console.log(`line to webhook, idle        ${idle.toFixed(1)} s`);
  console.log(`line to webhook, two queries ${queried.toFixed(1)} s`);
  console.log(
    `line to webhook, under load  ${median(waits).toFixed(1)} s; slowest of ${waits.length}: ${Math.max(...waits).toFixed(1)} s`,
  );
} finally {
  server?.kill("SIGKILL");
  receiver.close();
  rmSync(folder, { recursive: true, force: true });
}
