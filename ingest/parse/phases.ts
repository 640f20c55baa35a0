// Where a process is in its life, since errors mean less while it starts or stops.
import { MINUTE } from "../../support/durations.js";
import type { EventOf, LogEvent } from "../events.js";

export type Phase = EventOf<"process-phase">["phase"];

/** Times are undefined until a line has one. */
export interface Life {
  phase?: Phase;
  phaseAt?: number;
  startedAt?: number;
  /** It has been asked to stop at some time, so a start is news. */
  wasStopped?: boolean;
}

/** The line that ends a phase may be one that we do not know, so each also ends by itself. */
const LONGEST: Partial<Record<Phase, number>> = { starting: 5 * MINUTE, stopping: 2 * MINUTE };

function phaseShownBy(event: LogEvent): Phase | undefined {
  switch (event.type) {
    case "process-phase":
      return event.phase;
    case "process-started":
      return "starting";
    case "process-stopping":
      return "stopping";
    case "write-committed":
    case "sync-succeeded":
    case "unseal-completed":
      return "ready";
    default:
      return undefined;
  }
}

/** Returns the new phase, if the event begins one. */
export function advancePhase(life: Life, event: LogEvent, time: number | undefined): Phase | undefined {
  if (event.type === "process-failed" && event.how === "exit") life.phase = undefined;
  const phase = phaseShownBy(event);
  const before = phase && phaseAt(life, time);
  // A process may finish a write after it was asked to stop.
  if (!phase || (phase === "ready" && before === "stopping" && event.type !== "process-phase")) return undefined;
  if (phase === "starting") life.startedAt = time;
  if (phase === "stopping") life.wasStopped = true;
  if (phase !== before || phase === "starting") Object.assign(life, { phase, phaseAt: time });
  return phase === before ? undefined : phase;
}

export function phaseAt(life: Life, time: number | undefined): Phase | undefined {
  const { phase } = life;
  if (!phase || phase === "ready" || time === undefined) return phase;
  life.phaseAt ??= time;
  if (phase === "starting") life.startedAt ??= time;
  return Math.abs(time - life.phaseAt) > (LONGEST[phase] ?? Infinity) ? undefined : phase;
}

/** No rule asks about a longer one, and without it a storm's failures are all the same event. */
const LONGEST_UPTIME = 5 * MINUTE;

/** The next time at which the phase or the uptime ends by itself, or has not begun until then. */
export function nextChangeAfter({ phase, phaseAt: since = NaN, startedAt = NaN }: Life, time: number): number {
  const lasts = (phase && LONGEST[phase]) ?? Infinity;
  const changes = [since - lasts, since + lasts, startedAt, startedAt + LONGEST_UPTIME];
  return Math.min(...changes.filter((change) => change >= time));
}

export function uptimeAt({ startedAt }: Life, time: number | undefined): number | undefined {
  if (startedAt === undefined || time === undefined) return undefined;
  return time >= startedAt && time - startedAt < LONGEST_UPTIME ? time - startedAt : undefined;
}
