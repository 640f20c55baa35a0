import { SECOND } from "../../support/durations.js";
import { code, sh } from "../../support/shell.js";
import { defineSystem, type Advice, type Commands } from "./profile.js";
import { HASHICORP_RAFT } from "./raft-libraries.js";

/** Its forks differ in the program's name. */
export function vaultCommands(program: string): Commands {
  return {
    // `list-peers` needs an active node.
    status: sh`${program} status`,
    listPeers: sh`${program} operator raft list-peers`,
    saveSnapshot: sh`${program} operator raft snapshot save backup.snap`,
    removePeer: (id) => sh`${program} operator raft remove-peer ${id}`,
    restoreSnapshot: sh`${program} operator raft snapshot restore SNAPSHOT`,
    moveLeader: sh`${program} operator step-down`,
    unseal: sh`${program} operator unseal`,
  };
}

export function vaultAdvice(program: string): Advice {
  const init = code(sh`${program} operator init`);
  return {
    forceQuorum: { peersFile: "raft/peers.json" },
    join: `with \`retry_join\` and unseal it with the cluster's keys, without another ${init}`,
    formCluster: `Run ${init} on one node only, unseal it, and check the others' \`retry_join\` addresses.`,
    trailingLogs: "`trailing_logs` in the `storage` block",
    lease: {
      name: "HA lock",
      store: "The storage backend",
      check:
        "Look at the storage that holds the lock at those times: its leader, and the health of the agent on the way to it.",
    },
  };
}

export const vault = defineSystem({
  name: "vault",
  title: "Vault",
  recognition: {
    programs: /^vault(?:-server)?$/,
    loggers: [
      "core",
      "storage",
      "ha",
      "expiration",
      "expire",
      "rollback",
      "identity",
      "secrets",
      "audit",
      "token",
      "activity",
      "physical",
      "service_registration",
      "sealwrap",
    ],
    ports: [8201],
    words: ["vault"],
    phrases:
      /seal\b|storage (?:backend|migration)|(?:initializing|parsing) (?:core|storage|listener)|lock memory|cluster address must|node to the raft cluster/i,
  },
  tables: ["vault", "hashicorp-raft", "processes"],
  raft: HASHICORP_RAFT,
  traits: {
    serves: "vault",
    runsOn: "consul",
    raftPort: 8201,
    slowRaftTiming: true,
    noticesLostLeaderWithin: 12 * SECOND,
    startsSealed: true,
    leaseFollowsRaft: true,
    joinsWithLeadersConfiguration: true,
  },
  commands: vaultCommands("vault"),
  advice: vaultAdvice("vault"),
});
