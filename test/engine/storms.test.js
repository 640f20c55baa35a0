// Sampling a storm is only a short cut, so each test compares a replay that does it with one that does not.
import { expect, test, vi } from "vitest";
import { traitsOf } from "../../ingest/events/index.ts";
import { BlockWriter } from "../../ingest/parse/large/block-writer.ts";
import { parseTexts } from "../../ingest/parse/read.ts";
import { WholeParser } from "../../ingest/parse/whole-parser.ts";
import { buildReport } from "../../pipelines/diagnosis/build-report.ts";
import { Engine } from "../../pipelines/engine/engine.ts";
import { outcomeOf, replay } from "../../pipelines/engine/replay.ts";
import { cases } from "../support/cases.js";

const now = Date.UTC(2027, 0);
const LOOP = 12_000;
const LOOPS = 25;

/** The seconds before `at` go round for five minutes, with their errors coming thick, and then the story goes on. */
function stalledAt(at, { source }) {
  const later = (time) => (time > at ? time + LOOPS * LOOP : time);
  const looped = source.events.filter(({ time, event }) => {
    const { recurs, fold } = traitsOf(event);
    // A node cannot campaign and lead by turns without winning.
    return time > at - LOOP && time <= at && (recurs ?? fold) && event.type !== "leading";
  });
  const copies = looped.flatMap((parsed, n) => {
    const step = traitsOf(parsed.event).isSparable?.(parsed.event) && n < 8 ? 700 + 37 * n : LOOP;
    const times = Array.from({ length: (LOOPS * LOOP) / step }, (_, k) => parsed.time + (k + 1) * step);
    return times.map((time) => ({ ...parsed, time }));
  });
  const events = [...source.events.map((parsed) => ({ ...parsed, time: later(parsed.time) })), ...copies]
    .sort((a, b) => a.time - b.time)
    .map((parsed, n) => ({ ...parsed, line: n + 1 }));
  const writers = source.writers.map((writer) => {
    const last = Math.max(
      later(writer.last.time),
      ...copies.flatMap((each) => (each.writer === writer.index ? each.time : [])),
    );
    return {
      ...writer,
      first: { ...writer.first, time: later(writer.first.time) },
      last: { ...writer.last, time: last },
    };
  });
  const writer = new BlockWriter(200);
  const blocks = Array.from({ length: Math.ceil(events.length / 200) }, (_, n) =>
    writer.pack(events.slice(200 * n, 200 * (n + 1))),
  );
  writer.finish();
  return { source: { ...source, events, writers, blocks }, override: {} };
}

function stormsIn({ files }) {
  const inputs = parseTexts(files);
  const events = inputs.flatMap(({ source }) => source.events);
  const errors = events.filter(({ event }) => traitsOf(event).isSparable?.(event)).sort((a, b) => a.time - b.time);
  return [0.2, 0.6, 0.99]
    .flatMap((share) => errors[Math.floor(share * errors.length)] ?? [])
    .map(({ time }) => inputs.map((input) => stalledAt(time, input)));
}

/** Also returns how many events the engine was fed. */
function reportOn(inputs, options, run = outcomeOf) {
  const feed = vi.spyOn(Engine.prototype, "feed");
  const report = buildReport(run(inputs, { now, ...options }));
  const fed = feed.mock.calls.length;
  feed.mockRestore();
  return { report, fed };
}

function expectSameDiagnosis(sampled, whole) {
  const gistOf = ({ id, kind, subjects, start, open, severity, causedBy }) => ({
    id,
    kind,
    subjects,
    start,
    open,
    severity,
    causedBy: causedBy.toSorted(),
  });
  expect(sampled.incidents.map(gistOf)).toEqual(whole.incidents.map(gistOf));
  expect(sampled.input).toEqual(whole.input);
  for (const [n, expected] of whole.incidents.entries()) {
    const { facts, ...times } = sampled.incidents[n];
    // Lines within a second are one moment, and which of them stands for it may differ.
    for (const key of ["lastSeen", "end"])
      expect(Math.abs(Date.parse(times[key] ?? 0) - Date.parse(expected[key] ?? 0))).toBeLessThan(1000);
    for (const [key, value] of Object.entries(expected.facts)) {
      if (key === "moments" || key === "failures") expect(Math.abs(facts[key] - value)).toBeLessThanOrEqual(value / 30);
      else expect(facts[key]).toEqual(value);
    }
  }
}

function expectSameWhenSampled(inputs, options) {
  const [sampled, whole] = [0, Infinity].map((samplesFrom) => reportOn(inputs, { ...options, samplesFrom }));
  expectSameDiagnosis(sampled.report, whole.report);
  return sampled.fed / whole.fed;
}

test.for(cases)("$name is diagnosed alike with a long storm in it", (recording) => {
  for (const inputs of stormsIn(recording)) expect(expectSameWhenSampled(inputs)).toBeLessThanOrEqual(1);
});

const START = Date.UTC(2024, 4, 13);
const NO_LEADER = '[ERROR] agent.http: Request error: method=GET url=/v1/kv/a error="No cluster leader"';
const NO_SYNC = '[ERROR] agent.anti_entropy: failed to sync remote state: error="No known Consul servers"';

/** Twenty minutes of a line every 300 ms. */
function storm(say, file = "web-1/consul.log") {
  const parser = new WholeParser(file);
  const lineAt = (ms) => `${new Date(START + ms).toISOString()} ${say(ms)}\n`;
  parser.pushText(Array.from({ length: 4000 }, (_, n) => lineAt(n * 300)).join(""));
  return { source: parser.finish(), override: {} };
}

test("the engine is spared most of a storm, and still counts every moment of it", () => {
  const inputs = [storm(() => NO_SYNC)];
  const [sampled, whole] = [0, Infinity].map((samplesFrom) => reportOn(inputs, { samplesFrom }));
  expect(sampled.fed).toBeLessThan(whole.fed / 5);
  expect(whole.report.incidents).toContainEqual(
    expect.objectContaining({ kind: "sync-failing", facts: expect.objectContaining({ failures: 1000 }) }),
  );
  expect(sampled.report).toEqual(whole.report);
});

test("a replay keeps every event, and gives the same report as an outcome", () => {
  const inputs = [storm(() => NO_LEADER)];
  const kept = [0, Infinity].map((samplesFrom) => replay(inputs, { now, samplesFrom }).observations.length);
  expect(kept[0]).toBe(kept[1]);
  expect(reportOn(inputs, { samplesFrom: 0 }, replay)).toEqual(reportOn(inputs, { samplesFrom: 0 }));
});

test("a replay that stops in a storm has seen its last seconds", () => {
  expect(expectSameWhenSampled([storm(() => NO_LEADER)], { until: START + 604_500 })).toBeLessThan(0.5);
});

test("a second copy of a storm is still told as one", () => {
  const inputs = ["web-1/consul.log", "web-1/consul.log.1"].map((file) => storm(() => NO_LEADER, file));
  expectSameWhenSampled(inputs);
  expect(reportOn(inputs, { samplesFrom: 0 }).report.input.duplicates).toBe(4000);
});

test("a check that passes once in a storm of failures has recovered then", () => {
  const say = (ms) =>
    ms === 603_300
      ? "[DEBUG] agent: Check status updated: check=service:web status=passing"
      : "[WARN]  agent: Check is now critical: check=service:web";
  expect(expectSameWhenSampled([storm(say)])).toBeLessThan(0.5);
  const { incidents } = reportOn([storm(say)], { samplesFrom: 0 }).report;
  expect(incidents.map(({ end }) => end).sort()).toEqual([new Date(START + 603_300).toISOString(), null]);
});

test("an error in other words is seen, though it comes once in a storm", () => {
  const failed = (why) => `[ERROR] agent: failed to renew the lease: error="${why}"`;
  const inputs = [storm((ms) => failed(ms === 603_600 ? "the vault is haunted" : "something went wrong"))];
  const feed = vi.spyOn(Engine.prototype, "feed");
  outcomeOf(inputs, { now, samplesFrom: 0 });
  const errors = feed.mock.calls.map(([{ event }]) => event.error);
  feed.mockRestore();
  expect(errors.length).toBeLessThan(2000);
  expect(errors).toContain("the vault is haunted");
});
