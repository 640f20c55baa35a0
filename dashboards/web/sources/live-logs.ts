// Every query reads one stretch of the store, so none nears the server's time limit.
import { groupBy } from "../../../support/collections.js";
import { HOUR, MINUTE } from "../../../support/durations.js";
import type { LogLine } from "../../html/data.js";
import { MASKED_LENGTH, maskLine } from "../../html/mask-line.js";
import { barWidthFor, inBars, PROBLEMS } from "../model/histogram.js";
import type { PatternCounts } from "../model/patterns.js";
import { grainOf, rangeOf } from "../model/time.js";
import type { ServerApi, Values } from "./api.js";
import {
  END,
  logKeyOf,
  levelsFrom,
  PAGE,
  type Bucket,
  type Histogram,
  type LogFilter,
  type DataSource,
} from "../model/source.js";
import { liveChanges } from "./live-changes.js";
import { liveClues } from "./live-clues.js";
import { addPatterns, patternTextsFrom } from "./live-patterns.js";
import { watchSources } from "./new-lines.js";
import { cutByOutline, outlineFrom, within, type Outline } from "./outline.js";
import {
  ALL_LINES,
  barOf,
  datedPart,
  during,
  searchRangesOf,
  type Ask,
  type Condition,
  type SearchRange,
  type Walk,
} from "./stretches.js";

/** Lines in a stretch. Unpacking their text is what costs. */
interface Sizes {
  withText: number;
  withoutText: number;
}

/** No fewer than the store holds. The page keeps it current. */
export interface StoreSize {
  lines: number;
}

const SIZES: Sizes = { withText: 6_000_000, withoutText: 16_000_000 };
/** From more lines than this, a page is chosen without their text, and only the chosen are unpacked. */
const FEW = 50_000;
const FIRST_SHARE = 0.1;
const USUAL_DELAY = 10 * MINUTE;
const COLUMNS = "ts, cluster, node, level, file, line";
const RAW = `left(raw, ${MASKED_LENGTH + 1}) AS raw`;
const MATCH = "strpos(lower(raw), lower($text))";
/** A far match comes with enough on both sides for masking to know a secret near it. */
const RAW_WITH_MATCH = `CASE WHEN length(raw) > ${MASKED_LENGTH} AND ${MATCH} > ${MASKED_LENGTH * 0.75}
  THEN left(raw, ${MASKED_LENGTH / 4}) || ' … ' || substr(raw, ${MATCH} - ${MASKED_LENGTH / 4}, ${MASKED_LENGTH * 0.75})
  ELSE left(raw, ${MASKED_LENGTH + 1}) END AS raw`;

const among = (levels: string[]): string => `level IN ('${levels.join("', '")}')`;
const masked = (lines: LogLine[], needle?: string): LogLine[] =>
  lines.map((line) => ({ ...line, raw: maskLine(line.raw, needle) }));
const rawFor = ({ text }: LogFilter): string => (text ? RAW_WITH_MATCH : RAW);

const leavesOutLines = ({ cluster, node, level, text, pattern, hidden }: LogFilter): boolean =>
  [cluster, node, level, text, pattern, hidden].some(Boolean);

function where({ cluster, node, level, text, pattern, hidden }: LogFilter, stretch: Condition): Condition {
  const tests: [string, string | undefined, string][] = [
    ["cluster", cluster, "cluster = $cluster"],
    ["node", node, "node = $node"],
    ["pattern", pattern, "pattern = $pattern"],
    ["hidden", hidden?.join(), "coalesce(NOT list_contains(string_split($hidden, ','), pattern), true)"],
    // As a literal and in any case, at half the cost of lower().
    ["text", text, "regexp_matches(raw, $text, 'il')"],
  ];
  const given = tests.filter(([, value]) => value);
  return {
    test: [stretch.test, ...(level ? [among(levelsFrom(level))] : []), ...given.map(([, , test]) => test)].join(
      " AND ",
    ),
    values: { ...stretch.values, ...Object.fromEntries(given.map(([name, value]) => [name, value!])) },
  };
}

async function withText(ask: Ask, lines: LogLine[], stretch: SearchRange): Promise<LogLine[]> {
  if (lines.length === 0) return [];
  const values: Values = { ...stretch.values };
  // Each run of near line numbers is one scan that skips all other blocks.
  const scans = [...groupBy(lines, ({ line }) => Math.floor(line / FEW)).values()].map((near, n) => {
    const numbers = near.map(({ line }) => line);
    values[`files${n}`] = JSON.stringify([...new Set(near.map(({ file }) => file))]);
    return `SELECT file, line, ${RAW} FROM logs
      WHERE ${stretch.test} AND line BETWEEN ${Math.min(...numbers)} AND ${Math.max(...numbers)}
        AND line IN (${numbers.join()}) AND file IN (SELECT unnest($files${n}::JSON::VARCHAR[]))`;
  });
  const rows = await ask<LogLine>(scans.join(" UNION ALL "), values);
  const texts = new Map(rows.map(({ file, line, raw }) => [`${line} ${file}`, raw]));
  return lines.map((each) => ({ ...each, raw: texts.get(`${each.line} ${each.file}`) ?? "" }));
}

export function liveLogs(
  api: Pick<ServerApi, "sql" | "json">,
  stored: StoreSize,
  sizes = SIZES,
): Pick<
  DataSource,
  "logs" | "histogram" | "around" | "lastWritten" | "arrivals" | "patterns" | "patternTexts" | "clues" | "changesBefore"
> {
  let newest: number | undefined;
  const lastTimes = new Map<string, string>();

  function asking(signal?: AbortSignal): Ask {
    return async <Row>(query: string, values?: Values) => (await api.sql<Row>(query, values, signal)).rows;
  }

  const readOutline = outlineFrom(asking());
  const outlineIfSmall = async (): Promise<Outline | undefined> =>
    stored.lines < sizes.withoutText ? readOutline() : undefined;

  async function* walk(ask: Ask, { text, from, to }: LogFilter, start: Pick<Walk, "side" | "key" | "isSelective">) {
    const most = text ? sizes.withText : sizes.withoutText;
    const course = { most, ...start, from, to, newest: newest ?? Date.now() };
    const outline = await outlineIfSmall();
    let isAtEnd = start.key === END && to === undefined;
    for await (const stretch of searchRangesOf(ask, course, outline && cutByOutline(course, outline))) {
      if (isAtEnd && stretch.times) newest = stretch.times.to - 1;
      isAtEnd = false;
      yield stretch;
    }
  }

  /** The stretches in which to count, newest first: just one, if that is quick enough. */
  async function* toCount(ask: Ask, filter: LogFilter): AsyncIterable<SearchRange> {
    const start = { side: "before", key: END, isSelective: true } as const;
    const range = datedPart({ ...filter, ...start });
    const isShort = range.to - range.from <= HOUR && stored.lines < sizes.withoutText;
    const outline = isShort ? { ...range, lines: stored.lines } : await outlineIfSmall();
    if (!outline || (filter.text && outline.lines > sizes.withText)) return yield* walk(ask, filter, start);
    const test = filter.from === undefined && filter.to === undefined ? ALL_LINES : during(range);
    const times = within(range, outline);
    yield { test, values: {}, size: outline.lines, times, reached: { ...END, at: times.from } };
  }

  /** Grouping takes twice as long as counting, so the newest part of a large store is shown first. */
  async function* toGroup(ask: Ask, filter: LogFilter): AsyncIterable<SearchRange> {
    for await (const stretch of toCount(ask, filter)) {
      const { test, size, times } = stretch;
      if (test !== ALL_LINES || size < sizes.withText || !times) yield stretch;
      else {
        const cut = Math.floor(times.to - (times.to - times.from) * FIRST_SHARE);
        yield { ...stretch, test: `ts >= epoch_ms(${cut})`, times: { ...times, from: cut } };
        yield { ...stretch, test: `(ts < epoch_ms(${cut}) OR ts IS NULL)`, times: { ...times, to: cut } };
      }
    }
  }

  async function* histogram(filter: LogFilter, signal?: AbortSignal): AsyncIterable<Histogram> {
    const ask = asking(signal);
    const counts: (Bucket & { first: number; last: number })[] = [];
    let undated = 0;
    let coarsest = 1;
    for await (const stretch of toCount(ask, filter)) {
      const { times } = stretch;
      const { test, values } = where(filter, stretch);
      const grain = grainOf(barWidthFor(times ? times.to - times.from : 0));
      const rows = await ask<(typeof counts)[number] | { at: null; lines: number }>(
        `SELECT floor(epoch_ms(min(ts)) / ${grain})::BIGINT * ${grain} AS "at", count(*) AS lines,
           count(*) FILTER (${among(PROBLEMS)}) AS problems, epoch_ms(min(ts)) AS "first", epoch_ms(max(ts)) AS "last"
         FROM logs WHERE ${test} GROUP BY ${barOf(grain)}`,
        values,
      );
      counts.push(...rows.filter((row) => row.at !== null));
      undated += rows.find(({ at }) => at === null)?.lines ?? 0;
      if (rows.some(({ at }) => at !== null)) coarsest = Math.max(coarsest, grain);
      yield { ...inBars(counts, undated, coarsest), countedBackTo: stretch.reached.at };
    }
    const span = rangeOf(counts.flatMap(({ first, last }) => [first, last]));
    // What matches may be a moment of a long stretch, which deserves more than one bar.
    if (span && barWidthFor(span.to + 1 - span.from) < coarsest)
      for await (const finer of histogram({ ...filter, from: span.from, to: span.to + 1 }, signal)) {
        if (finer.countedBackTo === undefined) yield { ...finer, undated };
      }
    else yield inBars(counts, undated, coarsest);
  }

  /** A condition for the newest lines before `to`, as many as one query reads quickly. */
  async function historyBefore(ask: Ask, to?: number): Promise<string> {
    if (stored.lines < sizes.withoutText) return ALL_LINES;
    let size = 0;
    let from = to ?? 0;
    for await (const stretch of walk(ask, { to: to ?? END.at }, { side: "before", key: END, isSelective: true })) {
      from = stretch.times?.from ?? from;
      size += stretch.size;
      if (size >= sizes.withoutText / 4) break;
    }
    return `ts >= epoch_ms(${from})`;
  }

  return {
    histogram,
    clues: async (incidents, signal) => liveClues(asking(signal), await historyBefore(asking(signal)), incidents),

    async changesBefore({ start, ...incident }, incidents) {
      if (start === null) return [];
      return liveChanges(asking(), await historyBefore(asking(), Date.parse(start)), { ...incident, start }, incidents);
    },

    patternTexts: patternTextsFrom(api),

    async *patterns(filter, signal) {
      const ask = asking(signal);
      let counts: PatternCounts = { patterns: [], isCut: false };
      for await (const stretch of toGroup(ask, filter)) {
        counts = await addPatterns(counts, ask, stretch, where(filter, stretch));
        yield counts;
      }
    },

    async *logs(filter, side, key, signal) {
      const ask = asking(signal);
      const order = side === "after" ? "ASC" : "DESC";
      let wanted = PAGE;
      for await (const stretch of walk(ask, filter, { side, key, isSelective: leavesOutLines(filter) })) {
        const { test, values } = where(filter, stretch);
        const takesText = Boolean(filter.text) || stretch.size <= FEW;
        const rows = await ask<LogLine>(
          `SELECT ${COLUMNS}${takesText ? `, ${rawFor(filter)}` : ""} FROM logs WHERE ${test}
           ORDER BY ts ${order}, file ${order}, line ${order} LIMIT ${wanted}`,
          values,
        );
        const lines = masked(takesText ? rows : await withText(ask, rows, stretch), filter.text);
        wanted -= lines.length;
        const reached = wanted === 0 ? logKeyOf(lines.at(-1)!) : stretch.reached;
        yield {
          lines: side === "after" ? lines : lines.reverse(),
          reached,
          newest: stretch.times && stretch.times.to - 1,
        };
        if (wanted === 0) return;
      }
    },

    arrivals(filter) {
      const newLines = watchSources(api);
      return async (before, signal) => {
        const condition = await newLines(signal);
        if (!condition) return [];
        const { test, values } = where(filter, condition);
        const isEarly = Number.isFinite(before) ? `ts < epoch_ms(${before})` : "true";
        const isDue =
          filter.from === undefined ? `coalesce(${isEarly}, true)` : `${isEarly} AND ts >= epoch_ms(${filter.from})`;
        // Of a flood, each source keeps its last lines.
        const rows = await asking(signal)<LogLine>(
          `FROM (SELECT ${COLUMNS}, ${rawFor(filter)} FROM logs WHERE ${test} AND ${isDue}
                 ORDER BY row_number() OVER (PARTITION BY file ORDER BY line DESC) LIMIT ${PAGE})
           ORDER BY file, line`,
          values,
        );
        return masked(rows, filter.text);
      };
    },

    async lastWritten({ name, lastLineAt }) {
      // A line from the future would stretch the axis as its arrival did.
      const until = lastLineAt ?? new Date().toISOString();
      async function newestIn(times: string, since: string): Promise<string | null> {
        const [row] = await asking()<{ ts: string | null }>(
          `SELECT max(ts) AS ts FROM ${times} WHERE cluster = $name AND ts BETWEEN $since::TIMESTAMP AND $until::TIMESTAMP`,
          { name, since, until },
        );
        return row?.ts ?? null;
      }
      // Only the first answer about old logs reads more than the newest blocks.
      const recently = new Date(Date.parse(until) - USUAL_DELAY).toISOString();
      const last =
        (await newestIn("logs", lastTimes.get(name) ?? recently)) ??
        (await newestIn("(SELECT cluster, last_seen AS ts FROM files)", "-infinity"));
      if (last) lastTimes.set(name, last);
      return last;
    },

    async around(file, line, reach, text) {
      const rows = await asking()<LogLine>(
        `SELECT ${COLUMNS}, ${rawFor({ text })} FROM logs
         WHERE file = $file AND line BETWEEN $first::BIGINT AND $last::BIGINT ORDER BY line`,
        { file, first: line - reach, last: line + reach, ...(text && { text }) },
      );
      return masked(rows, text);
    },
  };
}
