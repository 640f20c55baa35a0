import { unwrap } from "./index.js";
import { isPlain } from "./plain.js";
import { unwrapUnknown } from "./prefixes.js";
import { skipSpaces, type Line } from "../line.js";
import { isDigit } from "../time/stamps.js";
import { readCutKlog } from "../formats/cut-klog.js";
import { readJsonLine } from "../formats/json.js";
import { splitLogger } from "../formats/loggers.js";
import {
  readDatedLine,
  readEtcdRaftLine,
  readKlog,
  readLevelTag,
  readLogrus,
  readLogrusTerminal,
} from "../formats/text.js";

const MOST_ENVELOPES = 6;
// eslint-disable-next-line no-control-regex -- colour codes begin with the escape character
const COLOURS = /\x1b\[[0-9;]*[A-Za-z]/g;

function asWritten(text: string): string {
  const plain = text.replace(COLOURS, "").replaceAll("\u00a0", " ");
  // Within a record, an escape is the program's own.
  if (plain.startsWith('{"')) return plain;
  return plain
    .replace(/[“”]/g, '"')
    .replaceAll("&gt;", ">")
    .replaceAll("&lt;", "<")
    .replaceAll("&quot;", '"')
    .replaceAll("&amp;", "&");
}

function readFormat(line: Line): boolean {
  const first = line.text.charCodeAt(0);
  if (isDigit(first)) return readDatedLine(line);
  if (first === 123) return readJsonLine(line);
  if (first === 91) return readLevelTag(line, 0);
  if (first === 114) return readEtcdRaftLine(line);
  if (first === 116) return readLogrus(line);
  return readKlog(line) || readLogrusTerminal(line) || readCutKlog(line);
}

/** Removes envelopes from `line.text` until a known format appears, and fills in the line's header. */
export function readLine(line: Line, isFragment = false): void {
  for (let depth = 0; depth < MOST_ENVELOPES; depth++) {
    let { text } = line;
    if (!line.plain && !isPlain(text)) text = asWritten(text);
    if (text === "") return line.resetText(text);
    // A fragment's last space belongs to the line that it is part of.
    if (text.charCodeAt(text.length - 1) === 32 && !/ std(?:out|err) P /.test(text)) text = text.trimEnd();
    const indent = skipSpaces(text, text.charCodeAt(0) === 0xfeff ? 1 : 0);
    line.resetText(indent > 0 ? text.slice(indent) : text);
    if (readFormat(line)) return;
    if (!unwrap(line) && !unwrapUnknown(line)) break;
    line.wrapped = true;
    if (line.partial || (isFragment && line.stream)) return;
  }
  // These only look like a line from etcd's own logger.
  if (/^etcdserver: (?:leader changed|no leader|request timed|too many|mvcc)/.test(line.text)) return;
  // Under systemd or syslog a program may leave out its own header.
  splitLogger(line, line.text.startsWith("==> ") ? 4 : 0, true);
}
