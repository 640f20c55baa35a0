// Whether an event can follow those that an engine has seen, or they all have to be sorted and run again.
import { traitsOf } from "../../ingest/events/index.js";
import { getOrAdd } from "../../support/collections.js";
import type { Mark, Observation } from "../state/observation.js";

/** Of one node at one time, among which a copy is looked for. */
const MOST_AT_ONCE = 100;
const NO_FAILURE = new Set(["alive", "up", "left", "forgotten"]);

/** What it does to the state is the same, whichever of two nodes' events comes first. */
export function isIndependent({ event }: Observation): boolean {
  const { ownNodeOnly, harmlessWhenLate } = traitsOf(event);
  return ownNodeOnly ?? harmlessWhenLate;
}

/** It is earlier, and no copy of the other. */
function precedes(a: Observation, b: Observation): boolean {
  if (a.mark.at !== b.mark.at) return a.mark.at < b.mark.at;
  return a.mark.file === b.mark.file && (a.event.type !== b.event.type || a.mark.text !== b.mark.text);
}

/** What gossip or an orchestrator says about another node. */
function reportIn({ event }: Observation): { about: string; isFailure: boolean } | undefined {
  if (event.type !== "member-status" && event.type !== "node-status") return undefined;
  return event.peer && { about: event.peer.name, isFailure: !NO_FAILURE.has(event.status) };
}

interface NodeOrder {
  /** Its own events of its latest moment. */
  moment: Observation[];
  /** When another last said that it had failed. */
  failedAt: number;
}

export class EventOrder {
  /** How many events have come whose order among the nodes matters. */
  orderedEvents = 0;
  /** The time of the last of those. */
  private orderedAt = -Infinity;
  private newest: Pick<Mark, "at" | "file"> = { at: -Infinity, file: "" };
  private readonly clusters = new Map<string, Map<string | null, NodeOrder>>();

  /** Sorting would put it last, or somewhere that gives the same state. */
  isNext(observation: Observation): boolean {
    const { mark, borrowedTime } = observation;
    const { newest } = this;
    if (borrowedTime || mark.at < this.orderedAt || !this.followsOwn(observation, () => false)) return false;
    if (isIndependent(observation) && mark.at > this.orderedAt) return true;
    return mark.at > newest.at || (mark.at === newest.at && mark.file === newest.file);
  }

  /** Only other logs are ahead of it, and none of them has since declared its node or its peer failed. */
  isMerelyBehind(observation: Observation): boolean {
    const { cluster, node, mark } = observation;
    const report = reportIn(observation);
    const names = report && !report.isFailure ? [node, report.about] : [node];
    if (names.some((name) => this.of(cluster, name).failedAt >= mark.at)) return false;
    return this.followsOwn(observation, (other) => other.at > mark.at && other.file !== mark.file);
  }

  add(observation: Observation): void {
    const { cluster, node, mark } = observation;
    if (mark.at >= this.newest.at) this.newest = mark;
    if (!mark.dated) this.orderedAt = Infinity;
    if (!isIndependent(observation)) {
      this.orderedAt = Math.max(this.orderedAt, mark.at);
      this.orderedEvents++;
    }
    const own = this.of(cluster, node);
    const latest = own.moment[0]?.mark.at ?? -Infinity;
    if (mark.at === latest) own.moment.push(observation);
    else if (mark.at > latest) own.moment = [observation];
    const report = reportIn(observation);
    if (!report?.isFailure) return;
    const peer = this.of(cluster, report.about);
    peer.failedAt = Math.max(peer.failedAt, mark.at);
  }

  private followsOwn(observation: Observation, mayBeAhead: (other: Mark) => boolean): boolean {
    const { moment } = this.of(observation.cluster, observation.node);
    const [first] = moment;
    if (first?.mark.at !== observation.mark.at) return !first || precedes(first, observation) || mayBeAhead(first.mark);
    return moment.length <= MOST_AT_ONCE && moment.every((other) => precedes(other, observation));
  }

  private of(cluster: string, node: string | null): NodeOrder {
    const nodes = getOrAdd(this.clusters, cluster, () => new Map<string | null, NodeOrder>());
    return getOrAdd(nodes, node, () => ({ moment: [], failedAt: -Infinity }));
  }
}
