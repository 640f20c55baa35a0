-- The commonest lines in no known format, and warnings and errors whose message is not known, with numbers and IDs folded.
-- $limit = '20': how many shapes to show
SELECT count(*) AS lines, level, logger,
  left(trim(message), 400)
    .regexp_replace('[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\b[0-9a-f]{8,}\b', '<id>', 'g')
    .regexp_replace('[0-9]+(\.[0-9]+)*', '<n>', 'g')
    .regexp_replace('\s+', ' ', 'g')
    .left(120) AS shape,
  min((file, line))[1] AS example_file, min((file, line))[2] AS example_line
FROM logs
-- Conditions on one column each are tested before the text is unpacked. A line in no known format has no level.
WHERE understood IN ('no', 'header') AND coalesce(level, 'warn') IN ('warn', 'error', 'fatal')
  AND (understood = 'no' OR level IS NOT NULL)
GROUP BY level, logger, shape
ORDER BY lines DESC, shape, level, logger
LIMIT $limit::BIGINT
