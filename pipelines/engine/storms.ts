// A long storm says the same thing thousands of times. While nothing else changes, the engine sees a sample of it.
import type { LogEvent } from "../../ingest/events.js";
import type { Input } from "../../ingest/input.js";
import { BlockReader, blocksOf } from "../../ingest/parse/large/blocks.js";
import { timesOf, widened, type WideColumns } from "../../ingest/parse/large/columns.js";
import type { PackedEvents } from "../../ingest/parsed.js";
import type { ResolvedClock } from "../../ingest/time/resolve.js";
import { getOrAdd, groupBy } from "../../support/collections.js";
import type { ClusterIdentity, Directory } from "../identity/directory.js";
import type { LogStream } from "../identity/streams.js";
import { NOWHERE, SeriesFinder, type KnownEvent, type Picks } from "./series.js";
import { Unrest } from "./unrest.js";

const NONE: number[] = [];

/** One stream, and the news that bears on it. */
interface Watch {
  stream: LogStream;
  cluster: Unrest;
  node: Unrest;
  /** Another of its node's logs covers the same time, and copies are told by comparing events. */
  overlaps: boolean;
  /** By series, the times of those that have been spared since the last that was not. */
  spared: (number[] | undefined)[];
}

/** For each packed event of a block. */
export interface BlockSample {
  /** 0 if the engine can do without it. */
  needed: Uint8Array;
  /** The times of those that it stands for. */
  spared: (number[] | undefined)[];
}

function watchesIn(
  { streams }: ClusterIdentity,
  directory: Directory,
  clocks: Map<Input, ResolvedClock>,
  until: number | undefined,
): Watch[] {
  const cluster = new Unrest();
  if (until !== undefined) cluster.add(until);
  return [...groupBy(streams, (stream) => directory.nodeOf(stream)).values()].flatMap((ofNode) => {
    const node = new Unrest();
    const spans = ofNode.map((stream) => {
      const [from, to] = [stream.writer.first, stream.writer.last].map(clocks.get(stream.input)!.toUtc);
      return { stream, from: from ?? NaN, to: to ?? NaN };
    });
    let coveredTo = -Infinity;
    return spans
      .sort((a, b) => a.from - b.from || 0)
      .map(({ stream, from, to }, n) => {
        const overlaps = from < coveredTo || to > (spans[n + 1]?.from ?? Infinity);
        if (to > coveredTo) coveredTo = to;
        cluster.add(to);
        return { stream, cluster, node, overlaps, spared: [] };
      });
  });
}

/** For one block. `known` remembers what has been looked up for the events of its table. */
function pick(
  { writer, event }: WideColumns,
  times: Float64Array,
  table: LogEvent[],
  known: (KnownEvent | undefined)[],
  finders: (SeriesFinder | undefined)[],
): Picks {
  const picks = new Int32Array(times.length);
  for (let n = 0; n < times.length; n++) {
    const finder = finders[writer[n]!];
    if (!finder) continue;
    const place = event[n]!;
    if (known[place]?.finder !== finder) known[place] = finder.lookUp(table[place]!);
    finder.add(known[place], picks, n, times[n]!);
  }
  return picks;
}

export class StormSample {
  private readonly picks = new Map<PackedEvents, Picks>();
  /** By writer. */
  private readonly watches = new Map<Input, (Watch | undefined)[]>();

  /** `until` is where the replay will stop. */
  constructor(
    directory: Directory,
    private readonly clocks: Map<Input, ResolvedClock>,
    until: number | undefined,
  ) {
    for (const watch of directory.clusters.flatMap((cluster) => watchesIn(cluster, directory, clocks, until)))
      getOrAdd(this.watches, watch.stream.input, () => [])[watch.stream.writer.index] = watch;
    for (const [input, watches] of this.watches) this.follow(input, watches);
  }

  /** Ask once for each of an input's blocks, in order. Undefined if the input has no storm. */
  of(input: Input, packed: PackedEvents): BlockSample | undefined {
    const picks = this.picks.get(packed);
    if (!picks) return undefined;
    const watches = this.watches.get(input)!;
    const columns = widened(packed);
    const times = timesOf(packed, columns, this.clocks.get(input)!.toUtc);
    const needed = new Uint8Array(packed.count).fill(1);
    const spared = new Array<number[] | undefined>(packed.count).fill(undefined);
    for (let n = 0; n < packed.count; n++) {
      const series = Math.abs(picks[n]!);
      const watch = series > 0 ? watches[columns.writer[n]!] : undefined;
      if (!watch) continue;
      const time = times[n]!;
      const isCalm = !watch.overlaps && !watch.cluster.has(time) && !watch.node.has(time);
      if (isCalm && picks[n]! < 0) {
        needed[n] = 0;
        (watch.spared[series] ??= []).push(time);
      } else {
        spared[n] = watch.spared[series] ?? (isCalm ? NONE : undefined);
        watch.spared[series] = undefined;
      }
    }
    return { needed, spared };
  }

  private follow(input: Input, watches: (Watch | undefined)[]): void {
    const { toUtc } = this.clocks.get(input)!;
    const finders = watches.map(
      (watch) => watch && new SeriesFinder((time, isOwn) => (isOwn ? watch.node : watch.cluster).add(time)),
    );
    const reader = new BlockReader();
    const all = new Map<PackedEvents, Picks>();
    let table: LogEvent[] = [];
    let known: (KnownEvent | undefined)[] = [];
    for (const { packed, loose } of blocksOf(input.source)) {
      for (const parsed of loose) {
        const finder = finders[parsed.writer];
        finder?.add({ ...finder.lookUp(parsed.event), isSparable: false }, NOWHERE, 0, toUtc(parsed) ?? NaN);
      }
      if (!packed) continue;
      const events = reader.eventsOf(packed.table);
      if (events !== table) known = new Array<undefined>(events.length).fill(undefined);
      table = events;
      const columns = widened(packed);
      all.set(packed, pick(columns, timesOf(packed, columns, toUtc), table, known, finders));
    }
    for (const finder of finders) finder?.finish();
    if ([...all.values()].some((picks) => picks.some((series) => series < 0)))
      for (const [packed, picks] of all) this.picks.set(packed, picks);
  }
}
