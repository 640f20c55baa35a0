import { LONGEST_EXCERPT, type Input } from "../../ingest/input.js";
import { resolveClocks, type ResolvedClock } from "../../ingest/time/resolve.js";
import { compareText, getOrAdd } from "../../support/collections.js";
import { Engine } from "./engine.js";
import { suspectInExcerpt } from "./excerpts.js";
import { Directory } from "../identity/directory.js";
import type { Observation } from "../state/observation.js";
import { stretchesOf } from "./sequence.js";
import { StormSample } from "./storms.js";
import type { Settings } from "../detectors/settings.js";
import { History } from "../state/history.js";

const EVENTS_WORTH_SAMPLING = 10_000;

export interface ReplayOptions {
  settings?: Settings;
  /** Lines after this time are left out, and so are undated ones. */
  until?: number;
  /** Suggests the year where nothing else does. */
  now: number;
  /** With fewer events than this, the engine sees all of a long storm, as a server's does. */
  samplesFrom?: number;
}

/** What is known once the engine has run over a set of sources. It is enough for a report. */
export interface Outcome {
  inputs: Input[];
  clocks: Map<Input, ResolvedClock>;
  directory: Directory;
  /** How many events the engine was fed or spared, and the times of the first and last that had one. */
  fed: { events: number; from?: number; to?: number };
  duplicates: number;
  engine: Engine;
  /** By cluster name. */
  histories: Map<string, History>;
  settings: Settings;
  until: number | undefined;
  /** So few lines that somebody chose them, and thresholds cannot be met. */
  isExcerpt: boolean;
}

/** With every observation and history record kept, as investigations need them. */
export interface Replay extends Outcome {
  observations: Observation[];
}

function packedEventsIn(inputs: Input[]): number {
  const blocks = inputs.flatMap(({ source }) => source.blocks ?? []);
  return blocks.reduce((sum, { packed }) => sum + (packed?.count ?? 0), 0);
}

/**
 * The engine runs as `steps` is read, and each step is what it has just passed. `outcome` is complete after the
 * last. Meanwhile the caller may take records out of the histories, so that they do not pile up. Without
 * `needsEveryEvent`, the steps leave out the events that the engine is spared.
 */
export function replayInSteps(
  given: Input[],
  { settings = {}, until, now, samplesFrom = EVENTS_WORTH_SAMPLING }: ReplayOptions,
  needsEveryEvent = true,
): { outcome: Outcome; steps: Generator<Observation[]> } {
  const inputs = given.toSorted((a, b) => compareText(a.source.file, b.source.file));
  const clocks = resolveClocks(inputs, now);
  const directory = new Directory(inputs, clocks);
  const histories = new Map<string, History>();
  const engine = new Engine(settings, (cluster, record) =>
    getOrAdd(histories, cluster, () => new History()).add(record),
  );
  const fed: Outcome["fed"] = { events: inputs.reduce((sum, { source }) => sum + source.counts.restatements, 0) };
  const isExcerpt = inputs.reduce((sum, { source }) => sum + source.counts.lines, 0) <= LONGEST_EXCERPT;
  const outcome = { inputs, clocks, directory, fed, duplicates: 0, engine, histories, settings, until, isExcerpt };

  const excerpt: Observation[] = [];

  function feed(observations: Observation[]): void {
    if (isExcerpt) excerpt.push(...observations);
    for (const observation of observations) {
      if (!observation.isSpared) engine.feed(observation);
      if (observation.event.type !== "log-ended") fed.events++;
    }
    if (!observations[0]?.mark.dated) return;
    fed.from ??= observations[0].mark.at;
    fed.to = observations.at(-1)!.mark.at;
  }

  function* steps(): Generator<Observation[]> {
    const sample = packedEventsIn(inputs) >= samplesFrom ? new StormSample(directory, clocks, until) : undefined;
    const onSkipped = needsEveryEvent || until !== undefined ? undefined : (events: number) => (fed.events += events);
    let goesOn = false;
    for (const { observations: all, duplicates } of stretchesOf(directory, clocks, sample && { sample, onSkipped })) {
      outcome.duplicates += duplicates;
      const observations = until === undefined ? all : all.filter(({ mark }) => mark.dated && mark.at <= until);
      goesOn ||= observations.length < all.length && all[0]!.mark.dated;
      feed(observations);
      yield observations;
    }
    if (goesOn) engine.tick(until!);
    engine.finish();
    engine.suspectAtEnd(isExcerpt);
    if (isExcerpt) suspectInExcerpt(engine, excerpt, settings);
  }
  return { outcome, steps: steps() };
}

export function replay(inputs: Input[], options: ReplayOptions): Replay {
  const { outcome, steps } = replayInSteps(inputs, options);
  const observations = [...steps].flat();
  return { ...outcome, observations };
}

/** Keeps no observations or history records, so its memory does not grow with the events. */
export function outcomeOf(inputs: Input[], options: ReplayOptions): Outcome {
  const { outcome, steps } = replayInSteps(inputs, options, false);
  while (!steps.next().done) for (const history of outcome.histories.values()) history.records.length = 0;
  return outcome;
}
