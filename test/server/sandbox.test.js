import { expect, onTestFinished, test } from "vitest";
import { Sandbox, SandboxBusy } from "../../queries/sandbox.ts";
import { openStore } from "../../queries/store/open.ts";

const LIMITS = { seconds: 100, rows: 10, responseBytes: 1000, concurrency: 1 };

async function sandboxWith(settings) {
  const database = await openStore(undefined, { settings });
  onTestFinished(() => database.close());
  return new Sandbox(database);
}

test("a query past DuckDB's memory fails, and the next one runs", async () => {
  const sandbox = await sandboxWith({ memory_limit: "32MB" });
  const sql = "SELECT len(list(range)) FROM range(20000000)";
  await expect(sandbox.run({ sql }, LIMITS)).rejects.toThrow(/Out of Memory/);
  expect((await sandbox.run({ sql: "SELECT 1" }, LIMITS)).rows).toEqual([[1]]);
});

test("queries wait their turn up to a limit, and one whose client left gives up its place", async () => {
  const sandbox = await sandboxWith();
  const client = new AbortController();
  const endless = sandbox.run({ sql: "SELECT sum(hash(range)) FROM range(1000000000000)" }, LIMITS, client.signal);
  const waiting = Array.from({ length: 16 }, (_, n) => sandbox.run({ sql: `SELECT ${n}` }, LIMITS));
  await expect(sandbox.run({ sql: "SELECT 1" }, LIMITS)).rejects.toThrow(SandboxBusy);
  client.abort();
  await expect(endless).rejects.toThrow(/stopped/);
  expect((await Promise.all(waiting)).map(({ rows }) => rows[0][0])).toEqual([...Array(16).keys()]);
});

test("stopping interrupts what runs, and admits nothing more", async () => {
  const sandbox = await sandboxWith();
  const endless = sandbox.run({ sql: "SELECT sum(hash(range)) FROM range(1000000000000)" }, LIMITS);
  await Promise.all([expect(endless).rejects.toThrow(/stopping/), sandbox.stop()]);
  await expect(sandbox.run({ sql: "SELECT 1" }, LIMITS)).rejects.toThrow(/stopping/);
});
