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
import { PICKED, SeriesFinder, SPARED, type KnownEvent, type Picks } from "./series.js";

/** The engine sees every event from 15 seconds before any news, to a minute after. */
const SLOT = 15 * SECOND;
const SLOTS_BEFORE = 1;
const SLOTS_AFTER = 4;

/** For events that are not in columns, and so are never spared. */
const NOWHERE: Picks = new Uint16Array(1);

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
        return { stream, cluster, node, overlaps, finder };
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

  /** Of one of the input's blocks. Undefined if it has no events to spare. */
  picksIn(input: Input, packed: PackedEvents): Picks | undefined {
    const picks = this.picks.get(packed);
    if (!picks) return undefined;
    const watches = this.watches.get(input)!;
    const columns = widened(packed);
    const times = timesOf(packed, columns, this.clocks.get(input)!.toUtc);
    for (let n = 0; n < packed.count; n++) {
      const watch = picks[n] === SPARED ? watches[columns.writer[n]!] : undefined;
      if (watch && (watch.overlaps || watch.cluster.has(times[n]!) || watch.node.has(times[n]!))) picks[n] = PICKED;
    }
    return picks;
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
      const picks = new Uint16Array(packed.count).fill(PICKED);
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

/** The times of the spared moments before an event at `time`, oldest first, each to the second. */
export function sparedBefore(time: number, pick: number): number[] | undefined {
  if (pick <= PICKED) return undefined;
  const times: number[] = [];
  for (let seconds = 31 - Math.clz32(pick); seconds > 0; seconds--)
    if (pick & (1 << seconds)) times.push(time - seconds * SECOND);
  return times;
}
