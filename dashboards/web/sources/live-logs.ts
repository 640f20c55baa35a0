// Unpacking a line's text is what costs, so lines are chosen without it, and only the chosen are read.
import { groupBy } from "../../../pipelines/collections.js";
import type { LogLine } from "../../html/data.js";
import { maskLine } from "../../html/mask-line.js";
import { stepFor } from "../model/time.js";
import type { Api } from "./api.js";
import { levelsFrom, PAGE, UNDATED, type Bucket, type Histogram, type LogFilter, type Source } from "./source.js";

type Values = Record<string, string | number>;

const COLUMNS = "ts, cluster, node, level, file, line";
const AT = `epoch_ms(nullif($at::BIGINT, ${UNDATED}))`;
const atLeast = (level: string): string => `level IN ('${levelsFrom(level).join("', '")}')`;

function where({ cluster, node, level, text, from, to }: LogFilter): [string, Values] {
  const tests: [string, string | number | undefined, string][] = [
    ["cluster", cluster, "cluster = $cluster"],
    ["node", node, "node = $node"],
    ["text", text?.toLowerCase(), "contains(lower(raw), $text)"],
    ["since", from, "ts >= epoch_ms($since::BIGINT)"],
    ["until", to, "ts < epoch_ms($until::BIGINT)"],
  ];
  const given = tests.filter(([, value]) => value !== undefined && value !== "");
  return [
    [level ? atLeast(level) : "true", ...given.map(([, , test]) => test)].join(" AND "),
    Object.fromEntries(given.map(([name, value]) => [name, value!])),
  ];
}

export function liveLogs(api: Api): Pick<Source, "logs" | "histogram" | "around"> {
  async function withText(lines: Omit<LogLine, "raw">[]): Promise<LogLine[]> {
    if (lines.length === 0) return [];
    // Each stretch of near line numbers is one scan that skips all other blocks.
    const stretches = [...groupBy(lines, ({ line }) => Math.floor(line / 50_000)).values()];
    const values: Values = {};
    const scans = stretches.map((near, n) => {
      const numbers = near.map(({ line }) => line);
      values[`files${n}`] = JSON.stringify([...new Set(near.map(({ file }) => file))]);
      return `SELECT file, line, left(raw, 16001) AS raw FROM logs
        WHERE line BETWEEN ${Math.min(...numbers)} AND ${Math.max(...numbers)} AND line IN (${numbers.join()})
          AND file IN (SELECT unnest($files${n}::JSON::VARCHAR[]))`;
    });
    const { rows } = await api.sql<LogLine>(scans.join(" UNION ALL "), values);
    const texts = new Map(rows.map(({ file, line, raw }) => [`${line} ${file}`, raw]));
    return lines.map((each) => ({ ...each, raw: maskLine(texts.get(`${each.line} ${each.file}`) ?? "") }));
  }

  return {
    async logs(filter, side, { at, file, line }) {
      const [test, values] = where(filter);
      const [beyond, order, undated] = side === "after" ? [">", "ASC", "FIRST"] : ["<", "DESC", "LAST"];
      // Undated lines sort first, which settles it when only one side of the comparison has a time.
      const whenOneIsUndated = (side === "after") === (at === UNDATED);
      const { rows } = await api.sql<Omit<LogLine, "raw">>(
        `SELECT ${COLUMNS} FROM logs WHERE ${test} AND CASE
           WHEN ts IS NOT DISTINCT FROM ${AT} THEN (file, line) ${beyond} ($file::VARCHAR, $line::BIGINT)
           ELSE coalesce(ts ${beyond} ${AT}, ${whenOneIsUndated}) END
         ORDER BY ts ${order} NULLS ${undated}, file ${order}, line ${order} LIMIT ${PAGE}`,
        { ...values, at, file, line },
      );
      return withText(side === "after" ? rows : rows.reverse());
    },

    async histogram(filter): Promise<Histogram> {
      const [test, values] = where(filter);
      // The bars' width ignores the search, which would read every line's text once more.
      const [coarse, coarseValues] = where({ ...filter, text: undefined });
      const span = await api.sql<{ length: number | null }>(
        `SELECT epoch_ms(max(ts)) - epoch_ms(min(ts)) AS length FROM logs WHERE ${coarse}`,
        coarseValues,
      );
      const width = stepFor(span.rows[0]!.length ?? 0, 120);
      const { rows } = await api.sql<Bucket | { at: null; lines: number }>(
        `SELECT epoch_ms(ts) // ${width} * ${width} AS "at", count(*) AS lines, count(*) FILTER (${atLeast("warn")}) AS problems
         FROM logs WHERE ${test} GROUP BY 1 ORDER BY 1`,
        values,
      );
      const buckets = rows.filter((row): row is Bucket => row.at !== null);
      return { width, buckets, undated: rows.find(({ at }) => at === null)?.lines ?? 0 };
    },

    async around(file, line, reach) {
      const { rows } = await api.sql<LogLine>(
        `SELECT ${COLUMNS}, left(raw, 16001) AS raw FROM logs
         WHERE file = $file AND line BETWEEN $first::BIGINT AND $last::BIGINT ORDER BY line`,
        { file, first: line - reach, last: line + reach },
      );
      return rows.map((row) => ({ ...row, raw: maskLine(row.raw) }));
    },
  };
}
