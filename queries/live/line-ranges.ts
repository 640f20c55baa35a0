// Reads stored lines back for a replay, or to compare them with new ones.
import { SECOND } from "../../support/durations.js";
import { toJson, type Database } from "../store/database.js";

export interface SourceRange {
  id: number;
  first: number;
  last: number;
}

export interface StoredText extends SourceRange {
  text: string;
  lines: number;
  /** Each line's `writer`. */
  writers: string | null;
}

const RANGES = `(SELECT unnest(from_json($1, '[{"id":"INTEGER","first":"BIGINT","last":"BIGINT"}]'), recursive := true))`;
const WITHIN = `source = id AND line BETWEEN "first" AND "last"`;

/** A filter of constants lets DuckDB skip blocks, which a join does not. */
function hullOf(ranges: SourceRange[]): string {
  const [ids, lines] = [ranges.map(({ id }) => id), ranges.flatMap(({ first, last }) => [first, last])];
  const between = (values: number[]): string => `BETWEEN ${Math.min(...values)} AND ${Math.max(...values)}`;
  return `source ${between(ids)} AND line ${between(lines)}`;
}

/** On a connection of its own, so it sees what is committed and holds up no write. */
export async function readRanges(database: Database, ranges: SourceRange[]): Promise<StoredText[]> {
  if (ranges.length === 0) return [];
  const connection = await database.connect();
  const all = async <Row>(sql: string): Promise<Row[]> =>
    (await connection.runAndReadAll(sql, [toJson(ranges)])).getRowObjectsJS() as Row[];
  try {
    await connection.run("BEGIN TRANSACTION READ ONLY");
    const found = `FROM internal.lines l JOIN ${RANGES} ON ${WITHIN} WHERE ${hullOf(ranges)}`;
    // The numbers are quick to scan. The text is not, so it is unpacked only between the first and last match.
    const [rows] = await all<{ first: bigint; last: bigint }>(
      `SELECT coalesce(min(l.rowid), 0) AS "first", coalesce(max(l.rowid), 0) AS "last" ${found}`,
    );
    // The parser takes a return off each line's end, and must leave one that was stored.
    const texts = await all<Pick<StoredText, "id" | "text" | "lines" | "writers">>(
      `SELECT id, string_agg(raw || chr(13) || chr(10), '' ORDER BY line) AS text, count(*)::DOUBLE AS lines,
         string_agg(writer, ',' ORDER BY line) AS writers
       ${found} AND l.rowid BETWEEN ${rows?.first} AND ${rows?.last} GROUP BY id`,
    );
    const byId = new Map(texts.map((row) => [row.id, row]));
    return ranges.map((range) => ({ text: "", lines: 0, writers: null, ...range, ...byId.get(range.id) }));
  } finally {
    connection.closeSync();
  }
}

export interface WantedLine {
  id: number;
  raw: string;
  written: number;
}

const WANTED = `(SELECT unnest(from_json($1, '[{"id":"INTEGER","raw":"VARCHAR","written":"BIGINT"}]'), recursive := true))`;

/** By source, the number of its first line like the wanted one. A time in whole seconds may have been moved on. */
export async function findLines(database: Database, wanted: WantedLine[]): Promise<Map<number, number>> {
  if (wanted.length === 0) return new Map();
  const values = [toJson(wanted.map((each) => ({ ...each, written: Math.floor(each.written) })))];
  const times = wanted.map(({ written }) => Math.floor(written)).sort((a, b) => a - b);
  const found = `FROM internal.lines l JOIN ${WANTED} w ON source = id AND l.written - w.written BETWEEN 0 AND ${SECOND}
    WHERE l.written BETWEEN ${times[0]} AND ${times.at(-1)} + ${SECOND}`;
  const [rows] = await database.all<{ first: bigint | null; last: bigint }>(
    `SELECT min(l.rowid) AS "first", max(l.rowid) AS "last" ${found}`,
    values,
  );
  if (!rows || rows.first === null) return new Map();
  const lines = await database.all<{ id: number; line: number }>(
    `SELECT id, min(line)::DOUBLE AS line ${found}
     AND l.rowid BETWEEN ${rows.first} AND ${rows.last} AND l.raw = w.raw GROUP BY id`,
    values,
  );
  return new Map(lines.map(({ id, line }) => [id, line]));
}

export async function deleteRanges(database: Database, ranges: SourceRange[]): Promise<void> {
  if (ranges.length === 0) return;
  const bounds = ranges.map(({ id, first, last }) => ({ id, first, last }));
  await database.run(`DELETE FROM internal.lines USING ${RANGES} WHERE ${WITHIN} AND ${hullOf(ranges)}`, [
    toJson(bounds),
  ]);
}
