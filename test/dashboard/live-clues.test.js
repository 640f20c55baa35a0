import { expect, test } from "vitest";
import { liveLogs } from "../../dashboards/web/sources/live-logs.ts";
import { buildReport } from "../../pipelines/diagnosis/build-report.ts";
import { rowObjects } from "../../queries/library.ts";
import { usingStore } from "../../queries/load.ts";
import { runQuery } from "../../queries/run.ts";
import { HOUR, MINUTE } from "../../support/durations.ts";
import { folderWith } from "../support/cli.js";
import { SECRET } from "./logs.js";

/** Hands `use` the queries that a server's dashboard would run, and the report of the same lines. */
function withSource(path, use, lines = 1000) {
  return usingStore(undefined, [path], {}, (database, { outcome }) => {
    const sql = async (query, parameters) => ({
      rows: rowObjects(await runQuery(database, { sql: query, parameters })),
    });
    return use(liveLogs({ sql }, { lines }), buildReport(outcome));
  });
}

test.each(["consul-election-deadlock", "etcd-member-wiped"])(
  "a server finds the changes that a report does in %s",
  (name) =>
    withSource(`test/fixtures/recorded/${name}/logs`, async (source, { incidents, changes }) => {
      const found = [];
      for (const incident of incidents) found.push(...(await source.changesBefore(incident, incidents)));
      const gist = ({ evidence, ...change }) => ({ ...change, lines: evidence.map(({ line }) => line) });
      expect(found.map(gist)).toEqual(changes.map(gist));
      expect(changes).not.toEqual([]);
    }),
);

const NOW = Date.now();
/** A line each minute, between so many minutes ago. */
const between = (from, to, text) =>
  Array.from({ length: from - to + 1 }, (_, n) => `${new Date(NOW - (from - n) * MINUTE).toISOString()} ${text}\n`);
const ERROR = "[ERROR] agent.ledger:";

const logs = {
  "consul-1.log": [
    ...between(180, 0, "[INFO]  agent: Synced node info"),
    ...between(180, 120, `${ERROR} mended long ago`),
    ...between(170, 170, `${ERROR} comes and goes`),
    ...between(20, 0, `${ERROR} comes and goes`),
    ...between(10, 0, `${ERROR} ledger was not flushed: token=${SECRET} error="permission denied"\nledger.flush()`),
  ]
    .sort()
    .join(""),
  "consul-2.log": `${new Date(NOW + 5 * HOUR).toISOString()} [INFO]  agent: Synced node info\n`,
};

test.each([1000, Infinity])("a server's clues are of the last hour, whatever one clock says (%d stored)", (lines) =>
  withSource(
    folderWith(logs),
    async (source) => {
      const clues = await source.clues([]);
      expect(clues.map(({ pattern, count, reason, why }) => [pattern, count, reason, /is new/.test(why)])).toEqual([
        ["ledger was not flushed: permission denied", 11, "denied", true],
        ["comes and goes", 21, "unknown", false],
      ]);
      expect(clues[0].rate.reduce((sum, count) => sum + count)).toBe(11);
      expect(clues.map(({ routine }) => routine)).toEqual([false, false]);
      expect(JSON.stringify(clues)).not.toContain(SECRET);
    },
    lines,
  ),
);

test("a crash is a server's first clue, even if it is undated and of no known program, and its stack is none", () =>
  withSource(
    folderWith({ "a.log": "fatal error: concurrent map writes\n\ngoroutine 1 [running]:\nmain.failed()\n" }),
    async (source) =>
      expect(await source.clues([])).toMatchObject([{ pattern: "fatal error: concurrent map writes", routine: false }]),
  ));
