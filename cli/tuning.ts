// Settings of V8 for a whole process, and so for the command line alone.
import { createRequire } from "node:module";

/** Loading it takes an excerpt a few percent longer. */
function setFlag(flag: string): void {
  (createRequire(import.meta.url)("node:v8") as typeof import("node:v8")).setFlagsFromString(flag);
}

/** How far the heap may grow between full collections, in percent. A worker's is large, and each costs it seconds. */
const HEAP_GROWTH = { serve: 30, worker: 50, largeInput: 50 };

/** By itself V8 chooses from 10 to 300, and takes the marking that its other threads do to be free. */
export function limitGarbage(work: keyof typeof HEAP_GROWTH): void {
  setFlag(`--heap-growing-percent=${HEAP_GROWTH[work]}`);
}

/**
 * Node 20's V8 has only its slowest optimising compiler, and on a run of a second or two that takes a whole core.
 * This has it compile fewer functions, and in smaller parts. Later versions have a quicker one, and other flags.
 */
export function limitCompiling(): void {
  if (!process.versions.v8.startsWith("11.3.")) return;
  setFlag("--interrupt-budget=160000");
  setFlag("--max-inlined-bytecode-size-cumulative=250");
  setFlag("--no-turbo-inline-array-builtins");
}
