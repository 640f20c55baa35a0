// The tables that workers publish, and that a server keeps in its `fleet` schema.
import { filesQuery, logColumns, LOGS_VIEW } from "../queries/tables/logs.js";
import { FLAG, NUMBER, TEXT, TIME } from "../queries/tables/table.js";
import { columnList, TABLES, viewOf } from "../queries/tables/write.js";
import type { Columns } from "../queries/store/database.js";
import { filedLinesIn, linesIn } from "../queries/archive/schema.js";

/** Every record has a scope of its own. Which configuration is the latest changes after its row is final. */
const COMPUTED: Record<string, string> = {
  scope: "scope",
  latest: "row_number() OVER (PARTITION BY cluster, node ORDER BY ts DESC NULLS FIRST, line DESC) = 1",
};

const withoutComputed = (columns: Columns): Columns =>
  Object.fromEntries(Object.entries(columns).filter(([name]) => !(name in COMPUTED)));

export const FLEET_COLUMNS: Record<string, Columns> = {
  ...Object.fromEntries(Object.entries(TABLES).map(([name, { columns }]) => [name, withoutComputed(columns)])),
  services: { cluster: TEXT, id: TEXT, node: TEXT, registered: FLAG },
  sources: { file: TEXT, lines: NUMBER, last_line_at: TIME, lost: TEXT },
  writers: { file: TEXT, writer: "INTEGER", cluster: TEXT, node: TEXT, system: TEXT },
  files: { path: TEXT },
};

/** A row's identity and when it was published, and then its columns. */
export const storedColumns = (table: string): Columns => ({
  row_id: "UBIGINT",
  published_at: "DOUBLE",
  scope: TEXT,
  ...FLEET_COLUMNS[table],
});

/** Recent files change with every commit and are few. The others are many, so they have a view of their own. */
export const ARCHIVE_PARTS = ["recent", "filed"] as const;
export type ArchivePart = (typeof ARCHIVE_PARTS)[number];

export function archiveView(part: ArchivePart, files: { path: string; scope: string }[]): string {
  const lines = part === "filed" ? filedLinesIn(files) : linesIn(files.map(({ path }) => path));
  return `CREATE OR REPLACE VIEW fleet.${part}_lines AS FROM ${lines}`;
}

export const POSITION_COLUMNS: Columns = { topic: TEXT, partition: "INTEGER", offset: "DOUBLE" };

export const FLEET_TABLES = [
  "CREATE SCHEMA IF NOT EXISTS fleet",
  `CREATE TABLE IF NOT EXISTS fleet.positions (${columnList(POSITION_COLUMNS)})`,
  ...Object.keys(FLEET_COLUMNS).map(
    (table) => `CREATE TABLE IF NOT EXISTS fleet.${table} (${columnList(storedColumns(table))})`,
  ),
].join(";\n");

const ARCHIVED_LOGS = `
  SELECT ${logColumns("coalesce(m.wider, s.pattern)")} FROM (FROM fleet.recent_lines UNION ALL FROM fleet.filed_lines) s
  LEFT JOIN fleet.writers w USING (scope, file, writer)
  LEFT JOIN (SELECT printf('%012x', id) AS id, printf('%012x', wider) AS wider FROM derived.merges) m ON m.id = s.pattern`;

/** The public views, each with one more part. */
export const FLEET_VIEWS = [
  `${LOGS_VIEW} UNION ALL ${ARCHIVED_LOGS}`,
  `CREATE OR REPLACE VIEW main.files AS ${filesQuery("logs")}`,
  ...Object.entries(TABLES).map(([name, { columns }]) => {
    const list = Object.keys(columns).map((column) => COMPUTED[column] ?? `"${column}"`);
    return `${viewOf(name, columns, ["derived", "recent"])} UNION ALL SELECT ${list.join(", ")} FROM fleet.${name}`;
  }),
].join(";\n");
