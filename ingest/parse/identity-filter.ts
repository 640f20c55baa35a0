import type { EventType, LogEvent } from "../events.js";
import { traitsOf } from "../events/index.js";
import type { ParsedEvent } from "../parsed.js";
import { refsOf, withoutCallerPort } from "../refs.js";

/** How many events of each stream are kept beyond those that state a new fact about a node. */
export interface Allowance {
  /** They show how it started, and whether it is a copy of another. */
  firstEvents: number;
  /** They settle how clocks and leaders match up. */
  landmarks: number;
  /** Of one type of event that names no node, such as a service's sync: deploys bring new services without end. */
  withoutNodes: number;
}

const FOR_A_FILE: Allowance = { firstEvents: 20, landmarks: 200, withoutNodes: 200 };

/** Among thousands of files, whose blocks are small, each can be allowed only a few services. */
export function allowanceForFile(eventsPerBlock: number): Allowance {
  return { ...FOR_A_FILE, withoutNodes: Math.min(FOR_A_FILE.withoutNodes, Math.ceil(eventsPerBlock / 4)) };
}

interface Seen {
  events: number;
  landmarks: number;
  facts: Map<EventType, Set<string>>;
  /** The parser gives one object for lines that say the same. */
  objects: WeakSet<LogEvent>;
}

/** What an event says about who is who, beyond its type. */
export function factOf(event: LogEvent): string {
  const fields: Record<string, unknown> = event;
  let fact = "";
  for (const key of traitsOf(event).identifies ?? []) fact += `${String(fields[key])} `;
  for (const { id, name, address } of event.self ? [event.self, ...refsOf(event)] : refsOf(event))
    fact += `${id} ${name} ${address && withoutCallerPort(address)} `;
  return fact;
}

/**
 * Picks, from one source's events in order, the few from which its clock and who is who can be learned. Filtering
 * what it kept once more keeps all of that.
 */
export class IdentityFilter {
  private readonly streams: Seen[] = [];

  constructor(private readonly allowance = FOR_A_FILE) {}

  keeps({ event, writer }: Pick<ParsedEvent, "event" | "writer">): boolean {
    const seen = (this.streams[writer] ??= { events: 0, landmarks: 0, facts: new Map(), objects: new WeakSet() });
    const isEarly = seen.events++ < this.allowance.firstEvents;
    const isLandmark = traitsOf(event).landmark === true && seen.landmarks++ < this.allowance.landmarks;
    return this.isNews(event, seen) || isEarly || isLandmark;
  }

  private isNews(event: LogEvent, seen: Seen): boolean {
    if (seen.objects.has(event)) return false;
    const facts = seen.facts.get(event.type) ?? new Set();
    if (facts.size === 0) seen.facts.set(event.type, facts);
    const isFull = facts.size >= this.allowance.withoutNodes && !event.self && refsOf(event).length === 0;
    if (!isFull && facts.size < facts.add(factOf(event)).size) return true;
    seen.objects.add(event);
    return false;
  }
}
