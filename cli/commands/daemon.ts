// What the commands that keep running share.
import { destination, pino, stdTimeFunctions, type Logger } from "pino";
import { InputError } from "../../support/errors.js";
import { maskSecrets } from "../../support/secrets.js";
import { parseListen } from "../../ingest/sources/live/syslog/address.js";
import { LISTEN_HINT } from "../../server/config.js";

export function checkFlags(options: { listen?: string }): void {
  for (const [flag, value] of Object.entries(options))
    if (flag !== "brokers" && [value].flat().includes("")) throw new InputError(`--${flag} needs a value`);
  if (options.listen !== undefined && !parseListen(options.listen)) throw new InputError(`--listen: ${LISTEN_HINT}`);
}

/** A log that cannot be written, on a full disk say, must not stop the work. */
export function stderrLogger(): Logger {
  const stderr = destination({ dest: 2, sync: true, maxLength: 1 << 20 }).on("error", () => undefined);
  return pino({ timestamp: stdTimeFunctions.isoTime, hooks: { streamWrite: maskSecrets } }, stderr);
}

/** Call it first, since a signal may come during the start. A second one ends the process, which loses nothing. */
export function stopSignal(): Promise<string> {
  return new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGINT", resolve));
}
