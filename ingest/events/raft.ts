// Elections, voter sets and replication.
import { change } from "./declare.js";
import { boolean, count, flag, members, number, oneOf, optional, reason, ref, string, text } from "./fields.js";

export const elections = [
  change("raft-started", { fresh: flag, term: count, lastIndex: count }),
  // One round logs several lines: 0 the timeout, 1 the first request, 2 the real vote after a pre-vote.
  change(
    "campaign",
    { stage: number, term: count, peer: optional(ref), stored: flag },
    { recurs: true, raft: true, ownAddress: true, landmark: true, reportsNoLeader: true },
  ),
  change("election-won", { term: count, quorum: count }, { raft: true, ownAddress: true, landmark: true }),
  change(
    "became-follower",
    { term: count, peer: optional(ref) },
    { raft: true, ownAddress: true, landmark: true, reportsNoLeader: true, voterList: "ends" },
  ),
  change("term-seen", { term: number }),
  change("leader-seen", { peer: ref, term: count, hearsay: flag }, { raft: true, landmark: true }),
  change(
    "leader-lost",
    { peer: optional(ref), steppedDown: flag, removed: flag },
    { raft: true, reportsNoLeader: true },
  ),
  // A follower has answered its leader with a higher term.
  change("leader-deposed", { peer: ref }, { raft: true }),
  change("leading", {}, { fold: {}, voterList: "within" }),
  change("leader-failed", { error: text }, { raft: true }),
  change("leadership-transfer", { peer: optional(ref) }),
  change("leader-missing", {}, { fold: {}, isSparable: () => true, raft: true, reportsNoLeader: true }),
  change("write-committed", {}),
  change("not-a-voter", {}, { reportsNoLeader: true }),
  change(
    "vote-requested",
    { peer: ref, term: count, preVote: flag, lastIndex: count },
    { recurs: true, raft: true, voterList: "within" },
  ),
  change(
    "vote-received",
    { peer: ref, granted: boolean, term: count, preVote: flag },
    { raft: true, voterList: "within" },
  ),
  change(
    "vote-cast",
    {
      peer: optional(ref),
      granted: boolean,
      reason: optional(oneOf("has-leader", "shorter-log", "already-voted", "not-in-configuration", "stale-term")),
      term: count,
      preVote: flag,
      lastIndex: count,
      candidateIndex: count,
    },
    { raft: true },
  ),
] as const;

export const configurationEvents = [
  change(
    "configuration",
    {
      members,
      basis: oneOf("start-up", "bootstrap", "proposed", "applied", "listed", "probed"),
    },
    { raft: true, voterList: "ends" },
  ),
  change("voter-listed", { peer: ref }, { recurs: true, raft: true, voterList: "within" }),
  change("replication-started", { peer: ref }, { raft: true, voterList: "within" }),
  change("member-added", { peer: ref, learner: flag }, { raft: true }),
  change("member-removed", { peer: ref }),
  change("stranger-refused", { peer: ref }, { fold: {} }),
  change("peer-replaced", { peer: ref }, { fold: {}, raft: true }),
  // The member list has this very server at another host.
  change("own-address-changed", { listedAs: string, actual: string }, { fold: {} }),
  change("bootstrap-waiting", { expect: count, peer: optional(ref), conflict: flag }, { reportsNoLeader: true }),
  change("cluster-exists", {}),
  change("bootstrap-conflict", { members }),
  change(
    "cluster-mismatch",
    { peer: optional(ref), ownCluster: text, peerCluster: text },
    { fold: { by: ["peerCluster"] }, identifies: ["ownCluster", "peerCluster"] },
  ),
  change("status-listed", {
    role: optional(oneOf("leader", "follower", "candidate")),
    term: count,
    lastIndex: count,
    peer: optional(ref),
  }),
] as const;

export const replication = [
  change(
    "peer-failed",
    {
      peer: ref,
      via: oneOf("replication", "vote", "probe", "rpc"),
      error: text,
      reason,
      silentFor: count,
    },
    {
      fold: { by: ["via", "error"], worst: "silentFor" },
      isSparable: ({ silentFor }) => silentFor === undefined,
      raft: true,
    },
  ),
  change("peer-reached", { peer: ref }, { raft: true }),
  change("append-rejected", { peer: optional(ref) }, { raft: true }),
  change("snapshot-sent", { peer: ref, failed: flag, error: text }, { raft: true }),
  change("snapshot-installed", {}, { raft: true }),
] as const;
