// All of a view's state is in the fragment, which works for a file as it does for a server.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Place } from "../html/data.js";
import type { Range } from "./model/time.js";

export type Parameters = Record<string, string | undefined>;

export interface Route {
  view: string;
  parameters: Parameters;
}

export function href(view: string, parameters: Parameters = {}): string {
  const given = Object.entries(parameters).filter((entry): entry is [string, string] => Boolean(entry[1]));
  const query = new URLSearchParams(given).toString().replaceAll("%3A", ":").replaceAll("%2F", "/");
  return `#/${view}${query && `?${query}`}`;
}

/** `q` is the text that was searched for, which a long line then keeps in sight. */
export function lineHref({ file, line }: Place, q?: string): string {
  return href("line", { file, line: String(line ?? 1), q });
}

function current(): Route {
  const [, view = "", query] = /^#?\/?([^?]*)(?:\?(.*))?$/s.exec(location.hash)!;
  return { view, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Changes some parameters of this view. Only a `step` can be undone with the Back button. */
export function amend(changes: Parameters, step = false): void {
  const { view, parameters } = current();
  const target = href(view, { ...parameters, ...changes });
  if (step) location.hash = target;
  else location.replace(target);
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const update = (): void => setRoute(current());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

/** Browsers limit how often the URL may change. */
const AMEND_AT_MOST_EVERY = 250;

/** A value that follows the hand at once. So does the URL, unless the hand keeps moving. */
export function useInUrl<Value>(
  inUrl: Value | undefined,
  toParameters: (value?: Value) => Parameters,
): [Value | undefined, (value?: Value) => void] {
  const [moving, setMoving] = useState<{ value?: Value }>();
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  useEffect(() => {
    if (timer.current === undefined) setMoving(undefined);
  }, [JSON.stringify(inUrl)]);
  function change(value?: Value): void {
    const { view } = current();
    setMoving({ value });
    if (timer.current === undefined) amend(toParameters(value));
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = undefined;
      if (current().view === view) amend(toParameters(value));
    }, AMEND_AT_MOST_EVERY);
  }
  return [moving ? moving.value : inUrl, change];
}

export function iso(at: number | undefined): string | undefined {
  return at !== undefined && Number.isFinite(at) ? new Date(at).toISOString() : undefined;
}

export function timeIn(text: string | undefined): number | undefined {
  const at = Date.parse(text ?? "");
  return Number.isNaN(at) ? undefined : at;
}

export function rangeIn(parameters: Parameters): Range | undefined {
  const [from, to] = [timeIn(parameters.from), timeIn(parameters.to)];
  return from !== undefined && to !== undefined && from < to ? { from, to } : undefined;
}
