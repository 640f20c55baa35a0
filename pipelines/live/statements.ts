// Once the engine has absorbed an event, its source keeps it only for what it says about who is who.
import type { LogEvent } from "../../ingest/events.js";
import type { Input } from "../../ingest/input.js";
import type { ParsedEvent } from "../../ingest/parsed.js";
import { refsOf } from "../../ingest/refs.js";

/** Distinct statements that one source may keep. */
const MOST_STATEMENTS = 2000;

const ABOUT_PASSERS_BY = new Set<LogEvent["type"]>([
  "member-status",
  "suspicion-refuted",
  "node-status",
  "auth-refused",
  "pod-listed",
]);

/** What an event says about identity, or nothing if it says nothing. */
function identityKey({ event, writer }: ParsedEvent): string | undefined {
  const refs = [...refsOf(event), ...(event.self ? [event.self] : [])];
  if (event.type === "identity") return `${writer} ${JSON.stringify(event)}`;
  const isRole = event.type === "process-started" || event.type === "election-won" || event.type === "leading";
  if (refs.length === 0 && !isRole) return undefined;
  return `${writer} ${event.type} ${refs.map(({ id, name, address }) => `${id} ${name} ${address?.replace(/:\d{5}$/, "")}`).join()}`;
}

/** Of an input's absorbed events, keeps only the first that makes each statement, until its peer is forgotten. */
export function compact(input: Input, isPeerForgotten: (parsed: ParsedEvent) => boolean): void {
  const seen = new Set<string>();
  const writers = new Set<number>();
  input.source.events = input.source.events.filter((parsed) => {
    if (!parsed.absorbed) return true;
    const { event, writer } = parsed;
    // A writer's first event shows which system it belongs to.
    const key = identityKey(parsed) ?? `${writer}`;
    if (seen.has(key) || seen.size >= MOST_STATEMENTS) return false;
    if (writers.has(writer) && ABOUT_PASSERS_BY.has(event.type) && !event.self && isPeerForgotten(parsed)) return false;
    writers.add(writer);
    return seen.add(key);
  });
}
