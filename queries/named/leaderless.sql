-- Each stretch of time without a leader. One that is still open is measured to the cluster's last line.
-- $cluster = '%': a LIKE pattern for the cluster
-- $min_seconds = '0': leave out shorter stretches
WITH stretches AS (
  SELECT cluster, started_at, ended_at,
    coalesce(seconds, date_diff('millisecond', started_at, last_line) / 1000) AS seconds, file, line
  FROM leaderless
  LEFT JOIN (SELECT cluster, max(last_seen) AS last_line FROM files GROUP BY cluster) USING (cluster)
)
SELECT * FROM stretches
WHERE cluster LIKE $cluster AND coalesce(seconds >= $min_seconds::DOUBLE, true)
ORDER BY cluster, started_at, file, line
