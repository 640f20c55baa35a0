import { parseObject, scanString } from "./json.js";

const UNITS: Record<string, number> = {
  h: 3_600_000,
  m: 60_000,
  s: 1000,
  ms: 1,
  µs: 1e-3,
  μs: 1e-3,
  us: 1e-3,
  ns: 1e-6,
};
const DURATION_PART = /(\d{1,12}(?:\.\d{1,12})?)(ms|µs|μs|us|ns|h|m|s)/g;

export const UNDER_A_SECOND = /^\d{1,3}(?:\.\d+)?(?:n|µ|m)s/;

/** Go's `1m3.5s`, in milliseconds. */
export function parseDuration(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  let total: number | undefined;
  DURATION_PART.lastIndex = 0;
  for (let part; (part = DURATION_PART.exec(text));) total = (total ?? 0) + Number(part[1]) * UNITS[part[2]!]!;
  return total;
}

/** Old hclog does not escape inner quotes, so a value ends only at a quote that the next key or the end follows. */
const CLOSING_QUOTE = /(?<!\\)"(?= [\w.-]+(?: [a-z]+)?=|\s*$)/g;

/** What to search for. Rules ask for few keys, and joining strings for each line costs more than the search. */
const openings = new Map<string, Openings>();
type Openings = Record<"text" | "json" | "jsonString", string>;

function openingsOf(key: string): Openings {
  let found = openings.get(key);
  if (!found) openings.set(key, (found = { text: `${key}=`, json: `${key}"`, jsonString: `${key}":"` }));
  return found;
}

function textField(message: string, key: string): string | undefined {
  // Spaces are too common to search for.
  const opening = openingsOf(key).text;
  let found = message.indexOf(opening, 1);
  while (found > 0 && message.charCodeAt(found - 1) !== 32) found = message.indexOf(opening, found + 1);
  if (found < 0) return undefined;
  const start = found + opening.length;
  if (message[start] === '"') {
    CLOSING_QUOTE.lastIndex = start + 1;
    const value = message.slice(start + 1, CLOSING_QUOTE.test(message) ? CLOSING_QUOTE.lastIndex - 1 : undefined);
    return value.includes("\\") ? value.replaceAll('\\"', '"') : value;
  }
  const end = message[start] === "[" ? message.indexOf("]", start) + 1 : message.indexOf(" ", start);
  return message.slice(start, end > 0 ? end : undefined);
}

const SUFFRAGES = ["Voter", "Nonvoter", "Staging"];

/** Writes a JSON value as the text format would, so that one rule reads both. */
function asText(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (typeof value !== "object" || value === null) return undefined;
  if (Array.isArray(value)) return value.map(asText).join(",");
  const scalars = Object.entries(value).filter(([, field]) => typeof field !== "object");
  const { Suffrage, ID, Address, IP, Port, name, namespace } = Object.fromEntries<string | undefined>(scalars);
  if (Address !== undefined) return `{${SUFFRAGES[Number(Suffrage)]} ${ID} ${Address}}`;
  if (IP !== undefined) return `${IP}:${Port}`;
  if (name !== undefined) return namespace ? `${namespace}/${name}` : String(name);
  return Object.keys(value).length === 0 ? undefined : JSON.stringify(value);
}

/** The values in one message, whether a wording captured them or the format carried them. Read only on demand. */
export class Fields {
  private parsed: Record<string, unknown> | undefined;

  constructor(
    private readonly whole: string,
    readonly logger: string,
    private readonly json: string,
    private readonly captures: ReadonlyMap<string, string> | undefined,
  ) {}

  get message(): string {
    return this.whole;
  }

  /** The first of `keys` that has a value. Fields get renamed between releases, hence several. */
  text(...keys: string[]): string | undefined {
    for (const key of keys) {
      const value = this.field(key);
      if (value && value !== "<nil>") return value;
    }
    return undefined;
  }

  /**
   * `start` begins with `^`, matches no space or quote, and has only ASCII within brackets. Ask this first of a very
   * common message: a rule that reads no more of a value is run once for all the lines that answer alike.
   */
  startsWith(key: string, start: RegExp): boolean {
    return start.test(this.field(key) ?? "");
  }

  number(...keys: string[]): number | undefined {
    const value = Number.parseInt(this.text(...keys) ?? "", 10);
    return Number.isFinite(value) ? value : undefined;
  }

  /** In milliseconds. hclog's JSON writes durations as plain nanoseconds. */
  duration(...keys: string[]): number | undefined {
    const value = this.text(...keys);
    return value !== undefined && /^\d+$/.test(value) ? Number(value) / 1e6 : parseDuration(value);
  }

  get error(): string | undefined {
    return this.text("error", "err");
  }

  private field(key: string): string | undefined {
    return this.captures?.get(key) ?? (this.json ? this.jsonField(key) : textField(this.whole, key));
  }

  private jsonField(key: string): string | undefined {
    const { json, jsonString } = openingsOf(key);
    const text = scanString(this.json, jsonString);
    if (text !== undefined || !this.json.includes(json)) return text;
    return asText((this.parsed ??= parseObject(this.json) ?? {})[key]);
  }
}
