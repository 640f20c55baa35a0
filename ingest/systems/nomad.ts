import { SECOND } from "../../support/durations.js";
import { sh } from "../../support/shell.js";
import { defineSystem } from "./profile.js";
import { HASHICORP_RAFT } from "./raft-libraries.js";

export const nomad = defineSystem({
  name: "nomad",
  title: "Nomad",
  recognition: {
    programs: /^nomad(?:-(?:server|client|agent))?$/,
    loggers: ["nomad", "client", "worker", "consul.sync", "consul.health", "agent.joiner", "agent.plugin_loader"],
    ports: [4647, 4648],
    words: ["nomad"],
    phrases:
      /(?:client|server) setup failed|fingerprint|\balloc(?:ation)?\b|must specify|Evaluation "|Task Group|plugin_dir|deriving vault token|progress deadline|(?:HTTP|RPC|Serf) advertise/i,
  },
  tables: ["nomad", "hashicorp-raft", "gossip", "processes"],
  raft: HASHICORP_RAFT,
  traits: {
    runsOn: "consul",
    raftPort: 4647,
    gossipSuffix: "region",
    leaderAddsServers: true,
    noticesLostLeaderWithin: 12 * SECOND,
    onlyServersGossip: true,
    bannerIdIsNotRaftId: true,
    syncsElsewhere: true,
  },
  commands: {
    status: sh`nomad operator raft list-peers -stale`,
    listPeers: sh`nomad operator raft list-peers -stale`,
    listAgents: sh`nomad server members`,
    saveSnapshot: sh`nomad operator snapshot save backup.snap`,
    // It takes an ID but no name, and without one lists every node.
    describeNode: (name) => sh`nomad node status ${/^[0-9a-f]{8}(?:-|$)/.test(name) ? name : []}`,
    describeWorkload: (id) => sh`nomad alloc status ${id}`,
    taskOutput: (allocation, task) => sh`nomad alloc logs -stderr ${allocation} ${task ?? []}`,
    removePeer: (id) => sh`nomad operator raft remove-peer -peer-id=${id}`,
    forgetAgent: (name) => sh`nomad server force-leave ${name}`,
    restoreSnapshot: sh`nomad operator snapshot restore SNAPSHOT`,
    moveLeader: sh`nomad operator raft transfer-leadership -peer-id=RAFT_ID`,
  },
  advice: {
    forceQuorum: { peersFile: "server/raft/peers.json" },
    raftFolder: "server/raft",
    join: "with `bootstrap_expect` and `retry_join` as on the others",
    formCluster:
      "Give every server the same `bootstrap_expect`, start that many, and check `retry_join` and the gossip and RPC ports.",
    trailingLogs: "`raft_trailing_logs`",
    nodeIdFiles: "`client/client-id` and `client/secret-id`, or a server's `server/node-id`,",
    nodeName: "`name`",
    workloads: { group: "allocation", task: "Task", nodeDown: "down" },
  },
});
