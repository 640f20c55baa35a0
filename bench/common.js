import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Where a spawned `serve` listens. The rest of its log is discarded. */
export async function urlOf({ stderr }) {
  let url;
  for await (const line of createInterface(stderr)) {
    if (!line.includes("listening on")) continue;
    ({ url } = JSON.parse(line));
    break;
  }
  if (!url) throw new Error("the server did not start");
  stderr.resume();
  return url;
}

/** The CPU time and memory of a process, on Linux. */
export function usageOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  const kilobytes = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
  return { seconds: (Number(fields[11]) + Number(fields[12])) / 100, megabytes: kilobytes / 1024 };
}

export const whole = (value) => Math.round(value).toLocaleString("en-US");
