import type { LogEvent, System } from "../events.js";
import { Fields } from "../formats/fields.js";
import { scanString } from "../formats/json.js";
import type { Line } from "../line.js";
import { assignTables } from "./assign.js";
import { consulMessages } from "./consul.js";
import { errorTextsCuedBy } from "./error-texts.js";
import { etcdRaft } from "./etcd-raft.js";
import { etcdMessages } from "./etcd.js";
import { gossipMessages } from "./gossip.js";
import { hashicorpRaft } from "./hashicorp-raft.js";
import { kubernetesMessages } from "./kubernetes.js";
import { Matcher, type Match, type Wording } from "./matcher.js";
import { nomadMessages } from "./nomad.js";
import { probeMessages } from "./probes.js";
import { processMessages } from "./processes.js";
import type { MessageTable, TableInUse } from "./rule.js";
import { vaultMessages } from "./vault.js";

const TABLES: MessageTable[] = [
  hashicorpRaft,
  gossipMessages,
  consulMessages,
  nomadMessages,
  vaultMessages,
  etcdRaft,
  etcdMessages,
  kubernetesMessages,
  processMessages,
];

export const messageTables: TableInUse[] = [...assignTables(TABLES), ...probeMessages];

const matcher = new Matcher(messageTables);

/** Messages say what they are early on. The rest of a very long one is stored, but not searched. */
const LONGEST_MESSAGE = 8192;
/** With nothing else to vouch for a line, only a wording this long is unlikely to be prose. */
const DISTINCTIVE = 24;

export function matchMessage(line: Line, system: System | undefined, trusted: boolean): Match | undefined {
  const match = matcher.match(line.message, system);
  if (!match || trusted) return match;
  const { rule, head, afterMemberId } = match.wording;
  return rule.headless || afterMemberId || head.length >= DISTINCTIVE ? match : undefined;
}

/** Whether every message that begins with `start` has this wording, or none if it is undefined. */
export function isSettledBy(start: string, wording: Wording | undefined): boolean {
  return matcher.isSettledBy(start, wording);
}

/** In hclog and klog text, `message: key=value` also fits the printf wording `message: <key...>`. */
function withoutFieldCaptures({ captures }: Match): Match["captures"] {
  const error = captures?.get("error");
  if (error !== undefined && /^[\w-]+=/.test(error)) captures?.delete("error");
  return captures;
}

export const NO_EVENTS: readonly LogEvent[] = [];

export function readMessage(line: Line, match: Match): readonly LogEvent[] {
  const fields = new Fields(
    line.message.slice(0, LONGEST_MESSAGE),
    line.logger,
    line.json,
    withoutFieldCaptures(match),
  );
  const meaning = match.wording.rule.read(fields);
  if (!meaning) return NO_EVENTS;
  const events = Array.isArray(meaning) ? meaning.filter((event) => !!event) : [meaning];
  if (!match.wording.table.givesMemberId) return events;
  const id = match.captures?.get("member") ?? scanString(line.json, 'local-member-id":"');
  return id ? events.map((event) => ({ ...event, self: { ...event.self, id } })) : events;
}

export interface ReportedError {
  event: LogEvent;
  about: System | undefined;
}

export const NO_ERRORS: readonly ReportedError[] = [];

export function readErrors(line: Line): readonly ReportedError[] {
  const whole = line.json || line.message;
  const text = whole.length > LONGEST_MESSAGE ? whole.slice(0, LONGEST_MESSAGE) : whole;
  let errors = NO_ERRORS;
  for (const { pattern, about, read } of errorTextsCuedBy(text)) {
    const match = pattern.exec(text)?.[0];
    const event = match !== undefined && read(match, text);
    if (event) errors = [...errors, { event, about }];
  }
  return errors;
}
