import type { System } from "../events.js";
import type { MessageTable, Rule } from "./rule.js";

/** A value to capture, and the literal text that ends it. */
interface Step {
  name: string;
  spansWords: boolean;
  until: string;
}

export interface Wording {
  table: MessageTable;
  rule: Rule;
  head: string;
  afterFirstLetter: string;
  steps: Step[];
  /** etcd's raft lines begin with their writer's member ID. */
  afterMemberId: boolean;
}

export interface Match {
  wording: Wording;
  captures: Map<string, string> | undefined;
}

interface Branch {
  next: (Branch | undefined)[];
  wordings: Wording[];
}

const MEMBER_ID = /[0-9a-f]{10,16} /y;
const INDEXED_LETTERS = 20;

function compile(text: string, rule: Rule, table: MessageTable): Wording {
  const afterMemberId = text.startsWith("<member> ");
  const [head = "", ...rest] = text.slice(afterMemberId ? 9 : 0).split(/<([\w-]+(?:\.\.\.)?)>/);
  if (head === "") throw new Error(`The wording "${text}" must start with literal text`);
  const steps: Step[] = [];
  for (let n = 0; n < rest.length; n += 2) {
    steps.push({ name: rest[n]!.replace("...", ""), spansWords: rest[n]!.endsWith("..."), until: rest[n + 1]! });
  }
  return { table, rule, head, afterFirstLetter: head.slice(1), steps, afterMemberId };
}

function foldCase(code: number): number {
  return code >= 65 && code <= 90 ? code + 32 : code & 127;
}

function isLetter(code: number): boolean {
  return (code | 32) >= 97 && (code | 32) <= 122;
}

/** Matches left to right without backtracking, so no input can make it slow. */
function matchAt(wording: Wording, message: string, start: number): Match | undefined {
  if (!message.startsWith(wording.afterFirstLetter, start + 1)) return undefined;
  let at = start + wording.head.length;
  if (wording.steps.length === 0 && isLetter(message.charCodeAt(at)) && isLetter(message.charCodeAt(at - 1)))
    return undefined;
  let captures: Map<string, string> | undefined;
  for (const { name, spansWords, until } of wording.steps) {
    const space = spansWords ? -1 : message.indexOf(" ", at);
    const limit = space < 0 ? message.length : space;
    const end = until === "" ? limit : message.indexOf(until, at);
    if (end < 0 || end > limit) return undefined;
    (captures ??= new Map()).set(name, message.slice(at, end));
    at = end + until.length;
  }
  if (wording.afterMemberId) (captures ??= new Map()).set("member", message.slice(0, start - 1));
  return { wording, captures };
}

function literalLength({ head, steps }: Wording): number {
  return steps.reduce((sum, step) => sum + step.until.length, head.length);
}

/** Finds a message's rule by walking its first letters through a trie, so the cost does not grow with the tables. */
export class Matcher {
  private readonly plain: Branch = { next: [], wordings: [] };
  private readonly afterMemberId: Branch = { next: [], wordings: [] };

  constructor(tables: MessageTable[]) {
    const wordings = tables.flatMap((table) =>
      table.rules.flatMap((rule) => rule.wordings.map((text) => compile(text, rule, table))),
    );
    // The most exact wording gets the first try.
    for (const wording of wordings.sort((a, b) => literalLength(b) - literalLength(a))) {
      let branch = wording.afterMemberId ? this.afterMemberId : this.plain;
      for (const letter of wording.head.slice(0, INDEXED_LETTERS)) {
        branch = branch.next[foldCase(letter.charCodeAt(0))] ??= { next: [], wordings: [] };
      }
      branch.wordings.push(wording);
    }
    inherit(this.plain, []);
    inherit(this.afterMemberId, []);
  }

  match(message: string, system: System | undefined): Match | undefined {
    MEMBER_ID.lastIndex = 0;
    const start = MEMBER_ID.test(message) ? MEMBER_ID.lastIndex : 0;
    let branch = start > 0 ? this.afterMemberId : this.plain;
    for (let at = start; at < message.length; at++) {
      const next = branch.next[foldCase(message.charCodeAt(at))];
      if (!next) break;
      branch = next;
    }
    for (const wording of branch.wordings) {
      const match = (!system || wording.table.systems.includes(system)) && matchAt(wording, message, start);
      if (match) return match;
    }
    return undefined;
  }
}

/** Lets each branch try the shorter wordings on its way after its own. */
function inherit(branch: Branch, shorter: Wording[]): void {
  branch.wordings = branch.wordings.length > 0 ? [...branch.wordings, ...shorter] : shorter;
  branch.next.forEach((next) => inherit(next!, branch.wordings));
}
