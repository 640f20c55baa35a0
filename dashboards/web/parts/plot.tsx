// A time axis that zooms and pans by mouse, touch and keyboard. What is drawn on it is up to the caller.
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { useShared, useWidth } from "../context.js";
import { moved, type Range } from "../model/time.js";
import { iso, rangeIn, useInUrl, type Parameters } from "../route.js";

export interface Scale extends Range {
  left: number;
  right: number;
  /** Clamped to the plot. */
  x(at: number): number;
  shows(at: number): boolean;
}

interface Props {
  name: string;
  bounds: Range;
  parameters: Parameters;
  height: number;
  /** The width for labels, where there is room. */
  gutter: number;
  cursor?: number;
  /** Where the arrow keys stop. */
  moments?: number[];
  legend: ComponentChildren;
  /** The pointer is over this time, or has left. */
  onPoint?: (at?: number) => void;
  onPin?: (at?: number) => void;
  /** A double click, or Enter. */
  onPick?: (at: number, y: number) => void;
  children: (scale: Scale) => ComponentChildren;
}

export const AXIS = 24;

const rangeText = (range?: Range): Parameters => ({ from: iso(range?.from), to: iso(range?.to) });

export function Plot({
  name,
  bounds,
  parameters,
  height,
  gutter,
  cursor,
  moments = [],
  legend,
  onPoint,
  onPin,
  onPick,
  children,
}: Props) {
  const { clock } = useShared();
  const [ref, width] = useWidth();
  const [chosen, setRange] = useInUrl(rangeIn(parameters), rangeText);
  const drag = useRef<{ x: number; range: Range; hasMoved: boolean } | undefined>(undefined);
  // A link may ask for time before the logs begin.
  const range =
    chosen && chosen.to > bounds.from ? { ...chosen, from: Math.max(chosen.from, bounds.from) } : (chosen ?? bounds);
  const { from, to } = range;
  const [left, right] = [Math.min(gutter, width * 0.34), width - 4];
  const ticks = clock.ticks(range, (right - left) / 90);
  const shows = (at: number): boolean => at >= from && at <= to;
  const x = (at: number): number => left + Math.min(Math.max((at - from) / (to - from), 0), 1) * (right - left);
  const offset = (event: MouseEvent): number => event.clientX - ref.current!.getBoundingClientRect().left;
  const timeAt = (event: MouseEvent): number =>
    Math.round(from + (Math.max(0, offset(event) - left) / (right - left)) * (to - from));
  const zoom = (scale: number, pivot = cursor !== undefined && shows(cursor) ? cursor : undefined): void =>
    setRange(moved(range, bounds, { scale, pivot }));
  const pan = (shift: number, start = range): void => setRange(moved(start, bounds, { shift }));

  function step(direction: number): void {
    const now = cursor ?? Infinity;
    const next = direction < 0 ? moments.findLast((at) => at < now) : moments.find((at) => at > now);
    if (next === undefined) return;
    onPin?.(next);
    if (!shows(next)) pan((next - (from + to) / 2) / (to - from));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const sideways = (direction: number) => () => (event.shiftKey || !onPin ? pan(direction / 4) : step(direction));
    const action = {
      ArrowLeft: sideways(-1),
      ArrowRight: sideways(1),
      "+": () => zoom(0.5),
      "=": () => zoom(0.5),
      "-": () => zoom(2),
      "0": () => setRange(),
      Escape: () => onPin?.(),
      Enter: () => onPick?.(cursor ?? to, 0),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target !== event.currentTarget) return;
    event.preventDefault();
    action();
  }

  function onPointerMove(event: PointerEvent): void {
    const held = event.buttons === 1 ? drag.current : undefined;
    if (held && (held.hasMoved ||= Math.abs(event.clientX - held.x) > 4))
      pan((held.x - event.clientX) / (right - left), held.range);
    else onPoint?.(offset(event) >= left ? timeAt(event) : undefined);
  }

  function onClick(event: MouseEvent): void {
    if (drag.current?.hasMoved) return event.preventDefault();
    if ((event.target as Element).closest("a") || offset(event) < left) return;
    // A mark stands for an exact time, which a pixel does not.
    const mark = (event.target as Element).closest("[data-at]");
    onPin?.(mark ? Number(mark.getAttribute("data-at")) : timeAt(event));
  }

  function onDblClick(event: MouseEvent): void {
    if (offset(event) >= left)
      onPick?.(cursor ?? timeAt(event), event.clientY - ref.current!.getBoundingClientRect().top);
  }

  function onWheel(event: WheelEvent): void {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 100), timeAt(event));
  }

  return (
    <>
      <div
        ref={ref}
        class="plot"
        tabIndex={0}
        role="group"
        aria-label={`${name}. Arrow keys move, plus and minus zoom, and 0 shows all.`}
        onPointerDown={(event) => (drag.current = { x: event.clientX, range, hasMoved: false })}
        onPointerLeave={() => onPoint?.()}
        {...{ onKeyDown, onPointerMove, onClick, onDblClick, onWheel }}
      >
        <svg width={width} height={height}>
          <text class="tick" x={0} y={14}>
            {clock.exact(ticks[0]?.at ?? from).slice(0, 10)} {width > 600 && clock.zone}
          </text>
          {ticks.map(({ at, label }) => (
            <>
              <line class="grid" x1={x(at)} x2={x(at)} y1={AXIS - 5} y2={height} />
              {x(at) < right - 26 && (
                <text class="tick" x={x(at)} y={14} text-anchor="middle">
                  {label}
                </text>
              )}
            </>
          ))}
          {children({ from, to, left, right, x, shows })}
          {cursor !== undefined && shows(cursor) && (
            <line class="cursor" x1={x(cursor)} x2={x(cursor)} y1={AXIS - 5} y2={height} />
          )}
        </svg>
      </div>
      <div class="plot-foot">
        <div class="legend">{legend}</div>
        <div class="row" title="Drag to pan. Ctrl and the wheel zoom.">
          <button aria-label="Zoom in" onClick={() => zoom(0.5)}>
            +
          </button>
          <button aria-label="Zoom out" onClick={() => zoom(2)}>
            −
          </button>
          <button disabled={!chosen} onClick={() => setRange()}>
            Show all
          </button>
        </div>
      </div>
    </>
  );
}

/** A stretch of a lane, named where the name fits. */
export function Bar({
  scale,
  from,
  to,
  y,
  height,
  kind,
  label,
}: Range & { scale: Scale; y: number; height: number; kind: string; label: string }) {
  if (to < scale.from || from > scale.to) return null;
  const [x, width] = [scale.x(from), Math.max(scale.x(to) - scale.x(from), kind.startsWith("incident") ? 8 : 1.5)];
  const text =
    width > label.length * 6.5 + 10
      ? label
      : width > 90
        ? `${label.slice(0, width / 6.5 - 3)}…`
        : width > 14
          ? label[0]!.toUpperCase()
          : "";
  return (
    <g class={`bar ${kind}`}>
      <title>{label}</title>
      <rect x={x} y={y} width={width} height={height} rx={2} />
      {text && (
        <text x={x + Math.min(6, width / 2 - 4)} y={y + height / 2 + 4}>
          {text}
        </text>
      )}
    </g>
  );
}

/** Thousands of marks can fall on one pixel. This keeps the last of each kind there. */
export function onePerPixel<Item>(
  items: Item[],
  scale: Scale,
  at: (item: Item) => number,
  kind: (item: Item) => string | number | boolean | null | undefined = () => "",
): Item[] {
  const kept = new Map<string, Item>();
  for (const item of items) {
    const key = `${at(item) < scale.from ? -1 : at(item) > scale.to ? -2 : Math.round(scale.x(at(item)) / 2)} ${kind(item)}`;
    kept.delete(key);
    kept.set(key, item);
  }
  return [...kept.values()];
}

export function Key({ kind, children }: { kind: string; children: ComponentChildren }) {
  return (
    <span>
      <i class={`swatch ${kind}`} /> {children}
    </span>
  );
}
