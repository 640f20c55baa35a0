// Disks, clocks, limits and credentials.
import { change, symptom } from "./declare.js";
import { boolean, count, flag, number, oneOf, optional, ref, string, text } from "./fields.js";

export const host = [
  symptom("slow-sync", { took: number }, { recurs: true }),
  change("stalled", { by: count }, { recurs: true }),
  symptom("slow-request", { took: count }, { fold: { worst: "took" } }),
  symptom("leader-changed-error", {}, { fold: {}, raft: true }),
  change("defragmentation", { done: boolean }),
  change(
    "storage-full",
    { limit: oneOf("quota", "device", "pressure"), peer: optional(ref) },
    { fold: { by: ["limit"] } },
  ),
  change("storage-freed", {}),
  change("pressure-ended", {}),
  symptom(
    "resource-exhausted",
    { resource: oneOf("file descriptors", "connections", "memory"), killed: flag },
    { fold: { by: ["resource"] } },
  ),
  change("database-size", { bytes: count, quota: count }),
  // Without a sign, the writer's own data is damaged. `differs` is from `peer`, or else from its own earlier hash.
  // `own-state`: the files are no part of raft, as with a client's.
  // `outvoted`: a majority agrees against `peer`. `alarm` says only that the cluster refuses requests.
  symptom("corruption", {
    error: string,
    sign: optional(oneOf("lost", "own-state", "differs", "differs-at-start", "outvoted", "alarm")),
    peer: optional(ref),
    peerHash: text,
  }),
  change("hashes-compared", { peers: number }),
  change("corruption-alarm-cleared", {}),
  symptom("clock-drift", { peer: ref, drift: number, roundTrip: count }, { raft: true }),
  symptom(
    "auth-refused",
    {
      mechanism: oneOf("tls", "gossip-key", "acl"),
      refused: oneOf("self", "peer"),
      peer: optional(ref),
      // The port also serves outside clients, so this counts only if the caller is a member.
      membersOnly: flag,
      error: text,
    },
    {
      fold: { by: ["mechanism", "refused", "membersOnly", "error"] },
      transientPeers: true,
      identifies: ["membersOnly"],
    },
  ),
  change("seal", { state: oneOf("sealed", "unsealed", "uninitialized", "unseal-failed"), error: text }),
] as const;
