import type { LogEvent, Ref, System } from "../../ingest/events.js";
import type { Input } from "../../ingest/input.js";
import { originalOf, profileOf, type RaftLibrary } from "../../ingest/systems/index.js";
import type { ResolvedClock } from "../../ingest/time/resolve.js";
import { compareText, groupBy } from "../../support/collections.js";
import type { NamedEvent, NamedRef } from "../state/observation.js";
import { nameClusters } from "./cluster-names.js";
import { sortIntoClusters } from "./clusters.js";
import { GossipNames } from "./gossip-names.js";
import { commonFolder } from "./labels.js";
import type { NodeIdentity } from "./node-names.js";
import { NodeDirectory } from "./nodes.js";
import { forkAmong, recogniseByNeighbours } from "./recognition.js";
import { dropSharedLabels } from "./segments.js";
import { collectClaims, establishedOf, findStreams, type LogStream } from "./streams.js";

export interface ClusterIdentity {
  name: string;
  system: System;
  library?: RaftLibrary;
  scope: string;
  streams: LogStream[];
  nodes: NodeIdentity[];
}

const nodesByName = new WeakMap<NodeIdentity[], Map<string, NodeIdentity>>();

export function nodeNamed({ nodes }: ClusterIdentity, name: string): NodeIdentity | undefined {
  if (!nodesByName.has(nodes)) nodesByName.set(nodes, new Map(nodes.map((node) => [node.name, node])));
  return nodesByName.get(nodes)!.get(name);
}

export interface Placement {
  cluster: ClusterIdentity;
  node: string | null;
  event: NamedEvent;
}

interface Home {
  cluster: ClusterIdentity;
  nodes: NodeDirectory;
  /** Whose stream it is. */
  node: string | null;
}

/**
 * Who is who. Identity is often revealed late, so it is learned from all sources before the engine sees any event,
 * and the result does not depend on their order.
 */
export class Directory {
  readonly clusters: ClusterIdentity[];
  private readonly names = new GossipNames();
  private readonly homes = new Map<LogStream, Home>();
  private readonly root: string;

  /** `isEstablished` says which node names a live engine already uses in a cluster. */
  constructor(
    inputs: Input[],
    clocks: Map<Input, ResolvedClock>,
    isEstablished?: (cluster: string, node: string) => boolean,
  ) {
    const root = commonFolder(inputs.map(({ source }) => source.file));
    this.root = root;
    const recognised = inputs.flatMap((input) => findStreams(input, root));
    const streams = recognised.length > 0 ? recognised : inputs.flatMap((input) => findStreams(input, root, true));
    recogniseByNeighbours(streams);
    const byInput = groupBy(streams, ({ input }) => input);
    for (const input of inputs) {
      const systems = new Map(byInput.get(input)?.map((stream) => [stream.writer.index, stream.system]));
      this.names.learn(input, (writer) => systems.get(writer));
    }
    for (const stream of streams) collectClaims(stream, clocks.get(stream.input)!, this.names);
    for (const same of byInput.values()) dropSharedLabels(same);
    const pods = streams.flatMap(({ kind, events }) =>
      (kind === "paste" ? events : []).flatMap(({ event }) => (event.type === "pod-listed" ? event.peer : [])),
    );
    const found = sortIntoClusters(streams).map((members) => {
      const fork = forkAmong(members);
      for (const stream of members) stream.system = fork ?? stream.system;
      const established = members.map(establishedOf).find(Boolean)?.cluster;
      const nodes = new NodeDirectory(
        members,
        pods,
        (name) => established !== undefined && isEstablished?.(established, name) === true,
      );
      return { streams: members, nodes, nodeNames: nodes.nodes.map(({ name }) => name) };
    });
    const names = nameClusters(found, root);
    this.clusters = found.map(({ streams: members, nodes }, n) => {
      const { system, library, input } = members[0]!;
      const sorted = nodes.nodes.toSorted((a, b) => compareText(a.name, b.name));
      const cluster = {
        name: names[n]!,
        system,
        library,
        scope: input.override.scope ?? "default",
        streams: members,
        nodes: sorted,
      };
      for (const stream of members)
        this.homes.set(stream, { cluster, nodes, node: nodes.nameOfStream(stream) ?? null });
      return cluster;
    });
    this.clusters.sort((a, b) => compareText(a.name, b.name));
  }

  nodeOf(stream: LogStream): string | null {
    return this.homes.get(stream)!.node;
  }

  /**
   * A guess at an input's streams from its own lines alone, so that its events can be placed until a new directory is
   * made. `clusters` learns nothing from it. Undefined if a stream does not clearly belong to one of them.
   */
  guessStreams(input: Input, clock: ResolvedClock, earlier: LogStream[]): LogStream[] | undefined {
    const streams = findStreams(input, this.root);
    for (const stream of streams) collectClaims(stream, clock, this.names);
    const own = new NodeDirectory(streams, [], () => false);
    for (const stream of streams) {
      const { index, follows } = stream.writer;
      const before = earlier.findLast(({ writer }) => writer.index === index || writer.index === follows);
      const home = before ? this.homes.get(before) : this.guessHome(stream, own.nameOfStream(stream));
      if (!home) return undefined;
      stream.system = home.cluster.system;
      this.homes.set(stream, home);
    }
    return streams;
  }

  /** Undefined if the event is about somebody outside the cluster. */
  place(stream: LogStream, event: LogEvent, time: number): Placement | undefined {
    const { cluster, nodes, node } = this.homes.get(stream)!;
    if (event.type === "pod-listed")
      return { cluster: this.clusterOfPod(event.peer.name!) ?? cluster, node: null, event: event as NamedEvent };
    const find = (ref: Ref): string | undefined =>
      nodes.nameOf(ref.name ? { ...ref, name: this.names.plain(ref.name, stream.system, stream.input) } : ref, time);
    const named = (ref: Ref): NamedRef => ({
      ...ref,
      name: find(ref) ?? ref.name ?? ref.address ?? ref.id ?? "unknown",
    });
    if (event.type === "failure") {
      const name = event.target && find({ address: event.target });
      return { cluster, node, event: (name ? { ...event, peer: { name } } : event) as NamedEvent };
    }
    if ("members" in event)
      return { cluster, node, event: { ...event, members: event.members.map(named) } as NamedEvent };
    if (!("peer" in event) || !event.peer) return { cluster, node, event: event as NamedEvent };
    if (event.type === "auth-refused" && event.membersOnly && (find(event.peer) ?? node) === node) return undefined;
    const pool =
      event.type === "member-status" ? { pool: this.names.isWan(event, stream.system) ? "wan" : "lan" } : undefined;
    return { cluster, node, event: { ...event, ...pool, peer: named(event.peer) } as NamedEvent };
  }

  private guessHome({ system, input, claims }: LogStream, name: string | undefined): Home | undefined {
    const alike = this.clusters
      .filter(({ streams }) => streams[0]!.input.override.cluster === input.override.cluster)
      .filter((cluster) => originalOf(cluster.system) === system)
      .map(({ streams }) => this.homes.get(streams[0]!)!);
    const isNamedIn = ({ nodes }: Home): boolean => claims.some(({ address }) => nodes.nameOf({ address }, Infinity));
    const [home, ...others] = alike.length > 1 ? alike.filter(isNamedIn) : alike;
    if (!home || others.length > 0) return undefined;
    return { ...home, node: name === undefined ? null : (home.nodes.nameOf({ name }, Infinity) ?? name) };
  }

  private clusterOfPod(pod: string): ClusterIdentity | undefined {
    return this.clusters.find((cluster) => !profileOf(cluster).traits.runsPods && nodeNamed(cluster, pod));
  }
}
