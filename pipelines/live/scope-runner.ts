import type { Logger } from "pino";
import type { Input } from "../../ingest/input.js";
import type { LineRecord } from "../../ingest/parsed.js";
import { MINUTE, SECOND } from "../../support/durations.js";
import { causeOf } from "../../support/errors.js";
import type { Settings } from "../detectors/settings.js";
import type { Incident } from "../diagnosis/report.js";
import { isCheckpointDue, isUsable, thinned, type Checkpoint, type CheckpointInfo } from "./checkpoints.js";
import type { LiveLimits } from "./config.js";
import type { Evaluation } from "./evaluation.js";
import { withEvidence, type Excerpt } from "./excerpt.js";
import { outlastsItsLines } from "./forgetting.js";
import { isRefuted, outlivesItsLines, scopeOwner, type IncidentRecord } from "./incident-records.js";
import type { IncidentTable } from "./incident-table.js";
import type { ClusterNames } from "./names.js";
import { checkpointOf, ScopeReplay, type ScopeSource } from "./replay.js";
import { LiveScope, type EvaluateOptions } from "./scope.js";
import type { OnExcess } from "./sources.js";

/** A replay waits for the rest of a late backlog, but not for a source that is always late. */
const AFTER_LATE_LINES = { quiet: 5 * SECOND, longest: 30 * SECOND };
/** Replays average this many lines a second at most, which is about a twentieth of a core. */
const REPLAYED_PER_SECOND = 5000;
const LONGEST_BETWEEN_REPLAYS = 10 * MINUTE;
const WARN_EVERY = 5 * MINUTE;

export interface RunnerContext {
  readonly configuration: { settings: Settings };
  readonly limits: LiveLimits;
  readonly logger: Pick<Logger, "info" | "warn" | "error">;
  readonly counters: { lateEvents: number; unevaluated(limit: string, lines: number): void };
}

/**
 * Runs one scope, for a server and for a worker alike. Its owner stores the lines, checkpoints and rows, and reads
 * lines back for a replay. Meanwhile new lines are evaluated as usual, until the replay's engine takes over.
 */
export class ScopeRunner<Source extends ScopeSource> {
  readonly sources = new Map<string, Source>();
  /** Those that a replay can begin from, the oldest first. */
  checkpoints: CheckpointInfo[] = [];
  replay: ScopeReplay | undefined;
  /** Its engine has seen only an excerpt of the lines before the replay. So it pages, but nothing of it is saved. */
  isProvisional = false;
  /** Why its engine has stopped. Its lines are still stored, and the next start reads them again. */
  fault: string | undefined;
  scope: LiveScope;
  private readonly owner: string;
  private lines = 0;
  private recorded: Incident[] | undefined;
  private late: { first: number; last: number } | undefined;
  private replayed = { at: -Infinity, lines: 0, leftLateEvents: false };
  private readonly stranded = new Set<string>();
  private readonly warnedAt = new Map<string, number>();
  private now = 0;

  constructor(
    readonly name: string,
    private readonly context: RunnerContext,
    private readonly incidents: IncidentTable,
    private readonly names: ClusterNames,
  ) {
    this.owner = scopeOwner(name);
    this.scope = this.newScope();
    this.scope.sources.onExcess = this.onExcess;
  }

  /** Takes a source's next lines, and brings its record up to date. */
  push(key: string, text: string, now: number, onLine: (record: LineRecord) => void): Input {
    const record = this.sources.get(key)!;
    this.now = now;
    // Without an engine, its events would pile up.
    if (this.fault) this.scope = this.newScope();
    const { lines, input } = this.scope.sources.push(key, record, {
      text,
      afterLine: record.lines,
      arrivedAt: now,
      onLine,
    });
    this.lines += lines - record.lines;
    const { offset: zoneOffset, changes: zoneChanges } = input.source.clockHints;
    Object.assign(record, { lines, arrivedAt: now, zoneOffset, zoneChanges, clockErrors: input.clockErrors });
    return input;
  }

  /** Not during a replay. */
  remove(key: string): void {
    this.sources.delete(key);
    this.scope.close(key);
    this.scope.lateness.rewinds.delete(key);
  }

  /** Of these sources, the ones that stay though all their lines have expired: voters, and those of open incidents. */
  needed(keys: string[]): Set<string> {
    if (keys.length === 0) return new Set();
    const limits = this.scope.silenceLimits();
    const cited = new Set(this.openIncidents().flatMap(({ evidence }) => evidence.map(({ file }) => file)));
    return new Set(
      keys.filter((key) => {
        const source = this.scope.sources.byKey.get(key);
        return (
          source &&
          source.arrivedAt > 0 &&
          (cited.has(source.input.source.file) || outlastsItsLines(limits.get(source) ?? 0))
        );
      }),
    );
  }

  /** Brings the incident table up to date. What the evaluation has finalized must be kept before the next one. */
  evaluate(now: number, options?: EvaluateOptions): Evaluation | undefined {
    const before = this.scope.lateEvents;
    const evaluation = this.guarded(() => this.scope.evaluate(now, options));
    const events = this.scope.lateEvents - before;
    this.context.counters.lateEvents += events;
    if (events > 0) this.warn("events came too late to be reordered, so a replay will follow", { events }, now);
    if (evaluation) this.record(evaluation, now);
    if (this.scope.lateness.oldest === Infinity) this.late = undefined;
    else if (events > 0 || !this.late) this.late = { first: this.late?.first ?? now, last: now };
    return evaluation;
  }

  /** What becomes final now belongs to the checkpoint with this number. */
  get nextNumber(): number {
    return (this.checkpoints.at(-1)?.number ?? 0) + 1;
  }

  /** A replay replaces the checkpoints after its own, so none is saved meanwhile. */
  get canCheckpoint(): boolean {
    return !this.fault && !this.replay;
  }

  isCheckpointDue(now: number): boolean {
    const last = this.checkpoints.at(-1);
    const isFirst = !last && this.scope.finalUntil > -Infinity;
    return (
      this.canCheckpoint &&
      (isFirst || this.scope.sources.needsCheckpoint || isCheckpointDue(last, this.lines, this.sources.size, now))
    );
  }

  /** Its owner saves it with all that has been finalized, and deletes those that are no longer in `checkpoints`. */
  checkpoint(now: number): Checkpoint {
    const checkpoint = this.snapshot(now);
    this.scope.sources.needsCheckpoint = false;
    this.checkpoints = thinned([...this.checkpoints, checkpoint.info]);
    return checkpoint;
  }

  /** A checkpoint that no replay for a late line will begin from. */
  snapshot(now: number): Checkpoint {
    const positions = [...this.sources].map(([key, { lines }]) => [key, lines] as const);
    return checkpointOf(this.scope, { number: this.nextNumber, savedAt: now, lines: this.lines }, positions);
  }

  /** After lines have expired. */
  dropUnusableCheckpoints(): void {
    this.checkpoints = this.checkpoints.filter((info) => isUsable(info, this.sources));
    for (const [key, { expired }] of this.sources) this.scope.lateness.forgetThrough(key, expired);
  }

  /** Whether late events should be put in place now. It counts lines and not CPU time, so every machine agrees. */
  isReplayDue(now: number): boolean {
    const { late, replayed } = this;
    if (!late || !this.canCheckpoint) return false;
    const rest = Math.min(LONGEST_BETWEEN_REPLAYS, (replayed.lines / REPLAYED_PER_SECOND) * SECOND);
    const hasWaited = now - late.last >= AFTER_LATE_LINES.quiet || now - late.first >= AFTER_LATE_LINES.longest;
    return hasWaited && now - replayed.at >= rest;
  }

  /** The last one from before the late events. Without one, all the lines are replayed. */
  checkpointForReplay(): CheckpointInfo | undefined {
    return this.checkpoints.findLast(({ finalUntil }) => (finalUntil ?? -Infinity) <= this.scope.lateness.oldest);
  }

  /** Returns undefined if another version of the engine saved the checkpoint. */
  replayFrom({ info, state }: Checkpoint): ScopeReplay | undefined {
    const scope = this.newScope();
    return scope.restore(state) ? this.begin(scope, info) : undefined;
  }

  /** The excerpt stands in for the lines that have expired. */
  replayAll(excerpt: Excerpt): ScopeReplay {
    const scope = this.newScope();
    scope.screen.recorded = this.openIncidents().map(({ kind, subjects }) => ({ kind, subjects }));
    return this.begin(scope, undefined, this.withEvidence(excerpt));
  }

  /** For a long replay at a start: until it ends, new lines are judged with the names and voters in the excerpt. */
  goOnFrom(excerpt: Excerpt, now: number): void {
    this.isProvisional = true;
    this.incidents.hold(this.owner);
    this.scope.start(now);
    for (const [key, record] of this.sources) {
      const delivery = {
        text: "",
        afterLine: record.lines,
        arrivedAt: record.arrivedAt ?? 0,
        excerpt: excerpt.get(key),
      };
      if (excerpt.has(key)) this.scope.sources.push(key, record, delivery);
    }
  }

  /** A fault in one scope's engine must not stop the storing of lines, or the pages of other scopes. */
  guarded<Result>(work: () => Result): Result | undefined {
    try {
      return this.fault ? undefined : work();
    } catch (error) {
      this.fault = `scope ${JSON.stringify(this.name)} is no longer diagnosed: ${causeOf(error)}`;
      this.context.logger.error({ err: error }, this.fault);
      this.replay = undefined;
      return undefined;
    }
  }

  /**
   * The replay has read every line, and its engine takes over. `records` are all the scope's incidents, past ones too.
   * Those that it could have found and has not are withdrawn.
   */
  adopt(replay: ScopeReplay, records: IncidentRecord[], now: number): Evaluation | undefined {
    const { scope, from } = replay;
    const forgottenBefore = from?.forgottenBefore ?? -Infinity;
    const open = records.filter(
      ({ status, incident: { end } }) => status !== "past" || (end === null ? 0 : Date.parse(end)) >= forgottenBefore,
    );
    for (const [key, { lost }] of this.scope.sources.byKey) scope.sources.setLost(key, lost);
    const gone = open.flatMap(({ incident }) => (incident.endReason === "gone" ? incident : []));
    scope.keepGone(
      gone.map(({ kind, subjects, lastSeen }) => ({ kind, subjects, lastSeen: Date.parse(lastSeen ?? "") })),
    );
    const evaluation = this.guarded(() => scope.evaluate(now, { thorough: true, exact: true }));
    if (!evaluation) return undefined;
    replay.note(evaluation);

    const spans = [...this.sources].map(([key, source]) => ({
      ...source,
      override: { scope: this.name },
      expired: Math.max(source.expired, replay.missing.get(key) ?? 0),
    }));
    const surviving = open.filter((record) => record.incident.endReason ?? outlivesItsLines(record, spans));
    const done = this.incidents.startOver(this.owner, open, surviving);
    const found = [...replay.past.values(), ...evaluation.incidents].map((each) => this.names.publish(this.name, each));
    this.incidents.replace(this.owner, found, now, () => true);
    this.incidents.prune();

    this.checkpoints = thinned([
      ...this.checkpoints.filter(({ number }) => number <= (from?.number ?? 0)),
      ...replay.checkpoints,
    ]);
    this.lines = (from?.lines ?? 0) + replay.linesRead;
    this.replayed = { at: now, lines: replay.linesRead, leftLateEvents: scope.lateness.oldest < Infinity };
    scope.lateness.excused = new Map();
    scope.sources.onExcess = this.onExcess;
    this.scope = scope;
    this.replay = undefined;
    this.late = undefined;
    this.isProvisional = false;
    this.record(evaluation, now);
    done();
    return evaluation;
  }

  private newScope(): LiveScope {
    return new LiveScope(this.context.configuration.settings, this.context.limits);
  }

  private begin(scope: LiveScope, from?: CheckpointInfo, excerpt?: Excerpt): ScopeReplay {
    const { lateness } = scope;
    const { sources } = this;
    for (const [key, rewinds] of this.scope.lateness.rewinds) lateness.rewinds.set(key, [...rewinds]);
    if (this.replayed.leftLateEvents) lateness.excused = new Map([...sources].map(([key, { lines }]) => [key, lines]));
    this.replay = new ScopeReplay(scope, sources, from, excerpt);
    return this.replay;
  }

  private record(evaluation: Evaluation, now: number): void {
    const { name, names, incidents, owner } = this;
    // The first scope to claim a name keeps it.
    for (const cluster of evaluation.directory.clusters) names.of(name, cluster.name);
    if (evaluation.incidents !== this.recorded) {
      const published = evaluation.incidents.map((incident) => names.publish(name, incident));
      incidents.update(owner, published, now, evaluation.forgottenBefore);
      this.recorded = evaluation.incidents;
    }
    if (this.isProvisional) return;
    const { directory, states } = evaluation;
    const stateOf = (cluster: string) => [...states.values()].find((state) => names.of(name, state.name) === cluster);
    incidents.closeKept(owner, now, (incident) => {
      const files = this.scope.sources.filesBut(new Set());
      if (!incident.evidence.some(({ file }) => files.has(file))) return "gone";
      return isRefuted(incident, stateOf(incident.cluster)) ? "refuted" : undefined;
    });
    // Its cluster has turned out to be part of another, where a replay will find it.
    for (const { id, open, cluster, start } of evaluation.incidents) {
      if (!open || this.stranded.has(id) || directory.clusters.some((each) => each.name === cluster)) continue;
      this.stranded.add(id);
      this.scope.lateness.oldest = Math.min(this.scope.lateness.oldest, start === null ? 0 : Date.parse(start));
    }
  }

  private openIncidents(): Incident[] {
    return this.incidents.of(this.owner).filter(({ open }) => open);
  }

  private withEvidence(excerpt: Excerpt): Excerpt {
    return withEvidence(
      excerpt,
      this.openIncidents(),
      new Map([...this.sources].map(([key, { file }]) => [file, key])),
    );
  }

  private readonly onExcess: OnExcess = (limit, lines) => {
    const { counters, limits } = this.context;
    counters.unevaluated(limit, lines);
    const why = `a scope has at most ${limits[limit]} ${limit}; liveLimits.${limit} sets that`;
    this.warn(`some lines are stored but not evaluated: ${why}`, {}, this.now);
  };

  private warn(message: string, fields: object, now: number): void {
    if (now - (this.warnedAt.get(message) ?? -Infinity) < WARN_EVERY) return;
    this.warnedAt.set(message, now);
    this.context.logger.warn({ scope: this.name, ...fields }, message);
  }
}
