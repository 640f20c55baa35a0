import { getOrAdd } from "../../support/collections.js";
import type { Detector, DetectorContext, Finding } from "../detectors/detector.js";
import type { Episode } from "../detectors/failure-rule.js";
import { findIncident, raise, resolve, type IncidentLog, type IncidentState } from "./incident-log.js";
import type { Mark } from "../state/observation.js";
import type { HistoryRecord } from "../state/history.js";
import type { ClusterState, NodeState } from "../state/model.js";
import { MINUTE } from "../../support/durations.js";
import type { Signal, TrackerContext } from "../state/tracker.js";
import { setTimer, timerId, type TimerState } from "./timers.js";

/** A repetition is over after this long without another instance. */
const QUIET = 10 * MINUTE;
export const QUIET_TIMER = "quiet";

export interface EngineState {
  version: number;
  clock: number;
  clusters: Map<string, ClusterState>;
  /** Each cluster's newest line, and its detectors' memories. */
  latest: Map<string, Mark>;
  memories: Map<string, Map<string, unknown>>;
  incidentLog: IncidentLog;
  timers: TimerState;
}

export interface ActiveDetector {
  detector: Detector;
  limits: Record<string, number>;
  places: WeakMap<ClusterState, Place>;
  latest: Place | undefined;
}

interface Keys {
  incident: string;
  quietTimer: string;
}

/** What a detector has in one cluster, so that a step need not look for it. */
interface Place {
  cluster: ClusterState;
  memory: unknown;
  episodes?: Map<string, Episode>;
  /** By the detector's own key. A string that has been joined before is much quicker to look up. */
  keys: Map<string, Keys>;
}

const MOST_KEYS = 1000;

/** One line or timer, as trackers and detectors see it. Its functions are bound, so they may be destructured. */
export class Step implements TrackerContext, DetectorContext<unknown, unknown, Record<string, number>> {
  cluster!: ClusterState;
  node: NodeState | undefined;
  mark!: Mark;
  now = 0;
  owner = "";
  limits: Record<string, number> = {};
  memory: unknown;
  signals: Signal[] = [];
  private state!: EngineState;
  private place!: Place;
  private ending: Detector["ending"] = "state";

  constructor(private readonly onRecord: (cluster: string, record: HistoryRecord) => void) {}

  at(state: EngineState, cluster: ClusterState, node: NodeState | undefined, mark: Mark, now: number): this {
    this.state = state;
    this.cluster = cluster;
    this.node = node;
    this.mark = mark;
    this.now = now;
    if (this.signals.length > 0) this.signals = [];
    return this;
  }

  for(active: ActiveDetector): this {
    const { detector, limits } = active;
    const place = (active.latest = active.latest?.cluster === this.cluster ? active.latest : this.placeOf(active));
    this.owner = detector.kind;
    this.ending = detector.ending;
    this.limits = limits;
    this.place = place;
    this.memory = place.memory;
    return this;
  }

  get episodes(): Map<string, Episode> {
    this.place.episodes ??= getOrAdd(this.memories, `${this.owner} episodes`, () => new Map()) as Map<string, Episode>;
    return this.place.episodes;
  }

  private placeOf({ detector, places }: ActiveDetector): Place {
    const { cluster } = this;
    const known = places.get(cluster);
    if (known) return known;
    const memory = getOrAdd(this.memories, detector.kind, detector.memory);
    const place = { cluster, memory, episodes: undefined, keys: new Map() };
    places.set(cluster, place);
    return place;
  }

  private get memories(): Map<string, unknown> {
    return getOrAdd(this.state.memories, this.cluster.name, () => new Map<string, unknown>());
  }

  readonly signal = (signal: Signal): void => void this.signals.push(signal);

  readonly record = (record: HistoryRecord): void => this.onRecord(this.cluster.name, record);

  readonly wakeAt = (at: number, key = ""): void => this.setTimer(at, this.owner, this.node?.name ?? null, key);

  readonly raise = (key: string, finding: Finding<unknown>): void => {
    const { incident, quietTimer } = this.keysOf(key);
    raise(this.state.incidentLog, incident, this.owner, this.cluster.name, finding);
    if (this.ending === "repetition") this.setTimer(this.now + QUIET, QUIET_TIMER, null, incident, quietTimer);
  };

  readonly suspect = (key: string, finding: Finding<unknown>): void => {
    const open = this.openIncident(key);
    if (!open || open.likely)
      raise(this.state.incidentLog, this.keyOf(key), this.owner, this.cluster.name, finding).likely = true;
  };

  readonly resolve = (key: string, { proof = this.mark, holder }: { proof?: Mark; holder?: string } = {}): void =>
    resolve(this.state.incidentLog, this.keyOf(key), proof, holder);

  readonly open = (key: string): unknown => this.openIncident(key)?.facts;

  readonly subjectsOf = (key: string): string[] => this.openIncident(key)?.subjects ?? [];

  readonly amend = (key: string, facts: unknown): void => {
    const incident = findIncident(this.state.incidentLog, this.keyOf(key));
    if (incident) incident.facts = facts;
  };

  private openIncident(key: string): IncidentState | undefined {
    const incident = findIncident(this.state.incidentLog, this.keyOf(key));
    return incident?.end ? undefined : incident;
  }

  private setTimer(at: number, owner: string, node: string | null, key: string, id?: string): void {
    if (this.mark.dated)
      setTimer(this.state.timers, { at, owner, cluster: this.cluster.name, node, key, mark: this.mark }, id);
  }

  private keyOf(key: string): string {
    return this.keysOf(key).incident;
  }

  private keysOf(key: string): Keys {
    const { cluster } = this;
    const { keys } = this.place;
    const known = keys.get(key);
    if (known) return known;
    if (keys.size >= MOST_KEYS) keys.clear();
    const incident = `${this.owner}\n${cluster.name}\n${key}`;
    const quietTimer = timerId({ owner: QUIET_TIMER, cluster: cluster.name, node: null, key: incident });
    return getOrAdd(keys, key, () => ({ incident, quietTimer }));
  }
}
