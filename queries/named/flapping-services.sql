-- Services that were registered and deregistered again and again.
-- $cluster = '%': a LIKE pattern for the cluster
-- $min_deregistrations = '2': leave out services that were deregistered less often
SELECT cluster, node, id AS service,
  count(*) FILTER (status = 'registered') AS registered,
  count(*) FILTER (status = 'deregistered') AS deregistered,
  min(ts) AS first_seen, max(ts) AS last_seen
FROM registrations
WHERE kind = 'service' AND cluster LIKE $cluster
GROUP BY cluster, node, id
HAVING registered > 0 AND deregistered >= $min_deregistrations::BIGINT
ORDER BY deregistered DESC, cluster, node, service
