import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { ask, cli, newFolder, OUTAGE, outage } from "../server/helpers.js";
import { startDashboard } from "./open.js";

it("serves what analyze finds, takes no lines, and leaves nothing behind", async () => {
  const TMPDIR = newFolder();
  const { url, stop } = await startDashboard(["open", OUTAGE], { TMPDIR });
  onTestFinished(stop);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const report = JSON.parse((await cli(["analyze", OUTAGE, "--format", "json"])).stdout);
  expect((await ask(`${url}/api/v1/incidents`)).body).toEqual(report.incidents);
  const counted = await ask(`${url}/api/v1/sql`, { body: { query: "SELECT count(*) AS n FROM logs" } });
  expect(counted.body.rows).toEqual([{ n: report.input.lines }]);
  expect((await ask(`${url}/api/v1/logs`, { body: "a line\n" })).status).toBe(404);
  expect((await ask(`${url}/api/v1/incidents`, { headers: { host: "other.example" } })).status).toBe(403);

  expect(readdirSync(TMPDIR)).toHaveLength(1);
  expect(await stop()).toBe(0);
  expect(readdirSync(TMPDIR)).toEqual([]);
});

const filesAt = async (url) =>
  (await ask(`${url}/api/v1/sql`, { body: { query: "SELECT DISTINCT file FROM logs ORDER BY 1" } })).body.rows;

it("adds standard input to a copy of a store, and removes what an `open` that was killed has left", async () => {
  const [TMPDIR, store] = [newFolder(), newFolder()];
  const file = join(OUTAGE, "dc1-srv-01.log");
  await cli(["analyze", file, "--store", store]);
  const stored = readFileSync(join(store, "quorumscope.duckdb"));
  const killed = await startDashboard(["open", "-", "--store", store], { TMPDIR }, outage["dc1-srv-02"]);
  onTestFinished(killed.stop);
  expect(await filesAt(killed.url)).toEqual([{ file }, { file: "stdin" }]);
  await killed.kill();
  expect(readdirSync(TMPDIR)).toHaveLength(1);

  const { url, stop } = await startDashboard(["open", "--store", store], { TMPDIR });
  onTestFinished(stop);
  expect(await filesAt(url)).toEqual([{ file }]);
  await stop();
  expect(readdirSync(TMPDIR)).toEqual([]);
  expect(readFileSync(join(store, "quorumscope.duckdb")).equals(stored)).toBe(true);
});

it.each([
  [["missing"], "missing: no such file or folder"],
  [[OUTAGE, "--listen", "0.0.0.0:0"], "needs ingest, read and admin tokens"],
])("refuses %j, and leaves nothing behind", async (args, message) => {
  const TMPDIR = newFolder();
  expect(await cli(["open", ...args], { TMPDIR })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(TMPDIR)).toEqual([]);
});
