// A server's clues. It keeps no tallies, so that intake pays nothing: they are counted from the stored lines on demand,
// and ranked as a report's are.
import { reasonOf } from "../../../ingest/failures/reasons.js";
import { soundsFailed } from "../../../ingest/failures/wordings.js";
import { severityOf, type Level, type Line } from "../../../ingest/line.js";
import { endsProcess } from "../../../ingest/parse/failure-lines.js";
import { apparentLevel } from "../../../ingest/patterns/statement.js";
import type { PatternTally } from "../../../ingest/tallies.js";
import type { CountedPattern } from "../../../pipelines/diagnosis/clue-signs.js";
import { MOST_CLUES, mostTellingFirst, rankClues } from "../../../pipelines/diagnosis/clues.js";
import { countInParts, type CountedSpan } from "../../../pipelines/diagnosis/counted-spans.js";
import type { Incident } from "../../../pipelines/diagnosis/report.js";
import type { Mark } from "../../../pipelines/state/observation.js";
import { groupBy } from "../../../support/collections.js";
import { SECOND } from "../../../support/durations.js";
import { maskSecretsIn } from "../../../support/secrets.js";
import { RATE_BARS, type PlottedClue } from "../../html/data.js";
import { CLUES_WITHIN, LEVELS } from "../model/source.js";
import { ALL_LINES, barOf, type Ask } from "./stretches.js";

const MOST_PATTERNS = 300;
const BURST = 5 * SECOND;
const LEVEL_LIST = `['${LEVELS.join("', '")}']`;

interface Occurrence {
  at: number | null;
  file: string;
  line: number;
}

/** A cluster's lines of one pattern. */
interface Counts {
  cluster: string | null;
  id: string;
  text: string | null;
  level: Level | null;
  count: number;
  known: number;
  isNew: boolean;
  nodes: string[];
  first: Occurrence;
  last: Occurrence;
  spans: CountedSpan[];
  /** The time that was counted, and how many of the cluster's nodes have a log. */
  from: number | null;
  to: number | null;
  peers: number;
}

interface Quote extends Omit<Occurrence, "at"> {
  raw: string;
  message: string;
  logger: string | null;
  failure: (NonNullable<PatternTally["failure"]> & { phase: string | null }) | null;
}

/** The view is quicker, but knows only the whole store. */
const filesAmong = (history: string): string =>
  history === ALL_LINES
    ? "files"
    : `(SELECT cluster, node, ts AS first_seen, ts AS last_seen FROM logs WHERE ${history})`;

/** A node whose clock is ahead must not move the others' lines out of the time that is counted. */
const countsAmong = (history: string): string => `
  WITH periods AS (
    SELECT cluster, count(node) AS peers, min(oldest) AS oldest,
      coalesce(max(newest) FILTER (newest < now()::TIMESTAMP + INTERVAL 1 MINUTE), min(newest)) AS finish,
      finish - to_milliseconds(${CLUES_WITHIN}) AS start
    FROM (SELECT cluster, node, min(first_seen) AS oldest, max(last_seen) AS newest FROM ${filesAmong(history)} GROUP BY ALL)
    GROUP BY cluster
  ), cells AS (
    SELECT p.cluster, pattern, node, file, level, understood, coalesce(ts >= start, true) AS is_recent, count(*) AS n,
      epoch_ms(min(ts)) AS earliest, epoch_ms(max(ts)) AS latest, min(line) AS lowest, max(line) AS highest,
      CASE WHEN is_recent THEN ${barOf(30 * SECOND)} END AS bar
    FROM logs l JOIN periods p ON l.cluster IS NOT DISTINCT FROM p.cluster
    WHERE ${history} AND pattern IS NOT NULL AND (level IS NULL OR level IN ('warn', 'error', 'fatal'))
    GROUP BY ALL
  ), bars AS (
    SELECT cluster, pattern, {'from': min(earliest), 'to': max(latest), 'count': sum(n)} AS span
    FROM cells WHERE bar IS NOT NULL GROUP BY cluster, pattern, bar
  ), sums AS (
    SELECT cluster, pattern, max(list_position(${LEVEL_LIST}, level)) AS severity, sum(n) AS count,
      coalesce(sum(n) FILTER (understood = 'message' AND level IS NOT NULL), 0) AS known,
      coalesce(list(DISTINCT node ORDER BY node) FILTER (node IS NOT NULL), []) AS nodes,
      min({'at': earliest, 'file': file, 'line': lowest}) AS "first",
      max({'at': latest, 'file': file, 'line': highest}) AS "last"
    FROM cells WHERE is_recent GROUP BY cluster, pattern
    ORDER BY severity DESC NULLS LAST, "last" DESC LIMIT ${MOST_PATTERNS})
  SELECT s.* EXCLUDE (pattern, severity), pattern AS id, text, ${LEVEL_LIST}[severity] AS level, peers,
    epoch_ms(greatest(oldest, start)) AS "from", epoch_ms(finish) AS "to",
    NOT EXISTS (FROM cells c WHERE NOT is_recent AND (c.cluster, c.pattern) IS NOT DISTINCT FROM (s.cluster, s.pattern)) AS "isNew",
    (SELECT coalesce(list(span ORDER BY span), []) FROM bars b
     WHERE (b.cluster, b.pattern) IS NOT DISTINCT FROM (s.cluster, s.pattern)) AS spans
  FROM sums s JOIN periods p ON s.cluster IS NOT DISTINCT FROM p.cluster LEFT JOIN pattern_texts USING (pattern)`;

const placeOf = ({ file, line }: Omit<Occurrence, "at">): string => `${line} ${file}`;

async function readQuotes(ask: Ask, lines: Occurrence[], history: string): Promise<Map<string, Quote>> {
  // The list of numbers lets DuckDB skip blocks.
  const wanted = `line IN (${lines.map(({ line }) => line).join()}) AND ${history}
    AND (file, line) IN (SELECT unnest(from_json($places, '[{"file":"VARCHAR","line":"BIGINT"}]'), recursive := true))`;
  const quotes = await ask<Quote>(
    `SELECT file, line, left(raw, 2000) AS raw, left(message, 2000) AS message, logger, failure
     FROM (FROM logs WHERE ${wanted}) LEFT JOIN (
       SELECT file, line, struct_pack(level, activity, target, reason, ends, phase, text := error) AS failure
       FROM failures WHERE ${wanted}) USING (file, line)`,
    { places: JSON.stringify(lines.map(({ file, line }) => ({ file, line }))) },
  );
  return new Map(quotes.map((quote) => [placeOf(quote), quote]));
}

/** In the store, a stack trace has the level of the line that it continues. */
function ownLevelOf(stored: Level | null, { raw, message, logger }: Quote): Level | undefined {
  const hasHeader = logger !== null || /warn|err|fatal|crit|panic/i.test(raw.replace(message, ""));
  return (hasHeader && stored) || apparentLevel({ message } as Line);
}

/** What is no cluster's has no row in `failures`. */
function failureOf(
  { failure, message }: Quote,
  level: Level | undefined,
  stored: Level | null,
): PatternTally["failure"] {
  if (failure) return failure;
  const isFailure = level ? severityOf(level) >= severityOf("warn") : stored === null && soundsFailed(message);
  const ends = endsProcess({ text: message, message, level, format: undefined });
  if (!isFailure && !ends) return undefined;
  return { level: level === "warn" ? "warn" : "error", reason: reasonOf(message), ends, text: message };
}

function patternOf(counts: Counts, quotes: Map<string, Quote>): CountedPattern[] {
  const { cluster, id, text, count, known, nodes, spans, isNew } = counts;
  const [opening, closing] = [quotes.get(placeOf(counts.first)), quotes.get(placeOf(counts.last))];
  // They have just expired.
  if (!opening || !closing) return [];
  const markOf = ({ at, file, line }: Occurrence, { raw }: Quote): Mark => ({
    at: at ?? Infinity,
    dated: at !== null,
    file,
    line,
    text: raw,
  });
  const [first, last] = [markOf(counts.first, opening), markOf(counts.last, closing)];
  const level = ownLevelOf(counts.level, opening);
  // The repeats of a burst have no row of their own.
  const ends = closing.failure || last.at - first.at > BURST ? [opening, closing] : [opening];
  const isTransient = ends.every(({ failure }) => failure?.phase === "starting" || failure?.phase === "stopping");
  const failure = failureOf(opening, level, counts.level);
  const use = { cluster, system: null, count, transient: isTransient ? count : 0, failure, first, last };
  return [{ id, text: text ?? "", level, count, known, first, last, spans, nodes, complete: isNew, uses: [use] }];
}

/** `history` is a condition on `ts`, for the lines among which a message must be missing to count as new. */
export async function liveClues(ask: Ask, history: string, incidents: Incident[]): Promise<PlottedClue[]> {
  const all = await ask<Counts>(countsAmong(history));
  if (all.length === 0) return [];
  const quotes = await readQuotes(
    ask,
    all.flatMap(({ first, last }) => [first, last]),
    history,
  );
  const ranked = [...groupBy(all, ({ cluster }) => cluster).values()].flatMap((counts) => {
    const { cluster, from, to, peers } = counts[0]!;
    const period = from === null || to === null ? undefined : { from, to };
    const isOfThatTime = ({ end }: Incident): boolean => end === null || Date.parse(end) >= (from ?? -Infinity);
    const near = incidents.filter((each) => each.cluster === cluster && isOfThatTime(each));
    const patterns = counts.flatMap((each) => patternOf(each, quotes));
    return rankClues(patterns, near, () => ({ period, peers })).map(({ weight, clue, pattern: { id, spans } }) => {
      const rate = period && spans.length > 0 ? countInParts(spans, { ...period, to: period.to + 1 }, RATE_BARS) : [];
      return { weight, clue: { ...clue, id, cluster, rate } };
    });
  });
  // A healthy cluster's routine warnings would distract from another's incident.
  const isCalm = !incidents.some(({ open }) => open);
  const best = ranked
    .filter(({ clue }) => isCalm || !clue.routine)
    .sort(mostTellingFirst)
    .slice(0, MOST_CLUES);
  return maskSecretsIn(best.map(({ clue }) => clue));
}
