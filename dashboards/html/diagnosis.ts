// A report, as the dashboard shows it for logs that have ended.
import { countInParts } from "../../pipelines/diagnosis/counted-spans.js";
import { patternsOf } from "../../pipelines/diagnosis/patterns.js";
import type { Report } from "../../pipelines/diagnosis/report.js";
import { isoTime } from "../../pipelines/diagnosis/times.js";
import type { Outcome, Replay } from "../../pipelines/engine/replay.js";
import { blindSpotsOf } from "../blind-spots.js";
import { spanOf } from "../investigation/evidence.js";
import { RATE_BARS, type Diagnosis, type PlottedClue } from "./data.js";

type Run = Outcome & Partial<Pick<Replay, "observations">>;

function lastLineOf(run: Run, name: string): string | null {
  const streams = run.directory.clusters.find((cluster) => cluster.name === name)?.streams ?? [];
  // In a capture, only the exchanges have a time.
  const last =
    spanOf(streams, run)?.to ??
    run.observations?.findLast(({ cluster, mark }) => cluster === name && mark.dated)?.mark.at;
  return last === undefined ? null : isoTime(Math.min(last, run.until ?? Infinity));
}

function plotsOf({ clues, input }: Report, run: Run): Pick<PlottedClue, "id" | "rate">[] {
  const patterns = clues.length > 0 ? patternsOf(run) : [];
  const from = Date.parse(input.from ?? "");
  const to = Math.min(Date.parse(input.to ?? ""), run.until ?? Infinity) + 1;
  return clues.map(({ evidence: [quoted] }) => {
    const pattern = patterns.find(({ first }) => first.line === quoted?.line && first.file === quoted.file);
    const spans = pattern?.spans ?? [];
    return {
      id: pattern?.id ?? null,
      rate: spans.length > 0 && from < to ? countInParts(spans, { from, to }, RATE_BARS) : [],
    };
  });
}

/** `shown` is `report` with its names replaced, if they are to be. */
export function diagnosisOf(report: Report, run: Run, shown = report): Diagnosis {
  const plots = plotsOf(report, run);
  return {
    verdict: shown.verdict,
    lineCount: report.input.lines,
    blindSpots: blindSpotsOf(shown),
    leftOut: [],
    clusters: shown.clusters.map((cluster, n) => ({
      ...cluster,
      lastLineAt: lastLineOf(run, report.clusters[n]!.name),
    })),
    incidents: shown.incidents,
    clues: shown.clues.map((clue, n) => ({ ...clue, ...plots[n]! })),
    changes: shown.changes,
  };
}
