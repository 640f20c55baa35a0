// Whether all the lines of a template give the same events. Its rule is run once, and watched.
import type { System } from "../../events.js";
import { Fields } from "../../formats/fields.js";
import type { Line } from "../../line.js";
import { isSettledBy, matchMessage } from "../../messages/index.js";
import type { Wording } from "../../messages/matcher.js";
import type { Gap } from "./gaps.js";

class WatchedFields extends Fields {
  readonly keysRead = new Set<string>();
  readonly tests: { key: string; start: RegExp; passed: boolean }[] = [];
  isMessageRead = false;

  override get message(): string {
    this.isMessageRead = true;
    return super.message;
  }

  override text(...keys: string[]): string | undefined {
    for (const key of keys) this.keysRead.add(key);
    return super.text(...keys);
  }

  override startsWith(key: string, start: RegExp): boolean {
    const passed = super.startsWith(key, start);
    this.tests.push({ key, start, passed });
    return passed;
  }
}

/** `text` from `start` to `end`, with something else in each gap. */
function altered(text: string, gaps: Gap[], start: number, end: number): string {
  let result = "";
  let at = start;
  for (const { to } of gaps.filter((gap) => gap.from >= start && gap.to <= end)) {
    result += `${text.slice(at, to)}0`;
    at = to;
  }
  return result + text.slice(at, end);
}

function startOfValue({ text, json }: Line, key: string): number {
  const opening = json ? `"${key}":` : ` ${key}=`;
  const at = text.indexOf(opening) + opening.length;
  return text[at] === '"' ? at + 1 : at;
}

export interface WordingOfTemplate {
  wording: Wording | undefined;
  /** No gap can change the wording, or what its rule reads. */
  isConstant: boolean;
  /** Gaps of no width, which keep out the lines for which one of the rule's tests would turn out otherwise. */
  conditions: Gap[];
}

/** `gaps` are in order, and their places are in `line.text`. */
export function wordingOf(line: Line, messageAt: number, gaps: Gap[], system: System | undefined): WordingOfTemplate {
  const { text, message, logger, json } = line;
  const messageEnd = messageAt + message.length;
  const firstGap = gaps.find(({ from }) => from >= messageAt && from < messageEnd);
  const { wording, captures } = matchMessage(line, system, true) ?? {};
  const isSettled = !firstGap || isSettledBy(text.slice(messageAt, firstGap.from), wording);
  if (!wording || !isSettled) return { wording, isConstant: isSettled, conditions: [] };

  const watched = new WatchedFields(message, logger, json, captures);
  wording.rule.read(watched);
  const own = new Fields(message, logger, json, captures);
  const otherJson = json && altered(text, gaps, 0, text.length);
  const other = new Fields(altered(text, gaps, messageAt, messageEnd), logger, otherJson, captures);
  const varies = (key: string): boolean => own.text(key) !== other.text(key);

  const conditions = watched.tests
    .filter(({ key }) => varies(key))
    .map(({ key, start, passed }) => {
      const at = startOfValue(line, key);
      return { from: at, to: at, fits: `(?${passed ? "=" : "!"}${start.source.slice("^".length)})` };
    });
  if (conditions.some(({ from: at }) => gaps.some(({ from, to }) => from < at && at < to)))
    return { wording, isConstant: false, conditions: [] };
  const isConstant = ![...watched.keysRead].some(varies) && !(watched.isMessageRead && firstGap);
  return { wording, isConstant, conditions };
}
