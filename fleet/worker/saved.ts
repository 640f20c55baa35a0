// What a checkpoint holds. This is format 1. An engine's own state is kept beside it, and may differ between releases.
import { z } from "zod";
import { withCertainty, type IncidentRecord } from "../../pipelines/live/incident-records.js";
import type { Endings } from "./overlap.js";
import type { SavedPublished } from "./published.js";
import type { CheckpointInfo } from "../../pipelines/live/checkpoints.js";
import type { ClockErrors } from "../../ingest/time/clock-errors.js";

const sourceSchema = z.object({
  file: z.string(),
  node: z.string().optional(),
  /** Tells it from an earlier source of that name, which a checkpoint may still hold. */
  since: z.number().optional(),
  lines: z.number(),
  arrivedAt: z.number(),
  lost: z.string().optional(),
  zoneOffset: z.number().optional(),
  zoneChanges: z.array(z.object({ from: z.number(), offset: z.number() })).optional(),
  clockErrors: z.custom<ClockErrors>().optional(),
  firstWriter: z.number(),
  writers: z.number(),
  /** The last sequence number of each recent sender, the latest last. */
  senders: z.array(z.tuple([z.string(), z.number()])),
  endings: z.custom<Endings>().optional(),
});

export const scopeSchema = z.object({
  now: z.number(),
  sources: z.array(sourceSchema),
  incidents: z.array(
    z.custom<IncidentRecord>().transform((each) => ({ ...each, incident: withCertainty(each.incident) })),
  ),
  /** Only in the first release's. */
  published: z.custom<SavedPublished>().optional(),
  /** Absent after a fault. It also covers how the sources were configured. */
  engineVersion: z.string().optional(),
  /** Of the engine's state. Absent in the first release's. */
  checkpoint: z.custom<CheckpointInfo>().optional(),
  /** When the engine's state was saved, by its worker's clock. */
  engineSavedAt: z.number().optional(),
});

const recentSchema = z.array(z.object({ path: z.string(), lines: z.number(), writtenAt: z.number() }));

const archiveSchema = z.object({
  recent: recentSchema,
  /** Files that take the place of some recent ones, once this is committed. */
  filing: z
    .object({
      files: z.array(z.object({ staged: z.string(), path: z.string(), scope: z.string() })),
      replaced: z.array(z.string()),
    })
    .optional(),
  /** Files that readers were told to leave. */
  trash: z.array(z.object({ path: z.string(), since: z.number() })),
});

export const partitionSchema = z.object({
  /** Counts the takeovers. */
  epoch: z.number(),
  offset: z.number(),
  archive: archiveSchema,
});

export type SourceRecord = z.infer<typeof sourceSchema>;
export type SavedScope = z.infer<typeof scopeSchema>;
export type SavedArchive = z.infer<typeof archiveSchema>;
export type SavedPartition = z.infer<typeof partitionSchema>;
