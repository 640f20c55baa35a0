// Errors that mean the same wherever they appear: inside any other message, a client's log or a build log.
import type { LogEvent, System } from "../events.js";
import { localId } from "./values.js";

export interface ErrorText {
  pattern: RegExp;
  /** The system that returned the error, if that is not whichever one logged it. */
  about?: System;
  read(match: string, text: string): LogEvent | undefined;
}

function means(pattern: RegExp, event: LogEvent, about?: System): ErrorText {
  return { pattern, about, read: () => ({ ...event }) };
}

function unknownService(match: string, text: string): LogEvent | undefined {
  const service = localId(/[\s"]([^\s"\\]+)$/.exec(match)?.[1] ?? "");
  if (!service) return undefined;
  return /deregist/i.test(text) ? { type: "deregister-failed", target: service } : { type: "service-unknown", service };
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

export const errorTexts: ErrorText[] = [
  means(/etcdserver: leader changed/, { type: "leader-changed-error" }, "etcd"),
  means(/etcdserver: no leader/, { type: "leader-missing" }, "etcd"),
  means(/etcdserver: (?:request timed out|too many requests)/, { type: "slow-request" }, "etcd"),
  means(/etcdserver: (?:mvcc: database space exceeded|no space)/, { type: "storage-full", limit: "quota" }, "etcd"),
  means(/etcdserver: corrupt cluster/, { type: "corruption", error: "the CORRUPT alarm is raised" }, "etcd"),
  means(/No cluster leader/, { type: "leader-missing" }),
  means(/local node not active but active cluster node not found/, { type: "leader-missing" }, "vault"),
  means(/node has been removed from the HA cluster/, { type: "process-stopping", reason: "removed" }),
  means(/timed out enqueuing operation/, { type: "slow-request" }),
  means(/no space left on device|not enough space on the disk|disk quota exceeded/, {
    type: "storage-full",
    limit: "device",
  }),
  means(/too many open files/, { type: "resource-exhausted", resource: "file descriptors" }),
  means(/cannot allocate memory|runtime: out of memory/, { type: "resource-exhausted", resource: "memory" }),
  means(
    /too many concurrent connections|rpc_max_conns_per_client exceeded|rejecting client for exceeding maximum RPC connections|cannot assign requested address(?<!bind: cannot assign requested address)/,
    {
      type: "resource-exhausted",
      resource: "connections",
    },
  ),
  {
    pattern:
      /wal(?:pb)?: (?:crc mismatch|file not found|snapshot not found|max entry size limit exceeded)|snap: (?:crc mismatch|snapshot file doesn't exist)|tocommit\(\d+\) is out of range|member \w+ has already been bootstrapped|^panic: log not found|failed to get all reachable pages|invalid (?:freelist page|page type|database)|page \d+ already freed|Page expected to be|checksum error|WAL is corrupt|failed to load any existing snapshots|database file \(\S+\) (?:of the backend )?is missing|index out of range, corrupt|state\.commit \d+ is out of range/,
    read: (error) => ({ type: "corruption", error: error.replace("panic: ", "") }),
  },
  {
    pattern: /[Uu]nknown service(?: ID)?:? \\*"?[\w./:-]+(?<!ID)(?=\\*"|\)|\s|$)/,
    about: "consul",
    read: unknownService,
  },
  { pattern: /ServiceID \\*"[\w./:-]+(?=\\*" does not exist)/, about: "consul", read: unknownService },
  { pattern: /Connect proxy sidecar: missing \\*"[\w./:-]+/, about: "consul", read: unknownService },
  { pattern: /Node name \S+ is reserved by node \S+/, about: "consul", read: reservedName },
  { pattern: /Member '[^']+' has conflicting node ID/, about: "consul", read: sharedId },
];

/** A cheap first pass: nearly every line fails it, and is spared the patterns above. */
export const MAY_HOLD_ERROR =
  /etcdserver: [lnrtmc]|cluster leader|not active but|HA cluster|enqueuing|space|quota exceeded|too many|cannot a|out of memory|conns_per|maximum RPC|wal(?:pb)?: |snap: |out of range|bootstrapped|panic: |reachable pages|invalid [fpd]|already freed|Page expected|checksum error|is corrupt|existing snapshots|is missing|nknown service|ServiceID |sidecar: missing|is reserved by|conflicting node/;
