import { maskSecrets } from "../../../support/secrets.js";
import { barWidthFor } from "../model/histogram.js";
import { sumByPattern, type PatternCount, type PatternCounts } from "../model/patterns.js";
import { LEVELS, type DataSource } from "../model/source.js";
import type { ServerApi } from "./api.js";
import { barOf, type Ask, type Condition, type SearchRange } from "./stretches.js";

/** Of one stretch. With a span for each bar, more would near the server's limit on an answer's size. */
const MOST_PATTERNS = 1500;
const LEVEL_LIST = `['${LEVELS.join("', '")}']`;

/** Adds the lines of a stretch that meet `condition` to those counted so far. */
export async function addPatterns(
  sofar: PatternCounts,
  ask: Ask,
  { times }: SearchRange,
  { test, values }: Condition,
): Promise<PatternCounts> {
  const width = barWidthFor(times ? times.to - times.from : 0);
  const rows = await ask<PatternCount>(
    `SELECT pattern AS id, ${LEVEL_LIST}[max(severity)] AS level, sum(n)::BIGINT AS lines,
       CASE WHEN min(lowest) = max(highest) THEN any_value(node) END AS node,
       coalesce(list({'from': earliest, 'to': latest, 'count': n}) FILTER (earliest IS NOT NULL), []) AS spans
     FROM (
       SELECT pattern, list_position(${LEVEL_LIST}, level) AS severity, count(*) AS n,
         any_value(node) AS node, min(hash(node)) AS lowest, max(hash(node)) AS highest,
         epoch_ms(min(ts)) AS earliest, epoch_ms(max(ts)) AS latest
       FROM logs WHERE ${test} AND pattern IS NOT NULL GROUP BY pattern, level, ${barOf(width)})
     GROUP BY pattern ORDER BY max(severity) DESC NULLS LAST, lines DESC LIMIT ${MOST_PATTERNS}`,
    values,
  );
  return { patterns: sumByPattern([...sofar.patterns, ...rows]), isCut: sofar.isCut || rows.length === MOST_PATTERNS };
}

export function patternTextsFrom(api: Pick<ServerApi, "sql">): DataSource["patternTexts"] {
  const known = new Map<string, string>();
  return async (ids) => {
    const missing = ids.filter((id) => !known.has(id));
    if (missing.length === 0) return known;
    const { rows } = await api.sql<{ pattern: string; text: string | null }>(
      "SELECT pattern, text FROM pattern_texts WHERE pattern IN (SELECT unnest(string_split($ids, ',')))",
      { ids: missing.join() },
    );
    for (const { pattern, text } of rows) known.set(pattern, maskSecrets(text ?? ""));
    return known;
  };
}
