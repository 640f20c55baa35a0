import type { Line } from "../line.js";

const KUBECTL = /^\[pod\/([\w.-]+)\/([\w.-]+)\] ?/;
const COMPOSE = /^([\w][\w.-]{0,80}) +\|(?: |$)/;
const TALOS = /^(\d{1,3}(?:\.\d{1,3}){3}): /;
const QUOTED = /^> ?/;

/** What `kubectl logs --prefix`, Docker Compose, talosctl and a Markdown quote put before each line. */
export function unwrapPrefix(line: Line): boolean {
  const { text } = line;
  const match = KUBECTL.exec(text) ?? COMPOSE.exec(text) ?? TALOS.exec(text) ?? QUOTED.exec(text);
  if (!match) return false;
  // A container is more exact than the machine whose journal holds its output.
  if (match[1]) line.host = match[1];
  if (match[2]) line.program = match[2];
  line.text = text.slice(match[0].length);
  return true;
}
