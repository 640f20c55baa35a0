// What a page leads with. The root of a chain explains the past; the worst incident still open says what to do now.
import type { Incident } from "../pipelines/diagnosis/report.js";
import { rankOf } from "./matching.js";

/** These say what the cluster can no longer do and how to get it back. Of equal severities, the first leads. */
const IMPACTS = ["split-brain", "network-partition", "election-deadlock", "quorum-loss", "quorum-at-risk"];
/** This says what is lost, but only its cause says what to do. */
const BARE_IMPACT = "no-leader";
/** An impact already names the missing voters, and why they are missing. */
const TOLD_BY_IMPACT = ["peer-unreachable", "vault-sealed"];

export const AS_FOR_THE_CAUSE = "As for the cause:";

/** It says that the cluster has no leader. */
export function isOutage({ kind }: Incident): boolean {
  return ["election-deadlock", "quorum-loss", BARE_IMPACT].includes(kind);
}

export interface Headline {
  /** The worst incident that is still open, or the worst of all once none is. */
  lead: Incident;
  summary: string;
  remedy: string;
}

function impactOf({ kind }: Incident): number {
  const place = [...IMPACTS, BARE_IMPACT].indexOf(kind);
  return place < 0 ? IMPACTS.length + 1 : place;
}

/** Sorts the worst first: open before ended, then by severity, then by what the cluster has lost. */
export function worstFirst(a: Incident, b: Incident): number {
  return Number(b.open) - Number(a.open) || rankOf(b.severity) - rankOf(a.severity) || impactOf(a) - impactOf(b);
}

/** `incidents` is not empty, and has causes before their symptoms. */
export function leadOf(incidents: Incident[]): Incident {
  return incidents.reduce((worst, incident) => (worstFirst(incident, worst) < 0 ? incident : worst));
}

/** Its causes and theirs, the deepest first. */
export function ancestorsOf(incident: Incident, incidents: Incident[]): Incident[] {
  const ids = new Set(incident.causedBy);
  const ancestors: Incident[] = [];
  for (const other of incidents.toReversed()) {
    if (!ids.has(other.id)) continue;
    ancestors.push(other);
    for (const id of other.causedBy) ids.add(id);
  }
  return ancestors.reverse();
}

/** Both may give the whole way back to a quorum, which is said once. */
function withCausesRemedy(remedy: string, ofCause: string): string {
  const unsaid = ofCause.split(/(?<=\.) (?=[A-Z])/).filter((sentence) => !remedy.includes(sentence));
  return unsaid.length > 0 ? `${remedy} ${AS_FOR_THE_CAUSE} ${unsaid.join(" ")}` : remedy;
}

export function headlineOf(incidents: Incident[]): Headline {
  const lead = leadOf(incidents);
  const isImpact = IMPACTS.includes(lead.kind);
  const cause = ancestorsOf(lead, incidents).find(
    ({ open, kind }) => open === lead.open && !(isImpact && TOLD_BY_IMPACT.includes(kind)),
  );
  if (!cause) return { lead, summary: lead.summary, remedy: lead.remedy };
  const remedy = isImpact ? withCausesRemedy(lead.remedy, cause.remedy) : cause.remedy;
  return { lead, summary: `${lead.summary}. The cause: ${cause.summary}`, remedy };
}
