-- Each node's last known voters and those it lacks, in clusters whose nodes differ over the voters or their addresses.
-- $cluster = '%': a LIKE pattern for the cluster
WITH known AS (
  SELECT *, list_sort(from_json(members, '[{"name": "VARCHAR", "address": "VARCHAR"}]')) AS places
  FROM configurations
  WHERE latest AND node IS NOT NULL AND cluster LIKE $cluster
), moved AS (
  SELECT cluster, place.name
  FROM (SELECT cluster, unnest(places) AS place FROM known)
  GROUP BY ALL HAVING count(DISTINCT place.address) > 1
), pooled AS (
  SELECT cluster, list_sort(list_distinct(flatten(list(voters)))) AS everyone, count(DISTINCT voters) AS versions
  FROM known GROUP BY cluster
)
SELECT cluster, node, voters,
  [voter FOR voter IN everyone IF NOT list_contains(voters, voter)] AS lacks,
  [p.name || ' at ' || p.address FOR p IN places IF list_contains(disputed, p.name) AND p.address IS NOT NULL] AS disputed_addresses,
  inferred, ts, file, line
FROM known
JOIN pooled USING (cluster)
LEFT JOIN (SELECT cluster, list(name) AS disputed FROM moved GROUP BY cluster) USING (cluster)
WHERE versions > 1 OR disputed IS NOT NULL
ORDER BY cluster, node
