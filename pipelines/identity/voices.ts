// A voice is one writer in one source, with everything it says about who is who.
import { hostOf, isLoopback, portOf } from "../../ingest/addresses.js";
import type { LogEvent, Ref, System } from "../../ingest/events.js";
import { isDistribution } from "../../ingest/formats/loggers.js";
import type { Input } from "../../ingest/input.js";
import type { ParsedEvent, Writer } from "../../ingest/parsed.js";
import type { SettledClock } from "../../ingest/time/settle.js";
import { groupBy } from "../collections.js";
import type { GossipNames } from "./gossip-names.js";
import { labelOfPath, systemOfPath, type Label } from "./labels.js";

/** One statement that an ID, a name and an address go together. */
export interface Claim extends Ref {
  time: number;
  self: boolean;
  /** The node was at this address then. A raft configuration may hold one that it left long ago. */
  live: boolean;
  /** It is about a raft server. */
  raft: boolean;
}

export interface Voice {
  input: Input;
  writer: Writer;
  system: System;
  kind: Writer["kind"];
  events: ParsedEvent[];
  label: Label | undefined;
  claims: Claim[];
  clusterIds: Set<string>;
  /** Clusters and names that it is in conflict with, and so in contact with. */
  rivals: Set<string>;
  datacenter: string | undefined;
  /** It lists a whole voter set. */
  roster: boolean;
}

const RAFT_EVENTS =
  /^(?:campaign|election-won|became-follower|leader-|vote|peer-|configuration|replication|member-added|append|snapshot|clock)/;

/** Machines are told apart by host. On loopback, where one machine runs them all, by port as well. */
export function addressKey(address: string): string | undefined {
  const host = hostOf(address);
  if (!isLoopback(host)) return host;
  return portOf(address) && Number(portOf(address)) < 32_768 ? address : undefined;
}

export function refsOf(event: LogEvent): Ref[] {
  if ("members" in event) return event.members;
  return "peer" in event && event.peer ? [event.peer] : [];
}

function guessSystem(input: Input, writer: Writer, events: ParsedEvent[]): System | undefined {
  if (
    isDistribution(writer.program) &&
    writer.system === "etcd" &&
    !input.source.events.some(({ event }) => event.self?.id || event.type.startsWith("slow-"))
  ) {
    return "kubernetes";
  }
  if (writer.system) return writer.system;
  if (input.override.system) return input.override.system;
  const ports = events.flatMap(({ event }) =>
    [event.self ?? {}, ...refsOf(event)].map((ref) => portOf(ref.address ?? "")),
  );
  if (ports.includes("4647") || ports.includes("4648")) return "nomad";
  if (ports.includes("8201")) return "vault";
  if (ports.includes("8300") || ports.includes("8301")) return "consul";
  const onlyGeneric = events.every(({ event }) => /^(?:process-|storage-|resource-|corruption|slow-)/.test(event.type));
  // A panic in a file called "etcd-operator" or "kube-tests" is not ours, so a path needs more beside it.
  const named = systemOfPath(input.source.file);
  if (onlyGeneric)
    return /(?:^|\/)(?:consul|nomad|vault|etcd)(?:[-_.]?(?:server|client|agent))?[-_.\d]*(?:\.log|\.txt)?$/.test(
      input.source.file,
    )
      ? named
      : undefined;
  return named === "nomad" || named === "vault" ? named : "consul";
}

export function findVoices(input: Input, root: string): Voice[] {
  const { source } = input;
  const byWriter = groupBy(source.events, (event) => event.writer);
  const voices = source.writers.flatMap((writer): Voice[] => {
    const events = byWriter.get(writer.index) ?? [];
    const system = guessSystem(input, writer, events);
    if (!system) return [];
    // Another program's log that only quotes the error.
    const quotes = !writer.system && events.length > 0 && events.every(({ event }) => event.type === "leader-missing");
    const label = writer.host ? { text: writer.host, generic: false } : labelOfPath(source.file, root);
    const kind = quotes ? "client" : writer.kind;
    return [
      {
        input,
        writer,
        system,
        kind,
        events,
        label,
        claims: [],
        clusterIds: new Set(),
        rivals: new Set(),
        datacenter: undefined,
        roster: false,
      },
    ];
  });
  // A file that holds several nodes' lines is named after none of them.
  const unwrapped = voices.filter(({ kind, writer }) => kind === "agent" && !writer.host);
  for (const same of groupBy(unwrapped, (voice) => voice.system).values()) {
    if (same.filter(({ writer }) => writer.follows === undefined).length > 1)
      for (const voice of same) voice.label = undefined;
  }
  return voices;
}

/** A node that refuses votes in its leader's name, while doing what only a leader does, is that leader. */
function ownAddressAsLeader(events: ParsedEvent[]): Ref | undefined {
  let leadingAt = -Infinity;
  const coincidences = events.filter(({ event, time }) => {
    if (event.type === "leading") leadingAt = time;
    return (
      event.type === "leader-seen" && !event.hearsay && event.term === undefined && Math.abs(time - leadingAt) <= 1000
    );
  });
  const named = coincidences.map(({ event }) => refsOf(event)[0]!);
  return named.length >= 3 && named.every(({ address }) => address === named[0]!.address) ? named[0] : undefined;
}

export function collectClaims(voice: Voice, clock: SettledClock, names: GossipNames): void {
  const seen = new Set<string>();
  function claim({ id, name, address }: Ref, parsed: ParsedEvent, self: boolean, wan = false): void {
    const { type } = parsed.event;
    const key = `${self} ${type} ${id} ${name} ${address?.replace(/:\d{5}$/, "")}`;
    if (seen.has(key) || (id ?? name ?? address) === undefined) return;
    seen.add(key);
    const live = self || type === "member-status" || (type === "peers-named" && name !== undefined);
    const raft = RAFT_EVENTS.test(type) || (self && voice.system === "etcd");
    const plain = name && names.plain(name, voice.system, voice.input);
    voice.claims.push({
      id,
      name: plain,
      address: wan ? undefined : address,
      time: clock.toUtc(parsed) ?? Infinity,
      self,
      live,
      raft,
    });
  }
  for (const parsed of voice.events) {
    const { event } = parsed;
    if (event.self) claim(event.self, parsed, true);
    const isOutsider = event.type === "pod-listed" || (event.type === "auth-refused" && event.membersOnly);
    for (const ref of isOutsider ? [] : refsOf(event)) claim(ref, parsed, false, names.isWan(event, voice.system));
    if ("datacenter" in event) voice.datacenter ??= event.datacenter;
    if (event.type === "identity" && event.clusterId) voice.clusterIds.add(event.clusterId);
    if (event.type === "configuration" || event.type === "vote-requested") voice.roster = true;
    if (event.type === "bootstrap-conflict")
      for (const { name } of event.members) voice.rivals.add(names.plain(name ?? "", voice.system, voice.input));
    if (event.type === "cluster-mismatch")
      for (const id of [event.ownCluster, event.peerCluster]) if (id) voice.rivals.add(id);
  }
  const asLeader = voice.claims.some(({ self }) => self) ? undefined : ownAddressAsLeader(voice.events);
  if (asLeader) claim(asLeader, voice.events[0]!, true);
}
