import { InputError } from "../../support/errors.js";
import type { Incident } from "../../pipelines/diagnosis/report.js";
import type { KafkaClient } from "../../fleet/client/client.js";
import type { KafkaConfig } from "../../fleet/config.js";
import { OutputConsumer } from "../../fleet/follow/consumer.js";
import type { FleetStore } from "../../fleet/follow/store.js";
import { LiveFleetSink } from "./fleet-sink.js";
import { Refusal } from "../../ingest/sources/live/line-sink.js";
import type { SourceStatus } from "../../pipelines/live/status.js";
import type { LiveCluster, LiveService, LiveStatistics, LiveUpdate } from "./live-service.js";
import type { Database } from "../../queries/store/database.js";
import { maskOldLines } from "./old-lines.js";
import { ReadModel } from "./read-model.js";
import { applyRetention } from "./retention.js";
import { Intake } from "./intake.js";
import type { RuntimeConfig, Context } from "./context.js";
import { LivePaging } from "./paging.js";
import { RuleRunner } from "./rules.js";
import { runPipeline, type Depth, type Parts } from "./pipeline.js";
import { Replays } from "./replays.js";
import { SECOND } from "../../support/durations.js";
import { StoreWriter } from "./store-writer.js";
import { getOrAdd } from "../../support/collections.js";
import { SilenceWatch } from "./silent-clusters.js";

export interface FleetAccess {
  config: KafkaConfig;
  connect: () => Promise<KafkaClient>;
  store: FleetStore;
}

const TICK = 0.2 * SECOND;
const RETENTION_EVERY = 5 * SECOND;

export class LiveRunner implements LiveService {
  readonly sink: Intake;
  readonly paging: LivePaging;
  private readonly readModel: ReadModel;
  private readonly writer: StoreWriter;
  private readonly rules: RuleRunner;
  private readonly parts: Parts;
  private readonly replays: Replays;
  private fleet: { sink: LiveFleetSink; consumer: OutputConsumer } | undefined;
  private timer: NodeJS.Timeout | undefined;
  /** The runs that wait for their turn, which later callers can join. */
  private readonly waiting = new Map<Depth, Promise<void>>();
  private stopping: Promise<void> | undefined;
  private masking: Promise<void> | undefined;
  private retainedAt = -Infinity;

  constructor(private readonly context: Context) {
    this.readModel = new ReadModel(context);
    this.writer = new StoreWriter(context, this.readModel, (rows) =>
      this.paging.deliverer.add(rows.flatMap((row) => (row.table === "outbox" && row.value) || [])),
    );
    this.sink = new Intake(context, this.writer, this.readModel);
    this.paging = new LivePaging(context, this.writer, () => this.blindness());
    this.parts = { context, writer: this.writer, readModel: this.readModel, paging: this.paging };
    this.replays = new Replays(this.parts);
    const silence = new SilenceWatch(context, this.writer, this.readModel);
    this.rules = new RuleRunner(context, this.writer, silence, () => this.catchUp());
  }

  /** On a full disk it starts all the same, to serve what is stored. */
  async start(fleet?: FleetAccess): Promise<void> {
    try {
      await this.writer.turn(() => applyRetention(this.parts));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.reason !== "full" || !this.writer.state) throw new InputError(error.message);
    }
    if (fleet) await this.follow(fleet);
    this.schedule();
  }

  /** Beside intake and paging. Queries and replays wait for it. */
  maskOldLines(database: Database): void {
    this.masking = maskOldLines(this.parts, database, () => this.stopping !== undefined).then(() => {
      this.masking = undefined;
    });
    // It fails only at a stop, of which those who wait for it hear.
    this.masking.catch(() => undefined);
  }

  incidents(): Incident[] {
    return this.readModel.incidents;
  }

  async incident(id: string): Promise<Incident | undefined> {
    const listed = this.readModel.incidents.find((incident) => incident.id === id);
    return listed ?? this.writer.alone(() => this.context.store.findIncident(id));
  }

  clusters(): LiveCluster[] {
    return this.readModel.clusters();
  }

  sources(): SourceStatus[] {
    return this.readModel.sources();
  }

  subscribe(listener: (update: LiveUpdate) => void): () => void {
    return this.readModel.subscribe(listener);
  }

  statistics(): LiveStatistics {
    const { counters, clock } = this.context;
    const now = clock();
    const scopes = [...this.writer.state.scopes.values()];
    const waiting = scopes.map(({ waitingSince }) => waitingSince ?? now);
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
      fleet: this.fleet?.consumer.statistics(),
      rules: this.rules.statuses(),
      unreachedPages: this.paging.deliverer.unreached().length,
      unhealthy: this.blindness() ?? null,
    };
  }

  /** While the store cannot be written it resolves at once, so that what is there can still be read. */
  catchUp(depth: "incidents" | "clusters" | "views" = "views"): Promise<void> {
    if (this.masking && depth === "views") return this.masking.then(() => this.catchUp(depth));
    if (this.stopping) return Promise.resolve();
    const run = (): Promise<void> => {
      this.waiting.delete(depth);
      return runPipeline(this.parts, depth);
    };
    return getOrAdd(this.waiting, depth, () => this.writer.turn(run).catch(() => void this.waiting.delete(depth)));
  }

  /** Resolves once the replays that are due have ended. */
  async replayed(): Promise<void> {
    await this.masking;
    await this.catchUp("incidents");
    await this.replays.run();
  }

  /** The engines start again from their checkpoints, under the new configuration. */
  async configure(configuration: RuntimeConfig): Promise<void> {
    await this.writer.turn(async () => {
      await runPipeline(this.parts, "checkpoint");
      this.context.configuration = configuration;
      this.paging.deliverer.configure(configuration.alerts);
      this.writer.discard();
    });
    await this.writer.turn(() => applyRetention(this.parts));
  }

  stop(): Promise<void> {
    this.stopping ??= this.shutDown();
    return this.stopping;
  }

  private async follow({ config, connect, store }: FleetAccess): Promise<void> {
    const sink = new LiveFleetSink(this.context, this.writer, this.readModel, store);
    await sink.start();
    this.fleet = { sink, consumer: new OutputConsumer(connect, config, sink, this.context.logger) };
  }

  private async shutDown(): Promise<void> {
    clearTimeout(this.timer);
    await this.fleet?.consumer.stop();
    await this.fleet?.sink.stop();
    await this.sink.close();
    await this.rules.stop();
    await this.masking?.catch(() => undefined);
    await this.replays.stop();
    // A failure is in the log, and the next start reads the lines again.
    await this.writer.turn(() => runPipeline(this.parts, "checkpoint")).catch(() => undefined);
    await this.paging.deliverer.stop();
    await this.writer.alone(async () => this.context.store.close());
  }

  /** Why lines are being refused or not diagnosed, so that nobody would hear of an outage. */
  private blindness(): string | undefined {
    const scopes = [...this.writer.state.scopes.values()];
    const fault = scopes.find(({ runner }) => runner.fault)?.runner.fault ?? this.fleet?.consumer.failure;
    return this.context.store.shortage() ?? this.writer.failure?.message ?? fault;
  }

  private schedule(): void {
    if (!this.stopping) this.timer = setTimeout(() => void this.tick(), TICK);
  }

  private async tick(): Promise<void> {
    await this.writer.turn(() => this.routine()).catch(() => undefined);
    if (this.stopping) return;
    if (!this.masking) void this.replays.run();
    this.rules.startDue(this.context.clock());
    void this.paging.deliverer.deliver();
    this.schedule();
  }

  private async routine(): Promise<void> {
    await runPipeline(this.parts, "paced");
    const now = this.context.clock();
    if (Math.abs(now - this.retainedAt) >= RETENTION_EVERY) {
      this.retainedAt = now;
      await applyRetention(this.parts);
    }
  }
}
