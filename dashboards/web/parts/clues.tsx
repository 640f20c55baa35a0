// What a diagnosis offers beside its incidents.
import { useEffect, useState } from "preact/hooks";
import type { ChangeBefore, Incident } from "../../../pipelines/diagnosis/report.js";
import { MINUTE, SECOND } from "../../../support/durations.js";
import { counted, duration, listOf } from "../../../support/words.js";
import type { PlottedClue } from "../../html/data.js";
import { useLoad, useShared } from "../context.js";
import { href, iso, lineHref } from "../route.js";
import { ErrorNotice, Loaded, Panel, Prose } from "./basics.js";
import { PatternRow } from "./pattern-row.js";

const LEAD_UP = 5 * MINUTE;
/** A server's clues are counted from its lines, so not again at every change. */
const SHORTEST_REST = 5 * SECOND;
const PATIENCE = 30;

function Clue({ clue }: { clue: PlottedClue }) {
  const { clock, overview } = useShared();
  const { id, cluster, pattern, level, rate, count, nodes, first, why, evidence } = clue;
  const [quoted] = evidence;
  const link =
    id === null && quoted
      ? lineHref(quoted)
      : href("logs", { cluster: cluster ?? undefined, pattern: id ?? undefined });
  const facts = [
    counted(count, "line"),
    cluster && overview.clusters.length > 1 && `in ${cluster}`,
    nodes.length > 0 && `on ${listOf(nodes, 3)}`,
    first && `from ${clock.full(first)}`,
  ];
  return (
    <PatternRow text={pattern} {...{ level, link, rate }}>
      <span>{facts.filter(Boolean).join(" ")}</span>
      <span class="why">
        <Prose text={`${why}.`} />
      </span>
    </PatternRow>
  );
}

/** Counted anew after a change, once the server has had a rest. */
function useLiveClues(): { clues?: PlottedClue[]; error?: Error } {
  const { source, overview, revision } = useShared();
  const [found, setFound] = useState<{ clues?: PlottedClue[]; error?: Error; revision?: number }>({});
  const [isResting, setResting] = useState(false);
  const isDue = source.live && !isResting && found.revision !== revision;
  useEffect(() => {
    if (!isDue || !source.clues) return;
    const off = new AbortController();
    const started = performance.now();
    function settle(outcome: typeof found): void {
      if (off.signal.aborted) return;
      setFound({ clues: found.clues, ...outcome });
      setResting(true);
      setTimeout(() => setResting(false), Math.max(SHORTEST_REST, PATIENCE * (performance.now() - started)));
    }
    source.clues(overview.incidents, off.signal).then(
      (clues) => settle({ clues, revision }),
      (error: Error) => settle({ error }),
    );
    return () => off.abort();
  }, [isDue]);
  return found;
}

export function Clues() {
  const { report } = useShared();
  const { clues = report?.clues ?? [], error } = useLiveClues();
  if (clues.length === 0 && !error) return null;
  return (
    <Panel title="Clues" aside={<a href={href("logs", { group: "pattern" })}>All patterns</a>}>
      <p class="muted">
        Messages that no incident explains, the most telling first.
        {!report && " They are from each cluster's last hour of lines, and page nobody."}
      </p>
      {error && <ErrorNotice error={new Error(`The clues could not be counted: ${error.message}`)} />}
      <ul class="patterns">
        {clues.map((clue) => (
          <Clue clue={clue} />
        ))}
      </ul>
    </Panel>
  );
}

function ChangeList({ changes }: { changes: ChangeBefore[] }) {
  return (
    <>
      {changes.map(({ summary, secondsBefore, evidence }) => {
        const quoted = evidence.at(-1);
        return (
          <p>
            <a href={quoted && lineHref(quoted)}>{duration(secondsBefore * 1000)} before</a>:{" "}
            <Prose text={`${summary}.`} />
          </p>
        );
      })}
      {changes.length > 0 && <p class="muted">What came first need not be the cause.</p>}
    </>
  );
}

export function LeadUp({ incident }: { incident: Incident }) {
  const { report, source, overview } = useShared();
  const { id, cluster, start } = incident;
  const changes = useLoad(
    async () =>
      report?.changes.filter((change) => change.incident === id) ??
      (await source.changesBefore?.(incident, overview.incidents)) ??
      [],
    `${id} ${start}`,
  );
  if (start === null) return null;
  const began = Date.parse(start);
  const link = (from: number): string => href("changes", { cluster, from: iso(from), to: iso(from + LEAD_UP) });
  return (
    <Panel title="What changed?">
      <Loaded from={changes}>{(found) => <ChangeList changes={found} />}</Loaded>
      <p>
        See which messages were new, rose, fell or stopped{" "}
        <a href={link(began - LEAD_UP)}>in the {duration(LEAD_UP)} before it</a>, or{" "}
        <a href={link(began)}>as it began</a>.
      </p>
    </Panel>
  );
}
