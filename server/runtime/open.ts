import { resolve } from "node:path";
import { alertsSchema } from "../../alerts/config.js";
import { Counters, type RuntimeConfig } from "./context.js";
import { LiveRunner } from "./runner.js";
import { prepareArchive } from "../../queries/archive/folder.js";
import { FleetStore } from "../../fleet/follow/store.js";
import { endOfLines, isMaskingSettled, maskQuotes, settleMasking } from "../../queries/store/masking.js";
import { createFolder, explainStoreError, openStore } from "../../queries/store/open.js";
import { liveLimitsSchema, retentionSchema } from "../../pipelines/live/config.js";
import { Disk, MEGABYTE } from "../../queries/live/disk.js";
import { LiveStore } from "../../queries/live/store.js";
import { MOST_LINES_AWAITED } from "./stored-scope.js";
import type { LiveOptions, OpenService, ReloadOptions } from "./types.js";

export type { LiveOptions, OpenService, ReloadOptions };

const SILENT = { info() {}, warn() {}, error() {} };

function configurationOf({ settings = {}, overrideFor = () => ({}), alerts, retention }: ReloadOptions): RuntimeConfig {
  return {
    settings,
    overrideFor,
    alerts: alerts ?? alertsSchema.parse({}),
    retention: retentionSchema.parse(retention ?? {}),
  };
}

/** Opens or creates the store in `directory`. A long rebuild goes on after it has resolved. */
export async function openLiveService(options: LiveOptions): Promise<OpenService> {
  const { directory, kafka, publicUrl, logger = SILENT, clock = Date.now, maskSecrets = true } = options;
  const limits = liveLimitsSchema.parse(options.limits ?? {});
  const configuration = configurationOf(options);
  const archive = kafka && prepareArchive(kafka.config.archive, "read");
  const exportsFolder = resolve(directory, "exports");
  createFolder(directory);
  createFolder(exportsFolder);
  const disk = new Disk(directory, limits.minFreeMegabytes);
  // A checkpoint writes out what the log holds, which has to fit in memory and in the disk's reserve.
  const logBytes = Math.min(64 * MEGABYTE, disk.reserve / 4, (limits.memoryMegabytes * MEGABYTE) / 8);
  const database = await openStore(directory, {
    folders: archive ? [exportsFolder, archive] : [exportsFolder],
    guardLog: true,
    onLoss: ({ file, cause }) => logger.error({ file }, cause),
    settings: {
      memory_limit: `${limits.memoryMegabytes}MiB`,
      checkpoint_threshold: `${Math.ceil(logBytes)}B`,
      allow_community_extensions: "false",
    },
  });
  const store = new LiveStore(database, disk, logBytes);
  const counters = new Counters();
  const runner = new LiveRunner({ store, configuration, limits, maskSecrets, publicUrl, logger, clock, counters });
  try {
    // Nothing is written if the store is as wanted, so a server still starts on a full disk.
    const isSettled = await isMaskingSettled(database, maskSecrets);
    const masksLater = !isSettled && maskSecrets && (await endOfLines(database)) > MOST_LINES_AWAITED;
    if (masksLater) await database.transaction(() => maskQuotes(database));
    else if (!isSettled) await database.transaction(() => settleMasking(database, maskSecrets));
    await runner.start(kafka && { ...kafka, store: new FleetStore(database, archive!) });
    if (masksLater) runner.maskOldLines(database);
  } catch (error) {
    store.close();
    throw explainStoreError(error, directory);
  }
  return Object.assign(runner, {
    database,
    exportsFolder,
    timings: counters.timings,
    reload: async (next: ReloadOptions) => runner.configure(configurationOf(next)),
  });
}
