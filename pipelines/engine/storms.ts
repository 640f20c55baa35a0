// A long storm says the same thing thousands of times. While nothing else changes, the engine sees a sample of it.
import type { Input } from "../../ingest/input.js";
import { BlockReader, blocksOf } from "../../ingest/parse/large/blocks.js";
import { timesOf, widened } from "../../ingest/parse/large/columns.js";
import type { PackedEvents } from "../../ingest/parsed.js";
import type { ResolvedClock } from "../../ingest/time/resolve.js";
import { getOrAdd, groupBy } from "../../support/collections.js";
import { SECOND } from "../../support/durations.js";
import type { ClusterIdentity, Directory } from "../identity/directory.js";
import type { LogStream } from "../identity/streams.js";
import { SeriesFinder, type KnownEvent, type Picks } from "./series.js";

/** The engine sees every event from 15 seconds before any news, to a minute after. */
const SLOT = 15 * SECOND;
const SLOTS_BEFORE = 1;
const SLOTS_AFTER = 4;

/** For events that are not in columns, and so are never spared. */
const NOWHERE: Picks = new Int32Array(1);

/** The slots of time around news. */
class Unrest {
  private readonly slots = new Set<number>();
  private latest = NaN;

  add(time: number): void {
    const slot = Math.floor(time / SLOT);
    if (slot !== this.latest) for (let n = -SLOTS_BEFORE; n <= SLOTS_AFTER; n++) this.slots.add(slot + n);
    this.latest = slot;
  }

  has(time: number): boolean {
    return this.slots.has(Math.floor(time / SLOT));
  }
}

interface Watch {
  stream: LogStream;
  cluster: Unrest;
  node: Unrest;
  /** Another of its node's logs covers the same time, and copies are told by comparing events. */
  overlaps: boolean;
  finder: SeriesFinder;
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
        const finder = new SeriesFinder((time, isOwn) => (isOwn ? node : cluster).add(time));
        return { stream, cluster, node, overlaps, finder, spared: [] };
      });
  });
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

  /** Ask once for each of an input's blocks, in order. */
  of(input: Input, packed: PackedEvents): BlockSample {
    const picks = this.picks.get(packed)!;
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
      if (picks[n]! < 0 && !watch.overlaps && !watch.cluster.has(time) && !watch.node.has(time)) {
        needed[n] = 0;
        (watch.spared[series] ??= []).push(time);
      } else {
        spared[n] = watch.spared[series];
        watch.spared[series] = undefined;
      }
    }
    return { needed, spared };
  }

  private follow(input: Input, watches: (Watch | undefined)[]): void {
    const { toUtc } = this.clocks.get(input)!;
    const reader = new BlockReader();
    const known = new Map<object, KnownEvent[]>();
    for (const { packed, loose } of blocksOf(input.source)) {
      for (const parsed of loose) {
        const finder = watches[parsed.writer]?.finder;
        finder?.add({ ...finder.lookUp(parsed.event), isSparable: false }, NOWHERE, 0, toUtc(parsed) ?? NaN);
      }
      if (!packed) continue;
      if (!known.has(packed.table)) known.clear();
      const picks = new Int32Array(packed.count);
      this.picks.set(packed, picks);
      const table = reader.eventsOf(packed.table);
      const inTable = getOrAdd(known, packed.table, () => new Array<KnownEvent>(table.length));
      const columns = widened(packed);
      const times = timesOf(packed, columns, toUtc);
      for (let n = 0; n < packed.count; n++) {
        const finder = watches[columns.writer[n]!]?.finder;
        const place = columns.event[n]!;
        if (!finder) continue;
        if (inTable[place]?.finder !== finder) inTable[place] = finder.lookUp(table[place]!);
        finder.add(inTable[place], picks, n, times[n]!);
      }
    }
    for (const watch of watches) watch?.finder.finish();
  }
}
