import type { Input } from "../ingest/input.js";
import { settleClocks, type SettledClock } from "../ingest/time/settle.js";
import { compareText, getOrAdd } from "./collections.js";
import { Engine } from "./engine.js";
import { Directory } from "./identity/directory.js";
import type { Observation } from "./observation.js";
import { sequence } from "./sequence.js";
import type { Settings } from "./settings.js";
import { History } from "./state/history.js";

export interface ReplayOptions {
  settings?: Settings;
  /** Lines after this time are left out, and so are undated ones. */
  until?: number;
  /** Suggests the year where nothing else does. */
  now?: number;
}

/** Everything known once the engine has run over a set of sources. Reports, investigations and stores are made from it. */
export interface Replay {
  inputs: Input[];
  clocks: Map<Input, SettledClock>;
  directory: Directory;
  observations: Observation[];
  duplicates: number;
  engine: Engine;
  /** By cluster name. */
  histories: Map<string, History>;
  settings: Settings;
}

export function replay(given: Input[], { settings = {}, until, now = Date.now() }: ReplayOptions = {}): Replay {
  const inputs = given.toSorted((a, b) => compareText(a.source.file, b.source.file));
  const clocks = settleClocks(inputs, now);
  const directory = new Directory(inputs, clocks);
  const { observations: all, duplicates } = sequence(directory, clocks);
  const observations = until === undefined ? all : all.filter(({ mark }) => mark.dated && mark.at <= until);
  const histories = new Map<string, History>();
  const engine = new Engine(settings, (cluster, record) =>
    getOrAdd(histories, cluster, () => new History()).add(record),
  );
  for (const observation of observations) engine.feed(observation);
  if (until !== undefined && all.some(({ mark }) => mark.dated && mark.at > until)) engine.tick(until);
  engine.finish();
  return { inputs, clocks, directory, observations, duplicates, engine, histories, settings };
}
