import type { Fields } from "../formats/fields.js";
import { routine, rule, type Meaning, type Rule } from "./rule.js";
import { etcdMember } from "./values.js";

function slowRequest(f: Fields): Meaning {
  const took = f.duration("took") ?? 0;
  return took > 1000 && { type: "slow-request", took };
}

export const storage: Rule[] = [
  rule(["slow fdatasync", "sync duration of <took>, expected"], (f) => ({
    type: "slow-sync",
    took: f.duration("took") ?? 1000,
  })),
  rule(
    [
      "leader failed to send out heartbeat on time",
      "failed to send out heartbeat on time (exceeded the <_> timeout for <exceeded-duration>",
      "failed to send out heartbeat on time (deadline exceeded for <exceeded-duration>",
    ],
    (f) => [{ type: "leading" }, { type: "stalled", by: f.duration("exceeded-duration") }],
  ),
  rule(
    [
      "apply request took too long",
      "apply entries took too long [<took> for",
      'request "<_...> took too long (<took>) to execute',
      'read-only range request "<_...> took too long (<took>) to execute',
    ],
    slowRequest,
  ),
  rule("timed out waiting for read index response", { type: "slow-request" }),
  rule(["serving /health false; no leader", "/health error; no leader"], { type: "leader-missing" }),
  rule(["defragmenting", "starting to defragment", "starting defragment"], { type: "defragmentation", done: false }),
  rule(["finished defragmenting", "finished defragment"], { type: "defragmentation", done: true }),
  rule(["message exceeded backend quota", "applying raft message exceeded backend quota"], {
    type: "storage-full",
    limit: "quota",
  }),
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
        return { type: "corruption", error: "the CORRUPT alarm is raised", peer };
      return f.text("alarm")?.includes("NOSPACE") && { type: "storage-full", limit: "quota", peer };
    },
  ),
  rule("alarm disarmed", { type: "storage-freed" }),
  rule(
    [
      "failed to read WAL, cannot be repaired",
      "failed to repair WAL",
      "failed to recover v3 backend from snapshot",
      "snap file is corrupt",
      "found different hash values from remote peer",
      "found hash mismatch",
      "same compact revision then hashes must match",
      "failed compaction hash check",
      "Detected compaction hash mismatch",
      "read wal error (<error...>) and cannot be repaired",
      "WAL error (<error...>) cannot be repaired",
      "recovering backend from snapshot error: <error...>",
      "recovered store from snapshot error: <error...>",
      "renamed to a broken snap file",
      "mismatched hashes",
    ],
    (f) => ({ type: "corruption", error: f.error ?? f.message }),
  ),
  routine(
    "repaired WAL",
    "server is likely overloaded",
    "waiting for ReadIndex response",
    "ignored out-of-date read index",
  ),
  routine(
    "finished scheduled compaction",
    "sent database snapshot",
    "applying snapshot",
    "applied snapshot",
    "db file is flocked",
  ),
  routine(
    "failed to revoke",
    "failed to apply request",
    "request stats",
    "cannot get the version",
    "failed to get version",
  ),
];
