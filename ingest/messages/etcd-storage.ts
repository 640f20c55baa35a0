import type { LogEvent } from "../events.js";
import { UNDER_A_SECOND, type Fields } from "../formats/fields.js";
import { routine, rule, type Meaning, type MessageRow } from "./rule.js";
import { etcdMember } from "./values.js";

function slowRequest(f: Fields): Meaning {
  const took = f.startsWith("took", UNDER_A_SECOND) ? 0 : (f.duration("took") ?? 0);
  return took > 1000 && { type: "slow-request", took };
}

function sizeOf(f: Fields): LogEvent | undefined {
  const bytes = f.number("current-db-size-bytes");
  return bytes === undefined ? undefined : { type: "database-size", bytes };
}

const DIFFERENT_DATA = "its hash of the keys differs";

/** Whoever logs one of these has compared itself with others, and is no likelier to be the corrupt one. */
const comparisons: MessageRow[] = [
  rule(
    [
      "same compact revision then hashes must match",
      "revision from follower must be less than or equal to leader's",
      "compact revision from follower must be less than or equal to leader's",
      "failed compaction hash check",
      "hash <follower-hash> at revision <_> from member <follower-peer-id>, expected",
      "revision <_> from member <follower-peer-id>, expected at most",
      "compact revision <_> from member <follower-peer-id>, expected at most",
    ],
    (f) => {
      const peer = etcdMember(f.text("follower-peer-id"));
      const peerHash = f.text("follower-hash");
      return { type: "corruption", error: DIFFERENT_DATA, sign: peer ? "differs" : "alarm", peer, peerHash };
    },
  ).example(
    '{"level":"warn","ts":"2026-12-27T05:57:05.775841Z","msg":"same compact revision then hashes must ' +
      'match","follower-hash":886137302,"follower-peer-id":"66ed0234acbde550"}',
  ),
  rule(["found different hash values from remote peer"], (f) => {
    const peer = etcdMember(f.text("remote-peer-id"));
    const peerHash = f.text("remote-peer-hash");
    return { type: "corruption", error: DIFFERENT_DATA, sign: peer ? "differs-at-start" : "alarm", peer, peerHash };
  }).example(
    '{"level":"warn","ts":"2025-03-04T10:00:00.000Z","msg":"found different hash values from remote peer",' +
      '"local-member-id":"8e9e05c52164694d","remote-peer-id":"91bc3c398fb3c146"}',
  ),
  rule("Detected compaction hash mismatch", (f) => {
    const ids = f.text("quorum-exist") === "true" ? (f.text("peer-ids")?.match(/[0-9a-f]+/g) ?? []) : [];
    if (ids.length === 0) return { type: "corruption", error: "the members' hashes differ", sign: "alarm" };
    return ids.map((id) => ({ type: "corruption", error: DIFFERENT_DATA, sign: "outvoted", peer: { id } }));
  }).example(
    '{"level":"error","ts":"2025-03-04T10:00:00.000Z","msg":"Detected compaction hash mismatch",' +
      '"leader-id":"8e9e05c52164694d","compact-revision":1200}',
  ),
  rule(["found hash mismatch", "mismatched hashes"], {
    type: "corruption",
    error: "two hashes of the same revision differ",
    sign: "differs",
  }).example(
    "2020-03-04 10:00:00.000000 W | etcdserver: mismatched hashes 2846510193 and 1190324871 for revision 1200",
  ),
  rule(["finished peer corruption check", "successfully checked hash on whole cluster"], (f) => ({
    type: "hashes-compared",
    peers: f.number("number-of-peers-checked") ?? 0,
  })).example(
    '{"level":"info","ts":"2026-12-27T05:56:53.778683Z","msg":"finished peer corruption check","number-of-peers-checked":2}',
  ),
];

export const storage: MessageRow[] = [
  rule(["slow fdatasync", "sync duration of <took>, expected"], (f) => ({
    type: "slow-sync",
    took: f.duration("took") ?? 1000,
  })).example("2026-12-25 04:51:35.075004 W | wal: sync duration of 8.00037658s, expected less than 1s"),
  rule(
    [
      "leader failed to send out heartbeat on time",
      "failed to send out heartbeat on time (exceeded the <_> timeout for <exceeded-duration>",
      "failed to send out heartbeat on time (deadline exceeded for <exceeded-duration>",
    ],
    (f) => [{ type: "leading" }, { type: "stalled", by: f.duration("exceeded-duration") }],
  ).example(
    "2026-12-25 05:03:35.023614 W | etcdserver: failed to send out heartbeat on time (exceeded the 100ms " +
      "timeout for 9.8636ms, to a56eb933549e33d7)",
  ),
  rule(
    [
      "apply request took too long",
      "apply entries took too long [<took> for",
      'request "<_...> took too long (<took>) to execute',
      'read-only range request "<_...> took too long (<took>) to execute',
    ],
    slowRequest,
  ).example(
    '{"level":"warn","ts":"2026-12-27T06:04:16.395304Z","msg":"apply request took too long","took":"2.001303335s","response":""}',
  ),
  rule("80% of file descriptors are used", { type: "resource-exhausted", resource: "file descriptors" }).example(
    '{"level":"warn","ts":"2025-03-04T10:00:00.000Z","msg":"80% of file descriptors are used","used":850,"limit":1024}',
  ),
  rule("timed out waiting for read index response", { type: "slow-request" }).example(
    "2026-12-25 04:52:35.136670 W | etcdserver: timed out waiting for read index response (local node might have slow network)",
  ),
  rule(["serving /health false; no leader", "/health error; no leader"], { type: "leader-missing" }).example(
    '{"level":"warn","ts":"2025-03-04T10:00:00.000Z","msg":"serving /health false; no leader"}',
  ),
  rule(["defragmenting", "starting to defragment", "starting defragment"], (f) => [
    sizeOf(f),
    { type: "defragmentation", done: false },
  ]).example("2026-12-25 04:50:22.225897 N | etcdserver/api/v3rpc: starting to defragment the storage backend..."),
  rule(["finished defragmenting", "finished defragment"], (f) => [
    sizeOf(f),
    { type: "defragmentation", done: true },
  ]).example("2026-12-25 04:50:22.226581 N | etcdserver/api/v3rpc: finished defragmenting the storage backend"),
  // From 3.6 on no line tells of the space alarm, and these sizes are all that a member's own log shows.
  rule("finished scheduled compaction", sizeOf).example(
    '{"level":"info","ts":"2026-12-27T06:37:20.119382Z","msg":"finished scheduled compaction","current-db-size-bytes":475136}',
  ),
  rule("enabled backend quota", (f) => ({ type: "database-size", quota: f.number("quota-size-bytes") })).example(
    '{"level":"info","ts":"2026-12-27T06:00:27.006136Z","msg":"enabled backend quota with default value",' +
      '"quota-size-bytes":2147483648}',
  ),
  rule(["message exceeded backend quota", "applying raft message exceeded backend quota"], {
    type: "storage-full",
    limit: "quota",
  }).example("2026-12-25 04:54:56.070449 E | etcdserver: applying raft message exceeded backend quota"),
  rule(
    [
      "alarm raised",
      "alarm <alarm> raised by peer <from>",
      "serving /health false due to an alarm",
      "/health error due to an alarm <alarm...>",
    ],
    (f) => {
      const peer = etcdMember(f.text("from"));
      if (f.text("alarm")?.includes("CORRUPT"))
        return { type: "corruption", error: "the CORRUPT alarm is raised", sign: "alarm", peer };
      return f.text("alarm")?.includes("NOSPACE") && { type: "storage-full", limit: "quota", peer };
    },
  ).example("2026-12-25 04:54:56.071521 W | etcdserver: alarm NOSPACE raised by peer abd9339404146785"),
  rule("alarm disarmed", (f) => ({
    type: f.message.includes("CORRUPT") || f.text("alarm") === "CORRUPT" ? "corruption-alarm-cleared" : "storage-freed",
  })).example(
    '{"level":"warn","ts":"2025-03-04T10:00:00.000Z","msg":"alarm disarmed","alarm":"NOSPACE","from":"8e9e05c52164694d"}',
  ),
  ...comparisons,
  rule(
    [
      "failed to read WAL, cannot be repaired",
      "failed to repair WAL",
      "failed to recover v3 backend from snapshot",
      "snap file is corrupt",
      "read wal error (<error...>) and cannot be repaired",
      "WAL error (<error...>) cannot be repaired",
      "recovering backend from snapshot error: <error...>",
      "recovered store from snapshot error: <error...>",
      "renamed to a broken snap file",
    ],
    (f) => {
      const error = f.error ?? f.message;
      return { type: "corruption", error, sign: /not found|doesn't exist|missing/.test(error) ? "lost" : undefined };
    },
  ).example(
    '{"level":"fatal","ts":"2025-03-04T10:00:00.000Z","msg":"failed to read WAL, cannot be repaired",' +
      '"error":"walpb: crc mismatch"}',
  ),
  routine(
    "repaired WAL",
    "server is likely overloaded",
    "waiting for ReadIndex response",
    "ignored out-of-date read index",
  ).example("2026-12-25 04:52:30.135279 W | etcdserver: server is likely overloaded"),
  routine("sent database snapshot", "applying snapshot", "applied snapshot", "db file is flocked").example(
    "2026-12-25 05:02:55.647991 I | etcdserver: applying snapshot at index 0...",
  ),
  routine(
    "failed to revoke",
    "failed to apply request",
    "request stats",
    "cannot get the version",
    "failed to get version",
  ).example('2026-12-25 05:03:19.705002 W | etcdserver: failed to revoke 33d7a2ab9469bfb2 ("lease not found")'),
];
