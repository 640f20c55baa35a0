import type { Line } from "../line.js";

const KUBECTL = /^\[pod\/([\w.-]+)\/([\w.-]+)\] ?/;
const COMPOSE = /^(\w[\w.-]{0,80})(?:@[\w.-]+)? +\|(?: |$)/;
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

const KNOWN_HEADER =
  /(?:raft)?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d\S{0,16} +(?:\[[A-Z]{3,5} ?\]|[CEWNID] \| |INFO: )|\{"@?level":"|[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} /;
const NAMED_PREFIX = /^\[?([a-z][\w.-]*?)(?:\.log)?\]?(?::\d+)?(?:: ?| +)(?:[a-z][\w-]* +)?$/i;
const LONGEST_PREFIX = 300;

/** Any other prefix before a header that is known, such as grep's file name or stern's pod and container. */
export function unwrapUnknown(line: Line): boolean {
  const { text } = line;
  const at = text.startsWith("{") ? -1 : text.slice(0, LONGEST_PREFIX).search(KNOWN_HEADER);
  if (at <= 0) return false;
  line.host ||= NAMED_PREFIX.exec(text.slice(0, at))?.[1] ?? "";
  line.text = text.slice(at);
  return true;
}
