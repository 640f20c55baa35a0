-- Elections by term: who stood, how many votes were refused, and who won.
-- $cluster = '%': a LIKE pattern for the cluster
WITH rounds AS (
  SELECT cluster, term, min(ts) AS first_round, count(*) AS rounds, list(DISTINCT node ORDER BY node) AS candidates
  FROM elections GROUP BY ALL
), winners AS (
  SELECT cluster, term, min(started_at) AS won_at, string_agg(DISTINCT node, ', ' ORDER BY node) AS winner
  FROM leaders WHERE term IS NOT NULL GROUP BY ALL
), refusals AS (
  SELECT cluster, term, count(DISTINCT (candidate, voter)) AS refused,
    list(DISTINCT reason ORDER BY reason) FILTER (reason IS NOT NULL) AS reasons
  FROM votes WHERE outcome = 'refused' GROUP BY ALL
)
SELECT cluster, term, coalesce(first_round, won_at) AS started_at, coalesce(rounds, 0) AS rounds, candidates, winner,
  coalesce(refused, 0) AS refused, reasons
FROM rounds
FULL JOIN winners USING (cluster, term)
LEFT JOIN refusals USING (cluster, term)
WHERE cluster LIKE $cluster
ORDER BY cluster, term NULLS FIRST, started_at
