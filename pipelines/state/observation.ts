import type { LogEvent, Member, Ref, System } from "../../ingest/events.js";
import type { RaftLibrary } from "../../ingest/systems/index.js";

/** A line, as evidence. */
export interface Mark {
  /** When it was logged. An undated line gets a made-up time after all others, which only orders it. */
  at: number;
  dated: boolean;
  file: string;
  line: number;
  /** In an export from a log store, whose lines are in another order: its place in the order of time. */
  ordinal?: number;
  text: string;
  /** Only where a long storm is sampled: when the same was said just before it, in lines that the engine was spared. */
  spared?: number[];
}

export function ordinalOf({ ordinal, line }: Mark): number {
  return ordinal ?? line;
}

export type NamedRef = Ref & { name: string };
export type NamedMember = Member & { name: string };

type WithNames<Event> = {
  [Key in keyof Event]: Key extends "peer" ? NamedRef : Key extends "members" ? NamedMember[] : Event[Key];
};

/** An event whose references to nodes have been resolved to the names that the report uses. */
export type NamedEvent = LogEvent extends infer Event ? (Event extends LogEvent ? WithNames<Event> : never) : never;

/** What the engine is fed. */
export interface Observation {
  cluster: string;
  system: System;
  library?: RaftLibrary;
  /** Who logged it; null for a client, or for command output about the whole cluster. */
  node: string | null;
  event: NamedEvent;
  mark: Mark;
  repeats: number;
  /** The line has no timestamp of its own. */
  borrowedTime: boolean;
  /** It is one of a long storm's, and the engine can do without it. */
  isSpared?: boolean;
}
