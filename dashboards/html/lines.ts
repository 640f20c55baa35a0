// Which lines go into a file that has to stay small enough to attach.
import { unique } from "../../support/collections.js";
import { maskSecrets } from "../../support/secrets.js";
import { counted, withCommas } from "../../support/words.js";
import type { Replay } from "../../pipelines/engine/replay.js";
import { toJson, type Database } from "../../queries/store/database.js";
import type { FileLine, LogLine, Place } from "./data.js";
import { LONGEST, maskLine } from "./mask-line.js";

export const MOST_LINES = 20_000;
const AROUND_EVIDENCE = 25;
const ROOM_FOR_LONG_LINES = 4_000_000;

export interface Chosen {
  lines: FileLine[];
  patterns: { id: string; text: string }[];
  leftOut: string[];
}

type Line = LogLine & { pattern: string | null };
type Stored = Omit<Line, "ts" | "line"> & { ts: Date | null; line: number | bigint };

const keyOf = ({ file, line }: Place): string => `${line} ${file}`;

/** Evidence first, then ever more distant neighbours, then the lines behind the state, while there is room. */
function wantedPlaces(evidence: Place[], state: Place[]): Place[] {
  const wanted = new Map<string, Place>();
  function want({ file, line }: Place, offset = 0): void {
    const place = { file, line: (line ?? NaN) + offset };
    if (place.line > 0 && wanted.size < MOST_LINES) wanted.set(keyOf(place), place);
  }
  for (let distance = 0; distance <= AROUND_EVIDENCE; distance++)
    for (const place of evidence) for (const offset of [-distance, distance]) want(place, offset);
  for (const place of state.toReversed()) want(place);
  return [...wanted.values()];
}

async function read(database: Database, places: Place[] | undefined, until: number | undefined): Promise<Line[]> {
  const join = `SEMI JOIN (SELECT unnest(from_json($1, '[{"file":"VARCHAR","line":"BIGINT"}]'), recursive := true)) USING (file, line)`;
  const rows = await database.all<Stored>(
    `SELECT ts, cluster, node, level, raw, file, line, pattern FROM logs ${places ? join : ""} ORDER BY ts NULLS LAST, file, line`,
    places && [toJson(places)],
  );
  return rows
    .filter(({ ts }) => until === undefined || (ts !== null && ts.getTime() <= until))
    .map((row) => ({ ...row, ts: row.ts?.toISOString() ?? null, line: Number(row.line) }));
}

/** Long lines stay whole while there is room, the shortest first, so that a search finds what is far along them. */
function maskAll(lines: Line[]): { masked: Line[]; cut: number } {
  const long = lines.filter(({ raw }) => raw.length > LONGEST).sort((a, b) => a.raw.length - b.raw.length);
  const cut = new Set<Line>();
  let room = ROOM_FOR_LONG_LINES;
  for (const line of long) {
    room -= line.raw.length;
    if (room < 0) cut.add(line);
  }
  const masked = lines.map((line) => ({ ...line, raw: cut.has(line) ? maskLine(line.raw) : maskSecrets(line.raw) }));
  return { masked, cut: cut.size };
}

async function withPatterns(database: Database, lines: Line[]): Promise<Omit<Chosen, "leftOut">> {
  const patterns = await database.all<{ id: string; text: string }>(
    `SELECT pattern AS id, text FROM pattern_texts WHERE pattern IN (SELECT unnest($1::JSON::VARCHAR[])) ORDER BY text`,
    [toJson(unique(lines.map(({ pattern }) => pattern)))],
  );
  const places = new Map<string | null, number>(patterns.map(({ id }, place) => [id, place]));
  return { patterns, lines: lines.map((line) => ({ ...line, pattern: places.get(line.pattern) ?? null })) };
}

export async function chooseLines(
  database: Database,
  run: Replay,
  places: { evidence: Place[]; state: Place[] },
  { until }: { until?: number },
): Promise<Chosen> {
  const total = run.inputs.reduce((sum, { source }) => sum + source.counts.lines, 0);
  const isLarge = total > MOST_LINES;
  const lines = await read(database, isLarge ? wantedPlaces(places.evidence, places.state) : undefined, until);
  const reasons = [
    isLarge && `It keeps up to ${AROUND_EVIDENCE} on each side of the evidence, and those that changed a node's state.`,
    until !== undefined && "Undated lines and those after --until are left out.",
  ];
  const share = `This file holds ${lines.length.toLocaleString("en-US")} of ${counted(total, "line")}.`;
  const { masked, cut } = maskAll(lines);
  const leftOut = lines.length < total ? [[share, ...reasons].filter(Boolean).join(" ")] : [];
  if (cut > 0)
    leftOut.push(`Of ${counted(cut, "long line")}, this file holds the first ${withCommas(LONGEST)} characters.`);
  return { ...(await withPatterns(database, masked)), leftOut };
}
