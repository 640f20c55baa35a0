// In `npm test`, each property runs a fixed few times from one seed. With FUZZ_SECONDS, as under `npm run fuzz`, it runs
// that long from a new seed. A failure prints its seed, which FUZZ_SEED repeats.
import { createContext, Script } from "node:vm";
import fc from "fast-check";
import { test } from "vitest";

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
const SEED = Number(process.env.FUZZ_SEED ?? (SECONDS ? Date.now() % 2 ** 31 : 1));
/** Linear work on the longest line takes well under a second, and quadratic work many minutes. */
const HANG_MS = 20_000;

const [call, context] = [new Script("work()"), createContext()];

/** A test's own timeout cannot interrupt a loop or a regular expression. This can. */
export const withoutHanging = (work) => call.runInContext(Object.assign(context, { work }), { timeout: HANG_MS });

export function fuzz(title, numRuns, arbitrary, check) {
  const property = fc.asyncProperty(arbitrary, async (value) => {
    // The test runner gives up on a thread that never answers.
    await new Promise(setImmediate);
    await withoutHanging(() => check(value));
  });
  const length = SECONDS ? { numRuns: Infinity, interruptAfterTimeLimit: SECONDS * 1000 } : { numRuns };
  test(title, { timeout: SECONDS * 1000 + 120_000 }, () =>
    fc.assert(property, { seed: SEED, timeout: HANG_MS, ...length }),
  );
}

/** Even over the whole range, where fast-check would favour the ends. */
export const position = fc.noBias(fc.nat(1 << 24));
export const pick = (items, at) => items[at % items.length];

export const oddWord = fc.constantFrom(
  ...["", " ", "\t", "\r", "\n", "\0", "\x1b[", "\u2028", "\ud83d", "😀", "İ", "\uFEFF"],
  "[".repeat(9000) + "]".repeat(9000),
  ...`__proto__ constructor toString hasOwnProperty null true <nil> 0 -1 1e999 0x 18446744073709551616 ${"9".repeat(400)}
    " ' \\ \\" \` { } [ ] ( ) {} [] [{}] [null] {"toString":1} [{"toString":1}] = : :: , . .. / | * $& $1 % %zz <1> - _ @
    0000-01-01T00:00:00Z 9999-12-31T23:59:59-99:99 2024-02-30T25:61:61Z 999999999999h 0s 127.0.0.1 [::1]:1 10.0.0.1:8300`.split(
    /\s+/,
  ),
);

const splice = (text, at, length, inserted) => text.slice(0, at) + inserted + text.slice(at + length);

function replaceMatch(pattern, text, at, replace) {
  const matches = [...text.matchAll(pattern)];
  const match = pick(matches, at);
  return match ? splice(text, match.index, match[0].length, replace(match[0])) : text;
}

const WORD = /[\w.-]+/g;
const TEXT_EDITS = {
  insert: (text, { at, word }) => splice(text, at % (text.length + 1), 0, word),
  remove: (text, { at, length }) => splice(text, at % (text.length + 1), length, ""),
  word: (text, { at, word }) => replaceMatch(WORD, text, at, () => word),
  number: (text, { at, word }) => replaceMatch(/\d+/g, text, at, () => word),
  digit: (text, { at, length }) => replaceMatch(/\d/g, text, at, () => length % 10),
  quoted: (text, { at, word }) => replaceMatch(/(?<=[:=[] ?)"[^"\n]*"/g, text, at, () => word),
  everywhere: (text, { at, word }) => text.split(pick(text.match(WORD) ?? ["\n"], at)).join(word),
  copy: (text, { at, from, length }) =>
    splice(text, at % (text.length + 1), 0, text.substr(from % (text.length + 1), length * 8)),
  cut: (text, { at }) => text.slice(0, at % (text.length + 1)),
};

const editsOf = (kinds, more) =>
  fc.array(
    fc.record({
      kind: fc.constantFrom(...Object.keys(kinds)),
      at: position,
      from: position,
      length: fc.nat(60),
      ...more,
    }),
    { minLength: 1, maxLength: 8 },
  );

export const textEdits = editsOf(TEXT_EDITS, { word: oddWord });
export const editText = (text, edits) => edits.reduce((edited, edit) => TEXT_EDITS[edit.kind](edited, edit), text);

const BYTE_EDITS = {
  set: (bytes, { at, byte }) => bytes.fill(byte, at, Math.min(at + 1, bytes.length)),
  fill: (bytes, { at, byte, length }) => bytes.fill(byte, at, Math.min(at + length, bytes.length)),
  remove: (bytes, { at, length }) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + length)]),
  copy: (bytes, { at, from }) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(from % (bytes.length + 1))]),
  cut: (bytes, { at }) => bytes.subarray(0, at),
};

/** Headers and indexes lie at the two ends. */
const REGIONS = {
  start: (at, size) => at % Math.min(32, size + 1),
  end: (at, size) => size - (at % Math.min(128, size + 1)),
  anywhere: (at, size) => at % (size + 1),
};

export const byteEdits = editsOf(BYTE_EDITS, { byte: fc.nat(255), region: fc.constantFrom(...Object.keys(REGIONS)) });
export const editBytes = (bytes, edits) =>
  edits.reduce(
    (edited, edit) => BYTE_EDITS[edit.kind](edited, { ...edit, at: REGIONS[edit.region](edit.at, edited.length) }),
    Buffer.from(bytes),
  );

/** Repeating a piece of a valid text is what makes patterns backtrack and readers recurse. */
export const stretch = fc.record({
  at: position,
  length: fc.integer({ min: 1, max: 24 }),
  word: fc.option(oddWord, { freq: 2 }),
});

export function stretchText(text, { at, length, word }, size) {
  const start = at % (text.length + 1);
  const piece = word || text.substr(start, length) || " ";
  return splice(text, start, 0, piece.repeat(Math.max(0, size - text.length) / piece.length));
}

/** Cuts bytes into chunks of these sizes, in turn. */
export const chunkSizes = fc.array(fc.integer({ min: 1, max: 5000 }), { minLength: 1, maxLength: 4 });

export function* chunksOf(bytes, sizes) {
  for (let at = 0, n = 0; at < bytes.length; n++) yield bytes.subarray(at, (at += pick(sizes, n)));
}
