// Sampling a storm is only a short cut, so each test compares a replay that does it with one that does not.
import { expect, test, vi } from "vitest";
import { traitsOf } from "../ingest/events/index.ts";
import { BlockWriter } from "../ingest/parse/large/block-writer.ts";
import { parseTexts } from "../ingest/parse/read.ts";
import { buildReport } from "../pipelines/diagnosis/build-report.ts";
import { Engine } from "../pipelines/engine/engine.ts";
import { outcomeOf, replay } from "../pipelines/engine/replay.ts";
import { cases } from "./support/cases.js";

const now = Date.UTC(2027, 0);
const LOOP = 12_000;
const LOOPS = 25;

/** The seconds before `at` go round for five minutes, with their errors coming thick, and then the story goes on. */
function stalledAt(at, { source }) {
  const later = (time) => (time > at ? time + LOOPS * LOOP : time);
  const looped = source.events.filter(({ time, event }) => {
    const { recurs, fold } = traitsOf(event);
    return time > at - LOOP && time <= at && (recurs ?? fold);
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
    const last = Math.max(later(writer.last.time), ...copies.flatMap((each) => (each.writer === writer.index ? each.time : [])));
    return { ...writer, first: { ...writer.first, time: later(writer.first.time) }, last: { ...writer.last, time: last } };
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
  const gistOf = ({ id, kind, subjects, start, end, open, severity, causedBy }) =>
    ({ id, kind, subjects, start, end, open, severity, causedBy });
  expect(sampled.incidents.map(gistOf)).toEqual(whole.incidents.map(gistOf));
  expect(sampled.input).toEqual(whole.input);
  // Lines within a second are one moment, and which of them stands for it may differ.
  for (const [n, { lastSeen }] of whole.incidents.entries())
    expect(Math.abs(Date.parse(sampled.incidents[n].lastSeen) - Date.parse(lastSeen))).toBeLessThan(1000);
}

test.for(cases)("$name is diagnosed alike with a long storm in it", (recording) => {
  for (const inputs of stormsIn(recording)) {
    const [sampled, whole] = [0, Infinity].map((samplesFrom) => reportOn(inputs, { samplesFrom }).report);
    expectSameDiagnosis(sampled, whole);
  }
});
