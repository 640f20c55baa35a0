import type { Level } from "../../../ingest/line.js";
import type { CountedSpan } from "../../../pipelines/diagnosis/counted-spans.js";
import { compareText, groupBy } from "../../../support/collections.js";
import { SECOND } from "../../../support/durations.js";
import type { FileData, FileLine } from "../../html/data.js";
import { cutLine } from "../../html/mask-line.js";
import { histogramOf } from "../model/histogram.js";
import { sumByPattern } from "../model/patterns.js";
import { compareKeys, logKeyOf, levelsFrom, PAGE, UNDATED, type LogFilter, type DataSource } from "../model/source.js";

/** A comparison takes lines of one second as one piece of evidence. `lines` are in order. */
function bySecond(lines: CountedSpan[]): CountedSpan[] {
  const seconds = [...groupBy(lines, ({ from }) => Math.floor(from / SECOND)).values()];
  return seconds.map((same) => same.reduce((sum, { to }) => ({ from: sum.from, to, count: sum.count + 1 })));
}

const shown = (line: FileLine, needle?: string): FileLine => ({ ...line, raw: cutLine(line.raw, needle) });

export function embeddedSource(data: FileData): DataSource {
  const all = data.lines.map((line) => ({ line, key: logKeyOf(line) })).sort((a, b) => compareKeys(a.key, b.key));
  const historyOf = (name: string) => data.histories[data.clusters.findIndex((cluster) => cluster.name === name)]!;

  function matching({ cluster, node, level, text, from, to, pattern, hidden }: LogFilter): typeof all {
    const levels = level && levelsFrom(level);
    const needle = text?.toLowerCase();
    return all.filter(
      ({ line, key }) =>
        (!cluster || line.cluster === cluster) &&
        (!node || line.node === node) &&
        (!pattern || String(line.pattern) === pattern) &&
        !hidden?.includes(String(line.pattern)) &&
        (!levels || levels.includes(line.level ?? "")) &&
        (from === undefined || key.at >= from) &&
        (to === undefined || (key.at < to && key.at !== UNDATED)) &&
        (!needle || line.raw.toLowerCase().includes(needle)),
    );
  }

  return {
    live: false,
    runbooks: data.runbooks,
    incident: async (id) => data.incidents.find((incident) => incident.id === id),
    incidentsOfKind: async (kind) =>
      data.incidents.filter((each) => each.kind === kind).sort((a, b) => compareText(b.start ?? "", a.start ?? "")),
    past: async (cluster) => historyOf(cluster).past,
    registrations: async (cluster) => historyOf(cluster).registrations,
    async *logs(filter, side, key) {
      const beyond = matching(filter).filter((each) => compareKeys(each.key, key) * (side === "after" ? 1 : -1) > 0);
      const page = side === "after" ? beyond.slice(0, PAGE) : beyond.slice(-PAGE);
      yield {
        lines: page.map(({ line }) => shown(line, filter.text)),
        reached: page.at(side === "after" ? -1 : 0)?.key ?? key,
      };
    },
    async *histogram(filter) {
      yield histogramOf(matching(filter).map(({ line }) => line));
    },
    async *patterns(filter) {
      const counts = matching(filter).flatMap(({ line: { pattern, level, node }, key: { at } }) => {
        const spans = at === UNDATED ? [] : [{ from: at, to: at, count: 1 }];
        return pattern === null ? [] : { id: String(pattern), level: level as Level | null, lines: 1, node, spans };
      });
      yield { patterns: sumByPattern(counts).map((each) => ({ ...each, spans: bySecond(each.spans) })), isCut: false };
    },
    patternTexts: async () => new Map(data.patterns.map((text, place) => [String(place), text])),
    around: async (file, line, reach, needle) =>
      data.lines
        .filter((each) => each.file === file && Math.abs(each.line - line) <= reach)
        .sort((a, b) => a.line - b.line)
        .map((each) => shown(each, needle)),
  };
}
