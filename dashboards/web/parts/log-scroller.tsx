// Keeps the reader's place while lines come and go on both sides.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { LogLine } from "../../html/data.js";
import { useRepeat, useWidth } from "../context.js";
import type { LogWindow } from "../model/log-window.js";
import { compareKeys, END, logKeyOf, type Direction } from "../model/source.js";
import { ErrorNotice } from "./basics.js";
import { LineList } from "./lines.js";

type Place = "origin" | "end" | { row: HTMLElement; top: number };

const rowsIn = (view: HTMLElement): HTMLElement[] => [...view.querySelectorAll<HTMLElement>(".line")];
const below = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement): number =>
  scrollHeight - scrollTop - clientHeight;

/** Kept in the browser's history, so that Back returns to it. */
export interface Departure {
  line: LogLine;
  top: number;
}

interface Props {
  held: LogWindow;
  needle?: string;
  /** The origin is a moment that the reader asked for. */
  marksOrigin: boolean;
  /** How far down the origin was when the reader left by its link. */
  originTop?: number;
  mayFollow: boolean;
  onNewest: () => void;
}

export function LogScroller({ held, needle, marksOrigin, originTop, mayFollow, onNewest }: Props) {
  const { lines, arrived, edges, origin } = held;
  // Lines wrap anew when a phone is turned.
  const [box, width] = useWidth();
  const place = useRef<Place>(origin === END ? "end" : "origin");
  const placedAt = useRef(0);
  const placedWidth = useRef(0);
  const [isAtEnd, setAtEnd] = useState(origin === END);
  const [error, setError] = useState<Error>();
  const isFollowing = mayFollow && isAtEnd && edges.after.state === "done";
  const next = lines.findIndex((line) => compareKeys(logKeyOf(line), origin) >= 0);
  const chosen = useRef<LogLine | undefined>(undefined);
  if (marksOrigin) chosen.current ??= lines[next] ?? (edges.after.state === "done" ? lines.at(-1) : undefined);

  function notePlace(): void {
    const view = box.current;
    // At another width it is the browser that has scrolled.
    if (!view || view.scrollTop === placedAt.current || view.clientWidth !== placedWidth.current) return;
    placedAt.current = view.scrollTop;
    const row = rowsIn(view).find(({ offsetTop }) => offsetTop >= view.scrollTop);
    if (below(view) < 4 && edges.after.state === "done") place.current = "end";
    else if (row) place.current = { row, top: row.offsetTop - view.scrollTop };
  }
  // Now, while the old rows are still there: a scroll's event may not have come yet.
  notePlace();

  useLayoutEffect(() => {
    const view = box.current!;
    const wanted = place.current;
    if (typeof wanted === "string") {
      const row = wanted === "origin" ? rowsIn(view)[next] : undefined;
      view.scrollTop = row
        ? row.offsetTop - (originTop ?? (marksOrigin ? view.clientHeight / 3 : 0))
        : view.scrollHeight;
    } else if (wanted.row.isConnected) view.scrollTop = wanted.row.offsetTop - wanted.top;
    placedAt.current = view.scrollTop;
    placedWidth.current = view.clientWidth;
    setAtEnd(below(view) < 4);
  }, [lines, arrived, edges.before.state, edges.after.state, width]);

  useEffect(() => setError(undefined), [isFollowing]);
  useRepeat(isFollowing && held.hasBegun, (signal) =>
    held.follow(signal).then(
      () => setError(undefined),
      (thrown: Error) => signal.aborted || setError(thrown),
    ),
  );

  function onScroll(): void {
    const view = box.current!;
    notePlace();
    setAtEnd(below(view) < 4);
    if (typeof place.current === "string") return;
    if (edges.before.state === "open" && view.scrollTop < view.clientHeight) void held.extend("before");
    else if (edges.after.state === "open" && below(view) < view.clientHeight) void held.extend("after");
  }

  function noteDeparture({ target }: MouseEvent): void {
    const view = box.current!;
    const row = (target as Element).closest("a")?.closest<HTMLElement>(".line");
    const line = row && [...lines, ...arrived][rowsIn(view).indexOf(row)];
    if (line) history.replaceState({ line, top: row.offsetTop - view.scrollTop } satisfies Departure, "");
  }

  const more = (side: Direction, label: string) =>
    edges[side].state !== "done" &&
    lines.length > 0 && (
      <button disabled={edges[side].state === "searching"} onClick={() => void held.extend(side)}>
        {label}
      </button>
    );
  return (
    <>
      <div
        class="scroller"
        ref={box}
        onScroll={onScroll}
        onClick={noteDeparture}
        tabIndex={0}
        role="group"
        aria-label="Log lines"
        aria-busy={Object.values(edges).some(({ state }) => state === "searching")}
      >
        {more("before", "Earlier lines")}
        <LineList lines={lines} merged needle={needle} chosen={chosen.current && [chosen.current]} />
        {more("after", "Later lines")}
        {arrived.length > 0 && edges.after.state === "done" && (
          <div class="arrived">
            <LineList lines={arrived} merged needle={needle} />
          </div>
        )}
      </div>
      {arrived.length > 0 && (
        <p class="notice warning" role="status">
          New lines are undated, or stamped earlier than those before them: a node's clock may be wrong, or its lines
          late. Below the dashes, lines are in the order of arrival.{" "}
          <button class="small" onClick={onNewest}>
            Sort by time
          </button>
        </p>
      )}
      {error && <ErrorNotice error={error} />}
      {mayFollow && held.hasBegun && (
        <div class="row following">
          {isFollowing ? (
            "New lines appear as they arrive. Scroll up to pause."
          ) : (
            <button onClick={onNewest}>Follow the newest lines</button>
          )}
        </div>
      )}
    </>
  );
}
