import type { Json } from "@duckdb/node-api";
import { InputError } from "../support/errors.js";
import { didYouMean } from "../support/suggest.js";
import { admit } from "./guard.js";
import type { Database } from "./store/database.js";
import { toJsonValue } from "./values.js";

const LONGEST_ERROR = 600;

export interface Query {
  sql: string;
  /** Values for `$name`. They are bound, never spliced into the text. */
  parameters?: Record<string, string>;
}

export interface QueryOptions {
  /** Reading stops after this many rows. */
  maxRows?: number;
  /** Interrupts the query. */
  signal?: AbortSignal;
}

export interface QueryResult {
  /** Unique: a repeated name gets a suffix. */
  columns: string[];
  rows: Json[][];
  /** There were more than `maxRows`. */
  truncated: boolean;
}

function shorten(error: Error): InputError {
  const message = error.message.replace(/^Failed to \w+ \w+: /, "").split("\n\n")[0]!;
  return new InputError(message.length > LONGEST_ERROR ? `${message.slice(0, LONGEST_ERROR)}…` : message);
}

function checkParameters(wanted: string[], given: string[]): void {
  const unknown = given.find((name) => !wanted.includes(name));
  if (unknown !== undefined)
    throw new InputError(`the query has no parameter "${unknown}".${didYouMean(unknown, wanted)}`);
  const missing = wanted.find((name) => !given.includes(name));
  if (missing !== undefined) throw new InputError(`the query needs a value for $${missing}`);
}

/** Runs a user's query on a connection of its own, which cannot write. Whatever is wrong with it is an `InputError`. */
export async function runQuery(
  database: Database,
  { sql, parameters = {} }: Query,
  { maxRows = Infinity, signal }: QueryOptions = {},
): Promise<QueryResult> {
  const connection = await database.connect();
  const interrupt = (): void => connection.interrupt();
  signal?.addEventListener("abort", interrupt);
  try {
    await admit(connection, sql);
    await connection.run("BEGIN TRANSACTION READ ONLY");
    const statement = await connection.prepare(sql);
    const wanted = Array.from({ length: statement.parameterCount }, (_, n) => statement.parameterName(n + 1));
    checkParameters(wanted, Object.keys(parameters));
    statement.bind(parameters);
    const result = await database.onAllCores(() => {
      signal?.throwIfAborted();
      // Streaming would take an error in a late row for the end of the result. And unless it sorts or groups, a
      // prepared statement scans on one core.
      return wanted.length > 0 ? statement.run() : connection.run(sql);
    });
    const rows: Json[][] = [];
    // Only the result's types, not a chunk's, tell JSON from text.
    const types = result.columnTypes();
    for await (const chunk of result.yieldRows()) {
      for (const row of chunk) rows.push(row.map((value, n) => toJsonValue(value, types[n]!, toJsonValue)));
      if (rows.length >= maxRows) break;
    }
    return {
      columns: result.deduplicatedColumnNames(),
      rows: rows.slice(0, maxRows),
      truncated: result.rowCount > maxRows,
    };
  } catch (error) {
    throw error instanceof InputError ? error : shorten(error as Error);
  } finally {
    signal?.removeEventListener("abort", interrupt);
    connection.closeSync();
  }
}
