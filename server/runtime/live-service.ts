// What the HTTP server needs from the live runner.
import type { OutboxEntry, Page, Silence, SilenceRequest } from "../../alerts/page-state.js";
import type { ClusterReport, Incident } from "../../pipelines/diagnosis/report.js";
import type { LineSink } from "../../ingest/sources/live/line-sink.js";
import type { SourceStatus } from "../../pipelines/live/status.js";
import type { FleetStatistics } from "../../fleet/follow/consumer.js";

export interface LiveCluster extends ClusterReport {
  scope: string;
  openIncidents: number;
  /** When a line of this cluster last arrived. */
  lastLineAt: string | null;
}

export type LiveUpdate =
  | { type: "incident"; incident: Incident }
  | { type: "incident-withdrawn"; id: string }
  | { type: "cluster"; cluster: LiveCluster }
  | { type: "source"; source: SourceStatus };

/** Counters since the start, and gauges as they are now. */
export interface LiveStatistics {
  linesStored: number;
  lateEvents: number;
  droppedByReason: Record<string, number>;
  refusedByReason: Record<string, number>;
  /** Bytes that are accepted and not yet durable. */
  queuedBytes: number;
  /** How long the oldest stored line that the engine has not seen has waited. */
  lagSeconds: number;
  storeBytes: number;
  deliveries: { receiver: string; outcome: string; count: number }[];
  outboxPending: number;
  /** Open pages that have got through to none of their receivers. */
  unreachedPages: number;
  /** The user's SQL rules, each with why its last run failed if it did. */
  rules: { rule: string; failure: string | null }[];
  /** Only while it follows Kafka. */
  fleet?: FleetStatistics;
  /** Why new lines are being refused or not diagnosed, if they are. */
  unhealthy: string | null;
}

export interface LiveService {
  readonly sink: LineSink;
  /** In the report's order. */
  incidents(): Incident[];
  /** Also finds one that ended long ago. */
  incident(id: string): Promise<Incident | undefined>;
  clusters(): LiveCluster[];
  sources(): SourceStatus[];
  statistics(): LiveStatistics;
  /** Returns a function that ends the subscription. */
  subscribe(listener: (update: LiveUpdate) => void): () => void;
  /** Resolves once these cover every line acknowledged so far. Each includes those before it, and the last is the default. */
  catchUp(depth?: "incidents" | "clusters" | "views"): Promise<void>;
  /** Commits what is queued, saves a checkpoint and closes the store. */
  stop(): Promise<void>;
}

/** Each change is durable before it resolves. An unknown ID or a bad request is an `InputError`. */
export interface Paging {
  /** Newest first. Each holds its decisions. */
  pages(): Readonly<Page>[];
  /** By a page's key or the ID of one of its incidents. */
  find(id: string): Readonly<Page> | undefined;
  /** Pending and recently finished deliveries, which decisions name in their `detail`. */
  deliveries(): OutboxEntry[];
  /** Those in force. */
  silences(): Silence[];
  acknowledge(id: string, by?: string): Promise<Readonly<Page>>;
  silence(request: SilenceRequest): Promise<Silence>;
  unsilence(id: string): Promise<void>;
}
