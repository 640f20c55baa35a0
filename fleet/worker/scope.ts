import type { Input } from "../../ingest/input.js";
import { resolveClocks } from "../../ingest/time/resolve.js";
import type { Checkpoint, CheckpointInfo } from "../../pipelines/live/checkpoints.js";
import type { Evaluation } from "../../pipelines/live/evaluation.js";
import { excerptOfFormat1 } from "../../pipelines/live/excerpt.js";
import type { ScopeReplay } from "../../pipelines/live/replay.js";
import { ScopeRunner } from "../../pipelines/live/scope-runner.js";
import type { EvaluateOptions } from "../../pipelines/live/scope.js";
import { isFromServer, STORED_PER_EVALUATED } from "../../pipelines/live/sources.js";
import type { BufferedSource } from "../../queries/archive/recent-lines.js";
import { digestOf } from "../../support/digest.js";
import { DAY } from "../../support/durations.js";
import type { OutputRow } from "../changes.js";
import type { ShippedRecord } from "../records.js";
import type { Archive } from "./archive.js";
import type { WorkerContext } from "./context.js";
import { packEngine, readRows, type ScopeDocuments } from "./documents.js";
import { FLEET_NAMES, ScopeIncidents } from "./incidents.js";
import { endingsAfter, withoutOverlap } from "./overlap.js";
import { Published, type Unsent } from "./published.js";
import { ScopeRows } from "./rows.js";
import type { SavedScope } from "./saved.js";
import { isResent, savedSourceKey, newSource, savedOf, sourceRow, withOverride, type WorkerSource } from "./sources.js";
import { shipperSource } from "../shippers.js";

/** Each read opens all of a scope's files. */
const LINES_PER_READ = 100_000;

/** Keeps one scope's runner in step with the archive and the output topics. Its clock is its latest record's time. */
export class WorkerScope {
  /** The checkpoint is behind. */
  isChanged = false;
  unevaluatedLines = 0;
  readonly incidents: ScopeIncidents;
  readonly runner: ScopeRunner<WorkerSource>;
  private now: number;
  private unpublished: Evaluation | undefined;
  private readonly byFile = new Map<string, WorkerSource>();
  /** Those with lines in the archive's buffer, and their numbers there. */
  private readonly buffered = new Map<WorkerSource, { id: number; input: Input }>();
  private readonly published: Published;
  private readonly rows: ScopeRows;
  /** Of the engine that the topic has. */
  private latest: Pick<SavedScope, "checkpoint" | "engineSavedAt"> = {};
  /** A takeover must not make the same events final again, since readers would get them twice. */
  private hasFinalized = false;
  private replayed = new Map<CheckpointInfo, string>();

  constructor(
    readonly name: string,
    private readonly context: WorkerContext,
    private readonly archive: Archive,
    private readonly documents: ScopeDocuments,
    saved?: SavedScope,
  ) {
    this.now = saved?.now ?? 0;
    this.incidents = new ScopeIncidents(name, saved?.incidents ?? []);
    this.runner = new ScopeRunner(name, context, this.incidents.table, FLEET_NAMES);
    this.published = new Published(name);
    this.published.restore(saved?.published ?? []);
    this.rows = new ScopeRows(this.published, (cluster) => FLEET_NAMES.of(name, cluster));
    for (const source of saved?.sources ?? []) this.add(withOverride(context, name, source));
  }

  get isEmpty(): boolean {
    return this.byFile.size === 0 && !this.incidents.hasOpen;
  }

  async restore(
    { engineVersion, checkpoint, engineSavedAt }: SavedScope,
    documents: Map<string, string>,
  ): Promise<void> {
    const { runner } = this;
    const state = documents.get("engine");
    this.published.restore(readRows(documents));
    if (state && !checkpoint) this.documents.saveExcerpt(excerptOfFormat1(state));
    const isCurrent = engineVersion === this.engineVersion && state && checkpoint;
    const replay = isCurrent && runner.replayFrom({ info: checkpoint, state });
    if (replay) runner.checkpoints = this.documents.earlier;
    else this.replayAll("its checkpoint is from another version or configuration");
    runner.replay?.scope.start(this.now);
    while (runner.replay) await this.replayRound(runner.replay, replay ? engineSavedAt : undefined);
  }

  /** Returns why, if the record cannot be taken. */
  take(record: ShippedRecord, at: number): string | undefined {
    const { limits } = this.context;
    this.now = Math.max(this.now, at);
    if (record.type === "tick") return record.shipper === undefined ? undefined : this.hearShipper(record.shipper);
    let source = this.byFile.get(record.source);
    if (!source) {
      if (record.type === "connected") return undefined;
      const most = STORED_PER_EVALUATED * limits.sources;
      if (this.byFile.size >= most && !(record.type === "lines" && isFromServer(record.text ?? "")))
        return `a scope has at most ${most} sources, of which it evaluates ${limits.sources}; liveLimits.sources sets that`;
      source = this.add(withOverride(this.context, this.name, newSource(record.source, this.now)));
    }
    if (record.type !== "lines") this.setLost(source, record.type === "lost" ? record.text?.slice(0, 1000) : undefined);
    else this.pushUnseen(source, record);
    return undefined;
  }

  evaluate(options?: EvaluateOptions): void {
    const { fault } = this.runner;
    this.unevaluatedLines = 0;
    this.show(this.runner.evaluate(this.now, options));
    this.isChanged ||= this.runner.fault !== fault;
  }

  get wantsReplay(): boolean {
    return this.runner.replay !== undefined || this.runner.isReplayDue(this.now);
  }

  /** One round of a replay for late lines. None of its lines may be waiting in the archive's buffer. */
  async replaySome(): Promise<void> {
    const { runner } = this;
    if (!runner.replay) {
      const from = runner.checkpointForReplay();
      const checkpoint = from && (await this.documents.readEarlier(from));
      if (!checkpoint || !runner.replayFrom(checkpoint)) this.replayAll("some lines came late");
    }
    if (runner.replay) await this.replayRound(runner.replay);
  }

  /** Forgets the sources and checkpoints whose lines have left the archive. */
  expire(now: number): void {
    const { runner } = this;
    const { archiveDays } = this.context.config;
    if (runner.replay) return;
    runner.checkpoints = runner.checkpoints.filter(({ savedAt }) => savedAt > now - archiveDays * DAY);
    const old = [...this.byFile.values()].filter(({ arrivedAt }) => arrivedAt < now - (archiveDays + 1) * DAY);
    // Silence is measured in records' time, which stands still once a whole scope has gone.
    if (old.length > 0 && old.length === this.byFile.size) this.now = Math.max(this.now, now);
    const needed = runner.needed(old.map(savedSourceKey));
    for (const source of old.filter((each) => !needed.has(savedSourceKey(each)))) {
      this.byFile.delete(source.file);
      runner.remove(savedSourceKey(source));
      this.isChanged = true;
    }
  }

  /** The sources of the lines that wait in the archive's buffer, which it is about to write. */
  takeBuffered(): BufferedSource[] {
    if (this.buffered.size === 0) return [];
    const clocks = this.runner.scope.sources.clocks(this.now);
    const buffered = [...this.buffered].map(([{ file, firstWriter }, { id, input }]) => {
      const { toUtc } = clocks.get(input) ?? resolveClocks([input], this.now).get(input)!;
      return { id, scope: this.name, file, firstWriter, toUtc };
    });
    this.buffered.clear();
    return buffered;
  }

  /** What readers have yet to hear, and the documents that go with it. An empty scope has none left. */
  publish(): { changes: Unsent[]; documents: Map<string, string | undefined> } {
    const { published, incidents, runner, now, isEmpty } = this;
    const firstWriter = (file: string): number => this.byFile.get(file)?.firstWriter ?? 0;
    if (this.unpublished) this.rows.publishPending(this.unpublished, firstWriter, () => this.forgottenWriters());
    published.replace("sources", [...this.byFile.values()].map(sourceRow));
    incidents.publish(published, now - this.context.configuration.retention.incidentDays * DAY);
    this.unpublished = undefined;
    this.isChanged = false;
    if (isEmpty) published.removeAll();
    this.documents.saveRows(published);
    if (runner.fault || isEmpty) this.saveEngine(undefined);
    else if (runner.isCheckpointDue(now)) this.checkpoint();
    else if (this.hasFinalized || !this.latest.checkpoint) this.saveEngine(runner.snapshot(now));
    const saved = isEmpty ? undefined : JSON.stringify(this.save());
    return { changes: published.take(), documents: this.documents.take(saved, runner.checkpoints) };
  }

  private save(): SavedScope {
    return {
      now: this.now,
      sources: [...this.byFile.values()].map(savedOf),
      incidents: this.incidents.save(),
      ...this.latest,
      engineVersion: this.latest.checkpoint && this.engineVersion,
    };
  }

  private get engineVersion(): string {
    const overrides = [...this.byFile.values()].map(({ override }) => override);
    return `${this.context.engineVersion} ${digestOf(JSON.stringify(overrides))}`;
  }

  private add(source: WorkerSource): WorkerSource {
    this.byFile.set(source.file, source);
    this.runner.sources.set(savedSourceKey(source), source);
    return source;
  }

  private checkpoint(): void {
    const checkpoint = this.runner.checkpoint(this.now);
    this.documents.saveEarlier(checkpoint.info, packEngine(checkpoint.state));
    this.documents.saveExcerpt(this.runner.scope.excerpt());
    this.saveEngine(checkpoint);
  }

  private saveEngine(checkpoint: Checkpoint | undefined): void {
    this.documents.saveEngine(checkpoint?.state);
    this.latest = checkpoint ? { checkpoint: checkpoint.info, engineSavedAt: Date.now() } : {};
    this.hasFinalized = false;
  }

  private forgottenWriters(): OutputRow[] {
    const forgotten = [...this.byFile.values()].filter(
      (source) => !this.runner.scope.sources.byKey.has(savedSourceKey(source)),
    );
    return forgotten.flatMap(({ file, firstWriter, writers }) =>
      Array.from({ length: writers + 1 }, (_, n) => ({ file, writer: firstWriter + n - 1 })),
    );
  }

  private show(evaluation: Evaluation | undefined): void {
    if (!evaluation) return;
    this.rows.publishFinal(evaluation);
    this.hasFinalized ||= evaluation.finalized.observations.length > 0;
    this.unpublished = evaluation;
    this.incidents.noteChanges();
    this.isChanged = true;
  }

  private hearShipper(host: string): undefined {
    const { context, name, now } = this;
    const file = shipperSource(host);
    const hasRoom = this.byFile.size < STORED_PER_EVALUATED * context.limits.sources;
    const source = this.byFile.get(file) ?? (hasRoom && this.add(withOverride(context, name, newSource(file, now))));
    if (!source) return;
    source.arrivedAt = now;
    this.isChanged = true;
  }

  private setLost(source: WorkerSource, why: string | undefined): void {
    if (source.lost === why) return;
    source.lost = why;
    this.runner.scope.sources.setLost(savedSourceKey(source), why !== undefined);
    this.isChanged = true;
  }

  private pushUnseen(source: WorkerSource, record: Extract<ShippedRecord, { type: "lines" }>): void {
    const { text = "", node, sender, sequence } = record;
    const isNewSender = sequence !== undefined && !source.senders.some(([known]) => known === sender);
    const unseen = isResent(source, sender, sequence) ? "" : withoutOverlap(text, source.endings, isNewSender);
    if (unseen.length < text.length) this.context.counters.resentRecords++;
    this.isChanged = true;
    if (unseen === "") return;
    this.push(source, unseen, node);
    source.endings = endingsAfter(unseen, source.endings);
  }

  private push(source: WorkerSource, text: string, node: string | undefined): void {
    const { archive, context } = this;
    if (source.lines === 0) Object.assign(source, withOverride(context, this.name, { ...source, node }));
    const id = this.buffered.get(source)?.id ?? archive.bufferedLines;
    const before = source.lines;
    const input = this.runner.push(savedSourceKey(source), text, this.now, (record) => archive.addLine(id, record));
    this.buffered.set(source, { id, input });
    source.lost = undefined;
    source.writers = Math.max(source.writers, input.source.writers.length);
    this.unevaluatedLines += source.lines - before;
    context.counters.lines += source.lines - before;
    this.isChanged = true;
  }

  /** The archive is slow to read, so only the newest lines are. The excerpt stands in for the rest. */
  private replayAll(why: string): void {
    const { context, runner } = this;
    const replay = runner.replayAll(this.documents.readExcerpt());
    const share = Math.min(1, context.limits.rebuildLines / replay.linesLeft);
    for (const [key, { lines }] of runner.sources) replay.skipTo(key, Math.floor(lines * (1 - share)));
    context.logger.info({ scope: this.name, lines: replay.linesLeft }, `rebuilding a scope from the archive: ${why}`);
  }

  private async replayRound(replay: ScopeReplay, since?: number): Promise<void> {
    const { runner, now } = this;
    const ranges = replay.nextRanges(now, LINES_PER_READ);
    const wanted = ranges.map(({ key, first, last }) => ({ file: runner.sources.get(key)!.file, first, last }));
    for (const { file, firstLine, text } of wanted.length > 0 ? await this.archive.read(this.name, wanted, since) : [])
      replay.feed(savedSourceKey(this.byFile.get(file)!), firstLine, text);
    for (const { key, last } of ranges) replay.skipTo(key, last);
    if (replay.linesLeft === 0) return this.adopt(replay);
    const evaluation = runner.guarded(() => replay.evaluate(now));
    if (!evaluation) return;
    this.rows.publishFinal(evaluation);
    const checkpoint = replay.checkpointIfDue(now);
    if (checkpoint) this.replayed.set(checkpoint.info, packEngine(checkpoint.state));
    this.replayed = new Map([...this.replayed].filter(([info]) => replay.checkpoints.includes(info)));
  }

  private adopt(replay: ScopeReplay): void {
    const { runner } = this;
    for (const [key, { lost }] of runner.sources) replay.scope.sources.setLost(key, lost !== undefined);
    const evaluation = runner.adopt(replay, this.incidents.save(), this.now);
    if (evaluation && !replay.from) {
      // Archived lines keep the writers that they have, and the new parsers number theirs from 0 again.
      this.published.freeze("writers");
      for (const source of runner.sources.values()) source.firstWriter += source.writers + 1;
      for (const [key, { input }] of runner.scope.sources.byKey)
        runner.sources.get(key)!.writers = input.source.writers.length;
    }
    for (const [info, document] of this.replayed) this.documents.saveEarlier(info, document);
    this.replayed.clear();
    this.show(evaluation);
    if (evaluation && (replay.linesRead > 0 || !replay.from)) this.checkpoint();
    this.isChanged = true;
  }
}
