// Puts all sources' events into the one order in which the engine sees them, each event once.
import type { Input } from "../ingest/input.js";
import type { SettledClock } from "../ingest/time/settle.js";
import { compareText, groupBy } from "./collections.js";
import type { Directory } from "./identity/directory.js";
import type { Observation } from "./observation.js";

/** Far enough apart for undated lines to count as separate moments, and no further. */
const UNDATED_STEP = 1001;

function collect(directory: Directory, clocks: Map<Input, SettledClock>): Observation[] {
  const bySource = groupBy(
    directory.clusters.flatMap(({ voices }) => voices),
    (voice) => voice.input,
  );
  const inputs = [...bySource].map(([input, voices]) => {
    const times = voices.flatMap(({ writer }) =>
      [writer.first, writer.last].flatMap((time) => clocks.get(input)!.toUtc(time) ?? []),
    );
    times.sort((a, b) => a - b);
    return { input, start: times[0] ?? 0, end: times.at(-1) ?? 0 };
  });
  const observations: Observation[] = [];
  // The sort is stable, so lines with the same timestamp stay in the order of their files, oldest file first.
  for (const { input } of inputs.sort(
    (a, b) => a.start - b.start || a.end - b.end || compareText(a.input.source.file, b.input.source.file),
  )) {
    const clock = clocks.get(input)!;
    const voices = new Map(bySource.get(input)!.map((voice) => [voice.writer.index, voice]));
    for (const parsed of input.source.events) {
      if (parsed.absorbed || parsed.reprint) continue;
      const voice = voices.get(parsed.writer);
      const time = clock.toUtc(parsed);
      const placed = voice && directory.place(voice, parsed.event, time ?? Infinity);
      if (!placed) continue;
      const mark = {
        at: time ?? 0,
        dated: time !== null,
        file: input.source.file,
        line: parsed.line,
        text: parsed.text,
      };
      const { cluster, node, event } = placed;
      observations.push({
        cluster: cluster.name,
        system: cluster.system,
        node,
        event,
        mark,
        repeats: parsed.repeats,
        borrowedTime: parsed.borrowedTime,
      });
    }
  }
  return observations;
}

/** A node's log ends with its last line, and pauses from the last line before each start. */
function logEnds(directory: Directory, clocks: Map<Input, SettledClock>): Observation[] {
  return directory.clusters.flatMap(({ name: cluster, system, nodes }) =>
    nodes.flatMap(({ name: node, voices }) => {
      const spans = voices
        .flatMap(({ input, writer, events }) => {
          const [from, to] = [writer.first, writer.last].map(clocks.get(input)!.toUtc);
          return from === null
            ? []
            : {
                from: from!,
                to: to!,
                file: input.source.file,
                open: input.open,
                starts: events[0]?.event.type === "process-started",
              };
        })
        .sort((a, b) => a.from - b.from);
      let last = spans[0];
      const ends = spans.flatMap((span, n) => {
        if (span.to > last!.to) last = span;
        const next = spans[n + 1];
        return (next ? next.starts && next.from > last!.to : !last!.open) ? last! : [];
      });
      return ends.map(({ to: at, file }): Observation => ({
        cluster,
        system,
        node,
        event: { type: "log-ended" },
        mark: { at, file, dated: true, line: 0, text: "" },
        repeats: 1,
        borrowedTime: true,
      }));
    }),
  );
}

/** One node, one time and one content count once. Without a time, a line's nth copy in each file is the same one. */
function withoutDuplicates(sameTime: Observation[], into: Observation[]): number {
  const seen = new Set<string>();
  const copies = new Map<string, number>();
  const lines = new Set<string>();
  for (const observation of sameTime) {
    const { cluster, node, event, mark, borrowedTime } = observation;
    let key = `${cluster} ${node} ${event.type} ${mark.text.replaceAll("\n", "")}`;
    if (borrowedTime || event.type === "identity" || event.type === "service-listed") {
      const copy = (copies.get(mark.file + key) ?? 0) + 1;
      copies.set(mark.file + key, copy);
      if (borrowedTime) key += copy;
    }
    if (seen.has(key)) lines.add(`${mark.line} ${mark.file}`);
    else into.push(observation);
    seen.add(key);
  }
  return lines.size;
}

export function sequence(
  directory: Directory,
  clocks: Map<Input, SettledClock>,
): { observations: Observation[]; duplicates: number } {
  const all = collect(directory, clocks);
  const dated = [...all.filter(({ mark }) => mark.dated), ...logEnds(directory, clocks)].sort(
    (a, b) => a.mark.at - b.mark.at,
  );
  const observations: Observation[] = [];
  let duplicates = 0;
  for (let from = 0, to = 1; from < dated.length; from = to++) {
    while (dated[to]?.mark.at === dated[from]!.mark.at) to++;
    if (to - from === 1) observations.push(dated[from]!);
    else duplicates += withoutDuplicates(dated.slice(from, to), observations);
  }
  const firstUndated = observations.length;
  duplicates += withoutDuplicates(
    all.filter(({ mark }) => !mark.dated),
    observations,
  );
  let at = dated.at(-1)?.mark.at ?? 0;
  for (let n = firstUndated; n < observations.length; n++) {
    const { mark } = observations[n]!;
    const previous = observations[n - 1]?.mark;
    mark.at = previous?.line === mark.line && previous.file === mark.file ? at : (at += UNDATED_STEP);
  }
  return { observations, duplicates };
}
