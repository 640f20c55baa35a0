// What a template's line did to the parser. The next such line does the same, unless its origin has changed since.
import type { LogEvent, System } from "../events.js";
import type { Failure } from "../failures/grammar.js";
import type { Wording } from "../messages/matcher.js";
import type { LoggingProcess } from "../parsed.js";
import type { TallyEntry } from "../patterns/tally.js";
import type { AddedEvent } from "./event-list.js";
import type { MessageReading } from "./known-messages.js";
import type { Origin } from "./origins.js";
import { phaseAt, uptimeAt, type Phase } from "./phases.js";

export interface Effects {
  origin: Origin;
  /** The origin's, both before the line and after it. */
  revision: number;
  latestWriter: number | undefined;
  phase: Phase | undefined;
  hasUptime: boolean;
  writer: LoggingProcess;
  isKnown: boolean;
  isFailure: boolean;
  isTransient: boolean;
  pattern: number;
  tally: TallyEntry | undefined;
  added: AddedEvent[];
  system: System | undefined;
  wording: Wording | undefined;
  /** How many of those added are the wording's. Undefined if they are the same for every line. */
  ownEvents: number | undefined;
}

export function stillHold(effects: Effects, time: number): boolean {
  const { origin, tally } = effects;
  const { latest, life } = origin.state;
  return (
    origin.revision === effects.revision &&
    latest === effects.latestWriter &&
    phaseAt(life, time) === effects.phase &&
    (uptimeAt(life, time) !== undefined) === effects.hasUptime &&
    !(tally && tally.isDropped)
  );
}

/** A failure says how long its process had run, for the first few minutes. */
export function withUptime(failure: Failure, uptime: number | undefined): Failure {
  return failure.uptime === uptime ? failure : { ...failure, uptime };
}

function isAlike({ type, self }: LogEvent, other: LogEvent): boolean {
  const isSameSelf =
    self?.id === other.self?.id && self?.name === other.self?.name && self?.address === other.self?.address;
  return type === other.type && isSameSelf;
}

/** Puts another line's events in place of the wording's, if they would be treated alike. */
export function substitute({ added, wording, ownEvents }: Effects, reading: MessageReading): boolean {
  const { events } = reading;
  if (reading.wording !== wording || events.length !== ownEvents) return false;
  for (let n = 0; n < events.length; n++) {
    const [entry, event] = [added[n], events[n]!];
    if (entry?.event === event) continue;
    if (!entry || !isAlike(event, entry.event)) return false;
    entry.flood = undefined;
    entry.event = event;
  }
  return true;
}
