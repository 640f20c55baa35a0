// Finds the line, and where it came from, in a record that another program wrote.
import { parseObject } from "../../ingest/formats/json.js";
import { envelope, lineIn } from "../../ingest/sources/live/http/batches.js";
import { LONGEST_NAME, shipperLabelsOf } from "../../ingest/sources/live/http/labels.js";
import { isFields, type PlainObject } from "../../support/collections.js";
import { hasTimestamp } from "../../ingest/envelopes/written-time.js";
import type { IncomingRecord } from "../client/client.js";
import type { KafkaInput } from "../config.js";
import { LONGEST_SCOPE } from "../records.js";

export interface Mapped {
  scope: string;
  node: string | undefined;
  source: string;
  /** Whole lines. */
  text: string;
}

type Field = string | { value: string };
type Part = keyof KafkaInput["fields"] | "program";

/** What each program adds to the labels that the HTTP routes know. */
const PRESETS: Record<KafkaInput["format"], Partial<Record<Part, string[]>>> = {
  vector: { time: ["timestamp"], source: ["source_type"] },
  "fluent-bit": { time: ["time", "@timestamp"], source: ["tag"] },
  filebeat: {
    time: ["@timestamp"],
    scope: ["fields.quorumscope_cluster", "fields.cluster", "orchestrator.cluster.name"],
    node: ["host.hostname", "agent.name"],
    source: ["container.name", "systemd.unit"],
    program: ["log.syslog.appname", "syslog.identifier"],
  },
  text: { scope: ["$headers.cluster"], node: ["$headers.node", "$headers.host"], source: ["$headers.source"] },
};

/** Names such as Kubernetes labels hold dots themselves, so each dot may or may not be a step. */
function valueAt(fields: PlainObject, path: string): unknown {
  if (Object.hasOwn(fields, path)) return fields[path];
  for (let dot = path.indexOf("."); dot > 0; dot = path.indexOf(".", dot + 1)) {
    const inner = fields[path.slice(0, dot)];
    const value = isFields(inner) ? valueAt(inner, path.slice(dot + 1)) : undefined;
    if (value !== undefined) return value;
  }
  return undefined;
}

const listOf = (given: Field | Field[] | undefined): Field[] => (Array.isArray(given) ? given : given ? [given] : []);
const nameOf = (value: string | number | undefined): string | undefined =>
  value === undefined
    ? undefined
    : String(value)
        .slice(-LONGEST_NAME)
        .replace(/\p{Cc}/gu, " ");

/** Returns why, for a record that cannot be used, and undefined for one that is not wanted. */
export function mapRecord(input: KafkaInput, { key, value, headers }: IncomingRecord): Mapped | string | undefined {
  if (!value?.length) return undefined;
  const raw = value.toString();
  const isText = input.format === "text";
  if (isText && raw.includes("\0")) return "it is not text";
  const record = isText ? {} : parseObject(raw.trim());
  if (!record) return `it is not a JSON object, which the format ${input.format} needs`;

  function find(fields: Field | Field[] | undefined, mayBeEmpty = false): string | number | undefined {
    for (const field of listOf(fields)) {
      if (typeof field !== "string") return field.value;
      const found =
        field === "$key"
          ? key?.toString()
          : field[0] === "$"
            ? valueAt({ $headers: headers }, field)
            : valueAt(record!, field);
      if (typeof found === "number" || (typeof found === "string" && (found || mayBeEmpty))) return found;
    }
    return undefined;
  }
  for (const field in input.only) if (!input.only[field]!.includes(String(find(field) ?? ""))) return undefined;

  const { fields } = input;
  const preset = PRESETS[input.format];
  const inner = fields.message ? find(fields.message, true)?.toString() : isText ? raw : lineIn(record);
  // The parser reads a journal entry, a program's own JSON and Docker's fragments as they are.
  const isWhole =
    !fields.message && ["MESSAGE", "msg", "@message", "log"].some((name) => typeof record[name] === "string");
  if (inner === undefined && !isWhole) {
    const paths = listOf(fields.message ?? ["message", "log"]).filter((field) => typeof field === "string");
    return `it has none of the fields ${paths.join(", ")}`;
  }

  // A program's own fields, such as `node`, are about others as often as about itself.
  const known = inner !== undefined || "kubernetes" in record || "MESSAGE" in record ? shipperLabelsOf(record) : {};
  const scope = nameOf(find(fields.scope) ?? known.scope ?? find(preset.scope)) ?? "default";
  const node = nameOf(find(fields.node) ?? known.node ?? find(preset.node));
  const stream = nameOf(find(fields.source) ?? known.stream ?? find(preset.source));
  if (Buffer.byteLength(scope) > LONGEST_SCOPE) return `its scope is longer than ${LONGEST_SCOPE} bytes`;

  let text = "";
  for (const line of (inner ?? raw.trim().replace(/\r?\n\s*/g, "")).replace(/\r?\n$/, "").split(/\r?\n/)) {
    const time = line === "" || hasTimestamp(line) ? undefined : (find(fields.time) ?? find(preset.time));
    text += `${time === undefined ? "" : envelope(time, { node, program: known.program ?? nameOf(find(preset.program)) })}${line}\n`;
  }
  return { scope, node, source: ["kafka", input.topic, node, stream].filter(Boolean).join(":"), text };
}
