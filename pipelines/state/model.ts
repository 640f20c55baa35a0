// What each node believes now. All of it is plain data, so that it can be saved and restored.
import type { System } from "../../ingest/events.js";
import type { Start } from "../../ingest/starts.js";
import { getOrAdd } from "../../support/collections.js";
import type { Mark, NamedMember } from "./observation.js";
import type { Run } from "./run.js";
import type { Reason } from "../../ingest/failures/reasons.js";
import type { RaftLibrary } from "../../ingest/systems/index.js";

export type Role = "follower" | "candidate" | "leader" | "stopped";

export interface Configuration {
  members: NamedMember[];
  voters: string[];
  /** The lines that show it. */
  marks: Mark[];
  inferred: boolean;
  /** It was true at start-up, and the node may since have taken a newer one without logging it. */
  outdated: boolean;
}

/** Election rounds in a row, with no leader in between. */
export interface Campaign extends Run {
  firstTerm?: number;
  lastTerm?: number;
}

/** One node's failing attempts to reach another. */
export interface Outage extends Run {
  /** The last contact, as far as the lines show. */
  since: number;
  error?: string;
  reason?: Reason;
  /** Gossip holds the peer to be failed, which stays so without being logged again. */
  gossip: boolean;
  /** The caller had no leader while the others did, so the fault was its own. */
  whileCutOff: boolean;
}

/** A node's own word, or its supervisor's, that it takes no part in raft. */
export interface Downtime {
  why: "stopped" | "crashed" | "sealed";
  /** The line with which it went down, which for a sealed node may be the stop before its start. */
  since: Mark;
  /** The line that shows `why`. */
  proof: Mark;
  /** The error with which it last exited. */
  lastError?: Mark;
  /** Its log ends there, so it may have come back unseen. */
  logEnded?: boolean;
}

/** Polls of a node's own API that get no answer. */
export interface FailedProbes extends Run {
  reason: Reason;
  error?: string;
}

export interface Service {
  registered: boolean;
  mark: Mark;
}

export interface Check {
  /** When a line last mentioned it. */
  heard: number;
  status?: "passing" | "warning" | "critical";
  error?: string;
  missedTtl?: boolean;
  /** The failing runs since it last passed. */
  failing?: Run;
  /** A sync that no failure explains: a recovery, unless the failures go on at their usual pace. */
  recovery?: Mark;
  /** Its service has just been registered, and it has not passed yet. */
  awaitingFirstPass: boolean;
}

export interface NodeState {
  name: string;
  server: boolean;
  /** Where and as whom it last said, or gossip said, that it runs. */
  address?: { host: string; mark: Mark };
  id?: { id: string; mark: Mark };

  /** When its own log last said something. Undefined if it has no log so far. */
  heard?: number;
  /** What gossip last said of it. */
  gossip?: { alive: boolean; at: number };
  /** Its log has begun and not ended. */
  watched: boolean;
  start?: Start;
  /** When it stopped, if its last start followed a clean stop. */
  cleanStopAt?: number;
  /** It started with no data, and has not followed a leader yet. */
  fresh: boolean;
  /** An orderly stop or leave since it last started. */
  stop?: { mark: Mark; reason: "signal" | "leave" | "removed" };
  sealed: boolean;
  down?: Downtime;
  /** When its API last answered a probe. */
  answeredAt?: number;
  failedProbes?: FailedProbes;

  /** Which of the beliefs below no line of its own shows. */
  inferred: string[];
  role?: Role;
  /** When its own log last showed its role. Undefined while the role is only inferred. */
  roleAt?: number;
  /** When it gave up its candidacy for a rival that must have won. */
  gaveWayAt?: number;
  /** When it last stopped leading. */
  ledUntil?: number;
  term?: number;
  leader?: string | null;
  lastIndex?: number;
  /** When it last granted a real vote. */
  votedAt?: number;
  /** Its lines that say it has no leader, since it last had one. */
  noLeader?: Run;
  campaign?: Campaign;
  round?: { stage: number; at: number; term?: number; timedOut: boolean };
  configuration?: Configuration;
  /** Members that it is naming one line at a time. */
  listing?: { by: "vote-requested" | "voter-listed" | "replication-started"; members: NamedMember[]; marks: Mark[] };

  outages: Map<string, Outage>;
  /** The members that it last saw as other than alive, by pool and name. */
  absent: Map<string, string>;
  services: Map<string, Service>;
  checks: Map<string, Check>;
  /** By service, its checks that are called `service:ID:suffix`. */
  suffixedChecks: Map<string, string[]>;
  lastServiceSync?: number;
  lastFullSync?: number;
}

export interface Leader {
  node: string;
  term?: number;
  mark: Mark;
  /** Its own log shows that it has stopped leading. */
  resigned?: "cleanly" | "unwillingly";
}

export interface Leaderless extends Run {
  /** Some node is seen to campaign, as opposed to clients merely reporting errors. */
  campaigned: boolean;
  /** Too many voters were down for there to be a leader, whether or not anybody was left to say so. */
  majorityDown?: boolean;
  /** Clients' writes that succeeded meanwhile, going by their clocks. */
  clientWrites?: Run;
}

export interface ClusterState {
  name: string;
  system: System;
  library?: RaftLibrary;
  nodes: Map<string, NodeState>;
  /** The names of the nodes that take part in raft. */
  servers: string[];
  /** The newest leader known, even if it has gone. See `currentLeader`. */
  leader?: Leader;
  /** A leader is at work, but the lines do not say who. */
  leaderUnknown: boolean;
  leaderless?: Leaderless;
  /** Somebody relies on hearing when it is down, even if it was stopped on purpose. */
  isPaging?: boolean;
  everLed: boolean;
  usesRaft: boolean;
  preVote: boolean;
  /** When an etcd member last asked for or answered a pre-vote. */
  preVoteAt?: number;
  /** Clients' reports that there is no leader. */
  noLeaderErrors?: Run;
  /** When a transfer was last asked for, and when a leader last failed at its work. */
  transferAt?: number;
  leaderFailedAt?: number;
  configuration?: Configuration;
  /** Services whose node is not known. */
  services: Map<string, Service>;
}

/** Every field is there from the start, here and in a node: V8 reads objects of one shape much sooner. */
export function newCluster(name: string, system: System): ClusterState {
  return {
    name,
    system,
    nodes: new Map(),
    servers: [],
    leaderUnknown: false,
    everLed: false,
    usesRaft: false,
    preVote: false,
    services: new Map(),
    library: undefined,
    leader: undefined,
    leaderless: undefined,
    isPaging: undefined,
    preVoteAt: undefined,
    noLeaderErrors: undefined,
    transferAt: undefined,
    leaderFailedAt: undefined,
    configuration: undefined,
  };
}

export function nodeOf(cluster: ClusterState, name: string): NodeState {
  return cluster.nodes.get(name) ?? getOrAdd(cluster.nodes, name, () => newNode(name));
}

function newNode(name: string): NodeState {
  return {
    name,
    server: false,
    watched: false,
    fresh: false,
    sealed: false,
    inferred: [],
    outages: new Map(),
    absent: new Map(),
    services: new Map(),
    checks: new Map(),
    suffixedChecks: new Map(),
    address: undefined,
    id: undefined,
    heard: undefined,
    gossip: undefined,
    start: undefined,
    cleanStopAt: undefined,
    stop: undefined,
    down: undefined,
    answeredAt: undefined,
    failedProbes: undefined,
    role: undefined,
    roleAt: undefined,
    gaveWayAt: undefined,
    ledUntil: undefined,
    term: undefined,
    leader: undefined,
    lastIndex: undefined,
    votedAt: undefined,
    noLeader: undefined,
    campaign: undefined,
    round: undefined,
    configuration: undefined,
    listing: undefined,
    lastServiceSync: undefined,
    lastFullSync: undefined,
  };
}

export function serverOf(cluster: ClusterState, name: string): NodeState {
  const node = nodeOf(cluster, name);
  if (!node.server) cluster.servers.push(name);
  node.server = true;
  return node;
}

export function serversOf(cluster: ClusterState): NodeState[] {
  return cluster.servers.map((name) => cluster.nodes.get(name)!);
}

export function currentLeader(cluster: ClusterState): Leader | undefined {
  return cluster.leaderless || cluster.leaderUnknown || cluster.leader?.resigned ? undefined : cluster.leader;
}

/** The newest configuration's voters, or failing that every server that the lines mention. */
export function votersOf(cluster: ClusterState): string[] {
  return cluster.configuration?.voters ?? cluster.servers;
}

export function majorityOf(voters: readonly string[]): number {
  return (voters.length >> 1) + 1;
}

/** How many of these voters have to be missing for the rest to be no majority. */
export function blockingCountOf(voters: readonly string[]): number {
  return voters.length - majorityOf(voters) + 1;
}

/** The cluster is new, and has yet to elect its first leader. */
export function isBootstrapping(cluster: ClusterState): boolean {
  return !cluster.everLed && serversOf(cluster).some((server) => server.fresh);
}
