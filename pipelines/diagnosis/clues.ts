// Ranks what no incident explains, so that a report on a failing log is never empty-handed.
import { anyOf } from "../../ingest/failures/phrases.js";
import type { Input } from "../../ingest/input.js";
import { severityOf } from "../../ingest/line.js";
import { groupBy, unique } from "../../support/collections.js";
import { listOf } from "../../support/words.js";
import type { Outcome } from "../engine/replay.js";
import { ordinalOf, type Mark } from "../state/observation.js";
import { signsOf, type Candidate, type CountedPattern, type Sign, type Surroundings } from "./clue-signs.js";
import type { PatternSummary } from "./patterns.js";
import type { Clue, Evidence, Incident } from "./report.js";
import { timeOf } from "./times.js";

export const MOST_CLUES = 10;
const MOST_WITHOUT_INCIDENT = 5;
/** Beside an incident, a clue has to weigh this much to be worth the reader's time. */
const WORTH_TELLING = 35;
/** A warning that came only while a process started weighs less than this. */
const FAINTEST = 10;
/** How many lines a supervisor's word of an exit may come after the process's last error. */
const LINES_BEFORE_EXIT = 6;

const EXIT = /process exited, code=\w+, status=[1-9]|^exited with code [1-9]|Exit code: (?:code=)?[1-9]/i;
const ADVISORY = anyOf(
  "^==> warning|deprecat|recommended|insecure|not secure|not cryptographically|is not configured|skipping (?:api|external)",
  "bootstrap(?:_expect| mode| = |expect)|only enable if|will be removed|wider permissions|trailing forward slash",
  "no known peers|heartbeat timeout (?:from \\S{1,80} )?reached, starting|get previous log|rejected, sending older",
  "healthz returned error|unable to get apiserver pid",
  "without a leave|already started|failed with result '(?:exit-code|signal)'|entered failed state",
);

type LogsAround = Omit<Surroundings, "incidentStarts">;

interface RankedClue {
  weight: number;
  clue: Clue;
  pattern: CountedPattern;
}

interface Scope {
  since?: number;
  until?: number;
  isExcerpt?: boolean;
}

const placeOf = ({ file, line }: { file: string; line: number }): string => `${line} ${file}`;

function candidateOf(pattern: CountedPattern, exits: Mark[]): Candidate {
  const failures = pattern.uses.flatMap(({ failure }) => failure ?? []);
  const [failure] = failures;
  const precedes = (exit: Mark): boolean =>
    [pattern.first, pattern.last].some((mark) => {
      const distance = ordinalOf(exit) - ordinalOf(mark);
      return mark.file === exit.file && distance > 0 && distance <= LINES_BEFORE_EXIT;
    });
  const isHarmless =
    ADVISORY.test(pattern.first.text) || failure?.activity === "optional" || failure?.reason === "canceled";
  const isError = failure?.level === "error" || failure?.level === "fatal";
  return {
    ...pattern,
    reason: failure?.reason,
    isLastWords: !isHarmless && (failures.some(({ ends }) => ends) || (isError && exits.some(precedes))),
    isHarmless,
    isTransient: pattern.uses.every(({ transient, count }) => transient === count),
  };
}

/** An incident quotes it, a rule has read it for an incident of that time, or it has an incident's reason and target. */
function explainedBy(incidents: Incident[], isExcerpt: boolean): (pattern: Candidate) => boolean {
  const quoted = new Set(incidents.flatMap(({ evidence }) => evidence.map(placeOf)));
  const targets = new Set(incidents.map(({ facts }) => `${String(facts.reason)} ${String(facts.target)}`));
  const byCluster = groupBy(incidents, ({ cluster }) => cluster);
  return ({ first, last, uses, known, count, isLastWords }) => {
    if (quoted.has(placeOf(first)) || quoted.has(placeOf(last))) return true;
    return uses.some(({ failure, cluster }) => {
      if (failure && targets.has(`${failure.reason} ${failure.target ?? null}`) && failure.reason !== "unknown")
        return true;
      return (
        !isExcerpt &&
        known === count &&
        !isLastWords &&
        (byCluster.get(cluster ?? "") ?? []).some((each) => overlaps(each, first, last))
      );
    });
  };
}

function overlaps({ start, end }: Incident, first: Mark, last: Mark): boolean {
  if (!start || !first.dated) return true;
  return last.at >= Date.parse(start) && first.at <= (end ? Date.parse(end) : Infinity);
}

function logsAround(patterns: PatternSummary[]): (pattern: PatternSummary) => LogsAround {
  const uses = patterns.flatMap((pattern) => pattern.uses);
  const periods = new Map<Input, { from: number; to: number }>();
  for (const { input, first, last } of uses.filter((use) => use.first.dated && use.last.dated)) {
    const { from, to } = periods.get(input) ?? { from: Infinity, to: -Infinity };
    periods.set(input, { from: Math.min(from, first.at), to: Math.max(to, last.at) });
  }
  const byCluster = groupBy(uses, ({ cluster }) => cluster);
  const peers = new Map([...byCluster].map(([cluster, all]) => [cluster, unique(all.map(({ node }) => node)).length]));
  return ({ uses: [use] }) => ({
    period: periods.get(use!.input),
    peers: peers.get(use!.cluster) ?? 0,
  });
}

function evidenceOf({ first, last, uses }: Candidate): Evidence[] {
  const whole = uses.find((use) => placeOf(use.first) === placeOf(first))?.failure?.text;
  const marks = placeOf(first) === placeOf(last) ? [first] : [first, last];
  return marks.map((mark) => ({
    file: mark.file,
    line: mark.line,
    text: (mark === first && whole) || mark.text,
    time: timeOf(mark),
  }));
}

/** What would make another clue stand out is no reason to call this one routine. */
function whyRoutine(signs: Sign[]): string {
  const [because, despite] = [-1, 1].map((side) =>
    listOf(signs.flatMap(({ weight, why }) => (why && Math.sign(weight) === side ? why : []))),
  );
  if (!because && !despite) return "Probably routine: nothing makes it stand out";
  return `Probably routine${because && `: ${because}`}${despite && `, though ${despite}`}`;
}

function rank(candidate: Candidate, around: Surroundings, isExcerpt: boolean): RankedClue {
  const signs = signsOf(candidate, around);
  const weight = signs.reduce((sum, sign) => sum + sign.weight, 0);
  const { text, level, count, first, last, nodes, reason, isHarmless } = candidate;
  const isNotable = around.incidentStarts.length > 0 || signs.some(({ alarms }) => alarms);
  // Somebody chose an excerpt's lines, but any program's start-up has a warning or two.
  const wasChosen =
    isExcerpt && (level !== "warn" || (weight >= FAINTEST && candidate.uses.some(({ system }) => system !== null)));
  const routine = isHarmless || !(wasChosen || (isNotable && weight >= WORTH_TELLING));
  const reasons = signs.flatMap(({ why }) => why ?? []);
  const otherwise = `it is ${level === "warn" ? "a warning" : "an error"} that no incident explains`;
  const why = listOf(reasons) || otherwise;
  const clue: Clue = {
    pattern: text,
    level: level ?? null,
    count,
    first: timeOf(first),
    last: timeOf(last),
    nodes,
    reason: reason ?? null,
    why: routine ? whyRoutine(signs) : why[0]!.toUpperCase() + why.slice(1),
    routine,
    evidence: evidenceOf(candidate),
  };
  return { weight, clue, pattern: candidate };
}

export function mostTellingFirst(a: Omit<RankedClue, "pattern">, b: Omit<RankedClue, "pattern">): number {
  return Number(a.clue.routine) - Number(b.clue.routine) || b.weight - a.weight;
}

export function rankClues<Pattern extends CountedPattern>(
  patterns: Pattern[],
  incidents: Incident[],
  around: (pattern: Pattern) => LogsAround,
  { since = -Infinity, until = Infinity, isExcerpt = false }: Scope = {},
): RankedClue[] {
  const exits = patterns.filter(({ first }) => EXIT.test(first.text));
  const exitMarks = exits.flatMap(({ uses }) => uses.flatMap(({ first, last }) => [first, last]));
  const isExplained = explainedBy(incidents, isExcerpt);
  const incidentStarts = incidents.flatMap(({ kind, start, causedBy }) =>
    start && causedBy.length === 0 ? { kind, at: Date.parse(start) } : [],
  );
  const ranked = patterns
    .filter(
      ({ level, uses, first }) =>
        severityOf(level) >= severityOf("warn") || uses.some(({ failure }) => failure) || EXIT.test(first.text),
    )
    .filter(({ first, last }) => !first.dated || (last.at >= since && first.at <= until))
    .flatMap((pattern) => {
      const candidate = candidateOf(pattern, exitMarks);
      return isExplained(candidate) ? [] : rank(candidate, { ...around(pattern), incidentStarts }, isExcerpt);
    })
    .filter(({ weight, clue }) => incidents.length === 0 || (!clue.routine && (isExcerpt || weight >= WORTH_TELLING)))
    .sort(mostTellingFirst);
  return ranked.slice(0, incidents.length > 0 ? MOST_CLUES : MOST_WITHOUT_INCIDENT);
}

export function findClues(
  { isExcerpt }: Outcome,
  patterns: PatternSummary[],
  incidents: Incident[],
  range: Pick<Scope, "since" | "until">,
): Clue[] {
  return rankClues(patterns, incidents, logsAround(patterns), { ...range, isExcerpt }).map(({ clue }) => clue);
}
