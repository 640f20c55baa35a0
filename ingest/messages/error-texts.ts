// Errors that mean the same wherever they appear: inside any other message, a client's log or a build log.
import type { LogEvent, System } from "../events.js";
import { localId } from "./values.js";

export interface ErrorText {
  /** Short pieces of text, of which every match holds one. Only a line with a cue is searched for the pattern. */
  cues: string[];
  pattern: RegExp;
  /** The system that returned the error, if that is not whichever one logged it. */
  about?: System;
  read: (match: string, text: string) => LogEvent | undefined;
  /** A real line that holds it. A test runs it. */
  line: string;
}

function means(
  cues: string,
  pattern: RegExp,
  meaning: LogEvent | ErrorText["read"],
  about?: System,
): { example(line: string): ErrorText } {
  const read = typeof meaning === "function" ? meaning : () => ({ ...meaning });
  return { example: (line) => ({ cues: cues.split("|"), pattern, about, read, line }) };
}

function unknownService(match: string, text: string): LogEvent | undefined {
  const service = localId(/[\s"]([^\s"\\]+)$/.exec(match)?.[1] ?? "");
  if (!service) return undefined;
  return /deregist/i.test(text) ? { type: "deregister-failed", target: service } : { type: "service-unknown", service };
}

/** A check goes with its service. Removing one that has gone already is no fault. */
function unknownCheck(match: string, text: string): LogEvent | undefined {
  return /deregist|update services/i.test(text) ? undefined : unknownService(match.replace('"service:', '"'), text);
}

function aliasedId(match: string): LogEvent {
  const [name, holder = ""] = [...match.matchAll(/"([\w.-]+)/g)].map(([, quoted]) => quoted);
  return { type: "node-conflict", peer: { name }, over: "id", claimants: [holder], proven: true };
}

function reservedName(match: string, text: string): LogEvent {
  const [, name, holder] = /Node name (\S+) is reserved by node (\S+)/.exec(match) ?? [];
  const newcomer = /renaming Node ID: \\*"([\w-]+)/.exec(text)?.[1];
  return {
    type: "node-conflict",
    peer: { name },
    over: "name",
    claimants: [holder, newcomer].flatMap((id) => id ?? []),
    proven: true,
  };
}

function sharedId(match: string, text: string): LogEvent {
  const name = /Member '([^']+)'/.exec(match)?.[1];
  const other = /with member '([^']+)'/.exec(text)?.[1];
  return { type: "node-conflict", peer: { name }, over: "id", claimants: other ? [other] : [], proven: true };
}

function damaged(error: string): LogEvent {
  return { type: "corruption", error };
}

function ownState(error: string): LogEvent {
  return { type: "corruption", error, sign: "own-state" };
}

function lost(error: string): LogEvent {
  return { type: "corruption", error: error.replace("panic: ", ""), sign: "lost" };
}

export const errorTexts: ErrorText[] = [
  means("etcdserver: l", /etcdserver: leader changed/, { type: "leader-changed-error" }, "etcd").example(
    "E1225 05:04:14.826675   11808 controller.go:222] unable to sync kubernetes service: etcdserver: leader changed",
  ),
  means("etcdserver: n", /etcdserver: no leader/, { type: "leader-missing" }, "etcd").example(
    "Error: etcdserver: no leader",
  ),
  means(
    "etcdserver: r|etcdserver: t",
    /etcdserver: (?:request timed out|too many requests)/,
    { type: "slow-request" },
    "etcd",
  ).example("2026-12-25 04:55:29.028807 E | etcdserver: publish error: etcdserver: request timed out"),
  means(
    "etcdserver: m|etcdserver: n",
    /etcdserver: (?:mvcc: database space exceeded|no space)/,
    { type: "storage-full", limit: "quota" },
    "etcd",
  ).example("Error: etcdserver: mvcc: database space exceeded"),
  means(
    "etcdserver: c",
    /etcdserver: corrupt cluster/,
    { type: "corruption", error: "the CORRUPT alarm is raised", sign: "alarm" },
    "etcd",
  ).example("Error: etcdserver: corrupt cluster"),
  means("disk image is", /database disk image is malformed/, ownState).example(
    'time="2025-03-04T10:00:00Z" level=error msg="error while range on /registry/health: database disk image is malformed"',
  ),
  means("start Raft: ", /Failed to start Raft: .{0,200}msgpack decode error/, damaged).example(
    "==> Error starting agent: Failed to start Consul server: Failed to start Raft: failed to get last " +
      "log at index 9: msgpack decode error [pos 1]: EOF",
  ),
  means("corrupt state", /unable to start due to corrupt state/, ownState).example(
    "2025-03-04T10:00:00.000Z [ERROR] client: Nomad is unable to start due to corrupt state. The safest " +
      "way to proceed is to manually stop running task processes",
  ),
  means("cluster leader", /No cluster leader/, { type: "leader-missing" }).example(
    '2026-12-25T08:10:23.166Z [ERROR] agent: Coordinate update error: error="No cluster leader"',
  ),
  means(
    "not active but",
    /local node not active but active cluster node not found/,
    { type: "leader-missing" },
    "vault",
  ).example("* local node not active but active cluster node not found"),
  means("HA cluster", /node has been removed from the HA cluster(?!\. All vault data)/, {
    type: "process-stopping",
    reason: "removed",
  }).example(
    '2025-03-04T10:00:00.000Z [ERROR] core: shutting down core: error="node has been removed from the HA cluster"',
  ),
  means("enqueuing", /timed out enqueuing operation/, { type: "slow-request" }).example(
    '2025-03-04T10:00:00.000Z [ERROR] agent.server: failed to wait for barrier: error="timed out enqueuing operation"',
  ),
  means(
    "space left|space on|quota exceeded|disk is full",
    /no space left on device|not enough space on the disk|disk quota exceeded|database or disk is full/,
    {
      type: "storage-full",
      limit: "device",
    },
  ).example(
    '{"level":"fatal","ts":"2026-12-25T08:42:21.275Z","msg":"failed to commit tx","error":"write ' +
      '/var/opt/etcd/member/snap/db: no space left on device"}',
  ),
  means("too many", /too many open files/, { type: "resource-exhausted", resource: "file descriptors" }).example(
    "2026-12-25T08:49:55.823Z [ERROR] agent.server.memberlist.lan: memberlist: Error accepting TCP " +
      "connection: accept tcp 10.77.0.12:8301: accept4: too many open files",
  ),
  means("cannot a|out of memory", /(?<!lock memory: )cannot allocate memory|runtime: out of memory/, {
    type: "resource-exhausted",
    resource: "memory",
  }).example("fatal error: runtime: out of memory"),
  means(
    "too many|conns_per|maximum RPC|cannot a",
    /too many concurrent connections|rpc_max_conns_per_client exceeded|rejecting client for exceeding maximum RPC connections|cannot assign requested address(?<!bind: cannot assign requested address)/,
    {
      type: "resource-exhausted",
      resource: "connections",
    },
  ).example(
    "2025-03-04T10:00:00.000Z [ERROR] nomad.rpc: rejecting client for exceeding maximum RPC connections: " +
      "remote_addr=10.0.0.9:51234 limit=100",
  ),
  means(
    "wal: |walpb: |snap: ",
    /wal(?:pb)?: (?:crc mismatch|max entry size limit exceeded)|snap: crc mismatch/,
    damaged,
  ).example(
    '{"level":"fatal","ts":"2026-12-25T04:55:25.974Z","caller":"etcdmain/etcd.go:271","msg":"discovery ' +
      'failed","error":"walpb: crc mismatch"}',
  ),
  means("reachable pages|already freed", /failed to get all reachable pages|page \d+ already freed/, damaged).example(
    "panic: page 1204 already freed",
  ),
  means("invalid f|invalid p|invalid d", /invalid (?:freelist page|page type|database)/, damaged).example(
    "panic: invalid freelist page: 0, page type is unknown<00>",
  ),
  means(
    "Page expected|checksum error|is corrupt",
    /Page expected to be|checksum error|WAL is corrupt/,
    damaged,
  ).example("panic: assertion failed: Page expected to be: 1204, but self identifies as 0"),
  means(
    "existing snapshots|out of range",
    /failed to load any existing snapshots|index out of range, corrupt/,
    damaged,
  ).example(
    "==> Error starting agent: Failed to start Consul server: Failed to start Raft: failed to load any existing snapshots",
  ),
  means("wal: |snap: ", /wal: (?:file|snapshot) not found|snap: snapshot file doesn't exist/, lost).example(
    '{"level":"fatal","ts":"2025-03-04T10:00:00.000Z","msg":"failed to open WAL","error":"wal: file not found"}',
  ),
  means("out of range", /(?:tocommit\(\d+\)|state\.commit \d+) is out of range/, lost).example(
    "raft2026/12/25 08:42:50 tocommit(25) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?",
  ),
  means("bootstrapped|panic: ", /member \w+ has already been bootstrapped|^panic: log not found/, lost).example(
    '{"level":"fatal","ts":"2025-03-04T10:00:00.000Z","msg":"discovery failed","error":"member ' +
      '8e9e05c52164694d has already been bootstrapped"}',
  ),
  means("is missing", /database file \(\S+\) (?:of the backend )?is missing/, lost).example(
    "2020-03-04 10:00:00.000000 C | etcdmain: database file (/var/lib/etcd/member/snap/db) of the backend is missing",
  ),
  means(
    "nknown service",
    /[Uu]nknown service(?: ID)?:? (?!registration)\\*"?[\w./:-]+(?<!ID)(?=\\*"|\)|\s|$)/,
    unknownService,
    "consul",
  ).example(
    "failed fetch proxy config from local agent: Unexpected response code: 404 (unknown service ID: web-1-sidecar-proxy)",
  ),
  means("ServiceID ", /ServiceID \\*"[\w./:-]+(?=\\*" does not exist)/, unknownService, "consul").example(
    "2025-03-04T10:00:00.000Z [ERROR] agent.http: Request error: method=PUT url=/v1/agent/check/register " +
      'error="ServiceID \\"web-1\\" does not exist"',
  ),
  means("sidecar: missing", /Connect proxy sidecar: missing \\*"[\w./:-]+/, unknownService, "consul").example(
    'error creating bootstrap configuration for Connect proxy sidecar: missing "web-1-sidecar-proxy"',
  ),
  means("read wal error", /read wal error: unexpected EOF/, damaged).example(
    "2015/06/26 09:43:52 etcdserver: read wal error: unexpected EOF",
  ),
  means(
    "associated TTL",
    /CheckID (?:\\*"[^\s"\\]+\\*" )?does not have associated TTL/,
    (match) => ({ type: "service-unknown", service: /"(?:service:)?([^"\\]+)/.exec(match)?.[1] ?? "(not logged)" }),
    "consul",
  ).example('Unexpected response code: 500 (CheckID "service:web-1" does not have associated TTL)'),
  means("nknown check", /Unknown check(?: ID)? \\*"[\w./:-]+(?=\\*")/, unknownCheck, "consul").example(
    'Unexpected response code: 404 (Unknown check ID "service:web-1". Ensure that the check ID is passed)',
  ),
  means("secret ID does", /node secret ID does not match/, {
    type: "node-conflict",
    over: "id",
    claimants: [],
    proven: true,
  }).example(
    '2025-03-04T10:00:00.000Z [ERROR] client: error querying node allocations: error="node secret ID does not match"',
  ),
  means("is reserved by", /Node name \S+ is reserved by node \S+/, reservedName, "consul").example(
    '2026-12-25T08:11:05.310Z [WARN]  agent.server.fsm: EnsureRegistration failed: error="failed ' +
      'inserting node: Error while renaming Node ID: "ce014df9-d023-828c-a885-3189425fd678": Node name ' +
      'web-01 is reserved by node 699634fb-c0af-7744-a54b-170b7276b00e with name web-01 (10.77.22.41)"',
  ),
  means("aliases existing", /for node \\*"[\w.-]+\\*" aliases existing node \\*"[\w.-]+/, aliasedId, "consul").example(
    "2018/03/20 12:00:00 [WARN] consul.fsm: EnsureRegistration failed: failed inserting node: node ID " +
      '"3f1c9a52-7be0-41d6-9c55-0d2e8a6b7c14" for node "web-2" aliases existing node "web-1"',
  ),
  means("conflicting node", /Member '[^']+' has conflicting node ID/, sharedId, "consul").example(
    "2025-03-04T10:00:00.000Z [WARN]  agent.server.memberlist.lan: memberlist: ignoring alive message for " +
      "'web-2': Member 'web-2' has conflicting node ID '3f1c9a52-7be0-41d6-9c55-0d2e8a6b7c14' with member 'web-1'",
  ),
];

const ALL_CUES = [...new Set(errorTexts.flatMap(({ cues }) => cues))];
const ANY_CUE = new RegExp(ALL_CUES.join("|"), "g");
const BY_CUE = new Map(ALL_CUES.map((cue) => [cue, errorTexts.filter(({ cues }) => cues.includes(cue))]));
const NONE: readonly ErrorText[] = [];

/** One cheap pass, which nearly every line fails, and which leaves the others a pattern or two to try. */
export function errorTextsCuedBy(text: string): readonly ErrorText[] {
  ANY_CUE.lastIndex = 0;
  const first = ANY_CUE.exec(text);
  if (!first) return NONE;
  ANY_CUE.lastIndex = first.index + 1;
  return ANY_CUE.test(text) ? errorTexts : BY_CUE.get(first[0])!;
}
