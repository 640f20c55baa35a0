import { expect, test } from "vitest";
import { seeded } from "../../bench/random.js";
import { messageWithoutCall } from "../../ingest/failures/call-details.ts";
import { parseTexts } from "../../ingest/parse/read.ts";
import { WholeParser } from "../../ingest/parse/whole-parser.ts";
import { buildReport } from "../../pipelines/diagnosis/build-report.ts";
import { outcomeOf } from "../../pipelines/engine/replay.ts";
import { cases } from "../support/cases.js";

const at = (ms) => new Date(Date.UTC(2024, 4, 13) + ms).toISOString();
const eventsOf = (lines) => parseTexts({ "consul.log": lines.join("\n") })[0].source.events;

test("what has been learned from earlier lines changes no result", () => {
  const parseAll = () => JSON.stringify(cases.map(({ files }) => parseTexts(files)));
  const first = parseAll();
  expect(parseAll() === first).toBe(true);
});

test("a storm's failures are one event whatever the call, and another error amid them is not", () => {
  const random = seeded(3);
  const request = (ms, error) =>
    `${at(ms)} [ERROR] agent.http: Request error: method=GET url=/v1/kv/key${random.below(999)} ` +
    `from=127.0.0.1:${40_000 + random.below(9999)} error="${error}"`;
  const lines = Array.from({ length: 3000 }, (_, n) =>
    request(n, n === 2900 ? "Permission denied" : "No cluster leader"),
  );
  const failures = eventsOf(lines).filter(({ event }) => event.type === "failure");
  expect(new Set(failures.map(({ event }) => `${event.target ?? "anyone"}: ${event.error}`))).toEqual(
    new Set(["anyone: No cluster leader", "127.0.0.1: Permission denied"]),
  );
  expect([failures.length, failures.reduce((sum, { repeats }) => sum + repeats, 0)]).toEqual([4, 3000]);
});

test.for([
  ['error="read tcp 10.0.0.1:41000->10.0.0.2:8300: i/o timeout"', ["41000", "52111"], ["8300", "8301"]],
  ['error="dial tcp 10.0.0.2:10250: connection refused" backoff=1.5s', ["1.5s", "20ms"], ["10250", "10257"]],
  ["method=PUT url=/v1/kv/a from=10.0.0.9:41000 error=EOF", ["kv/a", "kv/b"], ["kv/a", "kv/a?dc=dc2"]],
  ["method=PUT url=/v1/kv/a from=10.0.0.9:41000 error=EOF", ["41000", "41001"], ["kv/a", "agent/service/deregister/a"]],
])("a call's details are left out of %s, and nothing else is", ([fields, detail, substance]) => {
  const message = `Request error: ${fields}`;
  expect(messageWithoutCall(message.replace(...detail))).toBe(messageWithoutCall(message));
  expect(messageWithoutCall(message.replace(...substance))).not.toBe(messageWithoutCall(message));
});

test("a report is the same when restatements are only counted", () => {
  const random = seeded(5);
  const say = (n) => {
    const check = `service:web${random.below(20)}`;
    if (n % 5000 === 4000) return "[INFO]  agent: Deregistered service: service=web3";
    if (check === "service:web7" && n > 6000 && n < 9000) return `[WARN]  agent: Check is now critical: check=${check}`;
    return `[DEBUG] agent: Check status updated: check=${check} status=passing`;
  };
  const text = Array.from({ length: 12_000 }, (_, n) => `${at(n * 50)} ${say(n)}\n`).join("");
  const [all, fewer] = [false, true].map((dropsRestatements) => {
    const parser = new WholeParser("consul.log", undefined, undefined, {
      dropsRestatements,
    });
    parser.pushText(text);
    const source = parser.finish();
    return { source, report: buildReport(outcomeOf([{ source, override: {} }], { now: Date.UTC(2024, 5) })) };
  });
  expect(fewer.source.counts.restatements).toBeGreaterThan(8000);
  expect(all.report.incidents.map(({ kind, open }) => [kind, open])).toEqual([["check-critical", false]]);
  expect(fewer.report).toEqual(all.report);
});
