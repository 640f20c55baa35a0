#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { plain } from "../dashboards/terminal/style.js";
import { InputError } from "../support/errors.js";
import { maskSecrets } from "../support/secrets.js";
import { addAlerts } from "./commands/alerts.js";
import { addAnalyze } from "./commands/analyze.js";
import { addBackup } from "./commands/backup.js";
import { addCompare } from "./commands/compare.js";
import { addDemo } from "./commands/demo.js";
import { addExplain } from "./commands/explain.js";
import { addExport } from "./commands/export.js";
import { PublishedError } from "./commands/investigating.js";
import { addMcp } from "./commands/mcp.js";
import { addOpen } from "./commands/open.js";
import { addServe } from "./commands/serve.js";
import { addShip } from "./commands/ship.js";
import { addSql } from "./commands/sql.js";
import { addState } from "./commands/state.js";
import { addTimeline } from "./commands/timeline.js";
import { addWhois } from "./commands/whois.js";
import { addWorker } from "./commands/worker.js";
import { guardStdout } from "./stdout.js";

const BAD_USAGE_OR_INPUT = 2;

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

const program = new Command("quorumscope")
  .description("Reads the logs of Consul, Nomad, Vault, etcd and Kubernetes, and says what went wrong and why.")
  .version(version)
  .exitOverride()
  .showHelpAfterError("(add --help for usage)")
  .addHelpText(
    "after",
    "\nStart with:\n  quorumscope analyze FOLDER\n\nExit status: 0 done, 1 an incident reached --fail-on, 2 bad usage or input.",
  );

addAnalyze(program);
addOpen(program);
addCompare(program);
addTimeline(program);
addState(program);
addWhois(program);
addSql(program);
addMcp(program);
addServe(program);
addWorker(program);
addShip(program);
addDemo(program);
addAlerts(program);
addExport(program);
addBackup(program);
addExplain(program);

guardStdout(BAD_USAGE_OR_INPUT);

let isAnonymous = false;
program.hook("preAction", (_, command) => void (isAnonymous = command.opts().anonymize === true));

/** An error can quote a path or a line, and is pasted as readily as a report. */
async function fitToShow(text: string, error: unknown): Promise<string> {
  if (!isAnonymous || error instanceof PublishedError) return maskSecrets(text);
  return (await import("../dashboards/anonymize/anonymize.js")).anonymizeText(text);
}

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof InputError) {
    const message = await fitToShow(error.message, error);
    for (const line of message.split("\n")) process.stderr.write(`quorumscope: ${plain(line)}\n`);
  } else if (!(error instanceof CommanderError)) {
    const stack = await fitToShow(String((error as Error).stack), error);
    process.stderr.write(`quorumscope: this is a bug in quorumscope, not in your input\n${stack}\n`);
  }
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : BAD_USAGE_OR_INPUT;
}
