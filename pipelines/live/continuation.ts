import type { ParsedSource, Writer } from "../../ingest/parsed.js";

function joined(earlier: Writer, fresh: Writer): Writer {
  return {
    ...earlier,
    system: earlier.system ?? fresh.system,
    lines: earlier.lines + fresh.lines,
    first: earlier.first.clock === "none" ? fresh.first : earlier.first,
    last: fresh.last.clock === "none" ? earlier.last : fresh.last,
  };
}

/** A parser that takes over a source numbers its writers from 0. This makes them the writers that the source had. */
export class Continuation {
  /** By the new parser's index. */
  private readonly places: number[] = [];
  private readonly writers: Writer[];

  constructor(private readonly earlier: Writer[]) {
    this.writers = [...earlier];
  }

  placeOf(index: number): number {
    return this.places[index] ?? index;
  }

  /** Renumbers what the new parser has just drained. */
  join({ writers, events }: ParsedSource): Writer[] {
    for (const fresh of writers) {
      let place = this.places[fresh.index];
      if (place === undefined) {
        const before = this.predecessorOf(fresh)?.index;
        const starts = events.find(({ writer }) => writer === fresh.index)?.event.type === "process-started";
        place = this.places[fresh.index] = before === undefined || starts ? this.writers.length : before;
        this.writers[place] ??= {
          ...fresh,
          follows: fresh.follows === undefined ? before : this.placeOf(fresh.follows),
        };
      }
      const earlier = this.earlier[place];
      const { follows } = this.writers[place]!;
      this.writers[place] = earlier ? joined(earlier, fresh) : { ...fresh, index: place, follows };
    }
    for (const event of events) event.writer = this.placeOf(event.writer);
    return this.writers;
  }

  private predecessorOf({ kind, host, program, system, follows }: Writer): Writer | undefined {
    if (follows !== undefined) return undefined;
    const last = this.earlier.findLast(
      (old) =>
        old.kind === kind &&
        old.host === host &&
        old.program === program &&
        (!system || !old.system || old.system === system),
    );
    return last && !this.places.includes(last.index) ? last : undefined;
  }
}
