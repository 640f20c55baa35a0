// The records of the `lines` topic. The key is the scope, the value is plain text, and the rest is in headers.
import { isUtf8 } from "node:buffer";
import { z } from "zod";
import type { IncomingRecord, OutgoingRecord } from "./client/client.js";

export const LONGEST_SCOPE = 200;

const name = z.string().min(1).max(4096);
const version = z.literal("1", "is not 1, the only version that this release reads").default("1");

const headersSchema = z.discriminatedUnion("type", [
  z.object({
    version,
    type: z.literal("lines"),
    source: name,
    node: name.optional(),
    /** Of one sender's records for a source, the worker takes only those with a higher sequence than the last. */
    sender: name.optional(),
    sequence: z.coerce.number().int().nonnegative().optional(),
  }),
  /** Says that the scope is being shipped, so its silence is time going by. `shipper` is the host that signs it. */
  z.object({ version, type: z.literal("tick"), shipper: name.optional() }),
  /** Its text says why. */
  z.object({ version, type: z.literal("lost"), source: name }),
  z.object({ version, type: z.literal("connected"), source: name }),
]);

type WithoutVersion<Headers> = Headers extends unknown ? Omit<Headers, "version"> : never;

/** The text of `lines` is whole lines. */
export type ShippedRecord = WithoutVersion<z.infer<typeof headersSchema>> & { scope: string; text?: string };

export function encodeShipped(topic: string, { scope, text = "", ...fields }: ShippedRecord): OutgoingRecord {
  const given = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, String(value)] as const],
  );
  return { topic, key: scope, value: text, headers: { version: "1", ...Object.fromEntries(given) } };
}

export type HeldRecord = Omit<IncomingRecord, "value"> & { value: Buffer | string | null };

/**
 * A copy that does not keep its batch's buffer alive. V8 collects the whole heap after each 64 MB of buffers that have
 * outlived a moment, and a worker's heap is large.
 */
export function detachRecord({ key, value, ...rest }: IncomingRecord): HeldRecord {
  return { ...rest, key: key && Buffer.from(key), value: value && isUtf8(value) ? value.toString() : value };
}

/** Returns why, if it is not such a record. */
export function decodeShipped({ key, value, headers }: HeldRecord): ShippedRecord | string {
  if (!key?.length) return "it has no key, which has to be its scope";
  if (key.length > LONGEST_SCOPE) return `its key, the scope, is longer than ${LONGEST_SCOPE} bytes`;
  const parsed = headersSchema.safeParse({ type: "lines", ...headers });
  if (parsed.success)
    return {
      ...parsed.data,
      scope: key.toString(),
      text: value?.toString(),
    };
  const { path, message } = parsed.error.issues[0]!;
  const header = String(path[0]);
  return header in headers ? `its header ${header} is wrong: ${message}` : `it has no header ${header}`;
}

// Together they are well within the broker's default limit of a megabyte.
const DEAD_LETTER = { value: 768 << 10, key: 4096, headers: 16, header: 2048 };

/** The record as it came, with where it came from and why it could not be used. It is cut if it might not fit. */
export function deadLetter(
  topic: string,
  from: { topic: string; partition: number },
  { offset, key = null, value = null, headers = {} }: Pick<HeldRecord, "offset"> & Partial<HeldRecord>,
  reason: string,
): OutgoingRecord {
  const cuts: string[] = [];
  const cut = (what: "key" | "value", bytes: Buffer | null) => {
    if (!bytes || bytes.length <= DEAD_LETTER[what]) return bytes;
    cuts.push(`its ${what} had ${bytes.length} bytes`);
    return bytes.subarray(0, DEAD_LETTER[what]);
  };
  const record = {
    topic,
    key: cut("key", key),
    value: cut("value", typeof value === "string" ? Buffer.from(value) : value),
  };
  const given = Object.entries(headers);
  const kept = given.filter((header) => header.join("").length <= DEAD_LETTER.header).slice(0, DEAD_LETTER.headers);
  if (kept.length < given.length) cuts.push(`it had ${given.length} headers`);
  const origin = {
    topic: from.topic,
    partition: from.partition,
    offset,
    reason,
    ...(cuts[0] && { cut: cuts.join("; ") }),
  };
  const added = Object.entries(origin).map(
    ([name, text]) => [`dead-letter.${name}`, String(text).slice(0, DEAD_LETTER.header)] as const,
  );
  return { ...record, headers: Object.fromEntries([...kept, ...added]) };
}
