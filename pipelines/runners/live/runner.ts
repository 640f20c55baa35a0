import { InputError } from "../../../ingest/errors.js";
import type { Incident } from "../../diagnosis/report.js";
import { Refusal } from "../line-sink.js";
import type { LiveCluster, LiveService, LiveStatistics, LiveUpdate, SourceStatus } from "../live-service.js";
import { Board } from "./board.js";
import { keepHouse } from "./housekeeping.js";
import { Intake } from "./intake.js";
import { applyLosses } from "./losses.js";
import type { Configuration, Context } from "./options.js";
import { LivePaging } from "./paging.js";
import { RuleRunner } from "./rules.js";
import type { RunnerState } from "./state.js";
import { Writer } from "./writer.js";

const TICK = 200;
/** After views that took t, the next wait 4t, but no longer than a page can afford. */
const REST_PER_WORK = 4;
const LONGEST_REST = 1000;
const HOUSEKEEPING_EVERY = 5000;

/** `caught-up` makes the SQL views current, and `checkpoint` also leaves nothing to read again. */
type Depth = "routine" | "caught-up" | "checkpoint";

export class LiveRunner implements LiveService {
  readonly sink: Intake;
  readonly paging: LivePaging;
  private readonly board: Board;
  private readonly writer: Writer;
  private readonly rules: RuleRunner;
  private timer: NodeJS.Timeout | undefined;
  private nextCatchUp: Promise<void> | undefined;
  private stopping: Promise<void> | undefined;
  private houseKeptAt = -Infinity;

  constructor(private readonly context: Context) {
    this.board = new Board(context);
    this.writer = new Writer(context, this.board, (rows) =>
      this.paging.deliverer.add(rows.flatMap((row) => (row.table === "outbox" && row.value) || [])),
    );
    this.sink = new Intake(context, this.writer, this.board);
    this.paging = new LivePaging(context, this.writer);
    this.rules = new RuleRunner(context, this.writer, () => this.catchUp());
  }

  /** On a full disk it starts all the same, to serve what is stored. */
  async start(): Promise<void> {
    try {
      await this.writer.turn(() => keepHouse(this.context, this.writer, this.board));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.reason !== "full" || !this.writer.state) throw new InputError(error.message);
    }
    this.schedule(TICK);
  }

  incidents(): Incident[] {
    return this.board.incidents;
  }

  async incident(id: string): Promise<Incident | undefined> {
    const listed = this.board.incidents.find((incident) => incident.id === id);
    return listed ?? this.writer.alone(() => this.context.store.findIncident(id));
  }

  clusters(): LiveCluster[] {
    return this.board.clusters();
  }

  sources(): SourceStatus[] {
    return this.board.sources();
  }

  subscribe(listener: (update: LiveUpdate) => void): () => void {
    return this.board.subscribe(listener);
  }

  statistics(): LiveStatistics {
    const { counters, store, clock } = this.context;
    const now = clock();
    const waiting = [...this.writer.state.scopes.values()].map(({ waitingSince }) => waitingSince ?? now);
    return {
      linesStored: counters.linesStored,
      lateEvents: counters.lateEvents,
      droppedByReason: { ...counters.dropped },
      refusedByReason: { ...counters.refused },
      queuedBytes: this.sink.queuedBytes,
      lagSeconds: (now - Math.min(now, ...waiting)) / 1000,
      storeBytes: counters.storeBytes,
      deliveries: [...counters.deliveries.values()].map((each) => ({ ...each })),
      outboxPending: this.paging.deliveries().filter(({ state }) => state === "pending").length,
      unhealthy: store.shortage() ?? this.writer.failure?.message ?? null,
    };
  }

  /** While the store cannot be written it resolves at once, so that what is there can still be read. */
  catchUp(): Promise<void> {
    if (this.stopping) return Promise.resolve();
    return (this.nextCatchUp ??= this.writer
      .turn((state) => {
        this.nextCatchUp = undefined;
        return this.settle(state, "caught-up");
      })
      .catch(() => (this.nextCatchUp = undefined)));
  }

  /** The engines start again from their checkpoints, under the new configuration. */
  async configure(configuration: Configuration): Promise<void> {
    await this.writer.turn(async (state) => {
      await this.settle(state, "checkpoint");
      this.context.configuration = configuration;
      this.paging.deliverer.configure(configuration.alerts);
      this.writer.discard();
    });
    await this.writer.turn(() => keepHouse(this.context, this.writer, this.board));
  }

  stop(): Promise<void> {
    return (this.stopping ??= this.shutDown());
  }

  private async shutDown(): Promise<void> {
    clearTimeout(this.timer);
    await this.sink.close();
    await this.rules.stop();
    // A failure is in the log, and the next start reads the lines again.
    await this.writer.turn((state) => this.settle(state, "checkpoint")).catch(() => undefined);
    await this.paging.deliverer.stop();
    await this.writer.alone(async () => this.context.store.close());
  }

  private schedule(delay: number): void {
    if (!this.stopping) this.timer = setTimeout(() => void this.tick(), delay);
  }

  private async tick(): Promise<void> {
    const took = await this.writer.turn((state) => this.routine(state)).catch(() => 0);
    if (this.stopping) return;
    this.rules.startDue(this.context.clock());
    void this.paging.deliverer.deliver();
    this.schedule(Math.max(TICK, Math.min(LONGEST_REST, took * REST_PER_WORK)));
  }

  /** Returns how long the views took. */
  private async routine(state: RunnerState): Promise<number> {
    const began = performance.now();
    await this.settle(state, "routine");
    const took = performance.now() - began;
    const now = this.context.clock();
    if (Math.abs(now - this.houseKeptAt) >= HOUSEKEEPING_EVERY) {
      this.houseKeptAt = now;
      await keepHouse(this.context, this.writer, this.board);
    }
    return took;
  }

  /** Runs the engines and the pager, and commits all that follows from them together. */
  private async settle(state: RunnerState, depth: Depth): Promise<void> {
    const { store, clock, configuration } = this.context;
    const { ledger, pager } = state;
    const thorough = depth !== "routine";
    const scopes = [...state.scopes.values()];
    const now = clock();
    const { paged, deleted } = await this.writer.commit(async () => {
      applyLosses(state, this.board, configuration.alerts, now);
      for (const scope of scopes) {
        scope.look(now, { thorough });
        if (depth === "checkpoint" || scope.needsSaving(now, thorough)) await scope.save(now, depth === "checkpoint");
      }
      const outdated = !thorough && this.isQuiet(now) && scopes.find((scope) => scope.wantsRebuild(now));
      const deleted = await this.saveIncidents(state);
      if (outdated) {
        await outdated.rebuild(now, "some came late");
        applyLosses(state, this.board, configuration.alerts, now);
        outdated.look(now);
        await outdated.save(now);
        deleted.push(...(await this.saveIncidents(state)));
      }
      const paged = pager.update(ledger.incidents, clock());
      await store.saveAlerts(paged.rows);
      return { paged, deleted };
    });
    this.board.show(ledger.incidents, state.clusters, deleted);
    this.paging.send(paged);
  }

  /** Returns the IDs that were deleted. */
  private async saveIncidents({ ledger }: RunnerState): Promise<string[]> {
    const changes = ledger.takeChanges();
    await this.context.store.saveIncidents(changes);
    return changes.deleted;
  }

  /** A rebuild holds up lines and pages, so it waits until few lines are queued and no page is about to go out. */
  private isQuiet(now: number): boolean {
    const isImminent = this.paging.pages().some(({ dueAt }) => dueAt !== null && dueAt > now - LONGEST_REST * 2);
    return this.sink.queuedBytes < 1 << 20 && !isImminent;
  }
}
