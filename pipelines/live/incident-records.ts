// Which recorded incidents survive when the tables are made again from the stored lines.
import type { Incident } from "../diagnosis/report.js";
import type { SourceOverride } from "../../ingest/input.js";
import type { ClusterState } from "../state/model.js";

export interface IncidentRecord {
  /** `scope:NAME` or `rule:NAME`. */
  owner: string;
  /** `current`: its owner reports it. `past`: it ended long ago. `kept`: it was open, and a rebuild lacked its lines. */
  status: "current" | "past" | "kept";
  changedAt: number;
  incident: Incident;
}

/** The first release stored no certainty, since it reported only what was proven. */
export function withCertainty(stored: Omit<Incident, "certainty"> & Partial<Incident>): Incident {
  return { ...stored, certainty: stored.certainty ?? "proven" };
}

export interface IncidentChanges {
  saved: IncidentRecord[];
  deleted: string[];
}

export const scopeOf = ({ override }: { override: SourceOverride }): string => override.scope ?? "default";
export const scopeOwner = (scope: string): string => `scope:${scope}`;
export const ruleOwner = (rule: string): string => `rule:${rule}`;

export interface LineSpan {
  file: string;
  override: SourceOverride;
  expired: number;
  lines: number;
}

/** The stored lines cannot show it again: some of its own are gone, or it came from a rule. */
export function outlivesItsLines({ owner, incident }: IncidentRecord, sources: LineSpan[]): boolean {
  const own = sources.filter((source) => scopeOwner(scopeOf(source)) === owner);
  if (own.length === 0) return true;
  if (incident.evidence.length === 0) return own.some(({ expired }) => expired > 0);
  return incident.evidence.some(
    ({ file, line }) => !own.some((source) => source.file === file && source.expired < line && line <= source.lines),
  );
}

/** `found` is what remains of `old`, though it may begin later and so have another ID. */
export function isSameProblem(old: Incident, found: Incident): boolean {
  if (old.id === found.id) return true;
  if (old.kind !== found.kind || old.cluster !== found.cluster) return false;
  const precedes = ({ end }: Incident, { start }: Incident): boolean => end !== null && start !== null && end < start;
  const sharesSubjects = old.subjects.length === 0 || old.subjects.some((name) => found.subjects.includes(name));
  return sharesSubjects && !precedes(old, found) && !precedes(found, old);
}

/**
 * For an open incident that a rebuild could not find again: all its nodes have logged since without showing it, and
 * its cluster has a leader.
 */
export function isRefuted({ nodes, subjects, lastSeen }: Incident, cluster: ClusterState | undefined): boolean {
  if (!cluster || cluster.leaderless || (cluster.servers.length > 0 && !cluster.leader && !cluster.everLed))
    return false;
  const heardOf = (names: string[]): number[] => names.flatMap((name) => cluster.nodes.get(name)?.heard ?? []);
  const since = lastSeen === null ? Infinity : Date.parse(lastSeen);
  const own = heardOf([...nodes, ...subjects]);
  return own.length > 0 ? own.every((at) => at > since) : heardOf([...cluster.nodes.keys()]).some((at) => at > since);
}
