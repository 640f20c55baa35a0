import type { Mark } from "../state/observation.js";

export interface Timer {
  at: number;
  /** The tracker or detector that set it. */
  owner: string;
  cluster: string;
  node: string | null;
  key: string;
  mark: Mark;
}

export interface TimerState {
  /** A binary heap. It may hold timers that have been replaced, which are skipped. */
  queue: { at: number; id: string }[];
  current: Map<string, Timer>;
}

export function timerId({ owner, cluster, node, key }: Omit<Timer, "at" | "mark">): string {
  return `${owner}\n${cluster}\n${node}\n${key}`;
}

/** A caller that sets one timer again and again can keep its `id`. */
export function setTimer({ queue, current }: TimerState, timer: Timer, id = timerId(timer)): void {
  const earlier = current.get(id);
  current.set(id, timer);
  // A timer that is only put off keeps its place, and moves when that comes up.
  if (!earlier || timer.at < earlier.at) push(queue, { at: timer.at, id });
}

export function takeDueTimer({ queue, current }: TimerState, now: number): Timer | undefined {
  while (queue[0] && queue[0].at <= now) {
    const { at, id } = pop(queue);
    const timer = current.get(id);
    if (!timer) continue;
    if (timer.at > at) {
      push(queue, { at: timer.at, id });
    } else {
      current.delete(id);
      return timer;
    }
  }
  return undefined;
}

function push(heap: TimerState["queue"], entry: TimerState["queue"][number]): void {
  let at = heap.length;
  for (let parent = (at - 1) >> 1; at > 0 && heap[parent]!.at > entry.at; at = parent, parent = (at - 1) >> 1)
    heap[at] = heap[parent]!;
  heap[at] = entry;
}

function pop(heap: TimerState["queue"]): TimerState["queue"][number] {
  const top = heap[0]!;
  const last = heap.pop()!;
  let at = 0;
  for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
    if (child + 1 < heap.length && heap[child + 1]!.at < heap[child]!.at) child++;
    if (heap[child]!.at >= last.at) break;
    heap[at] = heap[child]!;
  }
  if (heap.length > 0) heap[at] = last;
  return top;
}
