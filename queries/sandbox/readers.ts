// A query process reads the store as a restart after a crash would: the last checkpoint, and the log since. DuckDB
// leaves all of that untouched until its next checkpoint, so checkpoints wait while a query runs. Commits do not.
import type { Database } from "../store/database.js";
import { bytesOf } from "../store/log-guard.js";

/** Each query replays the whole log, at about 10 ms a megabyte. */
const LONG_LOG = 2 << 20;
/** The store spends at most one part in this many on checkpoints that only make queries quicker. */
const PATIENCE = 20;

export class StoreReaders {
  private readers = 0;
  private changes: Promise<unknown> = Promise.resolve();
  private onDrained: (() => void) | undefined;
  private shortenNotBefore = 0;

  /** A checkpoint that fails for lack of room would close the store, so none is added unless it `isHealthy`. */
  constructor(
    private readonly database: Database,
    private readonly isHealthy: () => boolean,
  ) {}

  async whileReading<Result>(read: () => Promise<Result>): Promise<Result> {
    try {
      await this.inTurn(() => this.enter());
      return await read();
    } finally {
      this.leave();
    }
  }

  /** Resolves when nothing more is asked of the database. */
  async idle(): Promise<void> {
    await this.changes;
  }

  private async enter(): Promise<void> {
    const { database } = this;
    // Queries that overlap without end must not put a checkpoint off for ever.
    if (database.owesCheckpoint && this.readers > 0) await new Promise<void>((resolve) => (this.onDrained = resolve));
    this.readers++;
    if (this.readers === 1) await (database.owesCheckpoint ? database.resumeCheckpoints() : this.shortenLog());
    await database.suspendCheckpoints();
    await database.shareFile();
  }

  private async shortenLog(): Promise<void> {
    const started = performance.now();
    if (started < this.shortenNotBefore || bytesOf(`${this.database.file}.wal`) < LONG_LOG || !this.isHealthy()) return;
    try {
      await this.database.resumeCheckpoints(true);
    } finally {
      this.shortenNotBefore = started + (performance.now() - started) * PATIENCE;
    }
  }

  private leave(): void {
    if (--this.readers > 0) return;
    this.onDrained?.();
    // A store that has failed says so at its next commit.
    this.inTurn(async () => (this.readers === 0 ? this.database.resumeCheckpoints() : undefined)).catch(
      () => undefined,
    );
  }

  private inTurn(change: () => Promise<void>): Promise<void> {
    const done = this.changes.then(change);
    this.changes = done.catch(() => undefined);
    return done;
  }
}
