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
