// Runs the SQL of people who may read the views and nothing else, beside a server that must keep paging. Some queries
// take memory that DuckDB does not count, or time in which it cannot be interrupted. So none runs in the server's
// process, not even its parsing: each goes to a process of lower priority, which is killed at a limit.
import { MINUTE, SECOND } from "../../support/durations.js";
import { causeOf, InputError } from "../../support/errors.js";
import type { Query } from "../run.js";
import type { Database } from "../store/database.js";
import type { QueryJob, QueryOutcome, SandboxLimits } from "./job.js";
import { QueryProcess } from "./query-process.js";
import { StoreReaders } from "./readers.js";

const STOPPING = "the server is stopping";
const MOST_WAITING = 16;
/** Long enough to read one view of the dashboard and open the next. */
const KEEP_IDLE = 5 * MINUTE;

export class SandboxBusy extends Error {}

export interface SandboxOptions {
  limits: SandboxLimits;
  masked: boolean;
  /** Aborted when nobody waits for the answer any more. */
  signal?: AbortSignal;
}

export class Sandbox {
  private slotsTaken = 0;
  private stopped = false;
  private readonly waiting: (() => void)[] = [];
  private readonly running = new Set<Promise<unknown>>();
  private readonly processes = new Set<QueryProcess>();
  private readonly idle = new Map<QueryProcess, NodeJS.Timeout>();
  /** Whoever else reads the store's files has to be counted among the same. */
  readonly readers: StoreReaders;

  /** `catchUp` commits whatever the views should show. */
  constructor(
    private readonly database: Database,
    private readonly catchUp: () => Promise<void>,
    isHealthy = (): boolean => true,
  ) {
    this.readers = new StoreReaders(database, isHealthy);
  }

  /** Resolves with the answer's JSON. Whatever is wrong with the query, a limit included, is an `InputError`. */
  async run(query: Query, options: SandboxOptions): Promise<Uint8Array<ArrayBuffer>> {
    if (this.slotsTaken < options.limits.concurrency) this.slotsTaken++;
    else if (this.waiting.length < MOST_WAITING) await new Promise<void>((turn) => this.waiting.push(turn));
    else throw new SandboxBusy(`${MOST_WAITING} queries are already waiting; try again shortly`);
    const running = this.runNow(query, options);
    this.running.add(running);
    try {
      const outcome = await running;
      if ("json" in outcome) return outcome.json;
      throw "busy" in outcome ? new SandboxBusy(outcome.busy) : new InputError(outcome.refusal);
    } finally {
      this.running.delete(running);
      const next = this.waiting.shift();
      if (next) next();
      else this.slotsTaken--;
    }
  }

  /** Ends every query, and resolves when the database can be closed. */
  async stop(): Promise<void> {
    this.stopped = true;
    for (const process of this.processes) process.kill();
    await Promise.allSettled([...this.running, ...[...this.processes].map(({ ended }) => ended)]);
    await this.readers.idle();
  }

  private async runNow(query: Query, { limits, masked, signal }: SandboxOptions): Promise<QueryOutcome> {
    const { file, folders } = this.database;
    if (file === undefined) throw new Error("a query process needs a store on disk");
    if (this.stopped) return { busy: STOPPING };
    await this.catchUp();
    return this.readers
      .whileReading(() => this.runInProcess({ file, folders, query, limits, masked }, signal))
      .catch((error: unknown) => ({ busy: `the store cannot be read: ${causeOf(error).split("\n")[0]}` }));
  }

  private async runInProcess(job: QueryJob, gone?: AbortSignal): Promise<QueryOutcome> {
    if (this.stopped || gone?.aborted) return { busy: this.stopped ? STOPPING : "the query was stopped" };
    const process = this.takeProcess();
    let wasStopped = false;
    const stop = (): void => {
      wasStopped = true;
      process.kill();
    };
    // Starting a process is not the query's time.
    await process.started;
    const timer = setTimeout(stop, job.limits.seconds * SECOND);
    if (gone?.aborted) stop();
    gone?.addEventListener("abort", stop);
    const outcome = await process.run(job);
    clearTimeout(timer);
    gone?.removeEventListener("abort", stop);
    if (this.stopped) return { busy: STOPPING };
    // A reader who leaves a view stops its query, and asks another at once.
    const next = process.isUsable ? process : this.startProcess();
    this.idle.set(next, setTimeout(() => next.kill(), KEEP_IDLE).unref());
    return wasStopped ? { refusal: `the query was stopped at the server's limit of ${job.limits.seconds} s` } : outcome;
  }

  private takeProcess(): QueryProcess {
    for (const [process, timer] of this.idle) {
      clearTimeout(timer);
      this.idle.delete(process);
      if (process.isUsable) return process;
    }
    return this.startProcess();
  }

  private startProcess(): QueryProcess {
    const process = new QueryProcess();
    this.processes.add(process);
    void process.ended.then(() => this.processes.delete(process));
    return process;
  }
}
