import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { unique } from "../../../pipelines/collections.js";
import type { LogLine } from "../../html/data.js";
import { useLoad, useShared } from "../context.js";
import { byName } from "../model/beliefs.js";
import { Choice, Empty, Failure, Loaded } from "../parts/basics.js";
import { HistogramPlot } from "../parts/histogram.js";
import { Lines } from "../parts/lines.js";
import { amend, href, iso, timeIn, type Parameters } from "../route.js";
import { END, keyOf, LEVELS, PAGE, type LogFilter, type Source } from "../sources/source.js";

/** However long the log, the page holds no more than this. */
const WINDOW = 3 * PAGE;

interface Window {
  lines: LogLine[];
  before: boolean;
  after: boolean;
  /** How many lines lie above the one to scroll to. */
  above: number;
  chosen?: LogLine;
}

/** Around `at` if it is given. Otherwise a live log opens at its end, and a file or a range at its first dated line. */
async function firstWindow(source: Source, filter: LogFilter, at?: number): Promise<Window> {
  const key = at === undefined && source.live && filter.from === undefined ? END : { at: at ?? 0, file: "", line: 0 };
  const [earlier, later] = await Promise.all([
    source.logs(filter, "before", key),
    key === END ? [] : source.logs(filter, "after", key),
  ]);
  const chosen = at === undefined ? undefined : (later[0] ?? earlier.at(-1));
  return {
    lines: [...earlier, ...later],
    before: earlier.length === PAGE,
    after: later.length === PAGE,
    above: earlier.length,
    chosen,
  };
}

function Scroller({ first, filter }: { first: Window; filter: LogFilter }) {
  const { source } = useShared();
  const [{ lines, before, after }, setWindow] = useState<Omit<Window, "above">>(first);
  const [state, setState] = useState<"busy" | Error>();
  const box = useRef<HTMLDivElement | null>(null);
  const anchor = useRef<{ row: HTMLElement; top: number } | undefined>(undefined);

  useLayoutEffect(() => {
    const view = box.current!;
    const row = view.querySelectorAll<HTMLElement>(".line")[first.above];
    if (anchor.current) view.scrollTop = anchor.current.row.offsetTop - anchor.current.top;
    else view.scrollTop = row ? row.offsetTop - (first.chosen ? view.clientHeight / 3 : 0) : view.scrollHeight;
  }, [lines]);

  async function extend(side: "before" | "after"): Promise<void> {
    if (state === "busy") return;
    setState("busy");
    try {
      const more = await source.logs(filter, side, keyOf(lines.at(side === "before" ? 0 : -1)!));
      const view = box.current;
      if (!view) return;
      const row = [...view.querySelectorAll<HTMLElement>(".line")].at(side === "before" ? 0 : -1)!;
      anchor.current = { row, top: row.offsetTop - view.scrollTop };
      const isFull = lines.length + more.length > WINDOW;
      const goesOn = more.length === PAGE;
      setWindow(
        side === "before"
          ? { lines: [...more, ...lines].slice(0, WINDOW), before: goesOn, after: after || isFull }
          : { lines: [...lines, ...more].slice(-WINDOW), before: before || isFull, after: goesOn },
      );
      setState(undefined);
    } catch (error) {
      setState(error as Error);
    }
  }

  function onScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = box.current!;
    if (state) return;
    if (before && scrollTop < clientHeight) void extend("before");
    else if (after && scrollHeight - scrollTop < 2 * clientHeight) void extend("after");
  }

  return (
    <>
      {state instanceof Error && <Failure error={state} />}
      <div
        class="scroller"
        ref={box}
        onScroll={onScroll}
        tabIndex={0}
        role="group"
        aria-label="Log lines"
        aria-busy={state === "busy"}
      >
        {before && <button onClick={() => extend("before")}>Earlier lines</button>}
        <Lines lines={lines} merged needle={filter.text} chosen={first.chosen && [first.chosen]} />
        {(after || source.live) && (
          <button onClick={() => extend("after")}>{after ? "Later lines" : "Look for newer lines"}</button>
        )}
      </div>
    </>
  );
}

function Filters({ parameters: { cluster, node, level, q, from, to } }: { parameters: Parameters }) {
  const { overview, clock } = useShared();
  const clusters = overview.clusters.filter(({ name }) => !cluster || name === cluster);
  const nodes = unique(clusters.flatMap((each) => each.nodes.map(({ name }) => name))).sort(byName);
  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    amend({ q: new FormData(event.target as HTMLFormElement).get("q") as string }, true);
  }
  return (
    <form class="row filters" onSubmit={onSubmit}>
      <input key={q} type="search" name="q" aria-label="Search the lines" placeholder="Text to find" defaultValue={q} />
      <button>Search</button>
      <Choice
        label="Cluster"
        any="all"
        value={cluster}
        options={overview.clusters.map(({ name }) => name)}
        onChoose={(name) => amend({ cluster: name, node: undefined }, true)}
      />
      <Choice label="Node" any="all" value={node} options={nodes} onChoose={(name) => amend({ node: name }, true)} />
      <Choice
        label="Level from"
        any="any"
        value={level}
        options={LEVELS}
        onChoose={(name) => amend({ level: name }, true)}
      />
      {(from || to) && (
        <button type="button" onClick={() => amend({ from: undefined, to: undefined }, true)}>
          {[from, to].map((text) => clock.short(iso(timeIn(text)) ?? null)).join(" to ")}: clear
        </button>
      )}
    </form>
  );
}

export function Logs({ parameters }: { parameters: Parameters }) {
  const { source, report } = useShared();
  const { cluster, node, level, q, at } = parameters;
  const filter = { cluster, node, level, text: q, from: timeIn(parameters.from), to: timeIn(parameters.to) };
  const key = JSON.stringify(filter);
  const first = useLoad(() => firstWindow(source, filter, timeIn(at)), key + at);
  // The lines come first, since both would read the whole store.
  const histogram = useLoad(
    async () => (first.value ? source.histogram(filter) : undefined),
    key + Boolean(first.value),
  );
  return (
    <section class="panel">
      <Filters parameters={parameters} />
      {report?.leftOut.map((text) => (
        <p class="notice">{text}</p>
      ))}
      <div class="histogram-room">
        {first.value && (
          <Loaded from={histogram}>
            {(value) =>
              value && (
                <HistogramPlot
                  histogram={value}
                  onPick={({ from, to }) => amend({ from: iso(from), to: iso(to), at: undefined }, true)}
                />
              )
            }
          </Loaded>
        )}
      </div>
      <Loaded from={first}>
        {(window) =>
          window.lines.length > 0 ? (
            <Scroller key={key + at} first={window} filter={filter} />
          ) : (
            <Empty title="No line matches">
              <a href={href("logs")}>Clear the filters</a> to see all lines.
            </Empty>
          )
        }
      </Loaded>
    </section>
  );
}
