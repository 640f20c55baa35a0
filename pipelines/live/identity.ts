import type { Input } from "../../ingest/input.js";
import type { ParsedEvent } from "../../ingest/parsed.js";
import { resolveClocks, type ResolvedClock } from "../../ingest/time/resolve.js";
import { groupBy } from "../../support/collections.js";
import { observe } from "../engine/sequence.js";
import { Directory } from "../identity/directory.js";
import type { LogStream } from "../identity/streams.js";
import type { Observation } from "../state/observation.js";
import type { LiveSource } from "./source.js";

/** Who is who in a scope, and what its timestamps mean. It holds until a source reveals something new. */
export class ScopeIdentity {
  readonly directory: Directory;
  /** By file, the last line that came from an excerpt. */
  readonly excerpted = new Map<string, number>();
  /** The lines have since shown more than it knows. */
  isBehind = false;
  private readonly streams: Map<Input, LogStream[]>;

  constructor(
    sources: LiveSource[],
    readonly clocks: Map<Input, ResolvedClock>,
    isEstablished: (cluster: string, node: string) => boolean,
  ) {
    for (const source of sources) {
      const { input, excerptedThrough } = source;
      source.noteNewest(this.clockOf(source));
      if (excerptedThrough > 0) this.excerpted.set(input.source.file, excerptedThrough);
    }
    const inputs = sources.map(({ input }) => input);
    this.directory = new Directory(inputs, clocks, isEstablished);
    const streams = this.directory.clusters.flatMap((cluster) => cluster.streams);
    this.streams = groupBy(streams, ({ input }) => input);
  }

  /** Takes in a new or changed source at the cost of that source alone. Returns false if that needs the others. */
  guess(source: LiveSource, now: number): boolean {
    const { input } = source;
    const known = this.clocks.get(input);
    const clock = known ?? resolveClocks([input], now).get(input)!;
    if (!known && clock.assumptions.length > 0) return false;
    const streams = this.directory.guessStreams(input, clock, this.streamsOf(source));
    if (!streams) return false;
    this.clocks.set(input, clock);
    this.streams.set(input, streams);
    return true;
  }

  clockOf({ input }: LiveSource): ResolvedClock {
    return this.clocks.get(input)!;
  }

  /** None, if it belongs to no cluster. */
  streamsOf({ input }: LiveSource): LogStream[] {
    return this.streams.get(input) ?? [];
  }

  observe(source: LiveSource, events: ParsedEvent[]): Observation[] {
    const [clock, streams] = [this.clockOf(source), this.streamsOf(source)];
    return events.flatMap((parsed) => {
      const stream = streams.findLast(({ writer }) => writer.index === parsed.writer);
      return (stream && observe(parsed, stream, clock, this.directory)) ?? [];
    });
  }
}
