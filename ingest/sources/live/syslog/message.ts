import { hasTimestamp } from "../../../envelopes/written-time.js";

const RFC_5424 = /^<\d{1,3}>1 \S+ (\S{1,255}) \S+ \S+ \S+ (?:-|(?:\[(?:[^\]\\]|\\.)*\])+) ?/;
const RFC_3164 =
  /^(<\d{1,3}>(?:[A-Z][a-z]{2} [ \d]?\d \d\d:\d\d:\d\d\S*|\d{4}-\d\d-\d\dT\S+) )(?:([\w.:-]{0,254}\w) )?([\w./@-]+(?:\[\d+\])?: ?)?/;
const HOST = /^[\w.:-]+$/;
/** Only a message's first lines get a copy of its header, which bounds what it can grow to. */
const MOST_HEADERS = 100;

function headerOf(message: string, peer: string): { host: string; header: string; length: number } {
  const modern = RFC_5424.exec(message);
  if (modern) {
    const host = modern[1] !== "-" && HOST.test(modern[1]!) ? modern[1]! : peer;
    return { host, header: modern[0], length: modern[0].length };
  }
  const [whole, front, host = peer, tag] = RFC_3164.exec(message) ?? [];
  // The parser expects a host, which local senders leave out.
  return whole && tag
    ? { host, header: `${front}${host} ${tag}`, length: whole.length }
    : { host: peer, header: "", length: 0 };
}

/** A message as lines for the parser, which reads the syslog header itself, and the host that it is from. */
export function readSyslogMessage(message: string, peer: string): { host: string; text: string } {
  const { host, header, length } = headerOf(message, peer);
  const lines = message
    .slice(length)
    .replaceAll("\0", "")
    .split(/\r?\n|\r$/);
  let text = "";
  lines.filter(Boolean).forEach((body, n) => {
    const line = n < MOST_HEADERS ? header + body : body;
    text += hasTimestamp(line) ? `${line}\n` : `${new Date().toISOString()} ${line}\n`;
  });
  return { host, text };
}
