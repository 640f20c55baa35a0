import { maskSecretsIn } from "../../support/secrets.js";
import type { Settings } from "../detectors/settings.js";
import { diagnose } from "../diagnosis/incidents.js";
import type { Incident } from "../diagnosis/report.js";
import type { IncidentState } from "../engine/incident-log.js";
import type { ClusterIdentity } from "../identity/directory.js";
import type { Mark } from "../state/observation.js";
import type { FinalState } from "./final-state.js";
import type { Head } from "./head.js";
import type { ScopeIdentity } from "./identity.js";

/** Enough to know an incident again under another ID. */
export interface IncidentOutline {
  kind: string;
  subjects: string[];
}

export interface SavedScreen {
  recorded: IncidentOutline[];
  discarded: string[];
}

function isAlike(a: IncidentOutline, b: IncidentOutline): boolean {
  return a.kind === b.kind && (a.subjects.length === 0 || a.subjects.some((name) => b.subjects.includes(name)));
}

/** It differs whenever a routine event has changed the incident. */
function versionOf({ id, end, severity, subjects, nodes, opening, newest, latest, facts }: IncidentState): string {
  if (end) return `${id} ${end.at}`;
  const lines = [opening.length, latest.at, ...newest.map(({ line }) => line)];
  return JSON.stringify([id, severity, subjects, nodes, lines, facts]);
}

/** Decides which of an engine's incidents are reported, and which have gone, and puts them into words. */
export class IncidentScreen {
  /** What was open before a rebuild. Any other incident that only an excerpt shows comes from its gaps. */
  recorded: IncidentOutline[] = [];
  /** Those that had been closed as gone before a replay, which must not open them again. */
  gone: (IncidentOutline & { lastSeen: number })[] = [];
  /** The IDs of those that have been found false, which stay so once their source has gone. */
  private discarded = new Set<string>();
  private last: { head: Head; from: string; incidents: Incident[] } | undefined;

  constructor(private readonly settings: Settings) {}

  /** Ends what nothing can show any more. `files` are those of the sources that stay. */
  abandon(final: FinalState, identity: ScopeIdentity, files: ReadonlySet<string>): void {
    const isStranded = ({ cluster, latest }: IncidentState): boolean =>
      latest.at < final.forgottenBefore && !identity.directory.clusters.some(({ name }) => name === cluster);
    final.abandon(
      (incident) =>
        ![incident.start, ...incident.opening, ...incident.newest].some(({ file }) => files.has(file)) ||
        this.gone.some((gone) => isAlike(gone, incident) && incident.latest.at <= gone.lastSeen) ||
        isStranded(incident) ||
        this.isFalse(incident, identity),
    );
    this.gone = [];
    this.discarded = new Set(
      final.incidents.flatMap((incident) => (this.isFalse(incident, identity) ? incident.id : [])),
    );
  }

  /** The same array for as long as nothing has changed, since wording costs more than most evaluations. */
  report(found: readonly IncidentState[], identity: ScopeIdentity, head: Head): Incident[] {
    const from = `${head.revision} ${found.map(versionOf).join()}`;
    if (this.last?.head === head && this.last.from === from) return this.last.incidents;
    const { clusters } = head.engine;
    const known = identity.directory.clusters;
    const vanished = [...clusters.values()]
      .filter((state) => !known.some(({ name }) => name === state.name))
      .map(({ name, system }): ClusterIdentity => ({ name, system, scope: "", streams: [], nodes: [] }));
    const real = found.filter((incident) => !this.isFalse(incident, identity));
    const incidents = maskSecretsIn(diagnose({ incidents: real, clusters }, [...known, ...vanished], this.settings));
    this.last = { head, from, incidents };
    return incidents;
  }

  save(): SavedScreen {
    return { recorded: this.recorded, discarded: [...this.discarded] };
  }

  restore({ recorded, discarded }: SavedScreen): void {
    this.recorded = recorded;
    this.discarded = new Set(discarded);
  }

  /** Only the gaps in an excerpt make it seem to have happened, or to have ended. */
  private isFalse(incident: IncidentState, { excerpted }: ScopeIdentity): boolean {
    const { id, latest, end } = incident;
    const isExcerpted = ({ file, line }: Mark): boolean => line > 0 && line <= (excerpted.get(file) ?? 0);
    if (!isExcerpted(latest)) return end !== undefined && this.discarded.has(id) && !excerpted.has(latest.file);
    if (end && isExcerpted(end)) return true;
    return !this.recorded.some((other) => isAlike(other, incident));
  }
}
