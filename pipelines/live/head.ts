import { MINUTE, SECOND } from "../../support/durations.js";
import type { Engine } from "../engine/engine.js";
import type { IncidentState } from "../engine/incident-log.js";
import { serversOf, type ClusterState, type Outage } from "../state/model.js";
import type { Observation } from "../state/observation.js";
import { isOngoing } from "../state/reachability.js";
import type { FinalState, Slice } from "./final-state.js";
import { EventOrder, isIndependent } from "./order.js";

/** Time runs this far behind the wall clock, so that a timer does not fire before the line that cancels it. */
const GRACE = 2 * SECOND;
/** A timer that ends an incident does so within this time of its last line. */
const ENDS_WITHIN = 15 * MINUTE;
/** Clients' errors about a missing leader may go on after this long a pause. */
const ERRORS_LAPSE = MINUTE;
/** A server that has been out of reach for this long has caused what it will. */
const OUTAGE_SETTLES = 2 * MINUTE;

/** Its servers are in no new trouble, so that no line's time could prove or disprove any. */
function isCalm(cluster: ClusterState | undefined, now: number): boolean {
  if (!cluster) return true;
  if (cluster.leaderless || now - (cluster.noLeaderErrors?.last.at ?? -Infinity) < ERRORS_LAPSE) return false;
  const isNew = (outage: Outage): boolean => isOngoing(outage, now) && now - outage.first.at < OUTAGE_SETTLES;
  return serversOf(cluster).every(({ noLeader, outages }) => !noLeader && ![...outages.values()].some(isNew));
}

/** What a page depends on. */
function outlineOf(incidents: readonly IncidentState[]): string {
  const outline = ({ id, end, severity, subjects }: IncidentState): string =>
    `${id} ${end === undefined} ${severity} ${subjects.join()}`;
  return incidents.map(outline).join("\n");
}

/** The final state run on through the pending events. It is kept for as long as new events can simply follow. */
export class Head {
  readonly engine: Engine;
  readonly slice: Slice = { observations: [], records: [] };
  /** It has been told that its logs have ended, so nothing can follow. */
  isSpent = false;
  /** It has taken an event ahead of its turn. */
  isDisordered = false;
  /** Counts the changes to incidents and to raft's state, and the events that came while a cluster was not calm. */
  decisions = 0;
  private decidedAt = -Infinity;
  private outline: string | undefined;
  private recordsSeen = 0;
  private fedUntil = -Infinity;
  /** Incidents that a timer has opened ahead of the sources' own time, with the timer's. */
  private readonly unproven = new Map<IncidentState, number>();
  private readonly order = new EventOrder();
  private readonly finalUntil: number;

  constructor(final: FinalState, pending: Observation[]) {
    this.engine = final.fork(this.slice.records);
    this.finalUntil = final.until;
    for (const observation of pending) this.feed(observation);
  }

  /**
   * Takes events in time order. Returns false if one belongs earlier or may be a copy: then a new head is needed.
   * If `isLenient`, a calm cluster also takes those that are merely behind other logs.
   */
  append(observations: Observation[], isLenient: boolean): boolean {
    for (const observation of observations) {
      const { dated, at } = observation.mark;
      if (!dated || at < this.finalUntil) return false;
      if (at <= this.engine.firedAt || !this.order.isNext(observation)) {
        if (!isLenient || at <= this.decidedAt || !this.isCalmAt(observation)) return false;
        if (!this.order.isMerelyBehind(observation)) return false;
        this.isDisordered = true;
      }
      this.feed(observation);
    }
    return true;
  }

  /** It stays the same while only routine events follow. */
  get revision(): string {
    return `${this.order.orderedEvents} ${this.engine.firedAt}`;
  }

  /** For logs that have ended. */
  finish(): { incidents: readonly IncidentState[]; dueAt: number } {
    this.isSpent = true;
    this.engine.finish();
    this.decide(Infinity);
    return { incidents: this.engine.incidents, dueAt: Infinity };
  }

  /**
   * Incidents end by the wall clock, so that a backfill pages for nothing that is over. They open by the sources' own
   * time, since the line that would cancel a timer lags as the others do.
   */
  runOn(now: number, lag: number): { incidents: readonly IncidentState[]; dueAt: number } {
    const { engine, unproven } = this;
    const provenUntil = Math.max(now - GRACE - lag, this.fedUntil);
    engine.tick(now - GRACE - lag);
    // A timer that fires ahead of lagging sources puts their next lines out of order, so it needs a reason.
    const mayEnd = engine.incidents.some(({ end, latest }) => !end && latest.at > provenUntil - ENDS_WITHIN);
    while (mayEnd && engine.nextTimer <= now - GRACE) this.tickAhead(engine.nextTimer);
    let opensAt = Infinity;
    for (const [incident, at] of unproven) {
      if (at <= provenUntil) unproven.delete(incident);
      else opensAt = Math.min(opensAt, at + GRACE + lag);
    }
    const incidents = engine.incidents.filter((incident) => incident.end ?? !unproven.has(incident));
    const outline = outlineOf(incidents);
    if (this.takeRaftRecords() || outline !== this.outline) this.decide(engine.firedAt);
    this.outline = outline;
    return { incidents, dueAt: Math.min(opensAt, engine.nextTimer + GRACE + (mayEnd ? 0 : lag)) };
  }

  private tickAhead(time: number): void {
    const open = (): IncidentState[] => this.engine.incidents.filter(({ end }) => !end);
    const before = new Set(open());
    this.engine.tick(time);
    for (const incident of open()) if (!before.has(incident)) this.unproven.set(incident, time);
  }

  private feed(observation: Observation): void {
    const { dated, at } = observation.mark;
    const isCalmOrRoutine = (): boolean => isIndependent(observation) || this.isCalmAt(observation);
    const wasCalm = isCalmOrRoutine();
    this.engine.feed(observation);
    this.slice.observations.push(observation);
    this.order.add(observation);
    if (dated) this.fedUntil = Math.max(this.fedUntil, at);
    if (this.takeRaftRecords() || !wasCalm || !isCalmOrRoutine()) this.decide(at);
  }

  private isCalmAt({ cluster, mark }: Observation): boolean {
    return isCalm(this.engine.clusters.get(cluster), mark.at);
  }

  /** Whether there have been any since the last call. */
  private takeRaftRecords(): boolean {
    const fresh = this.slice.records.slice(this.recordsSeen);
    this.recordsSeen += fresh.length;
    return fresh.some(({ record }) => record.type !== "registration" && record.type !== "member");
  }

  private decide(at: number): void {
    this.decisions++;
    this.decidedAt = Math.max(this.decidedAt, at);
  }
}
