// What makes a pattern stand out. Each sign has a weight, and words for the report.
import type { Reason } from "../../ingest/failures/reasons.js";
import { isVague } from "../../ingest/failures/reasons.js";
import { MINUTE, SECOND } from "../../support/durations.js";
import { duration } from "../../support/words.js";
import { countBetween } from "./counted-spans.js";
import type { PatternSummary, PatternUse } from "./patterns.js";

/** What the ranking reads of a pattern. */
export interface CountedPattern extends Omit<PatternSummary, "uses"> {
  uses: Pick<PatternUse, "cluster" | "system" | "failure" | "transient" | "count" | "first" | "last">[];
}

export interface Candidate extends CountedPattern {
  reason: Reason | undefined;
  /** A process ended on it, or right after it. */
  isLastWords: boolean;
  /** It is the kind of thing that a healthy process says or does without. */
  isHarmless: boolean;
  /** Every one of its lines came while a process started or stopped. */
  isTransient: boolean;
}

export interface Surroundings {
  /** When the logs that hold the pattern begin and end, if they are dated. */
  period: { from: number; to: number } | undefined;
  incidentStarts: { kind: string; at: number }[];
  /** How many nodes of its cluster have a log. */
  peers: number;
}

export interface Sign {
  weight: number;
  why?: string;
  /** It is a reason to look, even with no incident. */
  alarms?: boolean;
}

/** A log must be this long for "new", "rose" and "throughout" to mean anything. */
const LONG_ENOUGH = MINUTE;
const JUST_BEFORE = MINUTE;
const AT_THE_END = 15 * SECOND;
const RISE = 5;

const LEVELS: Record<string, number> = { fatal: 45, error: 30, warn: 15 };

function ofTiming({ first, last, spans, count, complete, isTransient }: Candidate, { period }: Surroundings): Sign[] {
  if (!period || !first.dated) return [];
  const length = period.to - period.from;
  const goesOn = period.to - last.at <= Math.max(AT_THE_END, (2 * (last.at - first.at)) / count);
  const signs: Sign[] = [];
  if (isTransient && !goesOn) return [{ weight: -25, why: "it came only while a process started or stopped" }];
  if (length < LONG_ENOUGH) return goesOn ? [{ weight: 5 }] : [];
  const lastThird = period.to - length / 3;
  const lately = countBetween(spans, lastThird, Infinity);
  if (complete && !isTransient && first.at - period.from > length / 5) {
    signs.push({ weight: 15, why: `it is new, ${duration(first.at - period.from)} into the log` });
  } else if (lately >= 2 * RISE && lately > (RISE * (count - lately)) / 2) {
    signs.push({ weight: 15, why: "its rate rose" });
  } else if (last.at - first.at > 0.8 * length && length > 10 * LONG_ENOUGH) {
    return [{ weight: -15, why: "it is there throughout" }];
  }
  if (goesOn && count > 2) signs.push({ weight: 10, why: "it goes on to the end", alarms: !isTransient });
  return signs;
}

function beforeIncident({ first, complete, isTransient }: Candidate, { incidentStarts }: Surroundings): Sign[] {
  const next = incidentStarts.find(({ at }) => first.at <= at && at - first.at <= JUST_BEFORE);
  if (!next || !complete || isTransient) return [];
  return [{ weight: 20, why: `it began ${duration(next.at - first.at)} before the ${next.kind}` }];
}

export function signsOf(candidate: Candidate, around: Surroundings): Sign[] {
  const { level, reason, isLastWords, isHarmless, nodes, count } = candidate;
  const hasReason = reason !== undefined && reason !== "unknown";
  const signs: (Sign | false)[] = [
    isLastWords && { weight: 100, why: "it is the last thing said before an exit", alarms: true },
    { weight: (LEVELS[level ?? ""] ?? 20) + Math.log10(count) },
    hasReason && { weight: isVague(reason) ? 6 : 12 },
    isHarmless && { weight: -30, why: "healthy processes log it too" },
    ...beforeIncident(candidate, around),
    ...ofTiming(candidate, around),
    nodes.length === 1 && around.peers >= 3 && { weight: 8, why: `only ${nodes[0]} says it` },
  ];
  return signs.filter((sign) => sign !== false);
}
