-- Runs ranked by their distinct lines with etcd's two client errors. A run is a folder.
-- $changed = 'etcdserver: leader changed': the text counted as leader_changed
-- $timeout = 'etcdserver: request timed out': the text counted as request_timed_out
WITH runs AS (
  SELECT file, coalesce(nullif(parse_dirpath(file, 'forward_slash'), ''), '.') AS run FROM files GROUP BY file
), found AS (
  -- DuckDB looks for a text by its first character, so its tail from a rare one is quicker to find.
  SELECT file, raw FROM logs
  WHERE (contains(raw, regexp_extract($changed, '[bjkqvwxyzA-Z].*')) AND contains(raw, $changed))
    OR (contains(raw, regexp_extract($timeout, '[bjkqvwxyzA-Z].*')) AND contains(raw, $timeout))
)
SELECT run,
  count(DISTINCT raw) FILTER (contains(raw, $changed)) AS leader_changed,
  count(DISTINCT raw) FILTER (contains(raw, $timeout)) AS request_timed_out
FROM runs LEFT JOIN found USING (file)
GROUP BY run
ORDER BY leader_changed DESC, request_timed_out DESC, run
