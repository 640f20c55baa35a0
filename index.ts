export { InputError } from "./ingest/errors.js";
export { eventSchema, type LogEvent, type System } from "./ingest/events.js";
export type { SourceOverride } from "./ingest/input.js";
export type { Limits } from "./ingest/sources/source.js";
export type { Alternative, Severity } from "./pipelines/detectors/detector.js";
export type { BlindSpots, ClusterReport, Evidence, Incident, Report } from "./pipelines/diagnosis/report.js";
export { analyze, analyzeText, type AnalyzeOptions } from "./pipelines/runners/batch.js";
export type { KindSettings, Settings } from "./pipelines/settings.js";
