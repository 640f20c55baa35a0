import type { System } from "../events.js";
import type { Line } from "../line.js";

/** Loggers that Consul, Nomad and Vault share, and that so say nothing about which one is writing. */
const SHARED = "shared";

const OWNERS = new Map<string, System | typeof SHARED>();
for (const [owner, loggers] of Object.entries({
  consul:
    "consul agent.server agent.client agent.anti_entropy agent.leader agent.http agent.dns agent.router agent.proxycfg agent.cache agent.envoy agent.auto_config agent.rpcclient manager",
  nomad: "nomad client worker consul.sync consul.health agent.joiner agent.plugin_loader",
  vault:
    "core storage ha expiration rollback identity secrets audit token activity physical service_registration sealwrap",
  etcd: "etcdserver etcdmain rafthttp wal mvcc embed pkg etcdhttp snap raft.node",
  [SHARED]: "agent raft raft-net serf memberlist autopilot yamux http snapshot",
})) {
  for (const logger of loggers.split(" ")) OWNERS.set(logger, owner as System);
}

const known = new Map<string, System | typeof SHARED | null>();

function ownerOf(logger: string): System | typeof SHARED | null {
  let owner = known.get(logger);
  if (owner === undefined) {
    const [first = "", second] = logger.split(/[./]/, 2);
    owner = OWNERS.get(`${first}.${second}`) ?? OWNERS.get(first) ?? null;
    if (known.size > 5000) known.clear();
    known.set(` ${logger}`.slice(1), owner);
  }
  return owner;
}

/** Libraries keep their old prefix inside the message of whatever embeds them. */
const LIBRARY_PREFIX = /(?:serf|memberlist|raft|raft-net|raft\.node|autopilot|yamux|consul|agent): /y;
const LOGGER = /[a-z][\w./@-]*(?::\d+)?: /y;

export function setLogger(line: Line, logger: string): void {
  line.logger = logger;
  const owner = ownerOf(logger);
  if (owner !== null && owner !== SHARED) line.system ??= owner;
}

export function setMessage(line: Line, text: string, at: number): void {
  LIBRARY_PREFIX.lastIndex = at;
  line.message = text.slice(LIBRARY_PREFIX.test(text) ? LIBRARY_PREFIX.lastIndex : at);
}

/** Splits `[file.go:12: ]logger: message`. Where no header vouches for the line, only known loggers are split off. */
export function splitLogger(line: Line, at: number, knownOnly = false): void {
  const { text } = line;
  LOGGER.lastIndex = at;
  if (LOGGER.test(text)) {
    const end = LOGGER.lastIndex;
    const logger = text.slice(at, end - 2);
    if (logger.includes(":")) return splitLogger(line, end, knownOnly);
    if (!knownOnly || ownerOf(logger) !== null || logger.endsWith(".service")) {
      setLogger(line, logger);
      at = end;
    }
  }
  setMessage(line, text, at);
}

const PROGRAMS: [RegExp, System][] = [
  [/^consul(?:-(?:server|client|agent))?$/, "consul"],
  [/^nomad(?:-(?:server|client|agent))?$/, "nomad"],
  [/^vault(?:-server)?$/, "vault"],
  [/^etcd(?:2|3|-member|-wrapper)?$/, "etcd"],
  [/^(?:kubelet|hyperkube|kube-[a-z-]+)$/, "kubernetes"],
];

/** The system that a syslog tag, container or systemd unit belongs to. */
export function systemOfProgram(program: string): System | undefined {
  return PROGRAMS.find(([pattern]) => pattern.test(program))?.[1];
}

/** k3s and RKE2 run etcd and Kubernetes behind one name. */
export function isDistribution(program: string): boolean {
  return /^(?:k3s|rke2)(?:-(?:server|agent))?$/.test(program);
}
