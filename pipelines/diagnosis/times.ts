import type { Mark } from "../observation.js";

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

export function timeOf(mark: Mark | undefined): string | null {
  return mark?.dated ? isoTime(mark.at) : null;
}
