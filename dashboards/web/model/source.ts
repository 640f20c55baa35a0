// All that the views know about where their data comes from.
import { compareText } from "../../../support/collections.js";
import { HOUR } from "../../../support/durations.js";
import type { Runbook } from "../../../pipelines/detectors/detector.js";
import type { ChangeBefore, Incident } from "../../../pipelines/diagnosis/report.js";
import type { SourceStatus } from "../../../pipelines/live/status.js";
import type { Cluster, LogLine, Past, PlottedClue, Registrations } from "../../html/data.js";
import type { PatternCounts } from "./patterns.js";
import type { PagingState } from "./paging.js";

export interface Overview {
  clusters: Cluster[];
  incidents: Incident[];
  lostSources: SourceStatus[];
  /** Names that lines were sent under, and that no recognised cluster has. */
  otherScopes?: string[];
  paging?: PagingState;
  /** How many lines the sources have sent. Some may have expired. */
  lines?: number;
}

export interface LogFilter {
  cluster?: string;
  node?: string;
  /** This level and above. */
  level?: string;
  text?: string;
  /** A pattern's ID. */
  pattern?: string;
  /** The IDs of patterns to leave out. */
  hidden?: string[];
  from?: number;
  to?: number;
}

/** A position among the merged lines, which are ordered by these three. */
export interface LogKey {
  at: number;
  file: string;
  line: number;
}

export type Direction = "before" | "after";

/** What one step of a search found. */
export interface Found {
  /** Oldest first. */
  lines: LogLine[];
  /** All between the search's start and this has been looked at. */
  reached: LogKey;
  /** The time of the newest line that was looked at, found or not. */
  newest?: number;
}

export interface Bucket {
  at: number;
  lines: number;
  problems: number;
}

export interface Histogram {
  width: number;
  buckets: Bucket[];
  undated: number;
  /** Lines older than this are still to be counted. */
  countedBackTo?: number;
}

/** The lines stored since the last call that are undated, or stamped before `before`. */
export type ArrivedLines = (before: number, signal?: AbortSignal) => Promise<LogLine[]>;

export interface DataSource {
  readonly live: boolean;
  readonly runbooks: Record<string, Runbook>;
  /** Finds one that the overview no longer lists. */
  incident(id: string): Promise<Incident | undefined>;
  /** Newest first. */
  incidentsOfKind(kind: string): Promise<Pick<Incident, "id" | "cluster" | "start" | "summary">[]>;
  past(cluster: string): Promise<Past>;
  registrations(cluster: string): Promise<Registrations>;
  /** Searches from `key` outwards, until it has found `PAGE` lines or there are no more. */
  logs(filter: LogFilter, side: Direction, key: LogKey, signal?: AbortSignal): AsyncIterable<Found>;
  /** Each holds the one before it, and the last is complete. */
  histogram(filter: LogFilter, signal?: AbortSignal): AsyncIterable<Histogram>;
  /** Each holds the one before it, and the last is complete. */
  patterns(filter: LogFilter, signal?: AbortSignal): AsyncIterable<PatternCounts>;
  /** By ID. It may give others too. */
  patternTexts(ids: string[]): Promise<Map<string, string>>;
  around(file: string, line: number, reach: number, needle?: string): Promise<LogLine[]>;
  /** A server's, among each cluster's last `CLUES_WITHIN` of lines. Logs that have ended come with theirs. */
  clues?(incidents: Incident[], signal?: AbortSignal): Promise<PlottedClue[]>;
  /** Likewise. `incidents` are all that are known. */
  changesBefore?(incident: Incident, incidents: Incident[]): Promise<ChangeBefore[]>;
  arrivals?(filter: LogFilter): ArrivedLines;
  /** When a cluster's newest line was written, where its `lastLineAt` says when one arrived. */
  lastWritten?(cluster: Cluster): Promise<string | null>;
}

export const CLUES_WITHIN = HOUR;
export const PAGE = 200;
export const LEVELS = ["trace", "debug", "info", "warn", "error", "fatal"];
/** Sorts undated lines before all others, so that a live log ends with its newest. */
export const UNDATED = -1;
export const END: LogKey = { at: Date.UTC(9999, 0), file: "", line: 0 };

export function levelsFrom(level: string): string[] {
  return LEVELS.slice(Math.max(0, LEVELS.indexOf(level)));
}

export function compareKeys(a: LogKey, b: LogKey): number {
  return a.at - b.at || compareText(a.file, b.file) || a.line - b.line;
}

export function logKeyOf({ ts, file, line }: LogLine): LogKey {
  return { at: ts === null ? UNDATED : Date.parse(ts), file, line };
}
