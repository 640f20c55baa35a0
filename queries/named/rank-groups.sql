-- The parts of the runs' paths, ranked by how many more affected runs have them than chance would give.
-- $text = 'etcdserver: leader changed': the text to count
-- $min_lines = '3': a run is affected if it has this many distinct lines with the text
-- $part = '[A-Za-z][A-Za-z0-9]*': a regular expression for the parts of a path
WITH folders AS (
  SELECT file, parse_dirpath(file, 'forward_slash') AS run FROM files GROUP BY file
), found AS (
  -- DuckDB looks for a text by its first character, so its tail from a rare one is quicker to find.
  SELECT file, raw FROM logs WHERE contains(raw, regexp_extract($text, '[bjkqvwxyzA-Z].*')) AND contains(raw, $text)
), runs AS (
  SELECT run, count(DISTINCT raw) AS lines, lines >= $min_lines::BIGINT AS is_affected
  FROM folders LEFT JOIN found USING (file)
  GROUP BY run
), overall AS (
  SELECT count(*) AS all_runs, count(*) FILTER (is_affected) AS all_affected FROM runs
), parts AS (
  SELECT part, count(*) AS runs, count(*) FILTER (is_affected) AS affected, sum(lines) AS lines
  FROM (SELECT unnest(list_distinct(regexp_extract_all(run, $part))) AS part, * FROM runs)
  GROUP BY part
)
SELECT part, runs, affected,
  round(100 * affected / runs) AS affected_percent,
  round(100 * (all_affected - affected) / (all_runs - runs)) AS others_percent,
  lines
FROM parts, overall
WHERE runs < all_runs
ORDER BY affected - runs * all_affected / all_runs DESC, lines DESC, part
