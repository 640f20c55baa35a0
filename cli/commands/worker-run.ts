import { startRekeying } from "../../fleet/rekey/index.js";
import { Worker } from "../../fleet/worker/worker.js";
import { prepareArchive } from "../../queries/archive/folder.js";
import { workerContext } from "../../fleet/worker/worker-context.js";
import { listenForWorker } from "../../server/worker.js";
import { loadConfig, setupOf } from "../config/load.js";
import { limitGarbage } from "../tuning.js";
import { checkFlags, stderrLogger, stopSignal } from "./daemon.js";
import { openKafka, requireKafkaConfig, type KafkaOptions } from "./kafka-options.js";

export interface WorkerFlags extends KafkaOptions {
  archive?: string;
  listen?: string;
  config?: string;
}

export async function work(options: WorkerFlags): Promise<void> {
  checkFlags(options);
  limitGarbage("worker");
  const signalled = stopSignal();
  const file = options.config === undefined ? {} : await loadConfig(options.config);
  const kafka = await requireKafkaConfig(options, file.kafka);
  const config = { ...kafka, archive: prepareArchive(options.archive ?? kafka.archive, "write") };
  const { settings, reading } = setupOf(file);
  const logger = stderrLogger();
  logger.level = file.server?.logLevel ?? "info";
  const client = await openKafka(config, logger);
  const { retention, liveLimits: limits } = file;
  const context = workerContext({
    client,
    config,
    logger,
    settings,
    overrideFor: reading.overrideFor,
    maskSecrets: file.maskSecrets,
    retention,
    limits,
  });
  const running: { stop(): Promise<void> }[] = [];
  try {
    const worker = await Worker.start(context);
    running.push(worker);
    const rekeying = await startRekeying({ client, config, logger });
    if (rekeying) running.push(rekeying);
    const listener = options.listen === undefined ? undefined : await listenForWorker(options.listen, worker, rekeying);
    if (listener) running.push({ stop: () => listener.close() });
    logger.info({ url: listener?.url, archive: config.archive }, "joined the workers");
    logger.info({ signal: await signalled }, "stopping");
  } finally {
    await Promise.all(running.map((each) => each.stop()));
    await client.close();
  }
  logger.info("stopped");
}
