import { useRef } from "preact/hooks";
import { unique } from "../../../support/collections.js";
import { useShared } from "../context.js";
import { byName } from "../model/beliefs.js";
import { LEVELS } from "../model/source.js";
import { amend, iso, timeIn, type Parameters } from "../route.js";
import { Choice } from "./basics.js";

export function LogFilters({ parameters }: { parameters: Parameters }) {
  const { cluster, node, level, q, from, to } = parameters;
  const { overview, clock } = useShared();
  const form = useRef<HTMLFormElement | null>(null);
  const clusters = overview.clusters.filter(({ name }) => !cluster || name === cluster);
  const nodes = unique(clusters.flatMap((each) => each.nodes.map(({ name }) => name))).sort(byName);

  function inField(time?: string): string {
    const at = timeIn(time);
    return at === undefined ? "" : clock.exact(at).slice(0, 19).replace(" ", "T");
  }

  /** Whatever the fields show applies along with any other change. */
  function apply(changes: Parameters = {}): void {
    const typed = Object.fromEntries(new FormData(form.current!)) as Record<"q" | "from" | "to", string>;
    // A field has no milliseconds, so one that was left alone keeps those of the URL.
    const timeOf = (name: "from" | "to"): string | undefined => {
      const at = clock.parse(typed[name]);
      return at === clock.parse(inField(parameters[name])) ? parameters[name] : iso(at);
    };
    amend({ q: typed.q, from: timeOf("from"), to: timeOf("to"), ...changes }, true);
  }

  const timeField = (name: string, label: string, time?: string) => (
    <label key={`${name} ${inField(time)}`}>
      {label} <input type="datetime-local" name={name} step={1} defaultValue={inField(time)} />
    </label>
  );
  const isBackwards = (timeIn(from) ?? -Infinity) >= (timeIn(to) ?? Infinity);
  return (
    <form ref={form} class="filters" onSubmit={(event) => (event.preventDefault(), apply())}>
      <div class="row">
        <input
          key={q}
          type="search"
          name="q"
          aria-label="Search the lines"
          placeholder="Text to find"
          defaultValue={q}
          onChange={() => apply()}
        />
        <Choice
          label="Cluster"
          any="all"
          value={cluster}
          options={unique([...overview.clusters.map(({ name }) => name), ...(overview.otherScopes ?? [])])}
          onChoose={(name) => apply({ cluster: name, node: undefined })}
        />
        <Choice label="Node" any="all" value={node} options={nodes} onChoose={(name) => apply({ node: name })} />
        <Choice
          label="Level from"
          any="any"
          value={level}
          options={LEVELS}
          onChoose={(name) => apply({ level: name })}
        />
      </div>
      <div class="row">
        {timeField("from", "From", from)}
        {timeField("to", "To", to)}
        <span class="muted">{clock.zone}</span>
        <button>Search</button>
        {(from || to) && (
          <button type="button" onClick={() => apply({ from: undefined, to: undefined })}>
            Clear the range
          </button>
        )}
      </div>
      {isBackwards && <p class="notice warning">The range ends before it begins.</p>}
    </form>
  );
}
