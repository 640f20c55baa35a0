import { expect, test } from "vitest";
import { allEventsOf } from "../../ingest/parse/large/blocks.ts";
import { WholeParser } from "../../ingest/parse/whole-parser.ts";
import { buildReport } from "../../pipelines/diagnosis/build-report.ts";
import { outcomeOf, replay } from "../../pipelines/engine/replay.ts";
import { parseTexts } from "../../ingest/parse/read.ts";
import { seeded } from "../../bench/random.js";
import { cases } from "../support/cases.js";
import { scenarios } from "../support/scenarios.js";
import { SourceParser } from "../../ingest/parse/parser.ts";
import { relink } from "../../ingest/parse/event-list.ts";
import { parseCollections, stringifyCollections } from "../../support/collections-json.ts";

const now = Date.UTC(2024, 5);

function packed(files, eventsPerBlock) {
  return Object.entries(files).map(([file, text]) => {
    const parser = new WholeParser(file, undefined, undefined, { eventsPerBlock });
    for (const line of text.split(/(?<=\n)/)) parser.pushText(line);
    return { source: parser.finish(), override: {} };
  });
}

function expectSameAsUnpacked(files, eventsPerBlock = 4) {
  const [whole, blocks] = [parseTexts(files), packed(files, eventsPerBlock)];
  expect(blocks.map(({ source }) => allEventsOf(source))).toEqual(whole.map(({ source }) => source.events));
  const expected = replay(whole, { now });
  const plain = ({ observations }) => JSON.parse(JSON.stringify(observations));
  expect(plain(replay(blocks, { now }))).toEqual(plain(expected));
  expect(buildReport(outcomeOf(blocks, { now }))).toEqual(buildReport(expected));
  return blocks;
}

test("packing changes nothing in any scenario", () => {
  for (const { files } of scenarios) expectSameAsUnpacked(files);
});

test.each(cases)("packing changes nothing in $name", ({ files }) => void expectSameAsUnpacked(files));

/** Saves the parser as JSON every few lines, and goes on with a new one. */
function expectSameWhenRestored(files, linesBetweenSaves) {
  const copy = (data) => parseCollections(stringifyCollections(data));
  for (const [file, text] of Object.entries(files)) {
    const steady = new SourceParser(file, undefined, undefined, null);
    let restored = new SourceParser(file, undefined, undefined, null);
    const [expected, events] = [[], []];
    const lines = text.split(/(?<=\n)/);
    for (let from = 0; from < lines.length; from += linesBetweenSaves) {
      for (const parser of [steady, restored]) parser.pushText(lines.slice(from, from + linesBetweenSaves).join(""));
      expected.push(...steady.drain().events);
      events.push(...restored.drain().events);
      const state = copy(restored.state);
      relink(state.openEvents, events);
      restored = new SourceParser(file, undefined, undefined, null, state);
    }
    expect([restored.finish(), events]).toEqual([steady.finish(), expected]);
  }
}

test("a parser's state holds all that it remembers", () => {
  for (const { files } of scenarios) expectSameWhenRestored(files, 1);
  for (const { files } of cases) expectSameWhenRestored(files, 23);
});

test.for([1, 2, 3, 50])("a line logged with and without its header counts once, in blocks of %i", (linesPerBlock) => {
  const line = (text) => `May 13 00:00:01 host consul[7]: ${text}\n`;
  const [bare, whole] = ["", "2024-05-13T00:00:01.000Z [DEBUG] "].map(
    (header) => (n) => line(`${header}agent: tick ${n}`),
  );
  const lines = [whole(1), bare(1), whole(2), whole(3), bare(4), whole(4), whole(5), line(""), bare(5), whole(6)];
  expect(parseTexts({ "a.log": lines.join("") })[0].source.counts.duplicates).toBe(3);
  expectSameWhenRestored({ "a.log": lines.join("") }, linesPerBlock);
});

const synced = (time, n) => `${new Date(time).toISOString()} [INFO]  agent: Synced check: check=c${n}\n`;

test("blocks that overlap, go back in time and repeat each other are merged as one sort would", () => {
  const random = seeded(7);
  const log = () => Array.from({ length: 600 }, (_, n) => synced(now + (n % 200) * 10 + random.below(30), n % 7));
  const [first, second] = [log(), log()];
  expectSameAsUnpacked({ "a.log": first.join(""), "a.log.1": first.slice(100).join(""), "b.log": second.join("") }, 16);
});

test("a name that comes after thousands of events is learned, and those events are not kept as objects", () => {
  const lines = Array.from({ length: 3000 }, (_, n) => synced(now + n * 1000, n));
  lines.splice(2000, 0, "Node name: 'late'\n");
  const inputs = expectSameAsUnpacked({ "consul.log": lines.join("") }, 512);
  expect(buildReport(outcomeOf(inputs, { now: Date.now() })).clusters[0].nodes[0].name).toBe("late");
  expect(inputs[0].source.events.length).toBeLessThan(200);
});
