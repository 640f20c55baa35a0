// A line is stored as it was written. Whose it is, and what its time is in UTC, can change with every later load.
import { EXPORTED_OPENING } from "../../ingest/envelopes/exported.js";
import type { Input } from "../../ingest/input.js";
import type { ResolvedClock } from "../../ingest/time/resolve.js";
import type { Clock } from "../../ingest/time/stamps.js";
import { ZONE_STEP } from "../../ingest/time/zones.js";
import { ownersOf, type Owner } from "../../pipelines/diagnosis/patterns.js";
import type { Replay } from "../../pipelines/engine/replay.js";
import { toJson, type Database } from "../store/database.js";
import type { StoredInput } from "../store/parses.js";
import { NUMBER, TEXT } from "./table.js";
import { ZONE_STEP_SQL } from "./timed-lines.js";

const NOBODY = -1;

export const LOG_LOOKUPS = {
  writers: { source: "INTEGER", writer: "INTEGER", cluster: TEXT, node: TEXT, system: TEXT },
  shifts: { source: "INTEGER", clock: TEXT, step: NUMBER, shift: NUMBER },
};

/** What users see in place of a stored value. */
export const UNDERSTOOD_AS: Record<string, string> = { known: "message", formatted: "header" };
const RENAMINGS = Object.entries(UNDERSTOOD_AS).map(([stored, shown]) => `WHEN '${stored}' THEN '${shown}'`);
const UNDERSTOOD = `CASE understood ${RENAMINGS.join(" ")} ELSE understood END`;

const MESSAGE = "coalesce(message, substr(raw, message_at + 1, length(raw) - message_at - message_tail))";

/**
 * An export's lines are stored in the order of time, and each begins with its line in the file. A store without any
 * keeps the plain column, by which DuckDB can skip blocks.
 */
export async function createFileLineMacro(database: Database): Promise<void> {
  const exports = await database.all("SELECT 1 FROM internal.sources WHERE starts_with(head, $1)", [EXPORTED_OPENING]);
  const exported = `CASE WHEN starts_with(raw, '${EXPORTED_OPENING}') THEN try_cast(split_part(raw, ' ', 2) AS BIGINT) END`;
  const line = exports.length > 0 ? `coalesce(${exported}, line)` : "line";
  await database.run(`CREATE OR REPLACE MACRO derived.file_line(raw, line) AS ${line}`);
}

/** `s` has the line's file, `w` its writer, and `pattern` is the ID to show. */
export const logColumns = (pattern: string): string => `
  ts, w.cluster, w.node, w.system, level, logger, ${MESSAGE} AS message,
  raw, s.file, derived.file_line(raw, line) AS line, ${UNDERSTOOD} AS understood,
  ${pattern} AS pattern, derived.fields_of(raw, ${MESSAGE}) AS fields`;

/**
 * An ID is printed once for each pattern, not for each line, and a condition on it skips the blocks that lack it.
 * DuckDB leaves out the last join where a query has no use for it, as long as that is to a grouping by its key.
 */
export const LOGS_VIEW = `
  CREATE OR REPLACE VIEW logs AS SELECT ${logColumns("p.shown")}
  FROM derived.timed_lines l
  JOIN internal.sources s ON s.id = l.source
  LEFT JOIN derived.writers w ON w.source = l.source AND w.writer = l.writer
  LEFT JOIN (
    SELECT id, any_value(printf('%012x', coalesce(wider, id))) AS shown
    FROM internal.patterns LEFT JOIN derived.merges USING (id) GROUP BY id) p ON p.id = l.pattern`;

/** Sums up `lines`, a relation with the columns of `logs`. */
export const filesQuery = (lines: string): string => `
  SELECT file, cluster, node, count(*) AS lines, min(ts) AS first_seen, max(ts) AS last_seen FROM ${lines} GROUP BY ALL`;

/** As `filesQuery("logs")`, but four times as quick, since it counts before it joins. */
export const FILES_VIEW = `
  CREATE OR REPLACE VIEW files AS
  SELECT s.file, w.cluster, w.node, sum(l.lines)::BIGINT AS lines, min(oldest) AS first_seen, max(newest) AS last_seen
  FROM (
    SELECT source, writer, count(*) AS lines, min(ts) AS oldest, max(ts) AS newest
    FROM derived.timed_lines GROUP BY ALL) l
  JOIN internal.sources s ON s.id = l.source
  LEFT JOIN derived.writers w ON w.source = l.source AND w.writer = l.writer
  GROUP BY ALL`;

const LEVELS = "['trace', 'debug', 'info', 'warn', 'error', 'fatal']";

/** Sums up `logs`. `texts` is a relation of each `pattern` and its `text`. */
export const patternsQuery = (texts: string): string => `
  SELECT pattern, text, ${LEVELS}[severity] AS level, lines, nodes, first_seen, last_seen, first.file, first.line
  FROM (
    SELECT pattern, max(list_position(${LEVELS}, level)) AS severity, count(*) AS lines,
      list_sort(coalesce(list(DISTINCT node) FILTER (node IS NOT NULL), [])) AS nodes,
      min(ts) AS first_seen, max(ts) AS last_seen, min({'ts': ts, 'file': file, 'line': line}) AS first
    FROM logs WHERE pattern IS NOT NULL GROUP BY pattern)
  LEFT JOIN ${texts} USING (pattern)`;

export const PATTERNS_VIEW = `
  CREATE OR REPLACE VIEW pattern_texts AS
  SELECT printf('%012x', coalesce(wider, id)) AS pattern, min(coalesce(m.text, p.text)) AS text
  FROM internal.patterns p LEFT JOIN derived.merges m USING (id) GROUP BY ALL;
  CREATE OR REPLACE VIEW patterns AS ${patternsQuery("pattern_texts")}`;

const idOf = (input: Input): number => (input as StoredInput).id;
const scopeOf = (input: Input): string => input.override.scope ?? "default";

/** Lines that nothing recognises still belong to the cluster and node that they were sent as. */
function orAsSent({ cluster, node, system }: Owner, { override }: Input): Owner {
  if (cluster !== null) return { cluster, node, system };
  const scope = override.scope === "default" ? undefined : override.scope;
  return { cluster: override.cluster ?? scope ?? null, node: node ?? override.node ?? null, system };
}

export function writerRows({ directory, inputs }: Pick<Replay, "directory" | "inputs">): object[] {
  const ownerOf = ownersOf({ directory });
  return inputs.flatMap((input) =>
    [NOBODY, ...input.source.writers.map(({ index }) => index)].map((writer) => ({
      scope: scopeOf(input),
      source: idOf(input),
      file: input.source.file,
      writer,
      ...orAsSent(ownerOf(input, writer), input),
    })),
  );
}

/** What to add to a time without a zone or year. It is the same throughout a quarter of an hour. */
export function shiftRow(input: Input, { toUtc }: ResolvedClock, clock: Clock, step: number): object {
  const time = step * ZONE_STEP;
  return { scope: scopeOf(input), source: idOf(input), clock, step, shift: toUtc({ time, clock })! - time };
}

export async function shiftRows(
  database: Database,
  { inputs, clocks }: Pick<Replay, "inputs" | "clocks">,
): Promise<object[]> {
  const byId = new Map(inputs.map((input) => [idOf(input), input]));
  const steps = await database.all<{ source: number; clock: Clock; step: bigint }>(
    `SELECT DISTINCT source, clock, ${ZONE_STEP_SQL} AS step FROM internal.lines
     WHERE clock NOT IN ('zoned', 'none') AND source IN (SELECT unnest($1::JSON::INTEGER[]))`,
    [toJson([...byId.keys()])],
  );
  return steps.map(({ source, clock, step }) => {
    const input = byId.get(source)!;
    return shiftRow(input, clocks.get(input)!, clock, Number(step));
  });
}
