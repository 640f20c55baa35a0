// Tells a message's fixed words from its variable parts. This runs on every line, so it builds no strings.

/** Stands for a variable part in a pattern's text. */
export const WILDCARD = "<*>";

/** Later words seldom tell two messages apart. Words are counted since the variable parts differ in length. */
const MOST_WORDS = 40;
const MOST_CHARACTERS = 4000;

const LETTER = 1;
const DIGIT = 2;
const NOT_HEX = 4;
const DOT = 8;
const SLASH = 16;
const AT_SIGN = 32;
const JOINER = 64;

const KINDS = new Uint8Array(128);
for (const [characters, kind] of [
  ["abcdefABCDEF", LETTER],
  ["ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ", LETTER | NOT_HEX],
  ["0123456789", DIGIT],
  [".", DOT],
  ["/", SLASH],
  ["@", AT_SIGN],
  ["_-$%+~", JOINER],
] as const) {
  for (const character of characters) KINDS[character.charCodeAt(0)] = kind;
}

const [SPACE, QUOTE, APOSTROPHE, STAR, PERIOD, FORWARD_SLASH] = [32, 34, 39, 42, 46, 47];
const [COLON, LESS_THAN, BACKSLASH, OPEN_BRACE, CLOSE_BRACE] = [58, 60, 92, 123, 125];

function kindOf(code: number): number {
  return code < 128 ? KINDS[code]! : LETTER | NOT_HEX;
}

function kindAt(text: string, at: number): number {
  return at >= 0 && at < text.length ? kindOf(text.charCodeAt(at)) : 0;
}

function mix(hash: number, code: number): number {
  return Math.imul(hash ^ code, 0x01000193);
}

function hashOf(word: string): number {
  let hash = 0;
  for (let at = 0; at < word.length; at++) hash = mix(hash, word.charCodeAt(at));
  return hash;
}

const hashesOf = (words: string): Set<number> => new Set(words.split(" ").map(hashOf));

const TERMS = "x509 X509 http2 ipv4 ipv6 IPv4 IPv6 k8s k3s rke2 sha256 base64 utf8 s3 S3 ec2 EC2";
const TERMS_WITH_DIGITS = hashesOf(TERMS);
const VALUES = hashesOf(
  "true false True False TRUE FALSE null NULL nil Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
);
/** What a number's size or the time of day decides. */
const AFTER_NUMBERS = hashesOf(
  "B kB KB MB GB TB KiB MiB GiB TiB byte bytes ns us µs ms s sec secs second seconds min minute minutes hour hours AM PM UTC GMT",
);

const HOST_NAME = /\.(?:com|net|org|edu|gov|info|local|localdomain|internal|consul|svc|lan|(?!go)[a-z]{2})\.*$/;
const REST_OF_PATH = /[^\s"'<>()[\]{},;|]*/y;
const QUOTED_NAME = /\\{0,8}(["'])[^\s"']{0,500}\1/y;

function endOf(expression: RegExp, text: string, at: number): number {
  expression.lastIndex = at;
  return expression.test(text) ? expression.lastIndex : at;
}

/** Punctuation at the end belongs to the sentence. */
function endOfPath(text: string, at: number): number {
  const end = endOf(REST_OF_PATH, text, at);
  const last = text.charCodeAt(end - 1);
  return end > at && (last === COLON || last === PERIOD || last === BACKSLASH) ? end - 1 : end;
}

function endOfBraces(text: string, from: number, to: number): number {
  let depth = 0;
  for (let at = from; at < to; at++) {
    const code = text.charCodeAt(at);
    if (code === OPEN_BRACE) depth++;
    else if (code === CLOSE_BRACE && --depth === 0) return at + 1;
  }
  return to;
}

/** Where a quoted name, a dumped structure or a wildcard that starts at `at` ends. It is `at` if there is none. */
function endOfEnclosed(text: string, at: number, to: number, code: number): number {
  if (code === OPEN_BRACE) return at === 0 ? at : endOfBraces(text, at, to);
  if (code === LESS_THAN) return text.charCodeAt(at + 1) === STAR && text.startsWith(WILDCARD, at) ? at + 3 : at;
  if (code !== QUOTE && code !== APOSTROPHE && code !== BACKSLASH) return at;
  return kindAt(text, at - 1) === 0 ? endOf(QUOTED_NAME, text, at) : at;
}

function isPath(text: string, from: number, to: number, kinds: number): boolean {
  if (to + 2 < text.length && text.charCodeAt(to) === COLON) {
    const next = text.charCodeAt(to + 1);
    if (next === FORWARD_SLASH && text.charCodeAt(to + 2) === FORWARD_SLASH) return true;
    if (next === BACKSLASH && to - from === 1) return true;
  }
  if (!(kinds & SLASH) || to - from === 1) return false;
  const first = text.indexOf("/", from);
  return first === from || (kinds & DOT) !== 0 || text.lastIndexOf("/", to - 1) > first;
}

/** A part of a hardware or IPv6 address, or a long number, that happens to have no digit. */
function isHex(text: string, from: number, to: number): boolean {
  const length = to - from;
  if (length >= 8) return true;
  if (length !== 2 && length !== 4) return false;
  const follows = text.charCodeAt(from - 1) === COLON && !(kindAt(text, from - 2) & NOT_HEX);
  return follows || (text.charCodeAt(to) === COLON && text.charCodeAt(to + 1 + length) === COLON);
}

function isVariable(text: string, from: number, to: number, kinds: number, hash: number): boolean {
  if (kinds & DIGIT) return !(kinds & NOT_HEX && to - from <= 6 && TERMS_WITH_DIGITS.has(hash));
  if (kinds === LETTER) return isHex(text, from, to) || VALUES.has(hash);
  if (kinds & AT_SIGN) return true;
  if (kinds & DOT && text.indexOf(".", from) < to - 1) {
    const hasPort = text.charCodeAt(to) === COLON && kindAt(text, to + 1) === DIGIT;
    return hasPort || HOST_NAME.test(text.slice(from, to));
  }
  return to - from >= 3 && to - from <= 5 && VALUES.has(hash);
}

/** Sums up the fixed words of one or more stretches of text, and where variable parts lie between them. */
export class WordHasher {
  words = 0;
  private low = 0;
  private high = 0;
  private isAfterVariable = false;

  reset(): void {
    this.words = this.low = this.high = 0;
    this.isAfterVariable = false;
  }

  /** A whole number of 48 bits. Punctuation does not count, nor how many variable parts stand in a row. */
  get id(): number {
    const low = Math.imul(this.low ^ (this.low >>> 15) ^ Number(this.isAfterVariable), 0x2c1b3c6d);
    const high = Math.imul(this.high ^ (this.high >>> 13) ^ low, 0x297a2d39);
    return (high >>> 16) * 2 ** 32 + (low >>> 0);
  }

  /** Returns where it stopped. `variables` is given the start and the end of each variable part. */
  add(text: string, from: number, limit: number, variables?: number[]): number {
    const to = Math.min(limit, from + MOST_CHARACTERS);
    const lastWord = this.words + MOST_WORDS;
    let at = from;
    while (at < to && this.words < lastWord) {
      const start = at;
      let code = text.charCodeAt(at);
      let kind = kindOf(code);
      if (kind === 0) {
        const end = code === SPACE ? at : Math.min(to, endOfEnclosed(text, at, to, code));
        at = Math.max(end, at + 1);
        if (end > start) this.addVariable(start, end, variables);
        continue;
      }
      let kinds = 0;
      let hash = 0;
      while (kind !== 0) {
        kinds |= kind;
        if (kind !== DOT) hash = mix(hash, code);
        if (++at === to) break;
        code = text.charCodeAt(at);
        kind = kindOf(code);
      }
      if (!(kinds & (LETTER | DIGIT))) continue;
      if ((kinds & SLASH || code === COLON) && isPath(text, start, at, kinds)) {
        at = Math.min(to, Math.max(at, endOfPath(text, start)));
        this.addVariable(start, at, variables);
      } else if (isVariable(text, start, at, kinds, hash) || (this.isAfterVariable && AFTER_NUMBERS.has(hash))) {
        this.addVariable(start, text.charCodeAt(at - 1) === PERIOD ? at - 1 : at, variables);
      } else {
        this.addWord(hash);
      }
    }
    return at;
  }

  private addVariable(from: number, to: number, variables: number[] | undefined): void {
    this.isAfterVariable = true;
    variables?.push(from, to);
  }

  private addWord(hash: number): void {
    const word = this.isAfterVariable ? ~hash : hash;
    this.low = Math.imul((this.low << 13) ^ (this.low >>> 19) ^ word, 0x9e3779b1);
    this.high = Math.imul(((this.high << 7) ^ (this.high >>> 25)) + word, 0x85ebca6b);
    this.isAfterVariable = false;
    this.words++;
  }
}

const hasher = new WordHasher();

export function idOfText(text: string): number {
  hasher.reset();
  hasher.add(text, 0, text.length);
  return hasher.id;
}

export function hasFixedWords(text: string, from: number, to: number): boolean {
  hasher.reset();
  hasher.add(text, from, to);
  return hasher.words > 0;
}

export function variablePartsOf(text: string): { from: number; to: number }[] {
  const places: number[] = [];
  hasher.reset();
  hasher.add(text, 0, text.length, places);
  return places.flatMap((from, n) => (n % 2 === 0 ? { from, to: places[n + 1]! } : []));
}

const lettersOf = (text: string): string => text.replace(/[\d.]/g, "");
const LETTERS_OF_TERMS = new Set(lettersOf(TERMS).split(" "));

/** With other digits, this variable part could be a fixed word such as `x509`. */
export function mayBeTerm(part: string): boolean {
  return LETTERS_OF_TERMS.has(lettersOf(part));
}

/** Variable parts in a row, such as a date or a list, read as one. */
export function joinWildcards(text: string): string {
  return text.replace(/<\*>(?:[ ,:;=|#>-]*<\*>)+/g, WILDCARD);
}

/** The text with a wildcard for each variable part. */
export function maskVariables(text: string): string {
  const variables: number[] = [];
  hasher.reset();
  const end = hasher.add(text, 0, text.length, variables);
  let masked = "";
  let at = 0;
  for (let n = 0; n < variables.length; n += 2) {
    masked += text.slice(at, variables[n]) + WILDCARD;
    at = variables[n + 1]!;
  }
  masked += text.slice(at, end) + (/\w/.test(text.slice(end)) ? " …" : text.slice(end, end + 3));
  return joinWildcards(masked.replace(/\s+/g, " ")).trim();
}
