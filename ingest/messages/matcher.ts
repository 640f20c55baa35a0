import type { System } from "../events.js";
import { getOrAdd, groupBy } from "../../support/collections.js";
import { Trie } from "../trie.js";
import type { TableInUse, Rule } from "./rule.js";
import { captureSteps, splitWording, type Template } from "./templates.js";

export interface Wording extends Template {
  table: TableInUse;
  rule: Rule;
  /** The end of the head, which the trie does not check. */
  unindexed: string;
  /** etcd's raft lines begin with their writer's member ID. */
  afterMemberId: boolean;
}

export interface Match {
  wording: Wording;
  captures: Map<string, string> | undefined;
}

/** etcd's are hashes, and other programs count theirs from 1. */
const MEMBER_ID = /(?:[0-9a-f]{10,16}|[1-9][0-9a-f]{0,3}) /y;
const INDEXED_LETTERS = 20;

function compile(text: string, rule: Rule, table: TableInUse): Wording {
  const afterMemberId = text.startsWith("<member> ");
  const { head, steps } = splitWording(text.slice(afterMemberId ? 9 : 0));
  if (head === "") throw new Error(`The wording "${text}" must start with literal text`);
  return { table, rule, head, unindexed: head.slice(INDEXED_LETTERS), steps, afterMemberId };
}

function isLetter(code: number): boolean {
  return (code | 32) >= 97 && (code | 32) <= 122;
}

function initialOf(text: string, at: number): number {
  const code = text.charCodeAt(at);
  return isLetter(code) ? code | 32 : code;
}

function memberIdLength(message: string): number {
  // Most messages have a letter after `f` among their first two, and are spared the pattern.
  if (message.length <= 10 || message.charCodeAt(0) > 102 || message.charCodeAt(1) > 102) return 0;
  MEMBER_ID.lastIndex = 0;
  return MEMBER_ID.test(message) ? MEMBER_ID.lastIndex : 0;
}

function matchAt(wording: Wording, message: string, start: number): Match | undefined {
  if (wording.unindexed !== "" && !message.startsWith(wording.unindexed, start + INDEXED_LETTERS)) return undefined;
  const at = start + wording.head.length;
  const endsInWord = at < message.length && isLetter(message.charCodeAt(at)) && isLetter(message.charCodeAt(at - 1));
  if (endsInWord && wording.steps.length === 0) return undefined;
  if (wording.steps.length === 0 && !wording.afterMemberId) return { wording, captures: undefined };
  const captures = captureSteps(wording.steps, message, at);
  if (!captures) return undefined;
  if (wording.afterMemberId) captures.set("member", message.slice(0, start - 1));
  return { wording, captures };
}

function literalLength({ head, steps }: Wording): number {
  return steps.reduce((sum, step) => sum + step.until.length, head.length);
}

/** Under each start: its own wordings, and then those of each shorter start. */
function trieOfWordings(wordings: Wording[]): Trie<Wording[]> {
  const own = new Map<string, Wording[]>();
  // The most exact wording gets the first try.
  for (const wording of wordings.toSorted((a, b) => literalLength(b) - literalLength(a))) {
    const start = wording.head[0]!.toLowerCase() + wording.head.slice(1, INDEXED_LETTERS);
    own.set(start, [...(own.get(start) ?? []), wording]);
  }
  const entries: [string, Wording[]][] = [];
  for (const start of own.keys()) {
    const all: Wording[] = [];
    for (let length = start.length; length > 0; length--) all.push(...(own.get(start.slice(0, length)) ?? []));
    entries.push([start, all]);
  }
  return new Trie(entries).withEitherFirstCase();
}

/** Wordings by their first letter, in either case. An excerpt needs few of the tries, so each is built when it is. */
class Index {
  private readonly byInitial: Map<number, Wording[]>;
  private readonly tries = new Map<number, Trie<Wording[]>>();

  constructor(wordings: Wording[]) {
    this.byInitial = groupBy(wordings, ({ head }) => initialOf(head, 0));
  }

  startingLike(text: string): Wording[] {
    return this.byInitial.get(initialOf(text, 0)) ?? [];
  }

  /** Those that may fit the text at `start`, in the order in which to try them. */
  candidates(text: string, start: number): Wording[] | undefined {
    const initial = initialOf(text, start);
    const wordings = this.byInitial.get(initial);
    return (
      wordings &&
      (this.tries.get(initial) ?? getOrAdd(this.tries, initial, () => trieOfWordings(wordings))).longest(text, start)
    );
  }
}

/** Finds a message's rule by walking its first letters through a trie, so the cost does not grow with the tables. */
export class Matcher {
  private readonly plain: Index;
  private readonly afterMemberId: Index;

  constructor(tables: TableInUse[]) {
    const wordings = tables.flatMap((table) =>
      table.rules.flatMap((rule) => rule.wordings.map((text) => compile(text, rule, table))),
    );
    this.plain = new Index(wordings.filter(({ afterMemberId }) => !afterMemberId));
    this.afterMemberId = new Index(wordings.filter(({ afterMemberId }) => afterMemberId));
  }

  match(message: string, system: System | undefined): Match | undefined {
    const start = memberIdLength(message);
    return (
      (start > 0 ? this.matchIn(this.afterMemberId, message, start, system) : undefined) ??
      this.matchIn(this.plain, message, 0, system)
    );
  }

  isSettledBy(start: string, wording: Wording | undefined): boolean {
    if (/^[0-9a-f]*(?: |$)/.test(start)) return false;
    if (wording && (wording.steps.length > 0 || wording.head.length >= start.length)) return false;
    // A wording with a longer start is tried first.
    const shortest = Math.min(wording?.head.length ?? 0, INDEXED_LETTERS);
    const isRival = (other: Wording): boolean => {
      const length = Math.min(other.head.length, start.length);
      const mayFit = other.head.slice(1, length) === start.slice(1, length);
      return mayFit && other !== wording && other.head.length >= shortest;
    };
    return !this.plain.startingLike(start).some(isRival);
  }

  private matchIn(index: Index, message: string, start: number, system: System | undefined): Match | undefined {
    const wordings = index.candidates(message, start);
    if (!wordings) return undefined;
    for (const wording of wordings) {
      const match = (!system || wording.table.systems.includes(system)) && matchAt(wording, message, start);
      if (match) return match;
    }
    return undefined;
  }
}
