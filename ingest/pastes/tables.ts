// Rows identify themselves, since people grep the header away.
import { portOf } from "../addresses.js";
import type { EventOf, LogEvent, Member, System } from "../events.js";
import { firstUrl, withId } from "../messages/values.js";
import type { PasteOutput, PasteReader, Quote } from "./paste.js";

const HEADER = /^(?:(?:Node|Name|NAME|NAMESPACE|ID|Time) {2,}[A-Z]|[-+ ]{8,}$|\| +(?:ID|ENDPOINT) +\|)/;
const CONSUL_MEMBER = /^(\S+) +(\S+:\d+) +(alive|failed|left|leaving) +(server|client) +\S+ +\d +(\S+)/;
const NOMAD_MEMBER = /^(\S+) +(\S+) +(\d+) +(alive|failed|left|leaving) +(true|false) /;
const RAFT_PEER = /^(\S+) +(?:(\S+) +)?(\S+:\d+) +(leader|follower) +(true|false)\b/;
const NOMAD_NODE = /^([0-9a-f]{8}[0-9a-f-]*) +(?:\S+ +){1,2}(\S+) +\S+ +(?:true|false) +(?:(?:in)?eligible +)?(\w+)/;
const POD =
  /^(?:[a-z0-9-]+ +)?([a-z0-9][a-z0-9.-]*) +\d+\/\d+ +([A-Z][\w:/]+) +(\d+)(?: \([^)]*\))? +\d\w+(?: +(\d[\d.]+))?/;
/** For ten minutes or more. */
const LONG_PENDING = / Pending +0 +(?:\d{2,}m|\d+[hd])/;
const KUBERNETES_NODE = /^([a-z0-9][a-z0-9.-]*) +(Ready|NotReady)\S* +\S+ +\d\w+ +v\d/;
const ETCD_MEMBER =
  /^\|? *([0-9a-f]{10,16}) *[,|] *(?:un)?started *[,|] *(?:([^\s,|]+) *)?[,|] *(http[^\s,|]+)(?![^\s,|])(?:.*[,|] *(true))?/;
const ETCD_STATUS =
  /^\|? *(\S+:\d+) *[,|] *([0-9a-f]{10,16}) *[,|] *\d[\d.]+ *[,|][^,|]+[,|] *(true|false) *[,|](?: *(?:true|false) *[,|])? *(\d+)/;

const ETCD_ALARM = /^memberID:(\d{1,20}) alarm:(NOSPACE|CORRUPT)/;

function gossipStatus(word: string): EventOf<"member-status">["status"] {
  return word === "alive" || word === "failed" ? word : "left";
}

export interface TableState {
  peers?: { system: System; members: Member[]; at: Quote };
}

/** `consul members`, `raft list-peers`, `nomad server members`, `nomad node status`, `kubectl get` and `etcdctl`. */
export class TableReader implements PasteReader {
  constructor(
    private readonly out: PasteOutput,
    private readonly state: TableState,
  ) {}

  read(text: string): boolean {
    const alarm = ETCD_ALARM.exec(text);
    if (alarm) return this.readAlarm(alarm[1]!, alarm[2]!);
    if (text.length > 400 || !/ {2}|, |\| /.test(text)) return this.finish();
    if (this.readPeer(text)) return true;
    this.finish();
    return HEADER.test(text) || this.readMember(text) || this.readNode(text) || this.readEtcdStatus(text);
  }

  finish(): false {
    const { peers } = this.state;
    if (peers)
      this.out.emit(peers.system, { type: "configuration", members: peers.members, basis: "listed" }, { at: peers.at });
    this.state.peers = undefined;
    return false;
  }

  private addPeer(system: System, member: Member): true {
    (this.state.peers ??= { system, members: [], at: this.out.quote() }).members.push(member);
    return true;
  }

  private readPeer(text: string): boolean {
    const etcd = ETCD_MEMBER.exec(text);
    if (etcd)
      return this.addPeer("etcd", {
        id: etcd[1],
        name: etcd[2] || undefined,
        address: firstUrl(etcd[3]!),
        voter: !etcd[4],
      });
    const [, first, id, address, state, voter] = RAFT_PEER.exec(text) ?? [];
    if (!address) return false;
    // Only Vault has no column for names.
    const system =
      id === undefined ? "vault" : portOf(address) === "4647" || first!.endsWith(".global") ? "nomad" : "consul";
    const peer =
      id === undefined
        ? { id: first, address }
        : { ...withId(id, address), name: first === "(unknown)" ? undefined : first };
    if (state === "leader") this.out.emit(system, { type: "leader-seen", peer, hearsay: true });
    return this.addPeer(system, { ...peer, voter: voter === "true" });
  }

  private readMember(text: string): boolean {
    const consul = CONSUL_MEMBER.exec(text);
    if (consul) {
      const peer = { name: consul[1], address: consul[2] };
      const pool = portOf(consul[2]!) === "8302" ? "wan" : "lan";
      this.out.emit(
        "consul",
        { type: "member-status", peer, status: gossipStatus(consul[3]!), pool, listed: true },
        { own: true },
      );
      if (consul[4] === "server" && pool === "lan") {
        this.out.emit(
          "consul",
          { type: "peers-named", members: [peer], servers: true, datacenter: consul[5] },
          { own: true },
        );
      }
      return true;
    }
    const nomad = NOMAD_MEMBER.exec(text);
    if (!nomad) return false;
    const peer = { name: nomad[1], address: nomad[2] };
    this.out.emit("nomad", { type: "member-status", peer, status: gossipStatus(nomad[4]!), listed: true });
    if (nomad[5] === "true") this.out.emit("nomad", { type: "leader-seen", peer, hearsay: true });
    return true;
  }

  private readNode(text: string): boolean {
    let row: RegExpExecArray | null;
    let found: [System, LogEvent] | undefined;
    if ((row = NOMAD_NODE.exec(text))) {
      found = [
        "nomad",
        {
          type: "node-status",
          peer: { id: row[1], name: row[2] },
          status: row[3] === "down" ? "down" : "up",
          listed: true,
        },
      ];
    } else if ((row = POD.exec(text))) {
      found = [
        "kubernetes",
        {
          type: "pod-listed",
          peer: { name: row[1], address: row[4] },
          status: row[2]!,
          crashLooping: row[2]!.includes("CrashLoopBackOff"),
          restarts: Number(row[3]),
          unscheduled: LONG_PENDING.test(text) || undefined,
        },
      ];
    } else if ((row = KUBERNETES_NODE.exec(text))) {
      found = [
        "kubernetes",
        { type: "node-status", peer: { name: row[1] }, status: row[2] === "Ready" ? "up" : "down", listed: true },
      ];
    }
    if (found) this.out.emit(...found);
    return found !== undefined;
  }

  private readAlarm(decimalId: string, alarm: string): true {
    const peer = { id: BigInt(decimalId).toString(16) };
    const full = alarm === "NOSPACE";
    this.out.emit(
      "etcd",
      full
        ? { type: "storage-full", limit: "quota", peer }
        : { type: "corruption", error: "the CORRUPT alarm is raised", sign: "alarm", peer },
    );
    return true;
  }

  private readEtcdStatus(text: string): boolean {
    const [, , id, leads, term] = ETCD_STATUS.exec(text) ?? [];
    if (leads === "true")
      this.out.emit("etcd", { type: "leader-seen", peer: { id }, term: Number(term), hearsay: true });
    return id !== undefined;
  }
}
