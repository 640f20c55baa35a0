import type { Logger } from "pino";
import { InputError } from "../../support/errors.js";
import { withWebhooks } from "../../alerts/config.js";
import { liveLimitsSchema } from "../../pipelines/live/config.js";
import type { ServeConfig } from "../../server/app.js";
import { serverSchema } from "../../server/config.js";
import { DEFAULT_STORE } from "../../server/locator.js";
import { startServer } from "../../server/server.js";
import { loadConfig, setupOf } from "../config/load.js";
import { limitGarbage } from "../tuning.js";
import { checkFlags, stderrLogger, stopSignal } from "./daemon.js";
import { liveInputsOf, type LiveInputOptions } from "./input-options.js";
import { kafkaConfigOf, openKafka, type KafkaOptions } from "./kafka-options.js";

export interface ServeOptions extends KafkaOptions, LiveInputOptions {
  store?: string;
  listen?: string;
  webhook?: string[];
  archive?: string;
  config?: string;
}

export async function configure(options: ServeOptions, logger: Logger): Promise<ServeConfig> {
  const { store, listen, webhook = [] } = options;
  const file = options.config === undefined ? {} : await loadConfig(options.config);
  const { server = serverSchema.parse({}) } = file;
  const { settings, reading } = setupOf(file);
  const kafka = await kafkaConfigOf(options, file.kafka);
  if (options.archive !== undefined && !kafka) throw new InputError("--archive needs --brokers");
  return {
    kafka: kafka && {
      config: { ...kafka, archive: options.archive ?? kafka.archive },
      connect: () => openKafka(kafka, logger),
    },
    server: { ...server, listen: listen ?? server.listen, store: store ?? server.store ?? DEFAULT_STORE },
    inputs: liveInputsOf(options, file),
    alerts: withWebhooks(file.alerts, webhook),
    settings,
    overrideFor: reading.overrideFor,
    maskSecrets: file.maskSecrets,
    retention: file.retention,
    limits: file.liveLimits ?? liveLimitsSchema.parse({}),
  };
}

export async function serve(options: ServeOptions, version: string): Promise<void> {
  checkFlags(options);
  const logger = stderrLogger();
  const signalled = stopSignal();
  limitGarbage("serve");
  const starting = startServer(() => configure(options, logger), logger, version);
  process.on("SIGHUP", () => void starting.then((server) => server.reload()).catch(() => undefined));
  const server = await starting;
  logger.info({ signal: await signalled }, "stopping");
  await server.stop();
  logger.info("stopped");
}
