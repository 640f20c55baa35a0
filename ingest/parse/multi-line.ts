// Joins a message that goes on over several lines: a value with newlines in it, or a line that a terminal wrapped.
import type { Quote } from "../pastes/paste.js";
import type { Line } from "../line.js";
import { LONGEST_QUOTE, quotable } from "../quotes.js";

export interface OpenMessage {
  message: string;
  json: string;
  at: Quote;
  rows: number;
  /** The length of the last row, or 0 after a blank one. */
  width: number;
}

const MOST_ROWS = 40;
const LONGEST_MESSAGE = 8192;
/** No terminal or mail program wraps earlier. */
const NARROWEST = 70;

/** hclog's block under a line, and the rows of Go's lists of errors and of Vault's API errors. */
const BLOCK_ROW = /^(?:\||\* |[\w.-]{1,40}=|URL: |Task Group "|Code: \d|\d+ errors? occurred|["}>]$)/;
/** A banner, a heading, a prompt, a code fence, a cut, or a crash. */
const FRESH_START = /^(?:==>|-- |[$#%] |\[?[\w.-]{1,80}@[\w.-]{1,80}[: ]|```|\.\.\.|goroutine |panic: |Usage:)/;

/** etcdctl gives each member's health in a row of its own. */
const HEALTH_ROW = /^(?:member )?\S{1,300} is (?:healthy|unhealthy|unreachable|degraded)\b/;

/** A quote, a brace or klog's `<` is still open, and no pager has cut the line. */
function isUnclosed({ message, json }: OpenMessage): boolean {
  if (json) return !json.endsWith("}") && !json.endsWith(">");
  if (message.endsWith(">") || message.endsWith("…")) return false;
  const count = (pattern: RegExp): number => message.match(pattern)?.length ?? 0;
  return /=["<](?:[^"]|\\")*$/.test(message.slice(-2000)) || count(/\{/g) > count(/\}/g);
}

/** A terminal cuts at its width, even inside a word. Its width is a round number, or 132. */
const isCutAtWidth = (width: number): boolean => width >= 80 && (width % 10 === 0 || width === 132);

function withBlockRow(message: string, row: string): string {
  if (row.startsWith("|")) return `${message.replace(/"$/, "")}${row.slice(1).trim()} "`;
  return /^[\w-]+=$/.test(row) ? `${message} ${row}""` : `${message} ${row}`;
}

function append(open: OpenMessage, row: string, width: number): true {
  open.rows++;
  open.width = width;
  if (open.at.text.length < LONGEST_QUOTE) open.at = { ...open.at, text: `${open.at.text}\n${quotable(row)}` };
  return true;
}

/** Says whether `line`, which has no header and is `width` long, belongs to the message. If so, it is added. */
export function continueMessage(open: OpenMessage, { text, wrapped }: Line, width: number): boolean {
  if (open.rows >= MOST_ROWS || FRESH_START.test(text) || HEALTH_ROW.test(text)) return false;
  if (text === "") return append(open, text, 0);
  const isBlockRow = !open.json && BLOCK_ROW.test(text);
  const mayBeWrapped = !wrapped && open.width >= NARROWEST && /^[^A-Z+|-]/.test(text) && !text.includes("   ");
  if (!isBlockRow && !mayBeWrapped && !(open.width > 0 && isUnclosed(open))) return false;
  const joint = !wrapped && isCutAtWidth(open.width) ? "" : " ";
  if (open.message.length + open.json.length < LONGEST_MESSAGE) {
    if (open.json) open.json += joint + text;
    else
      open.message = isBlockRow ? withBlockRow(open.message, text) : open.message.replace(/=<$/, '="') + joint + text;
  }
  return append(open, text, width);
}
