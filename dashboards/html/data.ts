// What a page is handed. Rows have the columns of the SQL views, so that the file and the server feed one app.
import type { Runbook } from "../../pipelines/detectors/detector.js";
import type { ChangeBefore, Clue, ClusterReport, Incident } from "../../pipelines/diagnosis/report.js";
import type { NamedQuery } from "../../queries/named.js";

export interface Place {
  file: string;
  line: number | null;
}

export interface TimedRow extends Place {
  ts: string | null;
  node: string | null;
}

export interface BeliefRow extends TimedRow {
  about: "role" | "term" | "leader" | "last_index";
  value: string | null;
  inferred: boolean;
}

export interface ConfigurationRow extends TimedRow {
  voters: string[];
  inferred: boolean;
}

export interface Election extends TimedRow {
  term: number | null;
  won: boolean;
}

export interface Vote extends TimedRow {
  term: number | null;
  candidate: string | null;
  voter: string;
  outcome: "asked" | "granted" | "refused";
  reason: string | null;
  pre_vote: boolean;
}

export interface Registration extends TimedRow {
  kind: "service" | "check";
  id: string;
  status: string;
  inferred: boolean;
}

export interface PeriodRow extends Place {
  started_at: string | null;
  ended_at: string | null;
}

/** One cluster's past. Each list is oldest first, with undated rows last. */
export interface Past {
  nodes: { name: string; server: boolean; has_log: boolean }[];
  beliefs: BeliefRow[];
  configurations: ConfigurationRow[];
  elections: Election[];
  votes: Vote[];
  /** Requests for a vote that did not get through. */
  failures: (TimedRow & { peer: string })[];
  leaderless: PeriodRow[];
  /** One start logs several lines, in rising stages. */
  starts: (TimedRow & { stage: number })[];
  /** The lists that hold only their newest rows. */
  cut: string[];
}

export interface Registrations {
  /** Only those that change a status. */
  rows: Registration[];
  cut: boolean;
}

export interface LogLine extends TimedRow {
  line: number;
  cluster: string | null;
  level: string | null;
  raw: string;
}

export interface FileLine extends LogLine {
  pattern: number | null;
}

export interface Cluster extends ClusterReport {
  lastLineAt: string | null;
}

export interface PlottedClue extends Clue {
  /** Its pattern's. */
  id: string | null;
  /** On a server, where each cluster has its own. */
  cluster?: string | null;
  /** Its lines in equal parts of the logs' time. Empty if none has a time. */
  rate: number[];
}

/** Of logs that have ended. */
export interface Diagnosis {
  verdict: string;
  lineCount: number;
  blindSpots: string[];
  /** What a file lacks, in sentences. */
  leftOut: string[];
  clusters: Cluster[];
  incidents: Incident[];
  clues: PlottedClue[];
  changes: ChangeBefore[];
}

export interface Upload {
  id: string;
  name: string;
  createdAt: string;
  lines: number;
  verdict: string;
}

export interface FileData extends Diagnosis {
  mode: "file";
  runbooks: Record<string, Runbook>;
  /** In the order of `clusters`. */
  histories: { past: Past; registrations: Registrations }[];
  /** Oldest first, with undated lines last. */
  lines: FileLine[];
  /** The patterns' texts. A file's patterns are known by their place here, since an ID is a hash of real names too. */
  patterns: string[];
}

export interface LiveData {
  mode: "live";
  /** That which serves the page. */
  command: "serve" | "open";
  runbooks: Record<string, Runbook>;
  queries: NamedQuery[];
}

/** Of each kind, for one cluster. */
export const MOST_ROWS = 10_000;

export const RATE_BARS = 40;

export const START_EVENT = "process-started";
