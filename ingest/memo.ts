import { detach } from "./line.js";

/** Hits are counted over as many look-ups as it has room for, and at least this many. */
const SHORTEST_TRIAL = 8192;
/** With a smaller share of hits, look-ups cost more than they save, and are left off for some trials' time. */
const FEWEST_HITS = 1 / 4;
const TRIALS_OF_REST = 16;
const LONGEST_KEY = 2000;

/** Remembers what a pure function gave for texts that keep coming back, in bounded memory. */
export class Memo<Value, Key extends string | number = string> {
  private readonly values = new Map<Key, Value>();
  private lookUps = 0;
  private hits = 0;
  private resting = 0;

  constructor(private readonly most = 8192) {}

  /** Nothing is looked up or kept for now. */
  get isResting(): boolean {
    return this.resting > 0;
  }

  get(key: Key): Value | undefined {
    if (this.resting > 0) {
      this.resting--;
      return undefined;
    }
    const value = this.values.get(key);
    if (value !== undefined) this.hits++;
    if (++this.lookUps >= Math.max(this.most, SHORTEST_TRIAL)) this.judge();
    return value;
  }

  /** Call `set` only if this is so. The value must not keep a line's chunk alive. */
  wants(key: string): boolean {
    return this.resting === 0 && key.length <= LONGEST_KEY;
  }

  set(key: Key, value: Value): void {
    if (this.values.size >= this.most) this.values.clear();
    this.values.set(typeof key === "string" ? (detach(key) as Key) : key, value);
  }

  private judge(): void {
    if (this.hits < FEWEST_HITS * this.lookUps) {
      this.resting = TRIALS_OF_REST * this.lookUps;
      this.values.clear();
    }
    this.lookUps = 0;
    this.hits = 0;
  }
}
