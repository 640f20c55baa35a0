// From dist/, where the query processes' program is.
import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Sandbox, SandboxBusy } from "../../dist/queries/sandbox/sandbox.js";
import { openStore } from "../../dist/queries/store/open.js";
import { newFolder, serve } from "./helpers.js";

const LIMITS = { seconds: 100, rows: 10, responseBytes: 1000, concurrency: 1, memoryMegabytes: 64 };
const ENDLESS = "SELECT sum(hash(range)) FROM range(1000000000000)";

let folder, database, sandbox;
beforeAll(async () => {
  folder = newFolder();
  database = await openStore(folder, { settings: { checkpoint_threshold: "4KB" } });
  await database.run("CREATE TABLE numbers (n INTEGER)");
  sandbox = new Sandbox(database, async () => {});
});
afterAll(() => sandbox.stop().then(() => database.close()));

async function rowsOf(sql, limits, signal, within = sandbox) {
  const json = await within.run({ sql }, { limits: { ...LIMITS, ...limits }, masked: true, signal });
  return JSON.parse(Buffer.from(json)).rows;
}
const append = (count) => database.transaction(() => database.run(`INSERT INTO numbers FROM range(${count})`));
const logBytes = ({ file } = database) => statSync(`${file}.wal`, { throwIfNoEntry: false })?.size ?? 0;

test.each([
  ["an aggregate", "SELECT len(list(range)) FROM range(200000000)"],
  ["nested calls", `SELECT len(${"replace(".repeat(8)}'xxxx'${`, 'x', '${"x".repeat(13)}')`.repeat(8)})`],
  [
    "a value that doubles",
    "WITH RECURSIVE t(s) AS (SELECT 'x' UNION ALL SELECT s || s FROM t) SELECT max(len(s)) FROM t",
  ],
  [
    "a sort that would spill",
    "SELECT sum(n) FROM (SELECT row_number() OVER (ORDER BY md5(range::TEXT)) n FROM range(99000000))",
  ],
])("%s that takes too much memory is refused, and the next query runs", async (_, sql) => {
  await expect(rowsOf(sql)).rejects.toThrow("limit of 64 MB");
  expect(await rowsOf("SELECT len(repeat('x', 1000)) AS n")).toEqual([{ n: 1000 }]);
});

test("a single call that DuckDB cannot interrupt is stopped at the time limit", async () => {
  const sql = "SELECT levenshtein(repeat('a', 2000000), repeat('b', 2000000))";
  await expect(rowsOf(sql, { seconds: 0.5 })).rejects.toThrow("limit of 0.5 s");
});

test("queries wait their turn up to a limit, and one whose client left gives up its place", async () => {
  const client = new AbortController();
  const endless = rowsOf(ENDLESS, {}, client.signal);
  const waiting = Array.from({ length: 16 }, (_, n) => rowsOf(`SELECT ${n} AS n`));
  await expect(rowsOf("SELECT 1")).rejects.toThrow(SandboxBusy);
  client.abort();
  await expect(endless).rejects.toThrow(/stopped/);
  expect((await Promise.all(waiting)).map(([{ n }]) => n)).toEqual([...Array(16).keys()]);
});

test("commits go on during a query, and the checkpoint that waited for it comes before the next", async () => {
  const client = new AbortController();
  const endless = rowsOf(ENDLESS, { concurrency: 2 }, client.signal).catch(() => undefined);
  await rowsOf("SELECT 1", { concurrency: 2 });
  await append(10_000);
  expect(await database.checkpoint()).toBe(false);
  expect(logBytes()).toBeGreaterThan(4096);
  const next = rowsOf("SELECT count(*) AS n FROM numbers", { concurrency: 2 });
  client.abort();
  await endless;
  expect([await next, logBytes()]).toEqual([[{ n: 10_000 }], 0]);
});

test("a long log is checkpointed ahead of a query, which would have to replay it, unless the store is in trouble", async () => {
  const roomy = await openStore(newFolder());
  let isHealthy = false;
  const own = new Sandbox(
    roomy,
    async () => {},
    () => isHealthy,
  );
  onTestFinished(() => own.stop().then(() => roomy.close()));
  await roomy.run("CREATE TABLE texts AS SELECT repeat(md5(range::TEXT), 10) FROM range(10000)");
  const logAfterQuery = async () => {
    expect(await rowsOf("SELECT count(*) AS n FROM texts", {}, undefined, own)).toEqual([{ n: 10_000 }]);
    return logBytes(roomy);
  };
  expect(await logAfterQuery()).toBeGreaterThan(3e6);
  isHealthy = true;
  expect(await logAfterQuery()).toBe(0);
});

test("every query sees whole transactions, while the store is rewritten and checkpointed", async () => {
  let isDone = false;
  async function rewrite() {
    for (let round = 1; !isDone; round++, await sleep(5)) {
      await database.transaction(async () => {
        await database.run("DELETE FROM numbers");
        await database.run(`INSERT INTO numbers SELECT ${round} FROM range(${round % 5 === 0 ? 130_000 : 10_000})`);
      });
      await database.checkpoint();
    }
  }
  async function read() {
    for (let n = 0; n < 6; n++) {
      const [row] = await rowsOf("SELECT count(DISTINCT n) AS rounds, count(*) AS n FROM numbers", { concurrency: 2 });
      expect(["1 10000", "1 130000", "10000 10000"]).toContain(`${row.rounds} ${row.n}`);
    }
  }
  await Promise.all([rewrite(), Promise.all([read(), read()]).finally(() => (isDone = true))]);
});

test("other processes are still kept out of a store that is shared", async () => {
  await rowsOf("SELECT 1");
  const script = `
    const { openStore } = await import("./dist/queries/store/open.js");
    const { DuckDBInstance } = await import("@duckdb/node-api");
    const [folder, file] = process.argv.slice(1);
    for (const open of [() => openStore(folder, { readOnly: true }), () => DuckDBInstance.create(file)])
      console.log(await open().then(() => "opened", (error) => error.message));`;
  const said = await new Promise((resolve) =>
    execFile(process.execPath, ["--input-type=module", "-e", script, folder, database.file], (_, out) => resolve(out)),
  );
  expect(said).toMatch(new RegExp(`in use by process ${process.pid}.*\\n.*Could not set lock`));
});

test("stopping ends what runs, and admits nothing more", async () => {
  const own = new Sandbox(database, async () => {});
  await rowsOf("SELECT 1", {}, undefined, own);
  const endless = rowsOf(ENDLESS, {}, undefined, own);
  await Promise.all([expect(endless).rejects.toThrow(/stopping/), sleep(50).then(() => own.stop())]);
  await expect(rowsOf("SELECT 1", {}, undefined, own)).rejects.toThrow(/stopping/);
});

test("a server that is killed during a query leaves nothing in the way of the next", async () => {
  const first = await serve();
  await first.post({ n1: "a line\n" });
  await first.sql("SELECT 1");
  const endless = first.sql(ENDLESS).catch(() => undefined);
  await first.post({ n1: "another\n" });
  await Promise.all([first.stop("SIGKILL"), endless]);
  const second = await serve({ store: first.store });
  expect((await second.sql("SELECT count(*) AS n FROM logs")).body.rows).toEqual([{ n: 2 }]);
});
