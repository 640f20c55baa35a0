/** A tree of letters. Walking a line through it beats cutting out a word and hashing that for a Map. */
export class Trie<Value> {
  value: Value | undefined;
  private next: (Trie<Value> | undefined)[] = [];
  /** The code of the letter that `next` starts with. */
  private lowest = 0;

  get children(): Trie<Value>[] {
    return this.next.filter((child) => child !== undefined);
  }

  child(code: number): Trie<Value> | undefined {
    const index = code - this.lowest;
    return index >= 0 && index < this.next.length ? this.next[index] : undefined;
  }

  /** The branch at the end of `word`, which is made if there is none. */
  grow(word: string, at = 0): Trie<Value> {
    if (at === word.length) return this;
    const code = word.charCodeAt(at);
    if (this.next.length === 0) this.lowest = code;
    for (; this.lowest > code; this.lowest--) this.next.unshift(undefined);
    while (this.next.length <= code - this.lowest) this.next.push(undefined);
    return (this.next[code - this.lowest] ??= new Trie()).grow(word, at + 1);
  }

  /** The value of exactly that stretch of `text`. */
  get(text: string, from: number, to: number): Value | undefined {
    // eslint-disable-next-line @typescript-eslint/no-this-alias -- the walk starts here
    let branch: Trie<Value> | undefined = this;
    for (let at = from; branch && at < to; at++) branch = branch.child(text.charCodeAt(at));
    return branch?.value;
  }
}
