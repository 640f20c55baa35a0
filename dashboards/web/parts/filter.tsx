import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { amend, type Parameters } from "../route.js";

interface Filter {
  box: ComponentChildren;
  wanted: string;
  isSet: boolean;
  admits(text: string): boolean;
}

/** A box that narrows a list at each key, and reaches the URL once it is left. `by` says what it looks at. */
export function useFilter({ q = "" }: Parameters, by: string): Filter {
  const [wanted, setWanted] = useState(q);
  const box = (
    <input
      type="search"
      aria-label={`Filter by ${by.toLowerCase()}`}
      placeholder={by}
      value={wanted}
      onInput={(event) => setWanted(event.currentTarget.value)}
      onChange={() => amend({ q: wanted })}
    />
  );
  return { box, wanted, isSet: wanted !== "", admits: (text) => text.toLowerCase().includes(wanted.toLowerCase()) };
}
