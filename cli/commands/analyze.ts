import { Option, type Command } from "commander";
import { renderReport } from "../../dashboards/terminal/report.js";
import { styleFor } from "../../dashboards/terminal/style.js";
import { InputError } from "../../ingest/errors.js";
import type { Severity } from "../../pipelines/detectors/detector.js";
import { buildReport } from "../../pipelines/diagnosis/build-report.js";
import { SEVERITIES } from "../../pipelines/diagnosis/chains.js";
import { replay } from "../../pipelines/replay.js";
import { load } from "../load.js";
import { parseTime, withInputOptions, type InputOptions } from "../options.js";

interface AnalyzeOptions extends InputOptions {
  format: "text" | "json";
  since?: number;
  until?: number;
  failOn?: Severity;
  verbose?: boolean;
}

const EXAMPLES = `
Formats and wrappers are detected line by line, and archives are opened. Times are UTC.

Examples:
  quorumscope analyze outage/
  journalctl -u consul --since today | quorumscope analyze -
  quorumscope analyze must-gather.tar.gz --format json --fail-on critical`;

async function analyze(paths: string[], options: AnalyzeOptions): Promise<void> {
  const { since, until, failOn, format, verbose } = options;
  if (since !== undefined && until !== undefined && since > until) throw new InputError("--since is after --until");
  const { inputs, problems, settings } = await load(paths, options);
  const report = buildReport(replay(inputs, { settings, until }), { problems, since });
  process.stdout.write(
    format === "json"
      ? `${JSON.stringify(report, null, 2)}\n`
      : renderReport(report, styleFor(process.stdout), { verbose }),
  );
  if (failOn && report.incidents.some(({ severity }) => SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(failOn)))
    process.exitCode = 1;
}

export function addAnalyze(program: Command): void {
  const command = program
    .command("analyze")
    .description("say what went wrong and why, with the lines that prove it")
    .argument("[paths...]", "files, folders and archives, or - for standard input")
    .addOption(new Option("--format <format>", "how to print the report").choices(["text", "json"]).default("text"))
    .option("--since <time>", "leave out what had ended by then; earlier lines still feed the state", parseTime)
    .option("--until <time>", "read as if the logs ended then", parseTime)
    .addOption(
      new Option("--fail-on <severity>", "exit with status 1 if an incident is at least this severe").choices(
        SEVERITIES,
      ),
    )
    .option("--verbose", "show every incident and evidence line in full");
  withInputOptions(command).addHelpText("after", EXAMPLES).action(analyze);
}
