import { maskSecrets } from "../../support/secrets.js";

export const LONGEST = 4000;
const HEAD = 200;

/** How much of a line `maskLine` reads. */
export const MASKED_LENGTH = 4 * LONGEST;

/** A masked line as a page shows it, with its middle left out if that keeps `needle` in sight. */
export function cutLine(masked: string, needle = "", goesOn = false): string {
  const found = masked.toLowerCase().indexOf(needle.toLowerCase());
  const isFar = found > 2 * HEAD && found + needle.length > LONGEST;
  const end = isFar ? found + needle.length + HEAD : LONGEST;
  const shown = isFar ? `${masked.slice(0, HEAD)} … ${masked.slice(found - HEAD, end)}` : masked.slice(0, end);
  return masked.length > end || goesOn ? `${shown}…` : shown;
}

/** It is masked before it is cut, since half a secret would not be recognised. */
export function maskLine(raw: string, needle = ""): string {
  return cutLine(maskSecrets(raw.slice(0, MASKED_LENGTH)), needle, raw.length > MASKED_LENGTH);
}
