import { SECOND } from "../../support/durations.js";

const SLOT = 15 * SECOND;
/** From at least 15 seconds before any news, to at least a minute after. */
const SLOTS_BEFORE = 1;
const SLOTS_AFTER = 4;

/** The times around news, in which the engine sees every event. Add all the news before asking. */
export class Unrest {
  private readonly news: number[] = [];
  private asked = NaN;
  private answer = false;

  add(time: number): void {
    const slot = Math.floor(time / SLOT);
    if (Number.isFinite(slot) && slot !== this.news.at(-1)) this.news.push(slot);
  }

  has(time: number): boolean {
    const slot = Math.floor(time / SLOT);
    if (slot === this.asked) return this.answer;
    if (Number.isNaN(this.asked)) this.news.sort((a, b) => a - b);
    this.asked = slot;
    return (this.answer = this.firstFrom(slot - SLOTS_AFTER) <= slot + SLOTS_BEFORE);
  }

  private firstFrom(slot: number): number {
    const { news } = this;
    let [low, high] = [0, news.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (news[middle]! < slot) low = middle + 1;
      else high = middle;
    }
    return news[low] ?? Infinity;
  }
}
