import { createHash } from "node:crypto";
import { parseObject } from "../../../formats/json.js";
import { readJsonTime, Stamp } from "../../../time/stamps.js";
import { getOrAdd } from "../../../../support/collections.js";
import type { LineBatch } from "../line-sink.js";
import { countLines } from "../../files/text.js";
import { hasTimestamp } from "../../../envelopes/written-time.js";
import { cutLine } from "../lines.js";
import { DecodingBudget } from "./budget.js";
import { LONGEST_NAME, shipperLabelsOf, type ShipperLabels } from "./labels.js";
import type { PlainObject } from "../../../../support/collections.js";
import { BadRequest, DEFAULT_HTTP_LIMITS, type HttpOptions, type RequestHead } from "./request.js";

/** One shipper may speak for every agent and pod of a large cluster, and a refusal would lose its servers' lines too. */
const MOST_SOURCES = 20_000;
/** Each line costs memory, however short it is. The largest body has as many only if they average 64 bytes. */
const MOST_LINES = 500_000;
const MAY_BE_RECORD = /"(?:message|log|MESSAGE|kubernetes)"/;
const WORD = /^[\w.-]+$/;
const stamp = new Stamp();

const tooManyLines = (): BadRequest =>
  new BadRequest(413, `the body has over ${MOST_LINES} lines; send smaller batches`);

function parameter({ query }: RequestHead, key: string): string | undefined {
  return nameIn(`?${key}=`, query instanceof URLSearchParams ? query.get(key) : query?.[key]);
}

function nameIn(place: string, value: unknown): string | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  if (typeof value === "string" && value.length <= LONGEST_NAME && !/\p{Cc}/u.test(value)) return value;
  throw new BadRequest(400, `${place} must be one name of at most ${LONGEST_NAME} characters, with no control codes`);
}

/** The line inside a shipper's record. Undefined for JSON that the parser reads as it is. */
export function lineIn(record: PlainObject): string | undefined {
  const { _p: fragment = record.logtag, time, stream, log = record.message } = record;
  // Fluent Bit has taken a CRI line apart. Put together again, its fragments are joined by the parser.
  if ((fragment === "P" || fragment === "F") && [time, stream, log].every((part) => typeof part === "string"))
    return [time, stream, fragment, log].join(" ");
  const shipped = "kubernetes" in record || "date" in record;
  if ("msg" in record || "@message" in record)
    return shipped && typeof record.log === "string" ? record.log : undefined;
  // Docker's own records may be fragments, which the parser joins.
  if (!shipped && "stream" in record && "time" in record && Object.keys(record).length === 3) return undefined;
  return [record.message, record.log].find((value) => typeof value === "string");
}

/** What `journalctl -o short-iso` or `kubectl logs --timestamps` would put before the line. */
export function envelope(time: unknown, { node = "", program = "" }: ShipperLabels): string {
  if (!readJsonTime(time, stamp)) return "";
  const date = new Date(stamp.time).toISOString();
  return WORD.test(node) && WORD.test(program) ? `${date} ${node} ${program}[0]: ` : `${date} `;
}

/** Sorts one request's lines into a batch for each source. */
export class Batches {
  readonly budget = new DecodingBudget();
  private readonly bySource = new Map<string, LineBatch>();
  private last: { origin: ShipperLabels; batch: LineBatch } | undefined;
  private lines = 0;
  private readonly declared: ShipperLabels;
  private readonly tenant: string | undefined;
  private readonly requestHash: string;
  private readonly lineBytes: number;

  constructor(
    private readonly protocol: string,
    body: Buffer,
    head: RequestHead,
    private readonly options: HttpOptions,
  ) {
    this.declared = { scope: parameter(head, "cluster"), node: parameter(head, "node") };
    this.lineBytes = options.lineBytes ?? DEFAULT_HTTP_LIMITS.lineBytes;
    this.tenant = nameIn("X-Scope-OrgID", head.tenant);
    this.requestHash = createHash("sha256")
      .update(body)
      .update(head.idempotencyKey ?? "")
      .digest("hex")
      .slice(0, 32);
  }

  /** Takes a line, several lines, or a shipper's JSON record around them. `time` is a date or an epoch time. */
  add(text: string, origin: ShipperLabels, time?: unknown): void {
    const mayBeRecord = text.startsWith("{") && MAY_BE_RECORD.test(text);
    if (mayBeRecord) this.budget.chargeJson(text);
    const record = mayBeRecord ? parseObject(text) : undefined;
    if (!record) return this.append(text, origin, time);
    const line = lineIn(record);
    const shipperTime = record.time ?? record.timestamp ?? record["@timestamp"] ?? record.date ?? time;
    // A program's own fields, such as `node`, are about others as often as about itself.
    if (line !== undefined || "kubernetes" in record || "MESSAGE" in record) origin = shipperLabelsOf(record, origin);
    this.append(line ?? text.replace(/\r?\n\s*/g, ""), origin, shipperTime);
  }

  /** Takes a body's lines, each of which may be a shipper's record. */
  addLines(text: string, origin: ShipperLabels): void {
    if (countLines(text) > MOST_LINES) throw tooManyLines();
    if (this.needsNoChange(text)) {
      this.batchFor(origin).text += text.endsWith("\n") ? text : `${text}\n`;
      return;
    }
    const lines = text.split(/\r?\n/);
    if (lines.at(-1) === "") lines.pop();
    for (const line of lines) this.add(line, origin);
  }

  finish(): LineBatch[] {
    return [...this.bySource.values()];
  }

  /** Most bodies need not be split and joined again. */
  private needsNoChange(text: string): boolean {
    if (text === "" || text.includes("\r") || MAY_BE_RECORD.test(text)) return false;
    // A character takes at most three bytes.
    const longest = Math.floor(this.lineBytes / 3);
    for (let start = 0; text.length - start > longest;) {
      const end = text.lastIndexOf("\n", start + longest);
      if (end < start) return false;
      start = end + 1;
    }
    return true;
  }

  private append(text: string, origin: ShipperLabels, time: unknown): void {
    const batch = this.batchFor(origin);
    for (const line of text.includes("\n") ? text.replace(/\r?\n$/, "").split(/\r?\n/, MOST_LINES + 1) : [text]) {
      if (++this.lines > MOST_LINES) throw tooManyLines();
      const front = time === undefined || line === "" || hasTimestamp(line) ? "" : envelope(time, origin);
      batch.text += `${cutLine(front + line, this.lineBytes)}\n`;
    }
  }

  private batchFor(origin: ShipperLabels): LineBatch {
    const { last } = this;
    if (
      last &&
      last.origin.scope === origin.scope &&
      last.origin.node === origin.node &&
      last.origin.stream === origin.stream
    )
      return last.batch;
    const scope = this.declared.scope ?? origin.scope ?? this.options.cluster ?? this.tenant;
    const node = this.declared.node ?? origin.node;
    const tenant = this.tenant && this.tenant !== scope ? `${this.tenant}@` : "";
    const place = tenant + (scope ? `${scope}/` : "") + (node ?? "");
    const source = `${this.protocol}:${place}:${origin.stream ?? ""}`.replace(/(?<!:):+$/, "");
    const { requestHash } = this;
    const batch = getOrAdd(this.bySource, source, () => ({ source, scope, node, text: "", requestHash }));
    if (this.bySource.size > MOST_SOURCES) throw new BadRequest(413, `the body has over ${MOST_SOURCES} sources`);
    this.last = { origin, batch };
    return batch;
  }
}
