import type { LogEvent, Ref } from "./events.js";
import { isDigit } from "./time/stamps.js";

const NOBODY: readonly Ref[] = [];

/** The other nodes that an event names. */
export function refsOf(event: LogEvent): readonly Ref[] {
  const { members, peer } = event as { members?: Ref[]; peer?: Ref };
  return members ?? (peer ? [peer] : NOBODY);
}

/** A caller's port has five digits, and changes with every attempt. */
export function withoutCallerPort(address: string): string {
  const colon = address.length - 6;
  if (colon < 0 || address.charCodeAt(colon) !== 58) return address;
  for (let at = colon + 1; at < address.length; at++) if (!isDigit(address.charCodeAt(at))) return address;
  return address.slice(0, colon);
}
