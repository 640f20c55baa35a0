// Shares large inputs out among the cores: whole files to parse, and ranges of the main thread's to scan.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { compareText } from "../../support/collections.js";
import type { ParsedEvent, ParsedSource } from "../parsed.js";
import { readFile, sizeOf, type FileResult, type FoundFile } from "../sources/files/files.js";
import type { Limits, Source } from "../sources/files/source.js";
import { GossipEchoes, MANY_REPORTS } from "./gossip-echoes.js";
import { newBudget } from "./large/held-text.js";
import { blockSizeFor, type ParseOptions } from "./large/packing-parser.js";
import { ScanThreads, type LinesAt } from "./ranges/scan-threads.js";
import { BYTES_PER_THREAD, threadsWorth } from "./threads.js";
import { parseSource } from "./whole-parser.js";

/** A helper leaves a file that is larger than this many fair shares of what is left, since it cannot share it. */
const MOST_SHARES = 1.2;

/** From here on, memory counts for more than the time that holding things uncompressed would save. */
export const LARGE_INPUT_BYTES = 400 << 20;

type ParsedFile = FileResult<ParsedSource>;

export type Parsing = Pick<ParseOptions, "messages"> & Partial<ParseOptions>;

export interface Job {
  /** The largest first. */
  files: FoundFile[];
  limits: Limits;
  parsing: Parsing;
  parsers: number;
  /** Shared memory: for each file, whether a thread has taken it; and how many bytes have been read. */
  taken: Int32Array;
  bytesRead: BigInt64Array;
  /** Shared too: how many gossip events are held. Absent if the files cannot be read a second time. */
  gossip?: Int32Array;
}

const take = ({ taken }: Job, n: number): boolean => Atomics.exchange(taken, n, 1) === 0;
const addBytes = ({ bytesRead }: Job, length: number): number =>
  Number(Atomics.add(bytesRead, 0, BigInt(length))) + length;

const hasMuchGossip = ({ gossip }: Job): boolean => gossip !== undefined && Atomics.load(gossip, 0) > MANY_REPORTS;

function optionsOf({ parsing, gossip }: Job): Partial<ParseOptions> {
  const isGossip = ({ event }: ParsedEvent): boolean => event.type === "member-status";
  return { ...parsing, onHeld: (events) => gossip && Atomics.add(gossip, 0, events.filter(isGossip).length) };
}

/** It ends early once the job is to be begun again. */
function whileWanted(source: Source, job: Job): Source {
  async function* text(): AsyncIterable<string> {
    for await (const block of source.text) {
      if (hasMuchGossip(job)) return;
      yield block;
    }
  }
  return { ...source, text: text() };
}

/** A helper begins with the smallest file, and the main thread with the largest. */
export async function parseSmallerFiles(job: Job): Promise<ParsedFile[]> {
  const { files, limits, parsers } = job;
  const total = sizeOf(files);
  const parsed: ParsedFile[] = [];
  for (const [n, file] of [...files.entries()].reverse()) {
    const share = (total - addBytes(job, 0)) / parsers;
    if (file.size > Math.max(MOST_SHARES * share, BYTES_PER_THREAD) || hasMuchGossip(job)) break;
    // Standard input and pipes belong to the main thread.
    if (file.regular && take(job, n))
      parsed.push(
        await readFile(
          file,
          limits,
          (length) => addBytes(job, length),
          (source) => parseSource(whileWanted(source, job), optionsOf(job)),
        ),
      );
  }
  return parsed;
}

class Helper {
  readonly files: Promise<ParsedFile[]>;
  private readonly worker: Worker;

  constructor(job: Job) {
    // Some of Node's options, such as `--input-type`, would keep it from starting.
    this.worker = new Worker(new URL("./parse-worker.js", import.meta.url), { workerData: job, execArgv: [] });
    this.files = once(this.worker, "message").then(([files]) => files as ParsedFile[]);
    // It is awaited once the main thread has read its own.
    this.files.catch(() => undefined);
  }

  stop(): void {
    // Nothing depends on when it has gone.
    void this.worker.terminate();
  }
}

/** Which of many agents' reports of one fact are kept depends on the order, so one thread reads the files by name. */
async function parseWithoutEchoes(
  given: FoundFile[],
  { limits, parsing }: Job,
  onProgress?: (read: number, total: number) => void,
): Promise<ParsedFile[]> {
  const echoes = new GossipEchoes();
  const total = sizeOf(given);
  let read = 0;
  function count(length: number): void {
    read += length;
    onProgress?.(read, total);
  }
  const parse = (source: Source): Promise<ParsedSource> => parseSource(source, { ...parsing, screen: echoes.screen() });
  const byPath = new Map<string, ParsedFile>();
  for (const file of given.toSorted((a, b) => compareText(a.path, b.path)))
    byPath.set(file.path, await readFile(file, limits, count, parse));
  return given.flatMap(({ path }) => byPath.get(path) ?? []);
}

/** The results are in the order of `given`, and the same however many threads there are. */
export async function parseFiles(
  given: FoundFile[],
  { limits, ...parsing }: Pick<Job, "limits"> & Parsing,
  onProgress?: (read: number, total: number) => void,
  threads = threadsWorth(given.length, sizeOf(given)),
): Promise<ParsedFile[]> {
  const total = sizeOf(given);
  const files = given.toSorted((a, b) => b.size - a.size);
  const taken = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT * files.length));
  const job: Job = {
    files,
    limits,
    parsing: {
      ...parsing,
      budget: total < LARGE_INPUT_BYTES ? newBudget() : undefined,
      eventsPerBlock: blockSizeFor(files.length),
    },
    parsers: threads.parsers,
    taken,
    bytesRead: new BigInt64Array(new SharedArrayBuffer(8)),
  };
  if (files.every(({ regular }) => regular)) job.gossip = new Int32Array(new SharedArrayBuffer(4));
  if (files.length > 0) take(job, 0);
  const helpers = Array.from({ length: threads.parsers - 1 }, () => new Helper(job));
  const scanners = new ScanThreads(threads.scanners, limits.lineLength);

  function parse(source: Source): Promise<ParsedSource> {
    const linesAt = source.onDisk && scanners.scanning(source.onDisk.size);
    const whileNeeded: LinesAt = (file, position) => (hasMuchGossip(job) ? undefined : linesAt?.(file, position));
    return parseSource(whileWanted(source, job), optionsOf(job), whileNeeded);
  }
  function count(length: number): void {
    const read = addBytes(job, length);
    onProgress?.(read, total);
  }

  try {
    const results: ParsedFile[] = [];
    for (const [n, file] of files.entries())
      if ((n === 0 || take(job, n)) && !hasMuchGossip(job)) results.push(await readFile(file, limits, count, parse));
    const theirs = results.length < files.length ? await Promise.all(helpers.map((helper) => helper.files)) : [];
    if (hasMuchGossip(job)) return await parseWithoutEchoes(given, job, onProgress);
    const byPath = new Map([...results, ...theirs.flat()].map((result) => [result.path, result]));
    return given.flatMap(({ path }) => byPath.get(path) ?? []);
  } finally {
    for (const helper of helpers) helper.stop();
    scanners.stop();
  }
}
