// What changed just before each incident. It says when, and claims no cause.
import type { Input } from "../../ingest/input.js";
import { severityOf } from "../../ingest/line.js";
import { groupBy } from "../../support/collections.js";
import { MINUTE } from "../../support/durations.js";
import type { Outcome } from "../engine/replay.js";
import { clusterChangesOf, foldRepeats, type ClusterChange } from "./cluster-changes.js";
import type { PatternSummary } from "./patterns.js";
import type { ChangeBefore, Incident } from "./report.js";
import { evidenceAt } from "./times.js";

export const CHANGES_WITHIN = 10 * MINUTE;
const PATTERNS_WITHIN = 2 * MINUTE;
/** Everything is new in a log's first lines, and in a process's. */
export const SETTLED_AFTER = 5 * MINUTE;
const MOST_CHANGES = 3;
const MOST_PATTERNS = 2;
/** A restart and a new leader follow from an upgrade, so that comes first. */
const BY_WEIGHT: ClusterChange["kind"][] = ["version", "voters", "restart", "leader"];

const placeOf = ({ file, line }: { file: string; line: number }): string => `${line} ${file}`;

/** Those whose first line came long after its writer's, oldest first. */
function lateComers(
  patterns: PatternSummary[],
  { clocks }: Outcome,
): { pattern: PatternSummary; cluster: string | null }[] {
  const began = (input: Input, writer: number): number | null => {
    const first = input.source.writers[writer]?.first;
    return first ? clocks.get(input)!.toUtc(first) : null;
  };
  return patterns.flatMap((pattern) => {
    const { input, writer, cluster } = pattern.uses.find(({ first }) => first === pattern.first)!;
    const isLate = pattern.first.dated && pattern.first.at - (began(input, writer) ?? Infinity) >= SETTLED_AFTER;
    return isLate && pattern.complete && pattern.level ? { pattern, cluster } : [];
  });
}

/** `changes` and `newPatterns` are those of the incident's cluster. */
export function leadUpTo(
  { id: incident, start }: Incident,
  changes: ClusterChange[],
  newPatterns: Pick<PatternSummary, "text" | "level" | "first">[],
): ChangeBefore[] {
  if (start === null) return [];
  const began = Date.parse(start);
  const isWithin = (at: number, window: number): boolean => at < began && at >= began - window;
  const recent = changes.filter(({ marks }) => isWithin(marks[0]!.at, CHANGES_WITHIN));
  const near = foldRepeats(recent.sort((a, b) => a.marks[0]!.at - b.marks[0]!.at))
    .reverse()
    .sort((a, b) => BY_WEIGHT.indexOf(a.kind) - BY_WEIGHT.indexOf(b.kind))
    .slice(0, MOST_CHANGES);
  const fresh = newPatterns
    .filter(({ first }) => isWithin(first.at, PATTERNS_WITHIN))
    .sort((a, b) => severityOf(b.level) - severityOf(a.level))
    .slice(0, MOST_PATTERNS)
    .map(({ text, first }) => ({ kind: "pattern" as const, summary: `"${text}" was first logged`, marks: [first] }));
  return [...near, ...fresh]
    .sort((a, b) => a.marks.at(-1)!.at - b.marks.at(-1)!.at)
    .map(({ kind, summary, marks }) => ({
      incident,
      kind,
      summary,
      secondsBefore: (began - marks.at(-1)!.at) / 1000,
      evidence: marks.map(evidenceAt),
    }));
}

export function changesBefore(run: Outcome, incidents: Incident[], patterns: PatternSummary[]): ChangeBefore[] {
  if (incidents.length === 0) return [];
  const changes = groupBy(clusterChangesOf(run), ({ cluster }) => cluster);
  const quoted = new Set(incidents.flatMap(({ evidence }) => evidence.map(placeOf)));
  const unquoted = patterns.filter(({ first }) => !quoted.has(placeOf(first)));
  const newPatterns = groupBy(lateComers(unquoted, run), ({ cluster }) => cluster);
  return incidents.flatMap((incident) => {
    const fresh = (newPatterns.get(incident.cluster) ?? []).map(({ pattern }) => pattern);
    return leadUpTo(incident, changes.get(incident.cluster) ?? [], fresh);
  });
}
