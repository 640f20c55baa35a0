-- Runs ranked by their distinct lines with etcd's two client errors. A run is a folder.
-- $changed = 'etcdserver: leader changed': the text counted as leader_changed
-- $timeout = 'etcdserver: request timed out': the text counted as request_timed_out
WITH runs AS (
  SELECT file, coalesce(nullif(parse_dirpath(file, 'forward_slash'), ''), '.') AS run FROM logs GROUP BY file
), found AS (
  -- One pass over the text is quicker than two.
  SELECT file, raw FROM logs WHERE regexp_matches(raw, regexp_escape($changed) || '|' || regexp_escape($timeout))
)
SELECT run,
  count(DISTINCT raw) FILTER (contains(raw, $changed)) AS leader_changed,
  count(DISTINCT raw) FILTER (contains(raw, $timeout)) AS request_timed_out
FROM runs LEFT JOIN found USING (file)
GROUP BY run
ORDER BY leader_changed DESC, request_timed_out DESC, run
