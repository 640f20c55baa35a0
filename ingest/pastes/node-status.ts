import { readFailure } from "../failures/grammar.js";
import type { PasteOutput, PasteReader, Quote } from "./paste.js";

const NAME = /^Name(?: +=|:) +(\S+)$/;
const NOMAD_EVENT = /(?:^| {2})Cluster {2,}Node (heartbeat missed|reregistered by heartbeat|re-registered)/;
const KUBERNETES_CONDITION = /^\w+ +Unknown .* Kubelet stopped posting node status/;
const SCHEDULED = /\bNormal +Scheduled +\S/;
const DISK_PRESSURE =
  /^DiskPressure +True |(?:low on resource:|Attempting to reclaim) (?:ephemeral-storage|nodefs|imagefs|inodes)|node ha[ds] conditions?: \[DiskPressure/;
const STARTED_OFTEN = /\bNormal\s+(?:Created|Started)\s+\S+ \(x(\d+) over /;
const BACKS_OFF = /\bBackOff\s.{0,200}Back-off restarting failed (?:docker )?container(?: \S+ in pod ([a-z0-9.-]+)_)?/;
const UNINITIALIZED =
  /^(?:Initialized:? +false|\* (?:server is not yet|Vault is not) initialized)$| Initialized false Sealed true /;

export interface NodeStatusState {
  name?: string;
  /** The line that says that the container at hand waits to be restarted. */
  backingOff?: Quote;
  /** The pod's restarts, by its status or else by its events. */
  restarts?: number;
}

/** What `nomad node status NODE`, `kubectl describe` and `vault status` say of one node or pod. */
export class NodeStatusReader implements PasteReader {
  constructor(
    private readonly out: PasteOutput,
    private readonly state: NodeStatusState,
  ) {}

  read(text: string): boolean {
    const name = NAME.exec(text)?.[1];
    if (name) Object.assign(this.state, { name, restarts: undefined });
    return (
      name !== undefined || this.readNode(text) || this.readPod(text) || this.readPodEvent(text) || this.readSeal(text)
    );
  }

  private readNode(text: string): boolean {
    const peer = { name: this.state.name ?? "the node" };
    const event = NOMAD_EVENT.exec(text)?.[1];
    const isSilent = KUBERNETES_CONDITION.test(text);
    const isFull = DISK_PRESSURE.test(text);
    if (event)
      this.out.emit("nomad", { type: "node-status", peer, status: event === "heartbeat missed" ? "down" : "up" });
    if (isSilent) this.out.emit("kubernetes", { type: "node-status", peer, status: "down" });
    if (isFull) this.out.emit("kubernetes", { type: "storage-full", limit: "pressure", peer });
    return event !== undefined || isSilent || isFull;
  }

  private readPod(text: string): boolean {
    if (SCHEDULED.test(text)) {
      this.out.emit("kubernetes", { type: "task", allocation: this.state.name, state: "placed" });
      return true;
    }
    if (/^Reason: +CrashLoopBackOff$/.test(text)) this.state.backingOff = this.out.quote();
    const restarts = /^Restart Count: +(\d+)$/.exec(text)?.[1];
    if (!restarts) return false;
    const at = this.state.backingOff;
    this.state.backingOff = undefined;
    this.noteRestarts(Number(restarts));
    if (at) this.listCrashLoop(this.state.name, at);
    return at !== undefined;
  }

  private readPodEvent(text: string): boolean {
    const starts = STARTED_OFTEN.exec(text)?.[1];
    const backOff = BACKS_OFF.exec(text);
    if (starts) this.noteRestarts(Number(starts) - 1);
    if (backOff) this.listCrashLoop(this.state.name ?? backOff[1], this.out.quote());
    return starts !== undefined || backOff !== null;
  }

  private noteRestarts(restarts: number): void {
    this.state.restarts = Math.max(restarts, this.state.restarts ?? 0);
  }

  private listCrashLoop(name = "in this paste", at: Quote): void {
    const { restarts = 0 } = this.state;
    const status = "CrashLoopBackOff";
    this.out.emit("kubernetes", { type: "pod-listed", peer: { name }, status, crashLooping: true, restarts }, { at });
  }

  private readSeal(text: string): boolean {
    if (/^(?:Active Node Address|Leader:) +<none>$/.test(text)) {
      this.out.emit("vault", { type: "leader-missing" });
      return true;
    }
    const state = UNINITIALIZED.test(text) ? "uninitialized" : /^Sealed:? +false$/.test(text) ? "unsealed" : undefined;
    if (state) {
      this.out.emit("vault", { type: "seal", state });
      return true;
    }
    if (!/^Sealed:? +true$| Initialized true Sealed true /.test(text)) return false;
    const failure = readFailure({ level: "error", logger: "", message: "Vault is sealed", json: "" });
    this.out.emit("vault", failure);
    return true;
  }
}
