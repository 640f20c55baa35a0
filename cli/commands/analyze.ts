import { Option, type Command } from "commander";
import { renderReport } from "../../dashboards/terminal/report.js";
import { styleFor } from "../../dashboards/terminal/style.js";
import type { Severity } from "../../pipelines/detectors/detector.js";
import { buildReport } from "../../pipelines/diagnosis/build-report.js";
import { SEVERITIES } from "../../pipelines/diagnosis/chains.js";
import type { Report } from "../../pipelines/diagnosis/report.js";
import { parseTime } from "../options.js";
import { investigate, withInvestigationOptions, type InvestigationOptions } from "./investigating.js";

interface AnalyzeOptions extends InvestigationOptions {
  since?: number;
  until?: number;
  failOn?: Severity;
}

const EXAMPLES = `
Formats and wrappers are detected line by line, and archives are opened. Times are UTC.

Examples:
  quorumscope analyze outage/
  journalctl -u consul --since today | quorumscope analyze -
  quorumscope analyze outage/ --format markdown --anonymize > post-mortem.md
  quorumscope analyze must-gather.tar.gz --format json --fail-on critical`;

const FORMATS: Record<string, (report: Report, options: AnalyzeOptions) => string | Promise<string>> = {
  text: (report, options) => renderReport(report, styleFor(process.stdout), options),
  json: (report) => `${JSON.stringify(report, null, 2)}\n`,
  markdown: async (report, options) =>
    (await import("../../dashboards/markdown/post-mortem.js")).renderPostMortem(report, options),
};

async function analyze(paths: string[], options: AnalyzeOptions): Promise<void> {
  const { since, failOn, format } = options;
  const { run, problems, publish } = await investigate(paths, options, options);
  const report = publish(buildReport(run, { problems, since }));
  process.stdout.write(await FORMATS[format]!(report, options));
  if (failOn && report.incidents.some(({ severity }) => SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(failOn)))
    process.exitCode = 1;
}

export function addAnalyze(program: Command): void {
  const command = program
    .command("analyze")
    .description("say what went wrong and why, with the lines that prove it")
    .option("--since <time>", "leave out what had ended by then; earlier lines still feed the state", parseTime)
    .option("--until <time>", "read as if the logs ended then", parseTime)
    .addOption(
      new Option("--fail-on <severity>", "exit with status 1 if an incident is at least this severe").choices(
        SEVERITIES,
      ),
    )
    .option("--verbose", "show every incident and evidence line in full");
  withInvestigationOptions(command, EXAMPLES, Object.keys(FORMATS)).action(analyze);
}
