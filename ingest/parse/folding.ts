// Folds a flood of one event into its first line, with the count and the time of the last.
import { getOrAdd } from "../../support/collections.js";
import { MINUTE, SECOND } from "../../support/durations.js";
import type { EventType, LogEvent, Ref } from "../events.js";
import type { EventTraits } from "../events/declare.js";
import { detach } from "../line.js";
import type { ParsedEvent } from "../parsed.js";
import type { Quote } from "../pastes/paste.js";
import { withoutCallerPort } from "../refs.js";

/** Milliseconds. Detectors count lines within a second as one moment, so folding these changes no count. */
const FOLD_WITHIN = 250;
/** For types that allow it, once a moment has had this many lines. */
const STORM_LINES = 8;
export const STORM_WITHIN = SECOND;
const FLOOD_OVER_AFTER = MINUTE;
const MOST_SUBJECTS = 10_000;
/** In one moment. Further ones are kept, and nothing folds into them. */
const MOST_VARIANTS = 32;
const CALLER_PORT = /:\d{5}(?=->)/g;

/** One stream's events of one type about one subject, in the moment that began at `since`. */
export interface Flood {
  type: EventType;
  since: number;
  line: number;
  lines: number;
  /** For each variant, the event into which the next folds. */
  kept: ParsedEvent[];
}

/** By writer and subject. */
export type Floods = Map<number, Map<string, Flood[]>>;

export function subjectOf(event: LogEvent): string {
  const { peer, service } = event as { peer?: Ref; service?: string };
  return peer ? (peer.id ?? peer.name ?? withoutCallerPort(peer.address ?? "")) : (service ?? "");
}

/** A new one begins at `time` and `line`. */
export function floodOf(floods: Floods, event: LogEvent, writer: number, time: number, line: number): Flood {
  const bySubject = floods.get(writer) ?? getOrAdd(floods, writer, () => new Map<string, Flood[]>());
  const { type } = event;
  const subject = subjectOf(event);
  const ofSubject = bySubject.get(subject) ?? getOrAdd(bySubject, detach(subject), () => []);
  for (const flood of ofSubject) if (flood.type === type) return flood;
  const flood = { type, since: time, line, lines: 0, kept: [] };
  ofSubject.push(flood);
  return flood;
}

function isSameError(a: unknown, b: unknown): boolean {
  if (typeof a !== "string" || typeof b !== "string" || a.length !== b.length) return false;
  return a.replace(CALLER_PORT, "") === b.replace(CALLER_PORT, "");
}

function agree(a: Record<string, unknown>, b: Record<string, unknown>, by: string[]): boolean {
  for (const name of by) if (a[name] !== b[name] && !(name === "error" && isSameError(a[name], b[name]))) return false;
  return true;
}

function sizeOf(event: Record<string, unknown>, worst: string | undefined): number {
  return worst === undefined ? 0 : Number(event[worst] ?? 0);
}

/** Past the end if there is none. In a storm it is mostly the very same object. */
function placeOfVariant(kept: ParsedEvent[], event: LogEvent, by: string[] | undefined): number {
  for (let n = 0; n < kept.length; n++) if (kept[n]!.event === event) return n;
  let n = 0;
  while (by && n < kept.length && !agree(kept[n]!.event, event, by)) n++;
  return n;
}

type FoldRule = NonNullable<EventTraits["fold"]>;

function isInMoment({ since, lines }: Flood, { storms }: FoldRule, time: number): boolean {
  return time >= since && time - since < (storms && lines >= STORM_LINES ? STORM_WITHIN : FOLD_WITHIN);
}

function count(first: ParsedEvent, time: number): void {
  first.repeats++;
  if (time - first.time > first.span) first.span = time - first.time;
}

/** For an event like one that has been folded into `first`, or is `first`. Says whether it folds there too. */
export function foldAgain(flood: Flood, rule: FoldRule, first: ParsedEvent, time: number): boolean {
  if (time === first.time || !isInMoment(flood, rule, time) || !flood.kept.includes(first)) return false;
  flood.lines++;
  count(first, time);
  return true;
}

/** Returns the earlier event that now stands for this one. A worse one is kept, so that its own line is the evidence. */
export function fold(flood: Flood, rule: FoldRule, event: LogEvent, time: number, at: Quote): ParsedEvent | undefined {
  const { line } = at;
  if (!isInMoment(flood, rule, time)) {
    flood.since = time;
    flood.line = line;
    flood.lines = 0;
    flood.kept = [];
  }
  flood.lines++;
  const { kept } = flood;
  const n = placeOfVariant(kept, event, rule.by);
  if (n === kept.length) return undefined;
  const first = kept[n]!;
  if (first.time === time && first.text === at.text) {
    // A copy is counted as one later on.
    flood.since = time;
    flood.line = line;
    return undefined;
  }
  if (first.event !== event && sizeOf(event, rule.worst) > sizeOf(first.event, rule.worst)) return undefined;
  count(first, time);
  return first;
}

/** For an event that did not fold: the next ones fold into it. */
export function keepInFlood({ kept }: Flood, { by }: FoldRule, parsed: ParsedEvent): void {
  const n = placeOfVariant(kept, parsed.event, by);
  if (n < MOST_VARIANTS) kept[n] = parsed;
}

export function allFloods(floods: Floods): Flood[] {
  return [...floods.values()].flatMap((bySubject) => [...bySubject.values()].flat());
}

function endFloods(floods: Floods, isOver: (flood: Flood) => boolean): void {
  for (const [writer, bySubject] of floods) {
    if (bySubject.size > MOST_SUBJECTS) bySubject.clear();
    for (const [subject, all] of bySubject) {
      const left = all.filter((flood) => !isOver(flood));
      if (left.length > 0) bySubject.set(subject, left);
      else bySubject.delete(subject);
    }
    if (bySubject.size === 0) floods.delete(writer);
  }
}

export function endFloodsBefore(floods: Floods, line: number): void {
  endFloods(floods, (flood) => flood.line < line);
}

export function endOldFloods(floods: Floods, now: number): void {
  endFloods(floods, ({ since }) => Math.abs(now - since) > FLOOD_OVER_AFTER);
}
