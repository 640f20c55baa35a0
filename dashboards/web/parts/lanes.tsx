// The drawing of the cluster timeline, top to bottom: incidents, the term, and a lane for each node.
import { useMemo } from "preact/hooks";
import { groupBy } from "../../../support/collections.js";
import type { Incident } from "../../../pipelines/diagnosis/report.js";
import type { Past } from "../../html/data.js";
import { held, outagesOf, rolesByNode, startsByNode, termSteps } from "../model/beliefs.js";
import { epochOf } from "../model/time.js";
import { href } from "../route.js";
import { shortened, shortHost } from "./basics.js";
import { AXIS, Bar, onePerPixel, type Scale } from "./plot.js";

const INCIDENT = 18;
const ROWS_PER_KIND = 3;
const TERM = 76;
export const LANE = 38;

export interface Drawing {
  past: Past;
  incidents: Incident[];
  nodes: string[];
  /** The last line's time. Nothing is drawn beyond it. */
  end: number;
}

type Props = Drawing & { scale: Scale };

const extent = ({ start, end, open, lastSeen }: Incident, last: number) => ({
  from: epochOf(start),
  to: open ? last : epochOf(end ?? lastSeen ?? start),
});

/** Incidents of one kind share a row, unless they overlap and there is room for another. */
function rowsOf(incidents: Incident[]): Incident[][] {
  const dated = incidents.filter(({ start }) => start);
  return [...groupBy(dated, ({ kind }) => kind).values()].flatMap((same) => {
    const rows: { incidents: Incident[]; until: number }[] = [];
    for (const incident of same.toSorted((a, b) => epochOf(a.start) - epochOf(b.start))) {
      const { from, to } = extent(incident, Infinity);
      const row = rows.find(({ until }) => until < from) ?? rows[ROWS_PER_KIND - 1];
      if (row) {
        row.incidents.push(incident);
        row.until = Math.max(row.until, to);
      } else rows.push({ incidents: [incident], until: to });
    }
    return rows.map((row) => row.incidents);
  });
}

const termTop = (incidents: Incident[]): number => AXIS + rowsOf(incidents).length * INCIDENT + 6;

export function lanesTop(incidents: Incident[]): number {
  return termTop(incidents) + TERM;
}

function labelOf({ certainty, severity, subjects }: Incident): string {
  return [certainty === "likely" ? certainty : severity, shortened(subjects.join(", "), 50)].filter(Boolean).join(": ");
}

function Incidents({ incidents, end, scale }: Props) {
  return rowsOf(incidents).map((same, n) => (
    <>
      <text class="tick" x={0} y={AXIS + n * INCIDENT + 11}>
        {shortened(same[0]!.kind, scale.left / 6.5)}
      </text>
      {same.map((incident) => (
        <a href={href("incident", { id: incident.id })} aria-label={incident.summary} tabIndex={-1}>
          <Bar
            scale={scale}
            {...extent(incident, end)}
            y={AXIS + n * INCIDENT}
            height={14}
            kind={`incident ${incident.severity} ${incident.certainty}`}
            label={labelOf(incident)}
          />
        </a>
      ))}
    </>
  ));
}

function Term({ past, incidents, end, scale }: Props) {
  const top = termTop(incidents);
  const all = useMemo(() => held(termSteps(past), end), [past, end]);
  const steps = onePerPixel(
    all.filter(({ from, to }) => to >= scale.from && from <= scale.to),
    scale,
    ({ from }) => from,
  );
  const terms = steps.map(({ item }) => item.term);
  const [low, high] = [Math.min(...terms), Math.max(...terms)];
  const y = (term: number): number =>
    top + TERM - 14 - (high === low ? 0.4 : (term - low) / (high - low)) * (TERM - 34);
  const paths = { term: "", "term unseen": "" };
  steps.forEach(({ from, to, item: { term } }, n) => {
    const next = steps[n + 1]?.item.term ?? term;
    const start = `M${scale.x(from)},${y(term)}`;
    // Terms that no line names passed at some time in between.
    if (next > term + 1) paths["term unseen"] += `${start}L${scale.x(to)},${y(next)}`;
    else paths.term += `${start}H${scale.x(to)}V${y(next)}`;
  });
  return (
    <>
      <text class="label" x={0} y={top + TERM / 2 + 6}>
        {terms.length > 0 ? "Term" : "Term not logged"}
      </text>
      {terms.length > 0 &&
        [...new Set([low, high])].map((term) => (
          <text class="tick" x={scale.left - 6} y={y(term) + 4} text-anchor="end">
            {term}
          </text>
        ))}
      {Object.entries(paths).map(([kind, path]) => (
        <path class={kind} d={path} />
      ))}
    </>
  );
}

function Leaderless({ past, incidents, nodes, end, scale }: Props) {
  const top = termTop(incidents);
  return past.leaderless.map(({ started_at, ended_at }) => {
    const [from, to] = [epochOf(started_at), Math.min(epochOf(ended_at), end)];
    if (from > scale.to || to < scale.from) return null;
    const width = Math.max(scale.x(to) - scale.x(from), 1);
    return (
      <g class="leaderless">
        <rect x={scale.x(from)} y={top} width={width} height={TERM + nodes.length * LANE} />
        {width > 70 && (
          <text x={scale.x(from) + 6} y={top + 14}>
            no leader
          </text>
        )}
      </g>
    );
  });
}

function Nodes({ past, incidents, nodes, end, scale }: Props) {
  const { roles, elections, starts, logged } = useMemo(
    () => ({
      roles: rolesByNode(past),
      elections: groupBy(past.elections, ({ node }) => node),
      starts: startsByNode(past),
      logged: new Set(past.nodes.flatMap(({ name, has_log }) => (has_log ? name : []))),
    }),
    [past],
  );
  const at = ({ ts }: { ts: string | null }): number => epochOf(ts);
  const top = lanesTop(incidents);
  return nodes.map((node, n) => {
    const y = top + n * LANE + 11;
    const spans = held(roles.get(node) ?? [], end).filter(({ item }) => item.value !== null);
    return (
      <g class="lane">
        <text class="label" x={0} y={y + (logged.has(node) ? 15 : 9)}>
          <title>{node}</title>
          {shortHost(node, scale.left / 7.4)}
        </text>
        {!logged.has(node) && (
          <text class="tick" x={0} y={y + 22}>
            no log
          </text>
        )}
        <line class="track" x1={scale.left} x2={scale.right} y1={y + 11} y2={y + 11} />
        {onePerPixel(
          spans,
          scale,
          ({ from }) => from,
          ({ item }) => item.value,
        ).map(({ from, to, item }) => (
          <Bar
            {...{ scale, from, to, y }}
            height={22}
            kind={`${item.value}${item.inferred ? " inferred" : ""}`}
            label={`${item.value}${item.inferred ? " (inferred)" : ""}`}
          />
        ))}
        {outagesOf(node, incidents).map((incident) => (
          <Bar
            scale={scale}
            {...extent(incident, end)}
            y={y + (spans.length > 0 ? 5 : 0)}
            height={spans.length > 0 ? 17 : 22}
            kind="unreachable"
            label="unreachable"
          />
        ))}
        {onePerPixel(elections.get(node) ?? [], scale, at, ({ won }) => won)
          .filter((each) => scale.shows(at(each)))
          .map((election) => (
            <g data-at={at(election)}>
              <title>{`${election.won ? "Won" : "Stood in"} term ${election.term ?? "unknown"}`}</title>
              <text class="sign" x={scale.x(at(election))} y={y - 1} text-anchor="middle">
                {election.won ? "★" : "◇"}
              </text>
            </g>
          ))}
        {onePerPixel(starts.get(node) ?? [], scale, at)
          .filter((each) => scale.shows(at(each)))
          .map((start) => (
            <g data-at={at(start)}>
              <title>Started</title>
              <path class="start" d={`M${scale.x(at(start))},${y + 22}v-32l8,4l-8,4`} />
            </g>
          ))}
      </g>
    );
  });
}

export function Lanes(props: Props) {
  const { past, incidents, nodes, end, scale } = props;
  // The cursor moves far more often than the drawing changes.
  return useMemo(
    () => (
      <>
        <Leaderless {...props} />
        <Incidents {...props} />
        <Term {...props} />
        <Nodes {...props} />
      </>
    ),
    [past, incidents, nodes, end, scale.from, scale.to, scale.right],
  );
}
