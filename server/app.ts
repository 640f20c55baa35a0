import type { ServerResponse } from "node:http";
import type { Logger } from "pino";
import type { AlertsConfig } from "../pipelines/alerts/index.js";
import { WatchedSink, type InputsConfig } from "../pipelines/runners/inputs/index.js";
import type { LiveOptions, OpenService } from "../queries/live/types.js";
import { Sandbox } from "../queries/sandbox.js";
import type { ServerConfig } from "./config.js";
import { RequestCounts } from "./metrics.js";

/** The configuration file, with the flags laid over it. */
export interface ServeConfig extends Pick<LiveOptions, "settings" | "overrideFor" | "retention" | "limits" | "kafka"> {
  server: ServerConfig & { store: string };
  inputs: InputsConfig;
  alerts: AlertsConfig;
}

/** What the routes share. */
export class App {
  readonly sandbox: Sandbox;
  readonly requests = new RequestCounts();
  readonly streams = new Set<ServerResponse>();
  httpSink: WatchedSink;
  bufferedBytes = 0;
  exporting = false;
  lastReloadOk = true;
  stopping = false;
  private decoding: Promise<unknown> = Promise.resolve();

  constructor(
    public config: ServeConfig,
    readonly service: OpenService,
    readonly logger: Logger,
    readonly version: string,
    readonly reload: () => Promise<void>,
  ) {
    this.sandbox = new Sandbox(service.database);
    this.httpSink = new WatchedSink(service.sink, config.inputs.http?.heartbeatSeconds);
  }

  configure(config: ServeConfig): void {
    const heartbeatSeconds = config.inputs.http?.heartbeatSeconds;
    if (heartbeatSeconds !== this.config.inputs.http?.heartbeatSeconds) {
      this.httpSink.stop();
      this.httpSink = new WatchedSink(this.service.sink, heartbeatSeconds);
    }
    this.logger.level = config.server.logLevel;
    this.config = config;
  }

  /** One body at a time, so that many small ones cannot all expand at once. */
  decodeInTurn<Result>(decode: () => Promise<Result>): Promise<Result> {
    const result = this.decoding.then(decode);
    this.decoding = result.then(
      () => undefined,
      () => undefined,
    );
    return result;
  }

  stop(): void {
    this.stopping = true;
    this.httpSink.stop();
    for (const stream of this.streams) stream.destroy();
  }
}
