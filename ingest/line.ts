import type { System } from "./events.js";
import { Stamp } from "./time/stamps.js";
import { trieOf } from "./trie.js";

export type Level = "trace" | "debug" | "info" | "warn" | "error" | "fatal";
export type Format = "hclog" | "hclog-json" | "go" | "capnslog" | "zap" | "klog" | "klog-json" | "logrus";

/** One line while it is being taken apart. A parser reuses one instance for many lines, to spare the garbage collector. */
export class Line {
  /** What the program wrote, without the envelopes that have been removed so far. */
  text = "";
  /** The text is known to have no colour codes and no no-break spaces. */
  plain = false;

  wrapped = false;
  readonly wrapperStamp = new Stamp();
  /** The machine, pod or container that an envelope names. */
  host = "";
  program = "";
  /** The container runtime cut this line, and the next record continues it. */
  partial = false;
  /** Which of a container's outputs the line is from, if a container runtime's envelope was removed. */
  stream: "stdout" | "stderr" | undefined;

  format: Format | undefined;
  readonly stamp = new Stamp();
  level: Level | undefined;
  logger = "";
  /** The message and, in text formats, the `key=value` fields after it. */
  message = "";
  /** The JSON object that holds the fields, in formats that have one. */
  json = "";
  system: System | undefined;
  /** The ID of its pattern, or -1 until that is worked out. */
  pattern = -1;

  reset(text: string, plain = false): void {
    this.plain = plain;
    this.wrapped = this.partial = false;
    this.stream = undefined;
    this.wrapperStamp.clock = "none";
    this.host = this.program = "";
    this.resetText(text);
  }

  resetText(text: string): void {
    this.text = this.message = text;
    this.stamp.clock = "none";
    this.format = this.level = this.system = undefined;
    this.logger = this.json = "";
    this.pattern = -1;
  }
}

/** A last line without a newline counts as if it had one. */
export function startOfNextLine(text: string, start: number): number {
  return text.indexOf("\n", start) + 1 || text.length + 1;
}

/** Where the text of a line ends, if the next one begins at `after`. */
export function endOfLine(text: string, after: number): number {
  return after >= 2 && text.charCodeAt(after - 2) === 13 ? after - 2 : after - 1;
}

/** `text` holds whole lines. A newline at its very end does not start another. */
export function forEachLine(text: string, take: (raw: string) => void): void {
  for (let start = 0, after; start < text.length; start = after) {
    after = startOfNextLine(text, start);
    take(text.slice(start, endOfLine(text, after)));
  }
}

const LEVELS = trieOf<Level>({
  trace: "trace TRACE T",
  debug: "debug DEBUG D",
  info: "info INFO notice NOTICE I N",
  warn: "warn WARN warning WARNING W",
  error: "error ERROR err ERR E",
  fatal: "fatal FATAL panic PANIC dpanic DPANIC crit CRIT F C",
});

export function levelOf(text: string, from = 0, to = text.length): Level | undefined {
  return LEVELS.get(text, from, to);
}

/** For comparing levels. A line without one ranks with `info`. */
export function severityOf(level: Level | undefined): number {
  // It is asked several times a line, and comparing is quicker than a look-up by name.
  if (level === "debug" || level === "trace") return level === "debug" ? 1 : 0;
  if (level === "error" || level === "fatal") return level === "error" ? 4 : 5;
  return level === "warn" ? 3 : 2;
}

export function skipSpaces(text: string, at: number): number {
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code !== 32 && code !== 9) break;
  }
  return at;
}

/** A V8 substring keeps its whole chunk alive, so whatever outlives the chunk is copied. */
export function detach(text: string): string {
  return ` ${text}`.slice(1);
}

/** Detaches every string in a tree of plain values, in place. */
export function detachAll<Value extends object>(value: Value): Value {
  const fields = value as Record<string, unknown>;
  for (const key in fields) {
    const field = fields[key];
    // V8 copies shorter substrings by itself.
    if (typeof field === "string" && field.length > 12 && key !== "type") fields[key] = detach(field);
    else if (typeof field === "object" && field !== null) detachAll(field);
  }
  return value;
}

/** As the source of a pattern that matches just this text. */
export function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
