import { pino, destination, stdTimeFunctions } from "pino";
import { InputError } from "../../ingest/errors.js";
import { withWebhooks } from "../../pipelines/alerts/config.js";
import { parseListen } from "../../pipelines/runners/inputs/syslog/address.js";
import { liveLimitsSchema } from "../../queries/live/config.js";
import type { ServeConfig } from "../../server/app.js";
import { LISTEN_HINT, serverSchema } from "../../server/config.js";
import { DEFAULT_STORE } from "../../server/locator.js";
import { startServer } from "../../server/server.js";
import { loadConfig, setupOf } from "../config/load.js";

export interface ServeOptions {
  store?: string;
  listen?: string;
  follow?: string[];
  stdin?: boolean;
  cluster?: string;
  webhook?: string[];
  config?: string;
}

export async function configure(options: ServeOptions): Promise<ServeConfig> {
  const { store, listen, follow = [], stdin, cluster, webhook = [] } = options;
  const file = options.config === undefined ? {} : await loadConfig(options.config);
  const { server = serverSchema.parse({}), inputs = {} } = file;
  const { settings, reading } = setupOf(file);
  return {
    server: { ...server, listen: listen ?? server.listen, store: store ?? server.store ?? DEFAULT_STORE },
    inputs: {
      ...inputs,
      follow: [...(inputs.follow ?? []), ...follow.map((path) => ({ path, cluster }))],
      stdin: stdin ? { ...inputs.stdin, cluster: cluster ?? inputs.stdin?.cluster } : inputs.stdin,
      http: { ...inputs.http, cluster: cluster ?? inputs.http?.cluster },
    },
    alerts: withWebhooks(file.alerts, webhook),
    settings,
    overrideFor: reading.overrideFor,
    retention: file.retention,
    limits: file.liveLimits ?? liveLimitsSchema.parse({}),
  };
}

export async function serve(options: ServeOptions, version: string): Promise<void> {
  for (const [flag, value] of Object.entries(options))
    if ([value].flat().includes("")) throw new InputError(`--${flag} needs a value`);
  if (options.listen !== undefined && !parseListen(options.listen)) throw new InputError(`--listen: ${LISTEN_HINT}`);
  // A log that cannot be written, on a full disk say, must not stop the paging.
  const stderr = destination({ dest: 2, sync: true, maxLength: 1 << 20 }).on("error", () => undefined);
  const logger = pino({ timestamp: stdTimeFunctions.isoTime }, stderr);
  // A signal may come during the start. A second one ends the process at once, which loses nothing acknowledged.
  const signalled = new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGINT", resolve));
  const starting = startServer(() => configure(options), logger, version);
  process.on("SIGHUP", () => void starting.then((server) => server.reload()).catch(() => undefined));
  const server = await starting;
  logger.info({ signal: await signalled }, "stopping");
  await server.stop();
  logger.info("stopped");
}
