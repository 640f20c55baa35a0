import { once } from "node:events";
import { InvalidArgumentError, Option, type Command } from "commander";
import { renderQueryList, TABLE_FORMATS, type Rows } from "../../dashboards/tables.js";
import { plain, styleFor } from "../../dashboards/terminal/style.js";
import { InputError } from "../../support/errors.js";
import { counted } from "../../support/words.js";
import type { Row } from "../../queries/library.js";
import { namedQueries, resolveQuery } from "../../queries/named.js";
import type { Query } from "../../queries/run.js";
import { withStore } from "../load.js";
import { withInputOptions, type InputOptions } from "../options.js";

interface SqlOptions extends InputOptions {
  format: keyof typeof TABLE_FORMATS;
  param?: Record<string, string>;
  list?: boolean;
}

const EXAMPLES = `
Views: logs, files, patterns, failures, events, incidents, evidence, clusters, nodes, elections, votes, leaders,
leaderless, configurations, registrations and beliefs. "DESCRIBE logs" shows a view's columns. The dialect is
DuckDB's, and times are UTC.

Examples:
  quorumscope sql "SELECT node, count(*) FROM logs WHERE level = 'error' GROUP BY node" outage/
  quorumscope sql @elections outage/ --store outage.store
  quorumscope sql @leaderless --store outage.store --param min_seconds=5 --format csv`;

function addParameter(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Write it like name=value.");
  return { ...earlier, [name]: value! };
}

async function print(pieces: Iterable<string>): Promise<void> {
  let text = "";
  for (const piece of pieces) {
    // CSV keeps control characters for the program that reads it, but a terminal would obey them.
    text += process.stdout.isTTY ? piece.replace(/[^\n]+/g, plain) : piece;
    if (text.length < 1 << 16) continue;
    if (!process.stdout.write(text)) await once(process.stdout, "drain");
    text = "";
  }
  process.stdout.write(text);
}

/** Undefined unless a server holds the store, and its views will do as they are. */
async function askServer(query: Query, paths: string[], options: SqlOptions): Promise<Rows | undefined> {
  const { store, config, cluster, zone, year } = options;
  if (!store || paths.length > 0 || (config ?? cluster ?? zone ?? year) !== undefined) return undefined;
  const client = (await import("./serve-client.js")).Client.holding(store);
  if (!client) return undefined;
  const { columns, rows, truncated } = await client.call<{ columns: string[]; rows: Row[]; truncated?: true }>(
    "POST",
    "/api/v1/sql",
    { query: query.sql, parameters: query.parameters },
  );
  if (truncated) {
    process.stderr.write(
      `quorumscope: the server cut the result at ${counted(rows.length, "row")}; raise server.sql.rows, or use \`quorumscope export\`\n`,
    );
  }
  return { columns, rows: rows.map((row) => columns.map((column) => row[column])) };
}

async function askStore(query: Query, paths: string[], options: SqlOptions): Promise<Rows> {
  const { runQuery } = await import("../../queries/run.js");
  return withStore(
    paths,
    options,
    (database, _, loaded) => {
      for (const { file, cause } of loaded?.problems ?? [])
        process.stderr.write(`quorumscope: ${plain(`${file}: ${cause}`)}\n`);
      return runQuery(database, query);
    },
    options.config !== undefined,
  );
}

async function sql(text: string | undefined, paths: string[], options: SqlOptions): Promise<void> {
  if (options.list) return print([renderQueryList(namedQueries(), styleFor(process.stdout).width)]);
  if (text === undefined) throw new InputError("give a query, or the @name of one that `quorumscope sql --list` shows");
  const query = resolveQuery(text, options.param);
  const result = (await askServer(query, paths, options)) ?? (await askStore(query, paths, options));
  await print(TABLE_FORMATS[options.format](result));
}

export function addSql(program: Command): void {
  const command = program
    .command("sql")
    .description("ask your own questions of the logs, in SQL")
    .argument("[query]", "one SELECT, or the @name of a named query")
    .argument("[paths...]", "files, folders and archives, or - for standard input")
    .addOption(
      new Option("--format <format>", "how to print the rows").choices(Object.keys(TABLE_FORMATS)).default("table"),
    )
    .option("--param <name=value>", "a value for $name in the query; may be repeated", addParameter)
    .option("--list", "list the named queries and their parameters");
  withInputOptions(command).addHelpText("after", EXAMPLES).action(sql);
}
