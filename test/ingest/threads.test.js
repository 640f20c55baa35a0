// Threads change no result, so each test compares several with one.
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { writeDebugLogs } from "../../bench/dense.js";
import { allEventsOf } from "../../dist/ingest/parse/large/blocks.js";
import { SourceParser } from "../../dist/ingest/parse/parser.js";
import { parseFiles } from "../../dist/ingest/parse/pool.js";
import { RangeScanner } from "../../dist/ingest/parse/ranges/scan-range.js";
import { ScanThreads } from "../../dist/ingest/parse/ranges/scan-threads.js";
import { RANGE_BYTES, Slots } from "../../dist/ingest/parse/ranges/slots.js";
import { LineTemplates } from "../../dist/ingest/parse/templates/index.js";
import { NO_TEMPLATE } from "../../dist/ingest/parse/templates/scan.js";
import { threadsWorth } from "../../dist/ingest/parse/threads.js";
import { parseSource } from "../../dist/ingest/parse/whole-parser.js";
import { listFiles, readFile } from "../../dist/ingest/sources/files/files.js";
import { DEFAULT_LIMITS } from "../../dist/ingest/sources/files/source.js";
import { cases } from "../support/cases.js";
import { folderWith } from "../support/cli.js";

const contentOf = (source) => ({ ...source, blocks: undefined, all: allEventsOf(source) });

function expectSame(actual, expected) {
  // Comparing is slow, and is needed only to show a difference.
  if (JSON.stringify(actual) !== JSON.stringify(expected)) expect(actual).toEqual(expected);
}

/** Also returns the share of its lines that the scanners gave. */
async function parsed(path, scanners, { limits = DEFAULT_LIMITS, messages = [] } = {}) {
  const threads = new ScanThreads(scanners, limits.lineLength);
  let [bytes, scanned] = [0, 0];
  const { sources, problems } = await readFile(
    listFiles([path])[0],
    limits,
    (length) => (bytes += length),
    async (source) => {
      const linesAt = source.onDisk && threads.scanning(source.onDisk.size);
      // A file of this size would be read before they have started.
      while (linesAt && scanners > 0 && !threads.areReady) await setTimeout(10);
      const result = await parseSource(source, { messages }, linesAt);
      scanned = (source.onDisk?.taken ?? 0) / result.counts.lines;
      return result;
    },
  );
  threads.stop();
  return { result: { sources: sources.map(contentOf), problems, bytes }, scanned };
}

async function scannedShareOf(content, options) {
  const path = `${folderWith({})}/consul.log`;
  writeFileSync(path, content);
  const [alone, helped] = [await parsed(path, 0, options), await parsed(path, 2, options)];
  expectSame(helped.result, alone.result);
  return { ...helped.result, scanned: helped.scanned };
}

function debugLog() {
  const folder = mkdtempSync(join(tmpdir(), "quorumscope-"));
  const text = readFileSync(writeDebugLogs(folder, 40_000, 1).files[0], "utf8");
  rmSync(folder, { recursive: true });
  return text;
}

const debug = debugLog();

/** With `extra` at the start of the line that is this far into the file. */
function debugWith(extra, at = 3_000_000) {
  const cut = debug.indexOf("\n", at) + 1;
  return Buffer.concat([debug.slice(0, cut), extra, debug.slice(cut)].map((part) => Buffer.from(part)));
}

test("recordings of real servers are read alike by range", { timeout: 120_000 }, async () => {
  const all = cases.flatMap(({ files }) => Object.values(files)).join("\n");
  const plain = all.replace(/\p{Cc}(?<![\n\t])|\u00a0|&gt;|&quot;|“/gu, "");
  const { scanned } = await scannedShareOf(plain.repeat(Math.ceil(4e6 / plain.length)));
  expect(scanned).toBeGreaterThan(0.5);
});

test.for([
  ["nothing unusual", debug],
  ["CRLF endings", debug.replaceAll("\n", "\r\n")],
  ["a byte order mark", `\uFEFF${debug}`],
  ["no newline at its end", debug.trimEnd()],
  ["letters beyond ASCII", debug.replaceAll("svc1", "sèrvicé→1").replaceAll("agent.http", "agént.http")],
  ["colour codes", debugWith("\x1b[31m")],
  ["zeros", debugWith(Buffer.alloc(5000))],
  ["very short lines", debugWith("x\n".repeat(RANGE_BYTES / 16))],
  ["a line longer than a range", debugWith("x".repeat(RANGE_BYTES * 1.5))],
  ["a line that begins with a range", `${"x".repeat(1023)}\n`.repeat((RANGE_BYTES * 4) / 1024) + debug],
])("a file with %s is read alike by range", { timeout: 60_000 }, async ([, content]) => {
  expect((await scannedShareOf(content)).scanned).toBeGreaterThan(0.3);
});

test("a template that has a letter beyond ASCII matches its bytes", () => {
  const path = `${folderWith({ "consul.log": debug })}/consul.log`;
  const templates = new LineTemplates();
  new SourceParser(path, 0, undefined, null, undefined, [], templates).pushText(debug);
  const scanner = new RangeScanner();
  for (const shape of templates.shapesAfter(0)) scanner.add(shape);
  const slots = new Slots();
  const file = openSync(path);
  slots.fill(1, (into) => scanner.scan({ file, range: 1, longestLine: Infinity }, into));
  closeSync(file);
  const scan = slots.take(1, 0);
  const lines = Array.from({ length: scan.lines }, (_, n) => ({ text: scan.line(n), template: scan.templates[n] }));
  expect(lines.filter(({ text }) => text.includes("µ")).length).toBeGreaterThan(1000);
  expect(lines.filter(({ text, template }) => text.includes("µ") && template === NO_TEMPLATE)).toEqual([]);
});

test.for([
  ["is not valid UTF-8", Buffer.from([0xff, 0xfe, 0x41]), DEFAULT_LIMITS],
  ["such lines were cut", "x".repeat(3000), { ...DEFAULT_LIMITS, lineLength: 2000 }],
])("a complaint that a line %s has its number", { timeout: 60_000 }, async ([cause, extra, limits]) => {
  const { problems, scanned } = await scannedShareOf(debugWith(extra, 4_000_000), { limits });
  const line = debug.slice(0, 4_000_000).split("\n").length + 1;
  expect(problems.map((problem) => problem.cause)).toEqual([expect.stringMatching(`^line ${line} .*${cause}`)]);
  expect(scanned).toBeGreaterThan(0.3);
});

test("a file in UTF-16 is read as text", { timeout: 60_000 }, async () => {
  const { sources, scanned } = await scannedShareOf(Buffer.from(`\uFEFF${debug}`, "utf16le"));
  expect([sources[0].counts.lines, scanned]).toEqual([40_000, 0]);
});

test.for([
  { files: 3, megabytes: 1, cores: 16, parsers: 1, scanners: 0 },
  { files: 3, megabytes: 150, cores: 2, parsers: 1, scanners: 1 },
  { files: 3, megabytes: 150, cores: 4, parsers: 3, scanners: 1 },
  { files: 1, megabytes: 1000, cores: 4, parsers: 1, scanners: 3 },
  { files: 3, megabytes: 1000, cores: 1, parsers: 1, scanners: 0 },
  { files: 3, megabytes: 1000, cores: 2, parsers: 2, scanners: 1 },
  { files: 99, megabytes: 1000, cores: 64, parsers: 8, scanners: 3 },
])(
  "$files files of $megabytes MB in all get $parsers parsers on $cores cores",
  ({ files, megabytes, cores, ...threads }) => {
    expect(threadsWorth(files, megabytes * 1e6, cores)).toEqual(threads);
  },
);

test("a folder gives the same on several threads as on one", { timeout: 120_000 }, async () => {
  const folder = folderWith({});
  writeDebugLogs(`${folder}/large`, 160_000, 1);
  writeDebugLogs(`${folder}/small`, 10_000, 2);
  const options = { limits: DEFAULT_LIMITS, messages: [], dropsRestatements: true };
  async function parsedOn(threads) {
    const results = await parseFiles(listFiles([folder]), options, undefined, threads);
    return results.flatMap(({ sources }) => sources.map(contentOf));
  }
  const one = await parsedOn({ parsers: 1, scanners: 0 });
  expect(one.map(({ counts }) => counts.lines)).toEqual([160_000, 5000, 5000]);
  expectSame(await parsedOn({ parsers: 3, scanners: 2 }), one);
});
