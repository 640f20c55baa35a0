// What a line's header alone says about how to read it.
import type { System } from "../events.js";
import type { Line } from "../line.js";
import type { Wording } from "../messages/matcher.js";

/** Its value may go on in the next lines. */
export function opensBlock({ format, message }: Line): boolean {
  return format === "hclog" && message !== "" && message.charCodeAt(message.length - 1) === 58;
}

/** Such a line is not searched for errors. */
export function isRoutine({ level, format, message }: Line): boolean {
  return (
    level === "debug" || level === "trace" || (level === "info" && format !== "klog" && !message.includes("too many"))
  );
}

export function expectedSystem({ system, format }: Line, ofProgram: System | undefined): System | undefined {
  return system ?? (format === "zap" ? "etcd" : ofProgram);
}

/** In JSON any field may hold an error, except that etcd's known messages keep theirs in those that the grammar reads. */
export function hasAllErrorsRead({ json, format }: Line, wording: Wording | undefined): boolean {
  return json === "" || (format === "zap" && wording !== undefined);
}
