import type { System } from "../../ingest/events.js";
import { parseCollections, stringifyCollections } from "../../support/collections-json.js";
import { getOrAdd, groupBy } from "../../support/collections.js";
import type { Detector, DropOld } from "../detectors/detector.js";
import { detectors } from "../detectors/index.js";
import { abandon, findIncident, forgetEndedBefore, resolve, type IncidentState } from "./incident-log.js";
import type { Mark, Observation } from "../state/observation.js";
import type { Settings } from "../detectors/settings.js";
import { campaigns } from "../state/campaigns.js";
import { configurations } from "../state/configurations.js";
import { followers } from "../state/followers.js";
import { forgetIn } from "../state/forgetting.js";
import { knownLeaders } from "../state/known-leaders.js";
import type { HistoryRecord } from "../state/history.js";
import { newCluster, nodeOf, type ClusterState } from "../state/model.js";
import { probes } from "../state/probes.js";
import { processes } from "../state/processes.js";
import { quorum } from "../state/quorum.js";
import { reachability } from "../state/reachability.js";
import { registrations } from "../state/registrations.js";
import { SECOND } from "../../support/durations.js";
import type { Happening, Tracker } from "../state/tracker.js";
import { votes } from "../state/votes.js";
import { QUIET_TIMER, Step, type ActiveDetector, type EngineState } from "./step.js";
import { setTimer, takeDueTimer, timerId, type Timer } from "./timers.js";

const trackers: Tracker[] = [
  processes,
  reachability,
  campaigns,
  followers,
  knownLeaders,
  votes,
  configurations,
  registrations,
  probes,
  quorum,
];

const CHECKPOINT_VERSION = 1;
/** After this long without an event in a cluster, no more evidence is on its way. */
const SILENCE = 45 * SECOND;
const SILENCE_TIMER = "silence";

function activate(detector: Detector, settings: Settings): ActiveDetector {
  const given = settings.kinds?.[detector.kind]?.thresholds;
  const limits = Object.entries(detector.thresholds).map(([name, { value }]) => [
    name,
    (given?.[name] ?? value) * (name.endsWith("Seconds") ? SECOND : 1),
  ]);
  return {
    detector,
    limits: Object.fromEntries(limits) as Record<string, number>,
    places: new WeakMap(),
    latest: undefined,
  };
}

type Handler = (happening: Happening, step: Step) => void;

/** By type of happening, those who handle it, in the order given. */
function subscribe<Owner>(owners: Owner[], handlersOf: (owner: Owner) => object): Subscribers<Owner> {
  const all = owners.flatMap((owner) =>
    Object.entries(handlersOf(owner)).map(([type, handle]) => ({ type, owner, handle: handle as Handler })),
  );
  return groupBy(all, ({ type }) => type);
}

type Subscribers<Owner> = Map<string, { owner: Owner; handle: Handler }[]>;

const NOBODY: never[] = [];
const trackersByType = subscribe(trackers, ({ on }) => on);
const befores = trackers.flatMap(({ before }) => before ?? []);
const afters = trackers.flatMap(({ after }) => after ?? []);

interface EngineSettings extends Settings {
  /** Its incidents page somebody, as opposed to making a report. */
  isPaging?: boolean;
}

/** A pure state machine in event time: it has no clock and does no I/O. */
export class Engine {
  /** The time of the last timer that has fired since it was made or restored. */
  firedAt = -Infinity;
  private state: EngineState = {
    version: CHECKPOINT_VERSION,
    clock: 0,
    clusters: new Map(),
    latest: new Map(),
    memories: new Map(),
    incidentLog: { incidents: [], byKey: new Map(), ids: new Set() },
    timers: { queue: [], current: new Map() },
  };
  private readonly current: Step;
  private readonly isPaging: boolean;
  private readonly active: ActiveDetector[];
  private readonly detectorsByType: Subscribers<ActiveDetector>;
  private readonly silenceIds = new WeakMap<ClusterState, string>();

  constructor(
    settings: EngineSettings = {},
    onRecord: (cluster: string, record: HistoryRecord) => void = () => undefined,
  ) {
    this.isPaging = settings.isPaging === true;
    this.current = new Step(onRecord);
    this.active = detectors
      .filter(({ kind }) => settings.kinds?.[kind]?.enabled !== false)
      .map((detector) => activate(detector, settings));
    this.detectorsByType = subscribe(this.active, ({ detector }) => detector.on);
  }

  get clusters(): ReadonlyMap<string, ClusterState> {
    return this.state.clusters;
  }

  get incidents(): readonly IncidentState[] {
    return this.state.incidentLog.incidents;
  }

  /** A late or undated observation counts as evidence, but never moves the clock. */
  feed({ cluster: name, system, library, node, event, mark }: Observation): void {
    if (mark.dated) this.tick(mark.at);
    const cluster = this.state.clusters.get(name) ?? this.addCluster(name, system);
    // A server may learn only from later lines which system it is watching.
    cluster.system = system;
    cluster.library = library;
    if (mark.dated || !this.state.latest.has(name) || !this.state.latest.get(name)!.dated)
      this.state.latest.set(name, mark);
    const { type } = event;
    if (mark.dated && type !== "log-ended") this.awaitSilence(cluster, mark);
    const step = this.step(cluster, node, mark, mark.at);
    for (const before of befores) before(event, step);
    for (const { owner, handle } of trackersByType.get(type) ?? NOBODY) {
      step.owner = owner.name;
      handle(event, step);
    }
    for (const after of afters) after(event, step);
    this.notify(event, step);
    this.notifySignals(step);
  }

  /** Lets time pass. */
  tick(time: number): void {
    const { timers } = this.state;
    for (let timer = takeDueTimer(timers, time); timer; timer = takeDueTimer(timers, time)) {
      this.firedAt = Math.max(this.firedAt, timer.at);
      this.wake(timer);
    }
    if (time > this.state.clock) this.state.clock = time;
  }

  /** Nothing more is on its way for now: judges what was waiting for more evidence. */
  finish(): void {
    for (const cluster of this.state.clusters.values()) this.conclude(cluster);
  }

  /** No more input will ever come, so what is still going on is reported as likely. A server never calls this. */
  suspectAtEnd(isExcerpt: boolean): void {
    this.atLastLine((detector, step) => detector.atEnd?.(step, isExcerpt));
  }

  /** Only the deepest kind that has a hint is suspected. */
  suspectAsLastResort(): void {
    this.atLastLine((detector, step) => this.incidents.length === 0 && detector.asLastResort?.(step));
  }

  private atLastLine(visit: (detector: Detector, step: Step) => void): void {
    for (const cluster of this.state.clusters.values()) {
      const mark = this.state.latest.get(cluster.name)!;
      const step = this.step(cluster, null, mark, mark.at);
      for (const active of this.active) visit(active.detector, step.for(active));
    }
  }

  /** Takes over an incident that another engine has found in the same lines. */
  adopt(incident: IncidentState): void {
    if (!this.state.incidentLog.ids.has(incident.id)) this.state.incidentLog.incidents.push(incident);
  }

  /** The time at which a tick could next change something. */
  get nextTimer(): number {
    return this.state.timers.queue[0]?.at ?? Infinity;
  }

  /** Ends these open incidents without a recovery. Returns how many there were. */
  abandon(isGone: (incident: IncidentState) => boolean): number {
    const gone = this.incidents.filter((incident) => !incident.end && isGone(incident));
    for (const incident of gone) abandon(incident);
    return gone.length;
  }

  /** Drops the incidents that had ended by `time`, once a store has them. */
  forgetEndedBefore(time: number): void {
    forgetEndedBefore(this.state.incidentLog, time);
  }

  /** Drops the incidents that had ended by `before`, and what no line has mentioned since and nothing depends on. */
  forget(before: number, hasSource: (cluster: string, node: string) => boolean): void {
    this.forgetEndedBefore(before);
    const incidents = groupBy(this.incidents, ({ cluster }) => cluster);
    for (const [name, cluster] of this.state.clusters) {
      const involved = new Set(incidents.get(name)?.flatMap(({ nodes, subjects }) => [...nodes, ...subjects]));
      forgetIn(cluster, { before, isInvolved: (id) => involved.has(id), hasSource: (node) => hasSource(name, node) });
      const mark = this.state.latest.get(name)!;
      const step = this.step(cluster, null, mark, mark.at);
      for (const active of this.active) {
        // A threshold may look further back.
        const oldest = before - Math.max(0, ...Object.values(active.limits));
        const dropOld: DropOld = (entries, timeOf) => {
          for (const [key, value] of entries) if ((timeOf(value, key) ?? -Infinity) < oldest) entries.delete(key);
        };
        dropOld(step.for(active).episodes, ({ run }) => run.last.at);
        active.detector.forget?.(step, dropOld);
      }
    }
  }

  save(): string {
    return stringifyCollections(this.state);
  }

  /** Returns false, and changes nothing, if another version of the engine saved it. */
  restore(checkpoint: string): boolean {
    const state = parseCollections(checkpoint) as EngineState;
    if (state.version === CHECKPOINT_VERSION) this.state = state;
    return this.state === state;
  }

  /** One object serves every step, which spares an allocation for each event. */
  private step(cluster: ClusterState, node: string | null, mark: Mark, now: number): Step {
    return this.current.at(this.state, cluster, node === null ? undefined : nodeOf(cluster, node), mark, now);
  }

  private addCluster(name: string, system: System): ClusterState {
    return getOrAdd(this.state.clusters, name, () =>
      Object.assign(newCluster(name, system), { isPaging: this.isPaging }),
    );
  }

  private awaitSilence(cluster: ClusterState, mark: Mark): void {
    const timer = { at: mark.at + SILENCE, owner: SILENCE_TIMER, cluster: cluster.name, node: null, key: "", mark };
    let id = this.silenceIds.get(cluster);
    if (id === undefined) {
      id = timerId(timer);
      this.silenceIds.set(cluster, id);
    }
    setTimer(this.state.timers, timer, id);
  }

  private conclude(cluster: ClusterState): void {
    const mark = this.state.latest.get(cluster.name)!;
    const step = this.step(cluster, null, mark, mark.at);
    for (const active of this.active) active.detector.finish?.(step.for(active));
  }

  private notify(happening: Happening, step: Step): void {
    for (const { owner, handle } of this.detectorsByType.get(happening.type) ?? NOBODY)
      handle(happening, step.for(owner));
  }

  private notifySignals(step: Step): void {
    for (const signal of step.signals) this.notify(signal, step);
  }

  private wake({ at, owner, cluster: name, node, key, mark }: Timer): void {
    const cluster = this.state.clusters.get(name)!;
    if (owner === SILENCE_TIMER) return this.conclude(cluster);
    if (owner === QUIET_TIMER) return this.endIfQuiet(cluster, key);
    const step = this.step(cluster, node, mark, at);
    step.owner = owner;
    trackers.find((tracker) => tracker.name === owner)?.wake?.(key, step);
    const active = this.active.find(({ detector }) => detector.kind === owner);
    active?.detector.wake?.(key, step.for(active));
    this.notifySignals(step);
  }

  /** Silence means recovery only while the logs that would show the problem go on. */
  private endIfQuiet(cluster: ClusterState, key: string): void {
    const incident = findIncident(this.state.incidentLog, key);
    if (!incident) return;
    const logging = incident.nodes
      .flatMap((name) => cluster.nodes.get(name) ?? [])
      .filter((node) => node.heard !== undefined);
    if ((logging.length > 0 ? logging : [...cluster.nodes.values()]).some((node) => node.watched))
      resolve(this.state.incidentLog, key, incident.latest);
  }
}
