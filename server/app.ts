import type { ServerResponse } from "node:http";
import type { Logger } from "pino";
import type { AlertsConfig } from "../alerts/index.js";
import type { InputsConfig } from "../ingest/sources/live/index.js";
import type { LiveOptions, OpenService } from "./runtime/types.js";
import { Sandbox } from "../queries/sandbox/sandbox.js";
import type { ServerConfig } from "./config.js";
import { Uploads } from "./investigations/uploads.js";
import { addServerMetrics } from "./metrics/server.js";
import { Reception, type HttpConfig, type HttpHost } from "./reception.js";

/** The configuration file, with the flags laid over it. */
export interface ServeConfig extends Pick<
  LiveOptions,
  "settings" | "overrideFor" | "retention" | "limits" | "kafka" | "maskSecrets"
> {
  server: ServerConfig & { store: string };
  inputs: InputsConfig;
  alerts: AlertsConfig;
}

/** What the dashboard's routes need, in `serve` and in `open`. */
export interface DashboardHost extends HttpHost {
  readonly config: HttpConfig & Pick<LiveOptions, "settings" | "maskSecrets">;
  readonly service: Pick<
    OpenService,
    "database" | "incidents" | "incident" | "clusters" | "sources" | "subscribe" | "catchUp"
  > & { paging: Pick<OpenService["paging"], "find"> };
  readonly sandbox: Sandbox;
  readonly uploads: Uploads;
  readonly streams: Set<ServerResponse>;
}

/** What the routes of `serve` share. */
export class App extends Reception<ServeConfig> implements DashboardHost {
  readonly uploads = new Uploads();
  readonly sandbox: Sandbox;
  readonly streams = new Set<ServerResponse>();
  exporting = false;
  lastReloadOk = true;

  constructor(
    config: ServeConfig,
    readonly service: OpenService,
    logger: Logger,
    readonly version: string,
    readonly reload: () => Promise<void>,
  ) {
    super(config, service.sink, logger);
    this.sandbox = new Sandbox(
      service.database,
      () => service.catchUp(),
      () => !service.statistics().unhealthy,
    );
    addServerMetrics(this.metrics, service, () => this.lastReloadOk);
  }

  override stop(): void {
    super.stop();
    for (const stream of this.streams) stream.destroy();
  }
}
