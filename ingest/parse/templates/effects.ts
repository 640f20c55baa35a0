// What a template's line did to the parser. The next such line does the same, unless its origin has changed since.
import type { LogEvent, System } from "../../events.js";
import { detachAll } from "../../line.js";
import type { LoggingProcess } from "../../parsed.js";
import type { TallyEntry } from "../../patterns/tally.js";
import { AddedEvent } from "../event-list.js";
import type { MessageReading } from "../message-reading.js";
import type { Origin } from "../origins.js";
import { phaseAt, uptimeAt, type Phase } from "../phases.js";
import type { KnownReading } from "./template.js";

/** What the parser made of the line. */
export interface Outcome {
  writer: LoggingProcess;
  isKnown: boolean;
  isFailure: boolean;
  isTransient: boolean;
  pattern: number;
  tally: TallyEntry | undefined;
  added: AddedEvent[];
  /** The system that its wording was sought for. */
  system: System | undefined;
  /** What its wording gave, unless that is the same for every line. Those are the first events added. */
  reading: MessageReading | undefined;
}

function isAlike({ type, self }: LogEvent, other: LogEvent): boolean {
  const isSameSelf =
    self?.id === other.self?.id && self?.name === other.self?.name && self?.address === other.self?.address;
  return type === other.type && isSameSelf;
}

export class Effects {
  /** The steady run in which they were last found to hold. */
  run: object | undefined = undefined;
  private readonly revision: number;
  private readonly latestWriter: number | undefined;
  private readonly phase: Phase | undefined;
  readonly hasUptime: boolean;

  /** The line left its origin as it was. */
  constructor(
    readonly origin: Origin,
    readonly outcome: Outcome,
    time: number,
  ) {
    const { latest, life } = origin.state;
    this.revision = origin.revision;
    this.latestWriter = latest;
    this.phase = phaseAt(life, time);
    this.hasUptime = uptimeAt(life, time) !== undefined;
    for (const { event } of outcome.added) detachAll(event);
    outcome.reading?.events.forEach(detachAll);
  }

  holdAt(time: number): boolean {
    const { latest, life } = this.origin.state;
    return (
      this.origin.revision === this.revision &&
      latest === this.latestWriter &&
      phaseAt(life, time) === this.phase &&
      (uptimeAt(life, time) !== undefined) === this.hasUptime &&
      this.outcome.tally?.isDropped !== true
    );
  }

  /** With another line's events in place of the wording's. Undefined if they would not be treated alike. */
  addedFor({ wording, events, isShared }: KnownReading): AddedEvent[] | undefined {
    const { added, reading } = this.outcome;
    if (wording !== reading?.wording || events.length !== reading?.events.length) return undefined;
    const others = added.slice();
    for (let n = 0; n < events.length; n++) {
      const own = added[n];
      const event = events[n]!;
      if (!own || !isAlike(event, own.event)) return undefined;
      others[n] = new AddedEvent(event, own.writer, own.traits, isShared);
    }
    return others;
  }

  /** The same, for a reading that many lines share. */
  addedForShared(reading: KnownReading): AddedEvent[] | undefined {
    if (reading.addedBy !== this) {
      reading.addedBy = this;
      reading.added = this.addedFor(reading);
    }
    return reading.added;
  }
}
