import {
  DuckDBInstance,
  quotedString,
  type DuckDBConnection,
  type DuckDBPreparedStatement,
  type DuckDBResult,
  type DuckDBValue,
} from "@duckdb/node-api";
import { shareLock } from "./shared-lock.js";

const SETTINGS = {
  // The oldest file format that has zstd for text.
  storage_compatibility_version: "v1.2.0",
  // Lines go to disk as a transaction adds them, instead of piling up in memory.
  write_buffer_row_group_count: "1",
  // With more, the thread that asked for a short statement spins while another runs it. See `onAllCores`.
  threads: "1",
  // With it, `SELECT line, (SELECT max(ts) FROM logs) FROM logs LIMIT 1` may never end.
  disabled_optimizers: "common_subplan",
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
};

const USUAL_CHECKPOINT_THRESHOLD = "16MiB";
const ROWS_PER_INSERT = 20_000;

/** What is in use but for cached blocks, and room for whatever else runs meanwhile. */
const NEEDED_MEMORY = `
  SELECT sum(memory_usage_bytes) FILTER (tag <> 'BASE_TABLE') + (16 << 20) FROM duckdb_memory()`;

/** Column names, with their SQL types. */
export type Columns = Record<string, string>;

/** DuckDB refuses half a surrogate pair, which is left where text was cut inside an emoji. */
export function toJson(value: unknown): string {
  return JSON.stringify(value).replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length > 2 ? "\uFFFD" : escape));
}

function bindAndRun(statement: DuckDBPreparedStatement, values: DuckDBValue[]): Promise<DuckDBResult> {
  // `bindValue` makes a native copy of the text, which stays until a garbage collection.
  values.forEach((value, n) =>
    typeof value === "string" ? statement.bindVarchar(n + 1, value) : statement.bindValue(n + 1, value),
  );
  return statement.run();
}

export interface TransactionWatcher {
  beforeTransaction(): Promise<void>;
  afterCommit(): void;
}

/** A DuckDB database and its one writing connection. */
export class Database {
  watcher: TransactionWatcher | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly prepared = new Map<string, DuckDBPreparedStatement>();
  private longQueries = 0;
  private transactions: Promise<unknown> = Promise.resolve();
  private checkpoints: "allowed" | "suspended" | "owed" = "allowed";
  private unshare: (() => void) | undefined;
  private configured: Promise<void> = Promise.resolve();

  private instance!: DuckDBInstance;
  private connection!: DuckDBConnection;

  private constructor(
    readonly file: string | undefined,
    private readonly settings: Record<string, string>,
    readonly folders: string[],
  ) {}

  /** Without a file it lives in memory, and never spills to disk. SQL can touch no file outside `folders`. */
  static async open(
    file: string | undefined,
    settings: Record<string, string> = {},
    folders: string[] = [],
  ): Promise<Database> {
    const database = new Database(file, settings, folders);
    await database.start();
    return database;
  }

  /** After some failures, such as a full disk during a checkpoint, DuckDB does nothing until it is opened again. */
  async reopenIfInvalid(): Promise<void> {
    try {
      await this.run("SELECT 1 FROM internal.meta");
    } catch {
      this.close();
      await this.start();
    }
  }

  async run(sql: string, values?: DuckDBValue[]): Promise<void> {
    await this.enqueue(() => this.execute(sql, values));
  }

  async all<Row>(sql: string, values?: DuckDBValue[]): Promise<Row[]> {
    return (await (await this.enqueue(() => this.execute(sql, values))).getRowObjectsJS()) as Row[];
  }

  /**
   * Keeps the statement prepared, so that it starts at once and needs the JavaScript thread no more until it ends.
   * Cast each parameter to VARCHAR, or DuckDB plans it again every time.
   */
  async runOften(sql: string, values: string[]): Promise<void> {
    await this.enqueue(async () => {
      const statement = this.prepared.get(sql) ?? (await this.connection.prepare(sql));
      this.prepared.set(sql, statement);
      return bindAndRun(statement, values).finally(() => statement.clearBindings());
    });
  }

  /** Crosses into DuckDB once for many rows. `columns` are the table's, in order. */
  async insert(table: string, columns: Columns, rows: object[]): Promise<void> {
    const sql = `INSERT INTO ${table} SELECT r.* FROM (SELECT unnest(from_json($1::VARCHAR, '${JSON.stringify([columns])}')) AS r)`;
    for (let from = 0; from < rows.length; from += ROWS_PER_INSERT)
      await this.runOften(sql, [toJson(rows.slice(from, from + ROWS_PER_INSERT))]);
  }

  /** Deletes the rows whose `column` holds one of the values. */
  async deleteWhere(table: string, column: string, values: string[] | number[]): Promise<void> {
    if (values.length === 0) return;
    const type = typeof values[0] === "string" ? "VARCHAR" : "BIGINT";
    const list = `unnest(from_json($1::VARCHAR, '["${type}"]'))`;
    await this.runOften(`DELETE FROM ${table} WHERE ${column} IN (SELECT ${list})`, [toJson(values)]);
  }

  /** One at a time: whatever runs on this database meanwhile is part of it. */
  transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.betweenTransactions(async () => {
      await this.watcher?.beforeTransaction();
      await this.run("BEGIN");
      try {
        const result = await work();
        await this.run("COMMIT");
        this.watcher?.afterCommit();
        return result;
      } catch (error) {
        // A failed commit has already rolled back.
        await this.run("ROLLBACK").catch(() => undefined);
        throw error;
      }
    });
  }

  /**
   * Moves the write-ahead log into the file. It cannot while checkpoints are suspended, or while a query still needs
   * rows that have since been deleted.
   */
  async checkpoint(): Promise<boolean> {
    const attempt = async (): Promise<boolean> => {
      if (this.checkpoints === "allowed") await this.connection.run("CHECKPOINT");
      else this.checkpoints = "owed";
      return this.checkpoints === "allowed";
    };
    try {
      return await (this.owesCheckpoint ? this.enqueue(attempt) : this.onAllCores(() => this.enqueue(attempt)));
    } catch (error) {
      if (/Cannot CHECKPOINT/.test(String(error))) return false;
      throw error;
    }
  }

  /** One was asked for while they were suspended. */
  get owesCheckpoint(): boolean {
    return this.checkpoints === "owed";
  }

  /** DuckDB's own, too. None is under way once this resolves. */
  suspendCheckpoints(): Promise<void> {
    return this.enqueue(async () => {
      if (this.checkpoints !== "allowed") return;
      this.checkpoints = "suspended";
      await this.setCheckpointThreshold("1000TB");
    });
  }

  /** Takes one at once if it is owed. */
  async resumeCheckpoints(isOwed = this.owesCheckpoint): Promise<void> {
    await this.enqueue(async () => {
      this.checkpoints = "allowed";
      await this.setCheckpointThreshold(this.settings.checkpoint_threshold ?? USUAL_CHECKPOINT_THRESHOLD);
    });
    if (!isOwed) return;
    await this.betweenTransactions(async () => {
      await this.checkpoint();
      await this.watcher?.beforeTransaction();
    });
  }

  /** Lets other processes open the file read-only, until it is closed. */
  shareFile(): Promise<void> {
    return this.enqueue(async () => {
      if (this.file !== undefined) this.unshare ??= await shareLock(this.file);
    });
  }

  /** Another connection, which sees only what is committed. The caller closes it. */
  connect(): Promise<DuckDBConnection> {
    return this.instance.connect();
  }

  /** Gives DuckDB a thread for each core while a query runs that may be long. */
  async onAllCores<Result>(query: () => Promise<Result>): Promise<Result> {
    try {
      await (this.longQueries++ === 0
        ? this.configure((connection) => connection.run("RESET threads"))
        : this.configured);
      return await query();
    } finally {
      if (--this.longQueries === 0) await this.configure((connection) => connection.run("SET threads = 1"));
    }
  }

  /**
   * DuckDB keeps each block that it has written until its memory is full, and has no way to drop them but a lower limit.
   * So that no statement meets that limit, this waits its turn among them, and does nothing during a long query.
   */
  dropCachedBlocks(): Promise<void> {
    const limit = this.settings.memory_limit;
    return this.enqueue(async () => {
      if (this.file === undefined || this.longQueries > 0) return;
      await this.configure(async (connection) => {
        const needed = await connection.runAndReadAll(NEEDED_MEMORY);
        const lower = connection.run(`SET memory_limit = '${Number(needed.value(0, 0))}B'`);
        await lower.finally(() => connection.run(limit ? `SET memory_limit = '${limit}'` : "RESET memory_limit"));
      });
    });
  }

  close(): void {
    // A statement that is still prepared would keep the file open and locked.
    for (const statement of this.prepared.values()) statement.destroySync();
    this.prepared.clear();
    this.connection.closeSync();
    this.instance.closeSync();
    this.unshare?.();
    this.unshare = undefined;
    this.checkpoints = "allowed";
  }

  private async start(): Promise<void> {
    const { file, settings, folders } = this;
    this.instance = await DuckDBInstance.create(file, {
      ...SETTINGS,
      ...(file === undefined && { temp_directory: "" }),
      ...settings,
    });
    this.connection = await this.instance.connect();
    if (folders.length > 0) await this.run(`SET allowed_directories = [${folders.map(quotedString).join(", ")}]`);
    await this.run(`
      SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian';
      SET enable_external_access = false; SET allowed_configs = ['threads', 'memory_limit', 'checkpoint_threshold']; SET lock_configuration = true`);
  }

  /** On a connection of its own, since the writer's may be in a transaction that has failed. */
  private async setCheckpointThreshold(size: string): Promise<void> {
    const connection = await this.connect();
    await connection.run(`SET checkpoint_threshold = '${size}'`).finally(() => connection.closeSync());
  }

  private betweenTransactions<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.transactions.then(work);
    this.transactions = result.catch(() => undefined);
    return result;
  }

  /** One change at a time. A failure costs only speed or memory, and a broken database is reported by the next query. */
  private configure(change: (connection: DuckDBConnection) => Promise<unknown>): Promise<void> {
    const apply = async (): Promise<void> => {
      const connection = await this.connect();
      await change(connection).finally(() => connection.closeSync());
    };
    return (this.configured = this.configured.then(apply).catch(() => undefined));
  }

  /** Statements run in the order in which they were asked for, whether or not the caller waits. */
  private enqueue<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => undefined);
    return result;
  }

  private async execute(sql: string, values?: DuckDBValue[]): Promise<DuckDBResult> {
    if (!values) return this.connection.run(sql);
    const statement = await this.connection.prepare(sql);
    try {
      return await bindAndRun(statement, values);
    } finally {
      statement.destroySync();
    }
  }
}
