-- Runs ranked by their distinct lines with etcd's two client errors. A run is a folder.
-- $changed = 'etcdserver: leader changed': the text counted as leader_changed
-- $timeout = 'etcdserver: request timed out': the text counted as request_timed_out
SELECT
  coalesce(nullif(parse_dirpath(file, 'forward_slash'), ''), '.') AS run,
  count(DISTINCT raw) FILTER (contains(raw, $changed)) AS leader_changed,
  count(DISTINCT raw) FILTER (contains(raw, $timeout)) AS request_timed_out
FROM logs
GROUP BY run
ORDER BY leader_changed DESC, request_timed_out DESC, run
