// The commands that remedies name, in each system's own words.
import type { System } from "../../ingest/events.js";
import { shellWord } from "../words.js";

export function listPeers(system: System): string {
  if (system === "etcd" || system === "kubernetes") return "`etcdctl endpoint status --cluster -w table`";
  return system === "vault" ? "`vault operator raft list-peers`" : `\`${system} operator raft list-peers -stale\``;
}

export function removePeer(system: System, id: string | undefined): string {
  const word = id === undefined ? "RAFT_ID" : shellWord(id);
  if (system === "consul") return `\`consul operator raft remove-peer -id=${word}\``;
  if (system === "nomad") return `\`nomad operator raft remove-peer -peer-id=${word}\``;
  return system === "vault" ? `\`vault operator raft remove-peer ${word}\`` : `\`etcdctl member remove ${word}\``;
}

export function saveSnapshot(system: System): string {
  const command = {
    consul: "consul",
    nomad: "nomad operator",
    vault: "vault operator raft",
    etcd: "etcdctl",
    kubernetes: "etcdctl",
  }[system];
  return `\`${command} snapshot save backup.snap\``;
}

export function forceNewQuorum(system: System): string {
  return system === "etcd"
    ? "copy each data directory, start the member with the longest log once with `--force-new-cluster`, and add the others back one at a time"
    : "stop every server, copy each data directory, put the same `raft/peers.json` on each survivor, and start them";
}

const ALLOCATION = /^_nomad-(?:task|executor)-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})-(.*)$/;

/** Nomad builds most service IDs from the allocation. The rest cannot be split for sure, as any part may hold dashes. */
export function workloadOf(service: string): { allocation: string; group?: string } | undefined {
  const [, allocation, rest] = ALLOCATION.exec(service) ?? [];
  return allocation ? { allocation, group: /^group-([^-]+)-/.exec(rest!)?.[1] } : undefined;
}
