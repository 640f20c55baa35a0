import { once } from "../../support/collections.js";
import { DAY, HOUR, MINUTE, SECOND } from "../../support/durations.js";
import { maskSecretsIn } from "../../support/secrets.js";
import type { Settings } from "../detectors/settings.js";
import { describeCluster } from "../diagnosis/clusters.js";
import type { IncidentState } from "../engine/incident-log.js";
import { sequence } from "../engine/sequence.js";
import type { Observation } from "../state/observation.js";
import { cutFor, forReplay, REORDER_WINDOW, STEP, widened, type ReorderWindow } from "./cut.js";
import type { Evaluation } from "./evaluation.js";
import type { Excerpt } from "./excerpt.js";
import { FinalState, nothingFinalized, type Cut, type Finalized, type SavedFinalState } from "./final-state.js";
import { silenceLimits } from "./forgetting.js";
import { Head } from "./head.js";
import { ScopeIdentity } from "./identity.js";
import { IncidentScreen, type SavedScreen } from "./incident-screen.js";
import { citedBy, compact, excerptOf } from "./kept-events.js";
import { Lateness, type SavedLateness } from "./lateness.js";
import { FRESH, type LiveSource } from "./source.js";
import { LiveSources, type SavedSources, type ScopeLimits } from "./sources.js";

/** After a start, sources get this long to deliver their backlog before its time is final, or they count as gone. */
const RECONNECTING = MINUTE;
/** A source that delivered this lately may have more on its way. */
const ACTIVE = 3 * SECOND;
/** Lines without events change little, so they wait this long for an evaluation. */
const UNEVENTFUL = 10 * SECOND;
const PATIENCE = 2 * MINUTE;
const SWEEP_EVERY = HOUR;
/** Learning anew who is who costs as much as the scope is large, so a larger one waits longer for it. */
const BEHIND_PER_SOURCE = 0.05 * SECOND;
const NO_LIMITS: ScopeLimits = { sources: Infinity, nodes: Infinity, services: Infinity };

interface Saved extends SavedSources {
  final: SavedFinalState;
  lateness: SavedLateness;
  screen: SavedScreen;
}

export interface EvaluateOptions {
  /** Evaluate even if nothing but lines without events has come. */
  thorough?: boolean;
  /** Put off nothing, whatever the scope's size. */
  exact?: boolean;
  /** Leave making old events final to a later evaluation, unless it is long overdue. */
  patient?: boolean;
  /** The sources that are known to have more lines. */
  unfinished?: string[];
}

/**
 * The engine of one scope, for lines that keep coming.
 *
 * Old events are final. The head is the final state run on through the pending ones. A new event usually just
 * follows on the head. If it belongs earlier, or changes who is who, the pending events are sorted and named with all
 * that is known by then, and run again. So a slow source corrects the picture, and no source waits for another.
 *
 * That costs as much as the scope is large, and in a large one agents come, go and lag all day. So there the head
 * takes such events as they come, and the new run is put off for a while. It is made at once when an incident or
 * raft's state changes, and before anything becomes final: no page and no history rests on a guess.
 */
export class LiveScope {
  readonly sources: LiveSources;
  readonly lateness = new Lateness();
  readonly screen: IncidentScreen;
  lateEvents = 0;
  private readonly final: FinalState;
  private identity: ScopeIdentity | undefined;
  private head: Head | undefined;
  /** Sources to remove once their events are final, which those before `needed` have to be. */
  private leaving = new Set<string>();
  private needed = -Infinity;
  private dueAt = Infinity;
  /** When the pending events are to be sorted again, or else at how many. */
  private resortAt = { time: Infinity, events: Infinity };
  private resortedAt = -Infinity;
  private startedAt = -Infinity;
  private sweptAt: number | undefined;

  constructor(
    settings: Settings = {},
    limits = NO_LIMITS,
    private readonly window: ReorderWindow = REORDER_WINDOW,
  ) {
    this.final = new FinalState(settings);
    this.screen = new IncidentScreen(settings);
    this.sources = new LiveSources(limits, settings.messages);
    this.sources.cited = () => citedBy(this.head?.engine.incidents ?? []);
  }

  get finalUntil(): number {
    return this.final.until;
  }

  get forgottenBefore(): number {
    return this.final.forgottenBefore;
  }

  /** The scope as of `now`, or undefined if nothing can have changed since the last evaluation. */
  evaluate(now: number, options: EvaluateOptions = {}): Evaluation | undefined {
    const { thorough = false, exact = false, patient = false, unfinished = [] } = options;
    const { sources } = this;
    const awaited = new Set(unfinished.flatMap((key) => sources.byKey.get(key) ?? []));
    sources.flushIdle(now, awaited);
    if (unfinished.length === 0) this.sweep(now);
    if (exact && this.isGuess) this.resortSoon();
    if (sources.touched.size > 0) this.dueAt = Math.min(this.dueAt, thorough ? now : now + UNEVENTFUL);
    if (!sources.hasNews && now < this.dueAt) return undefined;
    sources.hasNews = false;

    if (this.head && this.isResortDue(this.head, now, patient ? PATIENCE : 0)) this.identity = undefined;
    const size = sources.byKey.size + (this.head?.slice.observations.length ?? 0);
    return this.follow(now, !exact && size > this.window.alwaysExact) ?? this.runAgain(now, unfinished);
  }

  /** Forgets a source once its events are final. The incidents that only forgotten sources show end as gone. */
  close(key: string): void {
    const source = this.sources.byKey.get(key);
    if (!source) return;
    this.leaving.add(key);
    if (source.input.source.events.some(({ final }) => !final)) this.needed = Math.max(this.needed, source.newest + 1);
    this.resortSoon();
  }

  /** For the end of a replay, which must not open these again. */
  keepGone(incidents: IncidentScreen["gone"]): void {
    this.screen.gone = incidents;
    for (const { lastSeen } of incidents) if (lastSeen >= this.needed) this.needed = lastSeen + 1;
    this.resortSoon();
  }

  /** By source, how long it may be silent before it counts as gone. */
  silenceLimits(): Map<LiveSource, number> {
    const { identity, head } = this;
    return identity && head
      ? silenceLimits(this.sources.all(), identity.directory, head.engine)
      : new Map<never, never>();
  }

  /** The oldest time that a source may yet deliver. It is minus infinity for one that has shown no time. */
  progressOf(key: string): number {
    const source = this.sources.byKey.get(key);
    return source ? Math.min(source.newest, this.lateness.oldestAfter(key, source.lines)) : -Infinity;
  }

  excerpt(): Excerpt {
    return excerptOf(this.sources.byKey, this.identity, this.head?.engine.incidents ?? []);
  }

  /** After a restore, each source goes on after the last line that it had read. */
  save(): string {
    const { sources, final, lateness, screen } = this;
    const saved: Saved = { ...sources.save(), final: final.save(), lateness: lateness.save(), screen: screen.save() };
    return JSON.stringify(saved);
  }

  /** Returns false if another version of the engine saved it. */
  restore(text: string): boolean {
    const saved = JSON.parse(text) as Saved;
    if (!this.final.restore(saved.final)) return false;
    this.sources.restore(saved);
    this.lateness.restore(saved.lateness);
    this.screen.restore(saved.screen);
    return true;
  }

  /** Its sources may have been unable to deliver until now. */
  start(now: number): void {
    this.startedAt = now;
  }

  private resortSoon(): void {
    this.resortAt.time = -Infinity;
    this.dueAt = -Infinity;
  }

  private sweep(now: number): void {
    this.sweptAt ??= now - SWEEP_EVERY + RECONNECTING;
    if (now - this.sweptAt < SWEEP_EVERY || !this.head) return;
    this.sweptAt = now;
    // A loaded file never arrived, and stays for as long as its lines do.
    const silent = [...this.sources.byKey].filter(([, { arrivedAt }]) => arrivedAt > 0 && now - arrivedAt > DAY);
    const limits = silent.length > 0 ? this.silenceLimits() : undefined;
    for (const [key, source] of silent) if (now - source.arrivedAt > (limits?.get(source) ?? Infinity)) this.close(key);
  }

  /** Something is put off that sorting and naming all the pending events would show. */
  private get isGuess(): boolean {
    return this.identity?.isBehind === true || this.head?.isDisordered === true;
  }

  /** Undefined if the head cannot take what is new. */
  private follow(now: number, mayGuess: boolean): Evaluation | undefined {
    const fresh = this.takeNews(now, mayGuess);
    const { identity, head, resortAt } = this;
    if (!identity || !head || head.isSpent) return undefined;
    const { decisions } = head;
    if (!head.append(fresh, mayGuess)) return undefined;
    const wait = identity.isBehind ? Math.min(STEP, BEHIND_PER_SOURCE * this.sources.byKey.size + UNEVENTFUL) : STEP;
    if (this.isGuess) resortAt.time = Math.min(resortAt.time, now + wait);
    const incidents = this.runOn(head, now);
    if (this.isGuess && head.decisions > decisions) return undefined;
    return this.describe(identity, head, incidents, nothingFinalized());
  }

  private runAgain(now: number, unfinished: string[]): Evaluation {
    const { sources } = this;
    if (!this.identity || this.identity.isBehind)
      this.identity = new ScopeIdentity(sources.all(), sources.clocks(now), this.final.knows);
    const { identity } = this;
    const { head, finalized } = this.resort(identity, now, unfinished);
    this.head = head;
    return this.describe(identity, head, this.runOn(head, now), finalized);
  }

  private runOn(head: Head, now: number): readonly IncidentState[] {
    const lag = this.sources.lag();
    const { incidents, dueAt } = lag === undefined ? head.finish() : head.runOn(now, lag);
    this.dueAt = Math.min(dueAt, this.resortAt.time);
    return incidents;
  }

  /** The new events in time order, if the present identity and head can take them. If not, those are dropped. */
  private takeNews(now: number, mayGuess: boolean): Observation[] {
    const { sources } = this;
    if (sources.isRearranged) this.identity = undefined;
    const fresh: Observation[] = [];
    for (const source of sources.touched) {
      const { events, change } = source.takeNews();
      if (change === "much" || (change !== "none" && !mayGuess)) this.identity = undefined;
      if (change === "itself" && !this.identity?.guess(source, now)) this.identity = undefined;
      const { identity } = this;
      if (!identity) continue;
      identity.isBehind ||= change !== "none";
      const wasOpen = source.input.open ?? true;
      source.noteNewest(identity.clockOf(source));
      // The end of its log has moved.
      if (identity.streamsOf(source).length > 0 && !(wasOpen && source.input.open)) {
        if (mayGuess && !source.isServer) identity.isBehind = true;
        else this.head = undefined;
      }
      for (const observation of identity.observe(source, events)) fresh.push(observation);
    }
    sources.touched.clear();
    sources.isRearranged = false;
    fresh.sort((a, b) => a.mark.at - b.mark.at);
    if ((fresh.at(-1)?.mark.at ?? now) >= now + FRESH) this.head = undefined;
    return fresh;
  }

  private isResortDue(head: Head, now: number, patience: number): boolean {
    if (!head.isSpent) this.resortAt.time = Math.min(this.resortAt.time, this.agesAt(head, now));
    return now >= this.resortAt.time + patience || head.slice.observations.length > this.resortAt.events;
  }

  /** When its first event will have been pending for a whole step more than the window. */
  private agesAt({ slice }: Head, now: number): number {
    const first = slice.observations[0]?.mark;
    const at = first?.dated ? first.at + this.window.duration + STEP + 1 : Infinity;
    return at > now ? at : Math.max(at, this.resortedAt + MINUTE);
  }

  /** Sorts the pending events, makes the old ones final, and runs the others on a new head. */
  private resort(identity: ScopeIdentity, now: number, unfinished: string[]): { head: Head; finalized: Finalized } {
    const { final, sources } = this;
    const { directory, clocks } = identity;
    const isLive = this.sources.lag() !== undefined;
    const sorted = sequence(directory, clocks).observations;
    // A stamp from the future waits for its time, or for the next line to show that it is wild.
    const all = sorted.filter(({ mark }) => !mark.dated || mark.at < now + FRESH || !isLive);
    const window = widened(this.window, sources.byKey.size);
    const cut = cutFor(all, unfinished.length > 0 ? forReplay(window) : window, {
      now,
      finalUntil: final.until,
      oldBefore: isLive && now - this.startedAt > RECONNECTING ? now - window.duration : -Infinity,
      reachedByAll: this.reachedByAll(now, unfinished),
      needed: this.needed,
    });
    const lateBefore = final.until;
    const { finalized, pending } = final.advance(all, cut, directory);
    this.lateEvents += finalized.observations.filter(({ mark }) => mark.dated && mark.at < lateBefore).length;
    const hasFinalized = finalized.observations.length > 0;
    if (hasFinalized) this.markFinal(identity, cut, lateBefore, finalized.observations);
    const isCompacting = hasFinalized || this.leaving.size > 0;
    if (unfinished.length === 0) this.screen.abandon(final, identity, sources.filesBut(this.leaving));
    const head = new Head(final, pending);
    if (isCompacting) this.dropWhatHasGone(identity, head);
    sources.cardinality.recount(directory, head.engine.clusters);
    this.needed = -Infinity;
    this.resortedAt = now;
    const withheldUntil = all.length < sorted.length ? now + MINUTE : Infinity;
    this.resortAt = {
      time: Math.min(isLive ? this.agesAt(head, now) : Infinity, withheldUntil),
      events: Math.max(window.events, 1.25 * pending.length),
    };
    return { head, finalized };
  }

  /** No source that may have more on its way is behind this time. */
  private reachedByAll(now: number, unfinished: string[]): number {
    const active = [...this.sources.byKey].flatMap(([key, { arrivedAt }]) => (now - arrivedAt < ACTIVE ? key : []));
    const times = [...active, ...unfinished].map((key) => this.progressOf(key));
    return times.reduce((least, time) => (time > -Infinity ? Math.min(least, time) : least), Infinity);
  }

  /** Also notes the sources whose events were late. */
  private markFinal({ clocks }: ScopeIdentity, cut: Cut, lateBefore: number, observations: Observation[]): void {
    const late = new Set(observations.flatMap(({ mark }) => (mark.dated && mark.at < lateBefore ? mark.file : [])));
    for (const [key, { input, newest }] of this.sources.byKey) {
      const { toUtc } = clocks.get(input)!;
      let [oldest, last, line] = [lateBefore, 0, 0];
      for (const parsed of input.source.events) {
        if (parsed.final) continue;
        const time = toUtc(parsed);
        if (time === null ? cut.undatedToo : time < cut.until) parsed.final = true;
        if (time !== null && time < lateBefore) [oldest, last, line] = [Math.min(oldest, time), time, parsed.line];
      }
      if (line > 0 && late.has(input.source.file)) this.lateness.note(key, line, oldest, newest - last > MINUTE);
    }
  }

  private dropWhatHasGone(identity: ScopeIdentity, head: Head): void {
    const { sources, final } = this;
    const { forgottenBefore, knows } = final;
    for (const key of this.leaving) sources.remove(key);
    this.leaving.clear();
    const members = compact(sources.all(), {
      identity,
      incidents: head.engine.incidents,
      forgottenBefore,
      knows,
    });
    for (const source of sources.byKey.values()) source.forgetAbsent((member) => members.has(member));
    sources.echoes.forget(final.until - HOUR, (member) => members.has(member));
  }

  private describe(
    identity: ScopeIdentity,
    head: Head,
    found: readonly IncidentState[],
    finalized: Finalized,
  ): Evaluation {
    const { directory, clocks, excerpted } = identity;
    const { clusters: states } = head.engine;
    const histories = once(() => this.final.historiesWith(head.slice.records));
    const reports = (): ReturnType<Evaluation["clusters"]> =>
      directory.clusters.map((each) => describeCluster(each, states.get(each.name), histories().get(each.name)));
    return {
      incidents: this.screen.report(found, identity, head),
      forgottenBefore: this.forgottenBefore,
      excerpted,
      finalized,
      pending: head.slice,
      directory,
      clocks,
      states,
      histories,
      clusters: once(() => maskSecretsIn(reports())),
    };
  }
}
