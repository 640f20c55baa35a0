import { Line } from "../line.js";
import { readDate } from "../time/stamps.js";
import { readLine } from "./read-line.js";

const scratch = new Line();

/** The time that the parser will find, in the line or else in an envelope around it. It may be in any zone. */
export function writtenTimeOf(text: string): number | undefined {
  if (readDate(text, 0, scratch.stamp)) return scratch.stamp.time;
  scratch.reset(text);
  readLine(scratch);
  return [scratch.stamp, scratch.wrapperStamp].find(({ clock }) => clock !== "none")?.time;
}

export function hasTimestamp(text: string): boolean {
  return writtenTimeOf(text) !== undefined;
}
