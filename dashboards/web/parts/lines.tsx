import type { LogLine, Place } from "../../html/data.js";
import { useShared } from "../context.js";
import { lineHref } from "../route.js";

/** Among merged lines, the time has a column of its own. */
const LEADING_STAMP = /^\d{4}-\d\d-\d\dT[\d:.]+Z /;

/** Controls and direction marks could hide or reorder what a line says, so they are spelled out. */
export function visible(text: string): string {
  return text.replace(
    /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function Marked({ text, needle }: { text: string; needle?: string }) {
  if (!needle) return <>{text}</>;
  const parts = text.split(new RegExp(`(${needle.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i"));
  return <>{parts.map((part, n) => (n % 2 ? <mark>{part}</mark> : part))}</>;
}

interface Props {
  lines: LogLine[];
  /** Lines of several files get a time and a node. Those of one get their number. */
  merged?: boolean;
  needle?: string;
  chosen?: Place[];
}

export function LineList({ lines, merged, needle, chosen = [] }: Props) {
  const { clock } = useShared();
  // Clusters often give their nodes the same names.
  const homes = new Map(lines.map(({ node, cluster }) => [node, cluster]));
  const namesClusters = lines.some(({ node, cluster }) => node !== null && homes.get(node) !== cluster);
  return (
    <div class={`lines${merged ? " merged" : ""}${namesClusters ? " with-clusters" : ""}`}>
      {lines.map((each, n) => {
        const { ts, cluster, node, level, raw, file, line } = each;
        const isChosen = chosen.some((place) => place.file === file && place.line === line);
        const skips = !merged && n > 0 && line > lines[n - 1]!.line + 1;
        return (
          <div key={`${line} ${file}`} class={`line level-${level}${skips ? " skips" : ""}`} aria-current={isChosen}>
            <a href={lineHref(each, needle)} title={`${file}:${line}`}>
              {!merged ? line : ts === null ? "undated" : clock.exact(Date.parse(ts)).slice(5)}
            </a>
            {merged && (
              <span class="who" title={[cluster, node ?? file].filter(Boolean).join(" ")}>
                {namesClusters && cluster && <span class="muted">{cluster} </span>}
                {node ?? file.split("/").at(-1)}
              </span>
            )}
            <span class="text">
              <Marked text={visible(merged ? raw.trimStart().replace(LEADING_STAMP, "") : raw)} needle={needle} />
            </span>
          </div>
        );
      })}
    </div>
  );
}
