// Puts all sources' events into the one order in which the engine sees them, each event once.
import type { Input } from "../../ingest/input.js";
import { placeOf } from "../../ingest/parse/file-lines.js";
import { BlockReader, blocksOf } from "../../ingest/parse/large/blocks.js";
import type { ParsedEvent, ParsedSource } from "../../ingest/parsed.js";
import type { ResolvedClock } from "../../ingest/time/resolve.js";
import { compareText, groupBy } from "../../support/collections.js";
import type { Directory } from "../identity/directory.js";
import type { LogStream } from "../identity/streams.js";
import { mayRepeat, withoutDuplicates } from "./duplicates.js";
import { mergeByTime, type Part } from "./merge.js";
import type { StormSample } from "./storms.js";
import type { Mark, Observation } from "../state/observation.js";

/** Far enough apart for undated lines to count as separate moments, and no further. */
const UNDATED_STEP = 1001;

/** Lines with the same timestamp stay in the order of their files, oldest file first. */
function inOrder(directory: Directory, clocks: Map<Input, ResolvedClock>): { input: Input; streams: LogStream[] }[] {
  const bySource = groupBy(
    directory.clusters.flatMap(({ streams }) => streams),
    (stream) => stream.input,
  );
  const inputs = [...bySource].map(([input, streams]) => {
    const times = streams.flatMap(({ writer }) =>
      [writer.first, writer.last].flatMap((time) => clocks.get(input)!.toUtc(time) ?? []),
    );
    times.sort((a, b) => a - b);
    return { input, streams, start: times[0] ?? 0, end: times.at(-1) ?? 0 };
  });
  return inputs.sort(
    (a, b) => a.start - b.start || a.end - b.end || compareText(a.input.source.file, b.input.source.file),
  );
}

/** A line of a large source, whose text is unpacked only if it is quoted. */
class LazyMark implements Mark {
  readonly file: string;
  readonly line: number;
  readonly ordinal: number | undefined;
  spared: number[] | undefined = undefined;

  constructor(
    public at: number,
    readonly dated: boolean,
    source: ParsedSource,
    private readonly parsed: ParsedEvent,
  ) {
    ({ file: this.file, line: this.line, ordinal: this.ordinal } = placeOf(source, parsed.line));
  }

  get text(): string {
    return this.parsed.text;
  }

  toJSON(): Mark {
    const { at, dated, file, line, ordinal, text } = this;
    return { at, dated, file, line, ordinal, text };
  }
}

function markOf(parsed: ParsedEvent, time: number | null, source: ParsedSource): Mark {
  const at = time ?? 0;
  const dated = time !== null;
  if (source.blocks) return new LazyMark(at, dated, source, parsed);
  return { at, dated, ...placeOf(source, parsed.line), text: parsed.text };
}

export function observe(
  parsed: ParsedEvent,
  stream: LogStream,
  clock: ResolvedClock,
  directory: Directory,
): Observation | undefined {
  const time = clock.toUtc(parsed);
  const placed = directory.place(stream, parsed.event, time ?? Infinity);
  if (!placed) return undefined;
  const { cluster, node, event } = placed;
  const { repeats, borrowedTime } = parsed;
  const mark = markOf(parsed, time, stream.input.source);
  return {
    cluster: cluster.name,
    system: cluster.system,
    library: cluster.library,
    node,
    event,
    mark,
    repeats,
    borrowedTime,
    isSpared: false,
  };
}

export interface Sampling {
  sample: StormSample;
  /** Told how many spared events were left out. Without it they stay, and are marked. */
  onSkipped?: (events: number) => void;
}

/** One part for each block of events. Opening a part fills its list in `undated`. */
function partsOf(
  directory: Directory,
  clocks: Map<Input, ResolvedClock>,
  undated: Observation[][],
  sampling?: Sampling,
): Part[] {
  return inOrder(directory, clocks).flatMap(({ input, streams }) => {
    const clock = clocks.get(input)!;
    const byWriter = new Map(streams.map((stream) => [stream.writer.index, stream]));
    const reader = new BlockReader();
    return blocksOf(input.source).map((block, n, { length }): Part => {
      const withoutTime: Observation[] = [];
      undated.push(withoutTime);
      function open(): Observation[] {
        const dated: Observation[] = [];
        const sample = block.packed && sampling?.sample.of(input, block.packed);
        const onSkipped = sample && sampling?.onSkipped;
        let skipped = block.packed?.count ?? 0;
        reader.forEach(block, onSkipped && sample.needed, (parsed, place) => {
          if (place >= 0) skipped--;
          const stream = parsed.final || parsed.reprint ? undefined : byWriter.get(parsed.writer);
          const observation = stream && observe(parsed, stream, clock, directory);
          if (!observation) return;
          (observation.mark.dated ? dated : withoutTime).push(observation);
          if (!sample || place < 0) return;
          observation.isSpared = sample.needed[place] === 0;
          observation.mark.spared = sample.spared[place];
        });
        onSkipped?.(skipped);
        if (n === length - 1) reader.release();
        return dated;
      }
      const times = block.packed && [...block.earliest, ...block.loose].map((time) => clock.toUtc(time) ?? Infinity);
      return { from: times ? Math.min(...times) : -Infinity, open };
    });
  });
}

/** A node's log ends with its last line, and pauses from the last line before each start. */
function logEnds(directory: Directory, clocks: Map<Input, ResolvedClock>): Observation[] {
  return directory.clusters.flatMap(({ name: cluster, system, library, nodes }) =>
    nodes.flatMap(({ name: node, streams }) => {
      const spans = streams
        .flatMap(({ input, writer, events }) => {
          const [from, to] = [writer.first, writer.last].map(clocks.get(input)!.toUtc);
          // Probes go on when a log has ended. An answer is up to three events.
          const isProbe = events.slice(0, 3).some(({ event }) => event.type === "probed");
          return from === null || isProbe
            ? []
            : {
                from: from!,
                to: to!,
                file: input.source.file,
                open: input.open,
                lost: input.lost === true,
                starts: events[0]?.event.type === "process-started",
              };
        })
        .sort((a, b) => a.from - b.from);
      let last = spans[0];
      const ends = spans.flatMap((span, n) => {
        if (span.to > last!.to) last = span;
        const next = spans[n + 1];
        const endsHere = next ? next.starts && next.from > last!.to : !last!.open;
        return endsHere ? { ...last!, interrupted: next !== undefined || last!.lost } : [];
      });
      return ends.map(({ to: at, file, interrupted }): Observation => ({
        cluster,
        system,
        library,
        node,
        event: { type: "log-ended", interrupted },
        mark: { at, file, dated: true, line: 0, text: "" },
        repeats: 1,
        borrowedTime: true,
      }));
    }),
  );
}

/** The next observations in order, and how many lines among them were left out as copies. */
export interface Sequenced {
  observations: Observation[];
  duplicates: number;
}

function datedStretch(sorted: Observation[]): Sequenced {
  const observations: Observation[] = [];
  let duplicates = 0;
  for (let from = 0, to = 1; from < sorted.length; from = to++) {
    while (to < sorted.length && sorted[to]!.mark.at === sorted[from]!.mark.at) to++;
    if (mayRepeat(sorted, from, to)) duplicates += withoutDuplicates(sorted.slice(from, to), observations);
    else for (let n = from; n < to; n++) observations.push(sorted[n]!);
  }
  return { observations, duplicates };
}

function undatedStretch(all: Observation[], at: number): Sequenced {
  const observations: Observation[] = [];
  const duplicates = withoutDuplicates(all, observations);
  let previous: Mark | undefined;
  for (const { mark } of observations) {
    mark.at = previous?.line === mark.line && previous.file === mark.file ? at : (at += UNDATED_STEP);
    previous = mark;
  }
  return { observations, duplicates };
}

/** Holds only the blocks of events that reach into the stretch at hand. */
export function* stretchesOf(
  directory: Directory,
  clocks: Map<Input, ResolvedClock>,
  sampling?: Sampling,
): Iterable<Sequenced> {
  const undated: Observation[][] = [];
  const ends: Part = { from: -Infinity, open: () => logEnds(directory, clocks) };
  let last = 0;
  for (const sorted of mergeByTime([...partsOf(directory, clocks, undated, sampling), ends])) {
    last = sorted.at(-1)!.mark.at;
    yield datedStretch(sorted);
  }
  yield undatedStretch(undated.flat(), last);
}

export function sequence(directory: Directory, clocks: Map<Input, ResolvedClock>): Sequenced {
  const whole: Sequenced = { observations: [], duplicates: 0 };
  for (const { observations, duplicates } of stretchesOf(directory, clocks)) {
    for (const observation of observations) whole.observations.push(observation);
    whole.duplicates += duplicates;
  }
  return whole;
}
