import type { Ref } from "../events.js";
import { firstUrl } from "../messages/values.js";
import type { PasteOutput, PasteReader, Quote } from "./paste.js";

const MEMBER = /^member ([0-9a-f]{10,16}) is (healthy|unhealthy|unreachable)\b/;
const ENDPOINT = /^(\S{1,260}:\d{1,5}) is (healthy|unhealthy): /;
const REMARK = /^(?:cluster is (?:healthy|degraded)|failed to check the health of member )/;

export interface EtcdHealthState {
  /** Until one member is healthy, the fault may as well be the caller's. */
  isAnyHealthy?: boolean;
  unhealthy?: { peer: Ref; at: Quote }[];
}

/** `etcdctl endpoint health`, and the `cluster-health` of old releases. */
export class EtcdHealthReader implements PasteReader {
  constructor(
    private readonly out: PasteOutput,
    private readonly state: EtcdHealthState,
  ) {}

  read(text: string): boolean {
    const member = MEMBER.exec(text);
    const [, name, health] = member ?? ENDPOINT.exec(text) ?? [];
    if (!name) return REMARK.test(text);
    const { state } = this;
    const peer = member ? { id: name } : { address: firstUrl(name) };
    if (health === "healthy") {
      state.isAnyHealthy = true;
      this.list(peer, "alive", this.out.quote());
    } else {
      (state.unhealthy ??= []).push({ peer, at: this.out.quote() });
    }
    if (state.isAnyHealthy) for (const { peer, at } of state.unhealthy?.splice(0) ?? []) this.list(peer, "failed", at);
    return true;
  }

  finish(): void {
    this.state.isAnyHealthy = this.state.unhealthy = undefined;
  }

  private list(peer: Ref, status: "alive" | "failed", at: Quote): void {
    this.out.emit("etcd", { type: "peers-named", members: [peer], servers: true }, { at });
    this.out.emit("etcd", { type: "member-status", peer, status, listed: true }, { at });
  }
}
