import { setFlagsFromString } from "node:v8";

/** How far the heap may grow between full collections, in percent. A worker's is large, and each costs it seconds. */
const HEAP_GROWTH = { serve: 30, worker: 50, largeInput: 50 };

/** By itself V8 chooses from 10 to 300, and takes the marking that its other threads do to be free. */
export function limitGarbage(work: keyof typeof HEAP_GROWTH): void {
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH[work]}`);
}
