import { join } from "node:path";
import { expect, test } from "vitest";
import { parseConfig, setupOf } from "../../cli/config/load.ts";
import { sql } from "../../index.ts";
import { parseTexts } from "../../ingest/parse/read.ts";
import { buildReport } from "../../pipelines/diagnosis/build-report.ts";
import { outcomeOf } from "../../pipelines/engine/replay.ts";
import { folderWith } from "../support/cli.js";

const messagesOf = (...messages) => setupOf(parseConfig(JSON.stringify({ messages }), "my.yaml")).settings.messages;
const hclog = (second, text) => `2026-03-01T10:00:0${second}.000Z ${text}\n`;
const parse = (text, ...entries) => parseTexts({ "n1.log": text }, undefined, messagesOf(...entries));
const eventsOf = (text, ...entries) => parse(text, ...entries)[0].source.events.map(({ event }) => event);

test("captures, the line's fields and constants fill an event", () => {
  const entry = {
    pattern: "lost touch with <peer> for",
    event: "peer-failed",
    fields: { via: "rpc", silentFor: "<quiet>" },
  };
  expect(eventsOf(hclog(0, "[INFO]  agent.server: lost touch with 10.0.0.2:8300 for good: quiet=1.5s"), entry)).toEqual(
    [{ type: "peer-failed", peer: { address: "10.0.0.2:8300" }, via: "rpc", silentFor: 1500 }],
  );
});

test("a line in no known format can yield an event, and one that lacks a value yields none", () => {
  const entry = { pattern: "flush took <took>", event: "slow-sync", system: "etcd" };
  expect(eventsOf("2026-03-01 10:00:00,000 INFO flush took 3s\nflush took ages\n", entry)).toEqual([
    { type: "slow-sync", took: 3000 },
  ]);
});

test("a clue's pattern, pasted as routine, silences that clue and no other", () => {
  const failing = (second, reason) =>
    hclog(second, `[ERROR] agent.server: export of 12 rows failed: error="dial tcp: ${reason}"`);
  const text = failing(0, "connection refused") + failing(1, "quota used up");
  const cluesWith = (...entries) =>
    buildReport(outcomeOf(parse(text, ...entries), { now: 0 })).clues.map(({ pattern }) => pattern);
  const [first, second] = cluesWith();
  expect(cluesWith({ pattern: first, routine: true })).toEqual([second]);
});

test("routine outranks the tables and the grammar", () => {
  const line = hclog(
    0,
    '[ERROR] agent.server.raft: failed to heartbeat to: peer=10.0.0.2:8300 error="connection refused"',
  );
  expect(eventsOf(line)).not.toEqual([]);
  expect(eventsOf(line, { pattern: "failed to heartbeat", routine: true })).toEqual([]);
  expect(eventsOf(line, { pattern: "agent.server.raft: failed to", routine: true })).toEqual([]);
});

test("a pattern that would make a regular expression backtrack for ever is just text", () => {
  const entry = { pattern: `${"<*>a".repeat(100)}<*>never`, event: "leader-missing" };
  expect(eventsOf(hclog(0, `[INFO]  agent.server: ${"a".repeat(100_000)}`), entry)).toEqual([]);
});

test.each([
  [{ pattern: "^(a+)+$", routine: true }, "not a regular expression"],
  [{ pattern: "<*>", routine: true }, "so few letters"],
  [{ pattern: "from <a><b> on", routine: true }, "nothing between them"],
  [{ pattern: "some text" }, "either an event, or routine"],
  [{ pattern: "some text", routine: true, event: "slow-sync" }, "either an event, or routine"],
  [{ pattern: "some text", event: "slow-synch" }, 'Did you mean "slow-sync"'],
  [{ pattern: "some text", event: "slow-sync" }, 'needs "took"'],
  [{ pattern: "some text", event: "slow-sync", fields: { took: "long" } }, "must be a number or a duration"],
  [{ pattern: "some text", event: "slow-sync", fields: { tok: 1 } }, 'has no field "tok"'],
  [{ pattern: "some text", event: "configuration" }, "a pattern cannot fill"],
])("%j is refused by name", (entry, cause) => {
  expect(() => messagesOf({ name: "ours", ...entry })).toThrow(new RegExp(`my.yaml:1: messages.0.*"ours": .*${cause}`));
});

const FLUSH = { pattern: "flush took <took>", event: "slow-sync" };

test("a store keeps its messages, and parses its lines again when they change", async () => {
  const logs = folderWith({ "n1.log": hclog(0, "[INFO]  agent.server: flush took 3s") });
  const store = join(folderWith({}), "store");
  const query = "SELECT understood, (SELECT count(*) FROM events) AS events FROM logs";
  const ask = async (options) => (await sql(query, { store, ...options })).rows;
  const [unknown, known] = [[{ understood: "header", events: 0 }], [{ understood: "message", events: 1 }]];
  expect(await ask({ paths: [logs] })).toEqual(unknown);
  expect(await ask({ settings: { messages: messagesOf(FLUSH) } })).toEqual(known);
  expect(await ask({ paths: [logs] })).toEqual(known);
  expect(await ask({ settings: { messages: [] } })).toEqual(unknown);
});
