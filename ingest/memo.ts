import { detach } from "./line.js";

/** Hits are counted over this many look-ups. */
const TRIAL = 8192;
/** With fewer, look-ups cost more than they save, and are left off for a while. */
const FEWEST_HITS = TRIAL / 4;
const REST = 16 * TRIAL;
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
    if (++this.lookUps === TRIAL) this.judge();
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
    if (this.hits < FEWEST_HITS) {
      this.resting = REST;
      this.values.clear();
    }
    this.lookUps = 0;
    this.hits = 0;
  }
}
