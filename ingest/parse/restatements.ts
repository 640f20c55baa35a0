// At the debug level, most events only say once more that a check passes or a service is in sync.
import { getOrAdd } from "../../support/collections.js";
import { SECOND } from "../../support/durations.js";
import type { EventType, LogEvent } from "../events.js";
import type { EventTraits } from "../events/declare.js";
import { detach } from "../line.js";

/** One is kept this often, to show that the node is alive. */
const SIGN_OF_LIFE = SECOND;

/** What one writer has stated, by check or service. */
interface Stated {
  subjects: Map<string, Statement>;
  keptAt: number;
}

/** The type of the event that last stated it, unless another has been about it since. */
interface Statement {
  type: EventType | undefined;
}

/** What an event would restate. */
export interface Subject {
  type: EventType;
  statement: Statement;
  stated: Stated;
}

/** Tells the events that can change no state, which a report need only count. */
export class Restatements {
  private readonly byWriter: Stated[] = [];

  /** The first `spared` are not told. */
  constructor(private spared: number) {}

  /** Undefined for an event that is news however often it comes. */
  subjectOf(event: LogEvent, { restates }: EventTraits, writer: number): Subject | undefined {
    const name = restates?.(event);
    if (name === undefined) return undefined;
    const stated = (this.byWriter[writer] ??= { subjects: new Map(), keptAt: NaN });
    const statement = stated.subjects.get(name) ?? getOrAdd(stated.subjects, detach(name), () => ({ type: undefined }));
    return { type: event.type, stated, statement };
  }

  isOne({ type, statement, stated }: Subject, time: number): boolean {
    return this.spared === 0 && statement.type === type && Math.abs(time - stated.keptAt) < SIGN_OF_LIFE;
  }

  /** Give it every event that is kept, in order. */
  keep(event: LogEvent, subject: Subject | undefined, writer: number, time: number): void {
    const stated = this.byWriter[writer];
    if (!stated) return;
    stated.keptAt = subject ? time : NaN;
    if (subject) {
      if (subject.statement.type === subject.type && this.spared > 0) this.spared--;
      subject.statement.type = subject.type;
      return;
    }
    const { check, service } = event as { check?: string; service?: string };
    // A service takes its checks with it.
    const about =
      event.type === "service-deregistered" ? stated.subjects.values() : [stated.subjects.get(check ?? service ?? "")];
    for (const statement of about) if (statement) statement.type = undefined;
  }
}
