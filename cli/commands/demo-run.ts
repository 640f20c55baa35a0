import { readdirSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { causeOf, InputError } from "../../support/errors.js";
import { isHttpUrl } from "../../alerts/credentials.js";
import { groupBy } from "../../support/collections.js";
import { makeTemporaryFolder } from "../../support/temporary-folders.js";
import { analyzeText } from "../../queries/analyze.js";
import { parseListen } from "../../ingest/sources/live/syslog/address.js";
import { LISTEN_HINT } from "../../server/config.js";
import { startServer } from "../../server/server.js";
import { stderrLogger } from "./daemon.js";
import { configure } from "./serve-run.js";

const RECORDING = new URL("../../../examples/quorum-loss/", import.meta.url);
const STAMP = /\d{4}-\d\d-\d\dT[\d:.]+Z/;
/** Time to open the page while all is still well. */
const CALM = 5000;
const SPEED = 3;
const BEAT = 250;

interface Cue {
  node: string;
  /** From the first sign of trouble. */
  offset: number;
  text: string;
}

function readRecording(): Cue[] {
  const files = readdirSync(RECORDING).map((name) => [name, readFileSync(new URL(name, RECORDING), "utf8")] as const);
  const { incidents } = analyzeText(Object.fromEntries(files));
  const trouble = Math.min(...incidents.map(({ start }) => Date.parse(start!)));
  return files.flatMap(([name, log]) => {
    let offset = -Infinity;
    return log
      .trimEnd()
      .split("\n")
      .map((text) => {
        const stamp = STAMP.exec(text)?.[0];
        if (stamp) offset = Math.max(offset, Date.parse(stamp) - trouble);
        return { node: name.replace(/\.log$/, ""), offset, text };
      });
  });
}

/** Posts each line when it is due. Their times keep their distances, and catch up with the clock at the last line. */
async function play(cues: Cue[], url: string, signal?: AbortSignal, headers = {}): Promise<void> {
  const trouble = Date.now() + CALM;
  const length = Math.max(...cues.map(({ offset }) => offset));
  const dated = trouble + length / SPEED - length;
  const redated = ({ text, offset }: Cue): string => text.replace(STAMP, () => new Date(dated + offset).toISOString());
  for (let left = cues; left.length > 0; await sleep(BEAT, undefined, { signal })) {
    const elapsed = Date.now() - trouble;
    const now = elapsed < 0 ? elapsed : elapsed * SPEED;
    for (const [node, due] of groupBy(
      left.filter(({ offset }) => offset <= now),
      (cue) => cue.node,
    )) {
      const body = `${due.map(redated).join("\n")}\n`;
      const response = await fetch(`${url}/api/v1/logs?node=${node}`, { method: "POST", body, signal, headers });
      const answer = await response.text();
      if (!response.ok) throw new InputError(`the server refused the recording: ${answer.trim()}`);
    }
    left = left.filter(({ offset }) => offset > now);
  }
}

export async function postDemo(url: string): Promise<void> {
  if (!isHttpUrl(url)) throw new InputError("--to needs a URL, like http://127.0.0.1:7480");
  const token = process.env.QUORUMSCOPE_INGEST_TOKEN?.trim();
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  process.stderr.write(`Replaying a recording of three Consul servers. Two are killed in ${CALM / 1000} seconds.\n`);
  await play(readRecording(), url.replace(/\/$/, ""), undefined, headers).catch((error: Error) => {
    throw error.cause ? new InputError(`cannot reach ${new URL(url).origin}: ${causeOf(error.cause)}`) : error;
  });
  process.stderr.write("The recording has ended.\n");
}

export async function demo(listen: string, version: string): Promise<void> {
  if (!parseListen(listen)) throw new InputError(`--listen: ${LISTEN_HINT}`);
  const stopping = new AbortController();
  const stopped = new Promise((resolve) => stopping.signal.addEventListener("abort", resolve));
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => stopping.abort());
  const cues = readRecording();
  const store = makeTemporaryFolder();
  try {
    const logger = stderrLogger();
    const config = await configure({ store, listen }, logger);
    config.server.logLevel = "error";
    const server = await startServer(async () => config, logger, version);
    try {
      process.stdout.write(`Open ${server.url}/\n`);
      process.stderr.write(
        `Replaying a recording of three Consul servers. Two are killed in ${CALM / 1000} seconds. Ctrl+C ends the demo.\n`,
      );
      await play(cues, server.url, stopping.signal);
      process.stderr.write("The recording has ended. The dashboard stays up until Ctrl+C.\n");
      await stopped;
    } catch (error) {
      if (!stopping.signal.aborted) throw error;
    } finally {
      await server.stop();
    }
  } finally {
    rmSync(store, { recursive: true, force: true });
  }
}
