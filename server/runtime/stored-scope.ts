import type { Input } from "../../ingest/input.js";
import type { CheckpointInfo } from "../../pipelines/live/checkpoints.js";
import type { Evaluation } from "../../pipelines/live/evaluation.js";
import { scopeOwner } from "../../pipelines/live/incident-records.js";
import type { IncidentTable } from "../../pipelines/live/incident-table.js";
import type { ClusterNames } from "../../pipelines/live/names.js";
import { Pacer } from "../../pipelines/live/pacing.js";
import { ScopeRunner } from "../../pipelines/live/scope-runner.js";
import type { EvaluateOptions } from "../../pipelines/live/scope.js";
import type { ScopedCluster } from "../../pipelines/live/status.js";
import { packCheckpoint } from "../../queries/live/checkpoints.js";
import type { StoredInput } from "../../queries/store/parses.js";
import type { StoredSource } from "../../queries/store/sources.js";
import { once, unique } from "../../support/collections.js";
import { SECOND } from "../../support/durations.js";
import type { Context } from "./context.js";
import { StoredReplay } from "./stored-replay.js";

/** How far behind the SQL views of a killed server can be. */
const SAVE_ROWS_EVERY = 15 * SECOND;
/** At a start, work on all the lines is waited for only if there are this few. */
export const MOST_LINES_AWAITED = 200_000;

export const storedSourceKey = ({ id }: StoredSource): string => String(id);
const idOf = (input: Input): number => (input as StoredInput).id;

/** Keeps one scope's runner in step with the store. */
export class StoredScope {
  readonly runner: ScopeRunner<StoredSource>;
  readonly pacer = new Pacer(() => performance.now());
  /** When the oldest lines that have not been evaluated were stored. */
  waitingSince: number | undefined;
  clusters: () => ScopedCluster[] = () => [];
  private storedReplay: StoredReplay | undefined;
  private unsaved: Evaluation | undefined;
  private savedAt = -Infinity;

  constructor(
    readonly name: string,
    private readonly context: Context,
    incidents: IncidentTable,
    private readonly names: ClusterNames,
  ) {
    this.runner = new ScopeRunner(name, context, incidents, names);
  }

  get replay(): StoredReplay | undefined {
    return this.runner.replay && this.storedReplay;
  }

  push(source: StoredSource, text: string, now: number): void {
    this.runner.push(storedSourceKey(source), text, now, (record) => this.context.store.addLine(source.id, record));
    this.waitingSince ??= now;
  }

  /** Brings the incidents up to date. `saveIfDue` has to follow in the same transaction. */
  evaluate(now: number, options: EvaluateOptions): void {
    this.take(this.runner.evaluate(now, options));
    this.waitingSince = undefined;
  }

  /** What has become final is saved at once. The pending rows can wait, unless `atOnce` is set. */
  async saveIfDue(now: number, { atOnce = false, checkpoint = false } = {}): Promise<void> {
    const { name, runner, unsaved, nameOf } = this;
    const { store } = this.context;
    if (runner.isProvisional) return;
    const withCheckpoint = (checkpoint && runner.canCheckpoint) || runner.isCheckpointDue(now);
    const isDue = atOnce || withCheckpoint || Math.abs(now - this.savedAt) >= SAVE_ROWS_EVERY;
    if (unsaved && (isDue || unsaved.finalized.observations.length > 0)) {
      await store.saveEvaluation({ scope: name, checkpoint: runner.nextNumber, nameOf }, unsaved);
      this.unsaved = undefined;
      this.savedAt = now;
    }
    if (!withCheckpoint) return;
    await store.checkpoints.add(name, await packCheckpoint(runner.checkpoint(now)));
    await store.checkpoints.keepOnly(name, runner.checkpoints);
    await store.checkpoints.saveExcerpt(name, runner.scope.excerpt());
  }

  /** In a transaction: goes on from the last of these checkpoints, or else from the first stored line. */
  async restore(checkpoints: CheckpointInfo[], now: number): Promise<void> {
    const { runner } = this;
    runner.checkpoints = checkpoints;
    runner.dropUnusableCheckpoints();
    const { replay } = await this.beginReplay(runner.checkpoints.at(-1), "it has no checkpoint of this version");
    replay.scope.start(now);
    if (replay.from ?? replay.linesLeft <= MOST_LINES_AWAITED) return this.finishReplay(now, !replay.from);
    runner.checkpoints = [];
    await this.context.store.checkpoints.keepOnly(this.name, []);
    runner.goOnFrom(await this.context.store.checkpoints.readExcerpt(this.name), now);
    this.evaluate(now, { thorough: true });
  }

  async beginReplayIfDue(now: number): Promise<void> {
    if (this.runner.isReplayDue(now)) await this.beginReplay(this.runner.checkpointForReplay(), "some came late");
  }

  /** In a transaction. */
  async finishReplay(now: number, checkpoint = true): Promise<void> {
    const evaluation = await this.replay?.finish(now, scopeOwner(this.name));
    this.storedReplay = undefined;
    if (!evaluation) return;
    this.take(evaluation);
    await this.saveIfDue(now, { atOnce: true, checkpoint });
  }

  private async beginReplay(from: CheckpointInfo | undefined, why: string): Promise<StoredReplay> {
    const { name, runner, context } = this;
    const checkpoint = from && (await context.store.checkpoints.read(name, from));
    const replay =
      (checkpoint && runner.replayFrom(checkpoint)) ??
      runner.replayAll(await context.store.checkpoints.readExcerpt(name));
    const lines = replay.linesLeft;
    if (!replay.from) context.logger.info({ scope: name, lines }, `rebuilding a scope from its lines: ${why}`);
    else if (lines > 0) context.logger.info({ scope: name, lines }, "replaying a scope's lines from a checkpoint");
    this.storedReplay = new StoredReplay(replay, runner, context, this.nameOf);
    await this.storedReplay.findParses();
    return this.storedReplay;
  }

  private readonly nameOf = (cluster: string): string => this.names.of(this.name, cluster);

  private take(evaluation: Evaluation | undefined): void {
    if (!evaluation) return;
    this.unsaved = evaluation;
    this.clusters = once(() =>
      evaluation.clusters().map((report, n) => ({
        report: { ...report, name: this.nameOf(report.name) },
        scope: this.name,
        sources: unique(evaluation.directory.clusters[n]!.streams.map(({ input }) => idOf(input))),
      })),
    );
  }
}
