const LETTERS = 128;

/** A tree of ASCII words in one table. Walking a line through it beats cutting out a word and hashing that for a Map. */
export class Trie<Value> {
  /** A row for each branch, the root first, which gives for each letter the next branch or 0. */
  private next = new Uint16Array(16 * LETTERS);
  private readonly values: (Value | undefined)[] = [undefined];

  constructor(entries: Iterable<[string, Value]>) {
    for (const [word, value] of entries) {
      let branch = 0;
      for (let at = 0; at < word.length; at++)
        branch = this.step(branch, word.charCodeAt(at)) || this.grow(branch, word, at);
      this.values[branch] = value;
    }
  }

  /** Lets a capital first letter lead where the small one does. */
  withEitherFirstCase(): this {
    this.next.copyWithin(65, 97, 123);
    return this;
  }

  /** The branch that a letter leads to, or 0 if there is none. A walk starts from 0. */
  step(branch: number, code: number): number {
    return code < LETTERS ? this.next[branch * LETTERS + code]! : 0;
  }

  valueAt(branch: number): Value | undefined {
    return this.values[branch];
  }

  /** The value of exactly that stretch of `text`. */
  get(text: string, from: number, to: number): Value | undefined {
    let branch = 0;
    for (let at = from; at < to; at++) if (!(branch = this.step(branch, text.charCodeAt(at)))) return undefined;
    return this.values[branch];
  }

  /** The value of the longest word with which `text` goes on at `from`. */
  longest(text: string, from: number): Value | undefined {
    let value: Value | undefined;
    for (let branch = 0, at = from; at < text.length && (branch = this.step(branch, text.charCodeAt(at))); at++)
      value = this.values[branch] ?? value;
    return value;
  }

  private grow(parent: number, word: string, at: number): number {
    const branch = this.values.push(undefined) - 1;
    if (word.charCodeAt(at) >= LETTERS || branch > 0xffff) throw new Error(`"${word}" does not fit in a trie`);
    if (this.next.length === branch * LETTERS) {
      const full = this.next;
      (this.next = new Uint16Array(4 * full.length)).set(full);
    }
    return (this.next[parent * LETTERS + word.charCodeAt(at)] = branch);
  }
}

/** From `{ value: "word word" }`. */
export function trieOf<Value extends string>(wordsByValue: Record<Value, string>): Trie<Value> {
  const entries = Object.entries(wordsByValue) as [Value, string][];
  return new Trie(entries.flatMap(([value, words]) => words.split(" ").map((word): [string, Value] => [word, value])));
}
