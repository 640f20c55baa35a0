// SQL can take apart any mask that is put on a result, so a store holds its lines masked.
import { maskSecrets, maskSecretsIn } from "../../support/secrets.js";
import { toJson, type Database } from "./database.js";
import { appendIncidents, readIncidents } from "./incidents.js";
import { readMeta, writeMeta } from "./migrations.js";
import { maskStamp } from "./stamps.js";

/** Its value is the stamp of the rules that every stored line has passed, or `OFF`. */
const MASKED_BY = "masked-by";
const OFF = "off";
const ROWS_PER_READ = 30_000;

/** One more than the last row's number. */
export async function endOfLines(database: Database): Promise<number> {
  const [table] = await database.all<{ last: bigint | null }>("SELECT max(rowid) AS last FROM internal.lines");
  return Number(table?.last ?? -1) + 1;
}

/**
 * Masks some rows before `end`, and returns the next `end`. Going backwards misses none when DuckDB closes a gap, which
 * gives the later rows lower numbers. The sources of the lines that change are added to `changed`.
 */
export async function maskLinesBefore(database: Database, end: number, changed = new Set<number>()): Promise<number> {
  const first = Math.max(0, end - ROWS_PER_READ);
  const [read] = await database.all<{ text: string | null; places: string }>(
    `SELECT string_agg(raw, chr(10)) AS text, string_agg(rowid || ' ' || source, ',') AS places
     FROM internal.lines WHERE rowid >= ${first} AND rowid < ${end}`,
  );
  const masked = maskSecrets(read?.text ?? "");
  if (!read?.text || masked === read.text) return first;
  const [before, places] = [read.text.split("\n"), read.places.split(",")];
  const changes = masked.split("\n").flatMap((raw, n) => {
    const [id = 0, source = 0] = places[n]?.split(" ").map(Number) ?? [];
    return raw === before[n] ? [] : { id, source, raw };
  });
  for (const { source } of changes) changed.add(source);
  // The next parse says where the message is.
  await database.run(
    `UPDATE internal.lines SET raw = change.raw, message = NULL, message_at = 0, message_tail = 0
     FROM (SELECT unnest(from_json($1, '[{"id":"BIGINT","raw":"VARCHAR"}]'), recursive := true)) AS change
     WHERE lines.rowid = change.id AND lines.rowid >= ${first} AND lines.rowid < ${end}`,
    [toJson(changes)],
  );
  return first;
}

/** Masks what else quotes the lines of these sources, or of all. What was derived from them will be made again. */
export async function maskQuotes(database: Database, changed?: Set<number>): Promise<void> {
  const incidents = await readIncidents(database);
  const masked = maskSecretsIn(incidents);
  if (changed?.size === 0 && toJson(masked) === toJson(incidents)) return;
  await database.run("DELETE FROM internal.incidents");
  await appendIncidents(database, masked);
  const all = await database.all<{ id: number; head: string }>("SELECT id, head FROM internal.sources");
  const sources = all.filter(({ id }) => changed?.has(id) ?? true);
  // A file is known again by how it begins. A secret in that text's last line may have been cut beyond recognition.
  const heads = sources.map(({ id, head }) => ({ id, head: maskSecrets(head.replace(/\n.*$/, "")) }));
  await database.run(
    `UPDATE internal.sources SET head = change.head
     FROM (SELECT unnest(from_json($1, '[{"id":"INTEGER","head":"VARCHAR"}]'), recursive := true)) AS change
     WHERE sources.id = change.id`,
    [toJson(heads)],
  );
  const ids = sources.map(({ id }) => id);
  await database.deleteWhere("internal.parses", "source", ids);
  await writeMeta(database, "engine", "");
}

async function maskContents(database: Database): Promise<void> {
  const changed = new Set<number>();
  let end = await endOfLines(database);
  while (end > 0) end = await maskLinesBefore(database, end, changed);
  await maskQuotes(database, changed);
}

/** For a caller that has masked the lines step by step, and derived things from them meanwhile. */
export async function finishMasking(database: Database): Promise<void> {
  await maskQuotes(database);
  await writeMeta(database, MASKED_BY, maskStamp());
}

const stampFor = (masks: boolean): string => (masks ? maskStamp() : OFF);

export async function isMaskingSettled(database: Database, masks: boolean): Promise<boolean> {
  return (await readMeta(database, MASKED_BY)) === stampFor(masks);
}

/**
 * Call it in a transaction, before lines are added. If they are to be masked, it first masks those that an earlier
 * version or setting left in clear. Without `wanted`, the store goes on as it was. Returns whether to mask.
 */
export async function settleMasking(database: Database, wanted: boolean | undefined): Promise<boolean> {
  const masks = wanted ?? !(await isMaskingSettled(database, false));
  if (await isMaskingSettled(database, masks)) return masks;
  if (masks) await maskContents(database);
  await writeMeta(database, MASKED_BY, stampFor(masks));
  return masks;
}
