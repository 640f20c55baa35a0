// "What changed?": the patterns of a range, against those of the time before it.
import { useEffect, useMemo } from "preact/hooks";
import { counted, duration, withCommas } from "../../../support/words.js";
import { useLoad, useShared } from "../context.js";
import {
  baselineOf,
  changesBetween,
  rateOf,
  timesOf,
  type CountedStretch,
  type PatternCounts,
} from "../model/patterns.js";
import type { LogFilter, DataSource } from "../model/source.js";
import type { Range } from "../model/time.js";
import { Empty, Loaded, Prose } from "../parts/basics.js";
import { PatternList, PatternRow } from "../parts/pattern-row.js";
import { href, iso, timeIn, type Parameters } from "../route.js";

type Sides = [earlier: CountedStretch, later: CountedStretch];

async function countAll(source: DataSource, filter: LogFilter, signal: AbortSignal): Promise<PatternCounts> {
  let all: PatternCounts = { patterns: [], isCut: false };
  for await (const sofar of source.patterns(filter, signal)) all = sofar;
  return all;
}

/** Each side ends where the lines do, or a rate would be spread over time that was not logged. */
async function countSides(
  source: DataSource,
  filter: LogFilter & { from: number },
  signal: AbortSignal,
): Promise<Sides> {
  const counting = countAll(source, filter, signal);
  const end = filter.to ?? timesOf((await counting).patterns)?.to ?? filter.from + 1;
  const baseline = baselineOf({ from: filter.from, to: end });
  const [before, after] = await Promise.all([countAll(source, { ...filter, ...baseline }, signal), counting]);
  const later = { ...after, from: filter.from, to: timesOf(after.patterns)?.to ?? end };
  return [{ ...before, ...baseline, from: timesOf(before.patterns)?.from ?? baseline.from }, later];
}

/** Logs are often saved from just before the trouble. */
function NoBaseline({ later, parameters }: { later: CountedStretch; parameters: Parameters }) {
  const times = timesOf(later.patterns);
  if (!times) return <Empty title="There are no lines in this time, or shortly before it" />;
  const middle = Math.round((times.from + times.to) / 2);
  return (
    <Empty title="There are no lines shortly before this time to compare with">
      <a href={href("changes", { ...parameters, from: iso(middle) })}>Compare its second half with its first</a>, or{" "}
      <a href={href("logs", { ...parameters, group: "pattern" })}>see its patterns</a>.
    </Empty>
  );
}

function Comparison({ sides: [earlier, later], parameters }: { sides: Sides; parameters: Parameters }) {
  const { clock } = useShared();
  const { cluster, node } = parameters;
  const changes = useMemo(() => changesBetween(earlier, later), [earlier, later]);
  const whole: Range = { from: earlier.from, to: later.to };
  const mark = (later.from - whole.from) / (whole.to - whole.from);
  if (earlier.patterns.length === 0) return <NoBaseline {...{ later, parameters }} />;
  const linesOf = (id: string, { from, to }: Range): string =>
    href("logs", { cluster, node, pattern: id, from: iso(from), to: iso(to) });
  return (
    <>
      <p class="muted">
        The {duration(later.to - later.from)} from {clock.exact(later.from)} {clock.zone}, against the{" "}
        {duration(earlier.to - earlier.from)} before. The most telling come first.
      </p>
      {later.patterns.length === 0 && <p class="notice warning">There is no line at all in this time.</p>}
      {(earlier.isCut || later.isCut) && <p class="notice">There are too many patterns, so rare ones are left out.</p>}
      {changes.length === 0 && <Empty title="No message is new, and no rate changed by more than chance explains" />}
      <PatternList patterns={changes}>
        {(pattern, text) => (
          <PatternRow
            key={pattern.id}
            {...{ text, mark }}
            level={pattern.level}
            rate={rateOf(pattern, whole)}
            link={linesOf(pattern.id, pattern.after > 0 ? later : earlier)}
          >
            <strong class="trend">{pattern.change}</strong>
            <span>
              {counted(pattern.after, "line")}, against {pattern.before > 0 ? withCommas(pattern.before) : "none"}{" "}
              before
              {pattern.node && `, on ${pattern.node}`}
            </span>
          </PatternRow>
        )}
      </PatternList>
    </>
  );
}

function Counted({ from, parameters }: { from: number; parameters: Parameters }) {
  const { source } = useShared();
  const filter = { cluster: parameters.cluster, node: parameters.node, from, to: timeIn(parameters.to) };
  const key = JSON.stringify(filter);
  const off = useMemo(() => new AbortController(), [key]);
  useEffect(() => () => off.abort(), [off]);
  const loading = useLoad(() => countSides(source, filter, off.signal), key);
  return <Loaded from={loading}>{(sides) => <Comparison {...{ sides, parameters }} />}</Loaded>;
}

export function ChangesView({ parameters }: { parameters: Parameters }) {
  const { report } = useShared();
  const { cluster, node } = parameters;
  const from = timeIn(parameters.from);
  if (report && report.leftOut.length > 0)
    return (
      <Empty title="This file does not hold all the lines, so it cannot compare their rates">
        <Prose text="Run `quorumscope open` or `quorumscope compare` on the logs." />
      </Empty>
    );
  if (from === undefined)
    return (
      <Empty title="No time is chosen">
        Narrow the <a href={href("logs", { cluster })}>logs</a> to a range first.
      </Empty>
    );
  return (
    <section class="panel">
      <div class="panel-head">
        <h1>
          What changed? <span class="muted">{[cluster, node].filter(Boolean).join(" · ")}</span>
        </h1>
        <a href={href("logs", parameters)}>All lines in this time</a>
      </div>
      <Counted {...{ from, parameters }} />
    </section>
  );
}
