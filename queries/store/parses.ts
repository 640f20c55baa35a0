// What parsing each source yielded, kept so that loading one source does not parse the others again.
import { deserialize, serialize } from "node:v8";
import { deflateSync, inflateSync } from "node:zlib";
import { blobValue } from "@duckdb/node-api";
import type { Input } from "../../ingest/input.js";
import { WholeParser } from "../../ingest/parse/whole-parser.js";
import type { LineRecord, ParsedSource } from "../../ingest/parsed.js";
import { restoreHints } from "../../ingest/time/hints.js";
import type { Database } from "./database.js";
import { deleteLines, readLines, writingLines } from "./lines.js";
import type { StoredSource } from "./sources.js";
import { parserStamp } from "./stamps.js";
import { storedMessages } from "./user-messages.js";
import { GossipEchoes } from "../../ingest/parse/gossip-echoes.js";

const LINES_PER_READ = 30_000;
const PARSES_PER_INSERT = 50;

export interface StoredInput extends Input {
  id: number;
}

export type Parses = Map<number, ParsedSource>;

export async function saveParses(database: Database, parses: Parses): Promise<void> {
  await database.deleteWhere("internal.parses", "source", [...parses.keys()]);
  const all = [...parses];
  for (let from = 0; from < all.length; from += PARSES_PER_INSERT) {
    const some = all.slice(from, from + PARSES_PER_INSERT);
    const rows = some.map((_, n) => `($${2 * n + 2}, $1, $${2 * n + 3})`);
    const values = some.flatMap(([source, parsed]) => [
      source,
      blobValue(deflateSync(serialize(parsed), { level: 1 })),
    ]);
    await database.run(`INSERT INTO internal.parses VALUES ${rows.join()}`, [parserStamp(), ...values]);
  }
}

function unpack(packed: Uint8Array | null): ParsedSource | undefined {
  try {
    return packed ? (deserialize(inflateSync(packed)) as ParsedSource) : undefined;
  } catch {
    // A newer Node wrote it.
    return undefined;
  }
}

export async function readSavedParse(database: Database, source: number): Promise<ParsedSource | undefined> {
  const [row] = await database.all<{ parsed: Uint8Array | null }>(
    "SELECT parsed FROM internal.parses WHERE source = $1 AND parser = $2",
    [source, parserStamp()],
  );
  return unpack(row?.parsed ?? null);
}

/** A parser that has read all the source's stored lines. */
async function parseStored(
  database: Database,
  source: StoredSource,
  echoes: GossipEchoes,
  onLine?: (record: LineRecord) => void,
  afterRange?: (first: number, last: number) => Promise<void>,
): Promise<WholeParser> {
  const parser = new WholeParser(source.file, source.modified, onLine, {
    messages: await storedMessages(database),
    screen: echoes.screen(),
  });
  parser.resumeAfter(source.expired);
  for (let first = source.expired + 1; first <= source.lines; first += LINES_PER_READ) {
    const last = first + LINES_PER_READ - 1;
    const lines = await readLines(database, source.id, first, last);
    // The parser takes a return off each line's end, and must leave one that was stored.
    if (lines.length > 0) parser.pushText(`${lines.join("\r\n")}\r\n`);
    await afterRange?.(first, last);
  }
  return parser;
}

/** Parses a source's stored lines again, and replaces their headers. */
async function reparse(database: Database, source: StoredSource, echoes: GossipEchoes): Promise<ParsedSource> {
  const parsed = await writingLines(database, async (writer) => {
    const parser = await parseStored(
      database,
      source,
      echoes,
      (record) => writer.add(source.id, record),
      async (first, last) => {
        await deleteLines(database, source.id, first, last);
        await writer.flush();
      },
    );
    // The parser may hold lines back until now, and they have been deleted.
    return parser.finish();
  });
  await saveParses(database, new Map([[source.id, parsed]]));
  return parsed;
}

/** Every source's parse. It writes only if another version of the parser stored the source. */
export async function readParses(database: Database, sources: StoredSource[]): Promise<Parses> {
  const rows = await database.all<{ source: number; parsed: Uint8Array | null }>(
    "SELECT source, parsed FROM internal.parses WHERE parser = $1",
    [parserStamp()],
  );
  const current = new Map(rows.map(({ source, parsed }) => [source, parsed]));
  const parses: Parses = new Map();
  const echoes = new GossipEchoes();
  for (const source of sources) {
    const packed = current.get(source.id);
    if (packed === undefined) parses.set(source.id, await reparse(database, source, echoes));
    else parses.set(source.id, unpack(packed) ?? (await parseStored(database, source, echoes)).finish());
  }
  return parses;
}

export function inputsOf(sources: StoredSource[], parses: Parses): StoredInput[] {
  return sources.map((stored) => {
    const { id, file, modified, override } = stored;
    const parsed = parses.get(id)!;
    restoreHints(parsed.clockHints, stored);
    return { id, source: { ...parsed, file, modified }, override };
  });
}
