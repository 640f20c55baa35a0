import { compareText, groupBy } from "../../../pipelines/collections.js";
import type { FileData, LogLine } from "../../html/data.js";
import { rangeOf, stepFor, timeOf } from "../model/time.js";
import { keyOf, levelsFrom, PAGE, UNDATED, type LogFilter, type LogKey, type Source } from "./source.js";

const compare = (a: LogKey, b: LogKey): number => a.at - b.at || compareText(a.file, b.file) || a.line - b.line;

export function embeddedSource(data: FileData): Source {
  const all = data.lines.map((line) => ({ line, key: keyOf(line) })).sort((a, b) => compare(a.key, b.key));
  const historyOf = (name: string) => data.histories[data.clusters.findIndex((cluster) => cluster.name === name)]!;
  const isProblem = ({ level }: LogLine): boolean => levelsFrom("warn").includes(level ?? "");

  function matching({ cluster, node, level, text, from, to }: LogFilter): typeof all {
    const levels = level && levelsFrom(level);
    const needle = text?.toLowerCase();
    return all.filter(
      ({ line, key }) =>
        (!cluster || line.cluster === cluster) &&
        (!node || line.node === node) &&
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
    async logs(filter, side, key) {
      const beyond = matching(filter).filter((each) => compare(each.key, key) * (side === "after" ? 1 : -1) > 0);
      return (side === "after" ? beyond.slice(0, PAGE) : beyond.slice(-PAGE)).map(({ line }) => line);
    },
    async histogram(filter) {
      const lines = matching(filter).map(({ line }) => line);
      const dated = lines.filter(({ ts }) => ts !== null);
      const range = rangeOf(dated.map(({ ts }) => timeOf(ts)));
      const width = range ? stepFor(range.to - range.from, 120) : 1;
      const buckets = [...groupBy(dated, ({ ts }) => Math.floor(timeOf(ts) / width) * width)].map(([at, same]) => ({
        at,
        lines: same.length,
        problems: same.filter(isProblem).length,
      }));
      return { width, buckets, undated: lines.length - dated.length };
    },
    around: async (file, line, reach) =>
      data.lines
        .filter((each) => each.file === file && Math.abs(each.line - line) <= reach)
        .sort((a, b) => a.line - b.line),
  };
}
