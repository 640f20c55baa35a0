import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { liveLogs } from "../../dashboards/web/sources/live-logs.ts";
import { END, logKeyOf, PAGE } from "../../dashboards/web/model/source.ts";
import { rowObjects } from "../../queries/library.ts";
import { runQuery } from "../../queries/run.ts";
import { usingStore } from "../../queries/load.ts";

const START = Date.UTC(2024, 4, 13);
const MOST = 120;
const times = (count, at) => Array.from({ length: count }, (_, n) => at(n));
const log = (name, list) =>
  list.map((at, n) => `${new Date(at).toISOString()} [${n % 7 ? "INFO" : "WARN"}]  agent: ${name} ${n}.\n`).join("");

/** Gaps of years, a burst, and more lines in one millisecond, and without a time, than a stretch may hold. */
const FILES = {
  "a.log": log("Ä", [Date.UTC(2019, 0), ...times(150, (n) => START + n * 1000), ...times(130, () => START + 200_000)]),
  "b.log": log("b", [...times(30, () => START + 200_000), ...times(130, (n) => START + 9e8 + n), Date.UTC(2090, 0)]),
  "notes.txt": times(130, (n) => `note ${n}.\n`).join(""),
  "other.txt": "one\ntwo\n",
};

let all, api, close;
beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), "live-logs-"));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);
  const database = await new Promise((opened, failed) =>
    usingStore(undefined, [folder], {}, (open) => new Promise((done) => (opened(open), (close = done)))).catch(failed),
  );
  rmSync(folder, { recursive: true });
  const rowsOf = async (sql, parameters) => rowObjects(await runQuery(database, { sql, parameters }));
  all = await rowsOf("SELECT ts, cluster, node, level, file, line, raw FROM logs ORDER BY ts NULLS FIRST, file, line");
  api = { sql: async (...query) => ({ rows: await rowsOf(...query) }) };
});
afterAll(() => close());

async function collect(steps) {
  const list = [];
  for await (const step of steps) list.push(step);
  return list;
}

describe.each([
  ["of many stretches", { withText: MOST, withoutText: MOST }],
  ["that is counted at once, and searched in parts", { withText: MOST, withoutText: 1000 }],
  ["that is searched at once", { withText: 2000, withoutText: 2000 }],
])("a store %s", (_, sizes) => {
  let source;
  beforeAll(() => void (source = liveLogs(api, { lines: all.length }, sizes)));

  async function page(filter, side, key) {
    const steps = await collect(source.logs(filter, side, key));
    for (const { lines } of steps) expect(lines.length).toBeLessThanOrEqual(sizes.withoutText);
    return (side === "after" ? steps : steps.reverse()).flatMap(({ lines }) => lines);
  }

  test.each([0, 131, 132, 300, 420, 573])("a store's lines are paged in one order from line %i", async (n) => {
    expect(await page({}, "before", logKeyOf(all[n]))).toEqual(all.slice(0, n).slice(-PAGE));
    expect(await page({}, "after", logKeyOf(all[n]))).toEqual(all.slice(n + 1, n + 1 + PAGE));
  });

  test("a search is for plain text in any case, and can go on from any of its steps", async () => {
    const filter = { text: " 12" };
    const steps = await collect(source.logs(filter, "before", END));
    const linesOf = (list) => list.toReversed().flatMap(({ lines }) => lines);
    expect(linesOf(steps)).toEqual(all.filter(({ raw }) => raw.includes(" 12")));
    expect(steps.length).toBeGreaterThan(all.length / sizes.withText);
    for (const n of [1, steps.length >> 1, steps.length - 2])
      expect(await page(filter, "before", steps[n].reached)).toEqual(linesOf(steps.slice(n + 1)));
    expect((await page({ text: "ä 1." }, "before", END)).map(({ line }) => line)).toEqual([2]);
  });

  test("a range leaves out undated lines, and its end", async () => {
    const lines = await page({ from: START, to: START + 3000 }, "before", END);
    expect(lines.map(({ line }) => line)).toEqual([2, 3, 4]);
  });

  test("grouping counts each line once", async () => {
    const { patterns } = (await collect(source.patterns({}))).at(-1);
    expect(patterns.reduce((sum, { lines }) => sum + lines, 0)).toBe(all.length);
  });

  test("the histogram counts every line once, in bars that suit what matches", async () => {
    const sum = (buckets, field) => buckets.reduce((total, bucket) => total + bucket[field], 0);
    const steps = await collect(source.histogram({}));
    const { buckets, undated } = steps.at(-1);
    expect([sum(buckets, "lines"), sum(buckets, "problems"), undated]).toEqual([442, 64, 132]);
    expect(steps.map(({ countedBackTo }) => countedBackTo === undefined).indexOf(true)).toBe(steps.length - 1);
    expect((await collect(source.histogram({ text: "Ä 77." }))).at(-1)).toEqual({
      width: 1,
      buckets: [{ at: START + 76_000, lines: 1, problems: 1 }],
      undated: 0,
    });
  });
});
