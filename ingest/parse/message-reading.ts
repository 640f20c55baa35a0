import type { LogEvent, System } from "../events.js";
import type { Line } from "../line.js";
import { matchMessage, NO_EVENTS, readMessage } from "../messages/index.js";
import type { Wording } from "../messages/matcher.js";

export interface MessageReading {
  /** Undefined if no table has it. */
  wording: Wording | undefined;
  /** They may be shared with other lines, so nobody may change them. */
  events: readonly LogEvent[];
}

export const UNKNOWN_MESSAGE: MessageReading = { wording: undefined, events: NO_EVENTS };

export function readWording(line: Line, system: System | undefined, trusted: boolean): MessageReading {
  const match = matchMessage(line, system, trusted);
  return match ? { wording: match.wording, events: readMessage(line, match) } : UNKNOWN_MESSAGE;
}
