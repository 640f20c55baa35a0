// What changed just before one of a server's incidents, from the views.
import type { Level } from "../../../ingest/line.js";
import { changesIn, PREAMBLE, type NodePast } from "../../../pipelines/diagnosis/cluster-changes.js";
import { CHANGES_WITHIN, leadUpTo, SETTLED_AFTER } from "../../../pipelines/diagnosis/lead-up.js";
import type { ChangeBefore, Incident } from "../../../pipelines/diagnosis/report.js";
import { History } from "../../../pipelines/state/history.js";
import type { Mark } from "../../../pipelines/state/observation.js";
import { groupBy } from "../../../support/collections.js";
import { maskSecretsIn } from "../../../support/secrets.js";
import { MOST_ROWS, START_EVENT } from "../../html/data.js";
import type { Ask } from "./stretches.js";

interface Row {
  at: number;
  file: string;
  line: number | null;
  node: string;
}

type Fact = Row &
  (
    | { type: "leader"; term: number | null }
    | { type: "configuration"; voters: string[] }
    | { type: "version"; version: string; component: string | null }
    | { type: "start"; stage: number }
  );

interface FirstLines {
  /** When each node's log begins. */
  nodes: Pick<Row, "node" | "at">[];
  patterns: (Row & { text: string; level: Level })[];
}

const markOf = ({ at, file, line }: Row): Mark => ({ at, dated: true, file, line: line ?? 0, text: "" });

/** Of what is older than the lead-up, only each node's last word matters. */
const factsBefore = (began: number): string => `
  FROM (
    SELECT * EXCLUDE (ts, cluster), epoch_ms(ts) AS "at" FROM (
      SELECT 'leader' AS type, started_at AS ts, cluster, file, line, node, term FROM leaders
      UNION ALL BY NAME
      SELECT 'configuration' AS type, ts, cluster, file, line, node, voters FROM configurations WHERE NOT inferred
      UNION ALL BY NAME
      SELECT 'version' AS type, ts, cluster, file, line, node, ltrim(fields->>'version', 'v') AS version,
        fields->>'component' AS component
      FROM events WHERE type = 'identity' AND version IS NOT NULL
      UNION ALL BY NAME
      SELECT 'start' AS type, ts, cluster, file, line, node, (fields->>'stage')::DOUBLE AS stage
      FROM events WHERE type = '${START_EVENT}')
    WHERE cluster = $cluster AND node IS NOT NULL AND ts < epoch_ms(${began})
    QUALIFY coalesce(
      lead(ts) OVER (PARTITION BY type, node, component ORDER BY ts, line) >= epoch_ms(${began - CHANGES_WITHIN}), true)
    ORDER BY ts DESC LIMIT ${MOST_ROWS})
  ORDER BY "at", line`;

const firstLinesAmong = (history: string, began: number): string => `
  WITH firsts AS (
    SELECT node, file, pattern, level, epoch_ms(min(ts)) AS "at", min(line) AS line FROM logs
    WHERE cluster = $cluster AND ${history} AND ts < epoch_ms(${began}) GROUP BY ALL)
  SELECT
    (SELECT coalesce(list(n), []) FROM (SELECT node, min("at") AS "at" FROM firsts GROUP BY node) n) AS nodes,
    (SELECT coalesce(list(p ORDER BY p."at"), []) FROM (
       SELECT DISTINCT ON (pattern) * FROM firsts JOIN pattern_texts USING (pattern) ORDER BY "at") p
     WHERE level IS NOT NULL AND "at" >= ${began - CHANGES_WITHIN}) AS patterns`;

function historyOf(facts: Fact[]): History {
  const history = new History();
  for (const fact of facts) {
    const [mark, { node }] = [markOf(fact), fact];
    if (fact.type === "leader") history.add({ type: "leader", mark, node, term: fact.term ?? undefined });
    if (fact.type === "configuration")
      history.add({
        type: "configuration",
        mark,
        node,
        members: fact.voters.map((name) => ({ name })),
        inferred: false,
      });
  }
  return history;
}

function pastOf(name: string, facts: Fact[], loggedSince: number): NodePast {
  // One start logs several lines, in rising stages.
  const starts = facts
    .filter((fact) => fact.type === "start")
    .filter(({ stage }, n, all) => stage <= (all[n - 1]?.stage ?? Infinity));
  return {
    name,
    restarts: starts.filter(({ at }, n) => n > 0 || at > loggedSince + PREAMBLE).map(markOf),
    versions: facts
      .filter((fact) => fact.type === "version")
      .map((fact) => ({ version: fact.version, component: fact.component ?? undefined, mark: markOf(fact) })),
  };
}

/** `history` is a condition on `ts`, for the lines among which a message must be missing to count as new. */
export async function liveChanges(
  ask: Ask,
  history: string,
  incident: Incident & { start: string },
  incidents: Incident[],
): Promise<ChangeBefore[]> {
  const { cluster } = incident;
  const began = Date.parse(incident.start);
  const [facts, [firsts]] = await Promise.all([
    ask<Fact>(factsBefore(began), { cluster }),
    ask<FirstLines>(firstLinesAmong(history, began), { cluster }),
  ]);
  const beginnings = new Map(firsts?.nodes.map(({ node, at }) => [node, at]));
  const loggedSince = (node: string): number => beginnings.get(node) ?? Infinity;
  const nodes = [...groupBy(facts, ({ node }) => node)].map(([name, own]) => pastOf(name, own, loggedSince(name)));
  const evidence = incidents.flatMap((each) => each.evidence);
  const newPatterns = (firsts?.patterns ?? [])
    .filter(({ node, at }) => at - loggedSince(node) >= SETTLED_AFTER)
    .filter(({ file, line }) => !evidence.some((quoted) => quoted.file === file && quoted.line === line))
    .map((row) => ({ text: row.text, level: row.level, first: markOf(row) }));
  return maskSecretsIn(leadUpTo(incident, changesIn(cluster, nodes, historyOf(facts)), newPatterns));
}
