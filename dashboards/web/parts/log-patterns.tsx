// The Logs view's side of patterns: grouping by them, and choosing or hiding one.
import { useEffect, useState } from "preact/hooks";
import { counted } from "../../../support/words.js";
import { useShared } from "../context.js";
import { rateOf, timesOf, type PatternCounts } from "../model/patterns.js";
import type { LogFilter } from "../model/source.js";
import { amend, href, type Parameters } from "../route.js";
import { Empty, ErrorNotice, shortened } from "./basics.js";
import { visible } from "./lines.js";
import { PatternList, PatternRow, usePatternTexts } from "./pattern-row.js";

const LONGEST_LABEL = 60;

export const hiddenIn = ({ hide }: Parameters): string[] => hide?.split(",").filter(Boolean) ?? [];

export function PatternChoices({ parameters }: { parameters: Parameters }) {
  const { cluster, node, from, to, pattern, group } = parameters;
  const hidden = hiddenIn(parameters);
  const { textOf } = usePatternTexts(pattern ? [pattern, ...hidden] : hidden);
  const chip = (words: string, id: string, undo: Parameters) => (
    <button key={words + id} class="small" title={textOf(id)} onClick={() => amend(undo, true)}>
      {words} {shortened(visible(textOf(id)), LONGEST_LABEL)} <span aria-label="(undo)">✕</span>
    </button>
  );
  return (
    <div class="row filters">
      <button
        class="small"
        aria-pressed={Boolean(group)}
        onClick={() => amend({ group: group ? undefined : "pattern" }, true)}
      >
        Group by pattern
      </button>
      {pattern && chip("Only:", pattern, { pattern: undefined })}
      {hidden.map((id) => chip("Hidden:", id, { hide: hidden.filter((other) => other !== id).join() }))}
      {from && <a href={href("changes", { cluster, node, from, to })}>What changed in this time?</a>}
    </div>
  );
}

interface Counting {
  counts?: PatternCounts;
  isDone?: boolean;
  error?: Error;
}

/** The counts so far. Give the component a new key for a new filter. */
function useCounting(filter: LogFilter): Counting {
  const { source } = useShared();
  const [counting, setCounting] = useState<Counting>({});
  useEffect(() => {
    const off = new AbortController();
    async function count(): Promise<void> {
      for await (const counts of source.patterns(filter, off.signal)) setCounting({ counts });
    }
    count().then(
      () => setCounting((old) => ({ ...old, isDone: true })),
      (error: Error) => setCounting((old) => ({ ...old, error })),
    );
    return () => off.abort();
  }, []);
  return counting;
}

export function PatternGroups({ filter, parameters }: { filter: LogFilter; parameters: Parameters }) {
  const { clock } = useShared();
  // Hiding one more then needs no new count.
  const { counts, isDone, error } = useCounting({ ...filter, hidden: undefined });
  const hidden = hiddenIn(parameters);
  const patterns = counts?.patterns.filter(({ id }) => !hidden.includes(id)) ?? [];
  const times = timesOf(counts?.patterns ?? []);
  if (isDone && patterns.length === 0) return <Empty title="No line matches" />;
  return (
    <>
      {error && <ErrorNotice error={error} />}
      <p role="status" aria-busy={!isDone && !error}>
        <strong>
          {(!isDone || counts?.isCut) && "At least "}
          {counted(patterns.length, "pattern")}
        </strong>{" "}
        <span class="muted">
          {times && `from ${clock.exact(times.from)} to ${clock.exact(times.to - 1)}, `}the worst level first.
          {!isDone && !error && " Counting…"}
        </span>
      </p>
      <PatternList patterns={patterns}>
        {(pattern, text) => (
          <PatternRow
            key={pattern.id}
            text={text}
            level={pattern.level}
            rate={rateOf(pattern, times)}
            link={href("logs", { ...parameters, group: undefined, pattern: pattern.id })}
          >
            <span>
              {counted(pattern.lines, "line")}
              {pattern.node && ` on ${pattern.node}`}
            </span>
            <button
              class="small"
              aria-label={`Hide ${text}`}
              onClick={() => amend({ hide: [...hidden, pattern.id].join() }, true)}
            >
              Hide
            </button>
          </PatternRow>
        )}
      </PatternList>
    </>
  );
}
