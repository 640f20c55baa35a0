import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Loading } from "../context.js";

const SIGNS: Record<string, string> = { critical: "✖", bad: "✖", warning: "▲", info: "●", good: "✔", unknown: "?" };

/** A colour always comes with a sign and a word. */
export function Badge({ tone, children }: { tone: string; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`}>
      <span aria-hidden="true">{SIGNS[tone]}</span> {children}
    </span>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function ErrorNotice({ error, retry }: { error: Error; retry?: () => void }) {
  return (
    <p class="notice critical" role="alert">
      <span class="prewrap">{error.message}</span> {retry && <button onClick={retry}>Try again</button>}
    </p>
  );
}

export function Loaded<Value>({
  from,
  children,
}: {
  from: Loading<Value>;
  children: (value: Value) => ComponentChildren;
}) {
  const { value, error, retry } = from;
  return (
    <>
      {error && <ErrorNotice error={error} retry={retry} />}
      {value !== undefined
        ? children(value)
        : !error && (
            <p class="loading" role="status">
              Loading…
            </p>
          )}
    </>
  );
}

export function Panel({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="panel">
      <div class="panel-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** A sentence whose commands are between backticks. */
export function Prose({ text }: { text: string }) {
  return <>{text.split("`").map((part, n) => (n % 2 ? <code>{part}</code> : part))}</>;
}

/** A name breaks at its hyphens only if it fits on no line. */
export function Name({ children }: { children: ComponentChildren }) {
  return <span class="name">{children}</span>;
}

export function Sentences({ of }: { of: string[] }) {
  return (
    <ul>
      {of.map((text) => (
        <li>
          <Prose text={text} />
        </li>
      ))}
    </ul>
  );
}

/** A table that scrolls sideways, by keyboard too, where it does not fit. */
export function ScrollingTable({
  head,
  name,
  children,
}: {
  head: ComponentChildren[];
  name: string;
  children: ComponentChildren;
}) {
  const box = useRef<HTMLDivElement | null>(null);
  // On a phone, the cell that matters would be out of sight.
  useLayoutEffect(() => {
    const view = box.current!;
    const cell = view.querySelector("td.bad");
    if (cell) view.scrollLeft = cell.getBoundingClientRect().right - view.getBoundingClientRect().right;
  }, []);
  return (
    <div ref={box} class="scroll" tabIndex={0} role="group" aria-label={name}>
      <table>
        <thead>
          <tr>
            {head.map((cell) => (
              <th scope="col">{cell}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Choice(props: {
  label: string;
  value?: string;
  any?: string;
  options: string[];
  onChoose: (value: string) => void;
}) {
  const { label, value = "", any, options, onChoose } = props;
  return (
    <label>
      <span>{label}</span>{" "}
      <select value={value} onChange={(event) => onChoose(event.currentTarget.value)}>
        {any && <option value="">{any}</option>}
        {(value && !options.includes(value) ? [value, ...options] : options).map((option) => (
          <option value={option}>{option}</option>
        ))}
      </select>
    </label>
  );
}

/** A host's name loses its domain first, which the others share. */
export function shortHost(name: string, most: number): string {
  return shortened(name.length > most ? name.split(/\.[a-z]/i)[0] || name : name, most);
}

/** Keeps both ends, since names often differ only in their last characters. */
export function shortened(text: string, room: number): string {
  const most = Math.max(Math.floor(room), 4);
  return text.length <= most ? text : `${text.slice(0, Math.floor(most / 2) - 1)}…${text.slice(-Math.ceil(most / 2))}`;
}
