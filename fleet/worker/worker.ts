import { setImmediate } from "node:timers/promises";
import { causeOf, InputError } from "../../support/errors.js";
import { pause } from "../../support/backoff.js";
import { Expired, Fenced, type Membership } from "../client/client.js";
import { detachRecord } from "../records.js";
import { prepareTopics, topicOf, workersGroup } from "../topics.js";
import type { WorkerContext, WorkerCounters } from "./context.js";
import { Partition } from "./partition.js";

const FETCH_WAIT = 250;
/** Past this many uncommitted lines in all, the partition that has most commits early. */
const MOST_BUFFERED_LINES = 500_000;
const AFTER_FAILURE = 2000;

/** A partition that the group has given to this worker. */
interface Slot {
  partition?: Partition;
  /** A takeover or a commit. Other partitions go on meanwhile. */
  work?: Promise<void>;
  failure?: string;
}

export interface PartitionStatus {
  partition: number;
  /** Null until it is taken over. */
  lag: number | null;
  scopes: number;
}

/** Kafka's group says which partitions to hold, and its transactions keep a former holder from writing. */
export class Worker {
  private readonly slots = new Map<number, Slot>();
  private readonly stopping = new AbortController();
  private readonly running: Promise<void>;
  private fetchFailure: string | undefined;

  private constructor(
    private readonly context: WorkerContext,
    private readonly membership: Membership,
    /** How many partitions the output topics are known to have. */
    private prepared: number,
  ) {
    this.running = this.run();
  }

  static async start(context: WorkerContext): Promise<Worker> {
    const { client, config } = context;
    const prepared = await prepareTopics(client, config);
    return new Worker(context, await client.join(workersGroup(config), [topicOf(config, "lines")]), prepared);
  }

  get counters(): WorkerCounters {
    return this.context.counters;
  }

  /** Why some lines are not being diagnosed, if that is so. */
  get unhealthy(): string | undefined {
    const faults = [...this.slots.values()].flatMap(({ failure, partition }) => [
      failure,
      ...[...(partition?.scopes.values() ?? [])].map(({ runner }) => runner.fault),
    ]);
    return this.fetchFailure ?? faults.find(Boolean);
  }

  partitions(): PartitionStatus[] {
    return [...this.slots].map(([number, { partition }]) => ({
      partition: number,
      lag: partition?.lag ?? null,
      scopes: partition?.scopes.size ?? 0,
    }));
  }

  /** Commits what it has read, and leaves the group. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running;
    await Promise.all(
      [...this.slots].map(async ([number, slot]) => {
        await slot.work;
        if (slot.partition) await this.attempt(number, slot, () => slot.partition!.commit());
        await slot.partition?.close();
      }),
    );
    await this.membership.leave();
  }

  private async run(): Promise<void> {
    while (!this.stopping.signal.aborted) {
      this.followAssignment();
      try {
        await this.readOnce();
        this.fetchFailure = undefined;
      } catch (error) {
        const failure = `no lines can be read: ${causeOf(error)}`;
        if (failure !== this.fetchFailure) this.context.logger.error(failure);
        this.fetchFailure = failure;
        await this.pause(AFTER_FAILURE);
      }
    }
  }

  private followAssignment(): void {
    const { context, slots } = this;
    const assigned = new Set(this.membership.assigned().map(({ partition }) => partition));
    for (const number of assigned) if (!slots.has(number)) slots.set(number, {});
    for (const [number, slot] of slots) {
      if (slot.work) continue;
      if (!assigned.has(number)) {
        // Its next holder reads again whatever was not committed.
        slots.delete(number);
        void slot.partition?.close();
        context.logger.info({ partition: number }, "gave up a partition");
      } else if (!slot.partition) {
        void this.attempt(number, slot, async () => {
          if (number >= this.prepared) this.prepared = await prepareTopics(context.client, context.config);
          slot.partition = await Partition.takeOver(context, number);
          const { position, scopes } = slot.partition;
          slot.failure = undefined;
          context.counters.takeovers++;
          context.logger.info({ ...position, scopes: scopes.size }, "took over a partition");
        });
      }
    }
  }

  private async readOnce(): Promise<void> {
    const idle = [...this.slots].flatMap(([number, slot]) =>
      slot.partition && !slot.work ? { number, slot, partition: slot.partition } : [],
    );
    if (idle.length === 0) return this.pause(20);
    const isBusy = idle.length < this.slots.size;
    const positions = idle.map(({ partition }) => partition.position);
    const answers = await this.context.client.fetch(positions, isBusy ? FETCH_WAIT / 5 : FETCH_WAIT);
    const fetched = answers.map((each) =>
      "records" in each ? { ...each, records: each.records.splice(0).map(detachRecord) } : each,
    );
    for (const { number, slot, partition } of idle) {
      const own = fetched.find((each) => each.partition === number);
      if (own && "failure" in own) this.noteUnreadable(slot, own.failure);
      else if (own) slot.failure = undefined;
      try {
        if (own && "records" in own) partition.take(own, this.slots.size);
      } catch (error) {
        // A failure's pause must not hold up the other partitions.
        void this.attempt(number, slot, () => Promise.reject(error as Error));
        continue;
      }
      if (partition.needsCommit()) void this.attempt(number, slot, () => partition.commit());
      // Heartbeats and other partitions' commits go on between partitions.
      await setImmediate();
    }
    const buffered = ({ partition }: (typeof idle)[number]): number => partition.archive.bufferedLines;
    const waiting = idle.filter(({ slot }) => slot.partition && !slot.work).sort((a, b) => buffered(b) - buffered(a));
    if (waiting.reduce((sum, each) => sum + buffered(each), 0) > MOST_BUFFERED_LINES)
      void this.attempt(waiting[0]!.number, waiting[0]!.slot, () => waiting[0]!.partition.commit());
  }

  private noteUnreadable(slot: Slot, failure: string): void {
    if (failure !== slot.failure) this.context.logger.error(failure);
    slot.failure = failure;
  }

  /** After a failure nothing in memory can be trusted, so the partition is dropped, and later taken over anew. */
  private attempt(number: number, slot: Slot, work: () => Promise<void>): Promise<void> {
    const { logger, counters, config } = this.context;
    return (slot.work = work()
      .catch(async (error: unknown) => {
        await slot.partition?.close();
        slot.partition = undefined;
        if (error instanceof Expired) return logger.info({ partition: number }, `${error.message}; beginning anew`);
        const failure = `partition ${number} failed: ${causeOf(error).split("\n")[0]}`;
        if (error instanceof Fenced) logger.warn({ partition: number }, "another worker has taken the partition");
        else if (failure !== slot.failure) logger.error(error instanceof InputError ? {} : { err: error }, failure);
        slot.failure = error instanceof Fenced ? undefined : failure;
        counters.failures++;
        // To take it again at once would fence its rightful holder, before the group's word has arrived.
        await this.pause(error instanceof Fenced ? (config.sessionSeconds * 1000) / 2 : AFTER_FAILURE);
      })
      .finally(() => (slot.work = undefined)));
  }

  private pause(milliseconds: number): Promise<void> {
    return pause(milliseconds, this.stopping.signal);
  }
}
