// Runs a user's rule as it would have run in the past: the views end at that moment, and `now()` is that moment.
import { InputError } from "../../support/errors.js";
import { applyRule, type ReplayStep, type SqlRule } from "../../alerts/index.js";
import { isoTime } from "../../pipelines/diagnosis/times.js";
import { duration } from "../../support/words.js";
import { rowObjects } from "../library.js";
import { runQuery } from "../run.js";
import { filesQuery, patternsQuery } from "../tables/logs.js";
import { admitRemote } from "./guard.js";
import { asSubquery, replaceInCode } from "./text.js";
import type { Database } from "../store/database.js";
import { checkColumns } from "../../alerts/rules.js";
import type { Incident } from "../../pipelines/diagnosis/report.js";

const MOST_RUNS = 5000;
const MOST_RUNS_FOR_A_REPORT = 500;
/** After a line, a rule runs this many more times, so that what it opened can end. Longer silences are skipped. */
const RUNS_INTO_SILENCE = 60;
const MOST_ROWS = 10_000;
const NOW = /\b(?:now|get_current_timestamp|transaction_timestamp)\s*\(\s*\)|\bcurrent_timestamp\b/;

interface View {
  name: string;
  columns: string[];
}

function viewAsOf({ name, columns }: View, at: string): string[] {
  if (name === "patterns") return [`patterns AS (${patternsQuery("(SELECT pattern, text FROM main.patterns)")})`];
  if (name === "files") return [`files AS (${filesQuery(`main.logs WHERE ts <= ${at}`)})`];
  if (columns.includes("ts")) return [`${name} AS NOT MATERIALIZED (FROM main.${name} WHERE ts <= ${at})`];
  if (!columns.includes("started_at")) return [];
  const changes = [
    ...["ended_at", "seconds"].map((column) => [column, `if(ended_at <= ${at}, ${column}, NULL)`]),
    ["open", `coalesce(ended_at > ${at}, open)`],
  ].flatMap(([column, value]) => (columns.includes(column!) ? `${value} AS ${column}` : []));
  return [`${name} AS (SELECT * REPLACE (${changes.join(", ")}) FROM main.${name} WHERE started_at <= ${at})`];
}

function asOf(sql: string, views: View[], now: number): string {
  const at = `TIMESTAMP '${isoTime(now).slice(0, -1)}'`;
  const query = asSubquery(replaceInCode(sql, NOW, `(${at}::TIMESTAMPTZ)`));
  const past = views.flatMap((view) => viewAsOf(view, at));
  return `${past.length > 0 ? `WITH ${past.join(", ")} ` : ""}SELECT * FROM ${query}`;
}

async function runTimes(database: Database, interval: number): Promise<number[]> {
  const times = await database.all<{ time: number }>(`
    WITH busy AS (SELECT DISTINCT ceil(epoch_ms(ts) / ${interval})::BIGINT AS step FROM logs WHERE ts IS NOT NULL)
    SELECT DISTINCT (step + later)::DOUBLE * ${interval} AS time FROM busy, range(${RUNS_INTO_SILENCE + 1}) t(later)
    WHERE step + later <= (SELECT max(step) FROM busy) ORDER BY time`);
  return times.map(({ time }) => time);
}

export async function ruleTimeline(
  database: Database,
  rule: SqlRule,
  warn: (text: string) => void,
  mostRuns = MOST_RUNS,
): Promise<ReplayStep[]> {
  const views = await database.all<View>(`
    SELECT table_name AS name, list(column_name) AS columns FROM information_schema.columns
    WHERE table_schema = 'main' GROUP BY ALL ORDER BY name`);
  const usual = Math.round(rule.intervalSeconds * 1000);
  let interval = usual;
  let times = await runTimes(database, interval);
  while (times.length > mostRuns) {
    interval *= 2;
    times = await runTimes(database, interval);
  }
  if (interval > usual) warn(`rule ${rule.name}: the logs are long, so it runs every ${duration(interval)}`);
  const blame = (error: Error): never => {
    throw new InputError(`rule ${rule.name}: ${error.message}`);
  };
  await admitRemote(database, rule.sql).catch(blame);
  const moments: ReplayStep[] = [];
  // Lines without a time count only in the last run, which is the only one if no line has any.
  for (const now of times.length > 0 ? times : [Date.now()]) {
    const sql = asOf(rule.sql, now < (times.at(-1) ?? now) ? views : [], now);
    const result = await runQuery(database, { sql }, { maxRows: MOST_ROWS }).catch(blame);
    checkColumns(rule, result.columns);
    moments.push({ now, incidents: applyRule(rule, rowObjects(result), moments.at(-1)?.incidents ?? [], now) });
  }
  return moments;
}

/** The incidents that the rules would have opened over these logs, as they stood at `until` or at the end. */
export async function ruleIncidents(
  database: Database,
  rules: SqlRule[],
  warn: (text: string) => void,
  until = Infinity,
): Promise<Incident[]> {
  const incidents: Incident[] = [];
  for (const rule of rules) {
    const moments = await ruleTimeline(database, rule, warn, MOST_RUNS_FOR_A_REPORT);
    incidents.push(...(moments.findLast(({ now }) => now <= until)?.incidents ?? []));
  }
  return incidents;
}
