// Inputs that grow in one way at a time, to find work that grows faster than they do.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { candidate, consulTraffic, hclog, START, writeLog } from "./logs.js";
import { seeded } from "./random.js";

const addressOf = (n) => `10.${n >> 16}.${(n >> 8) & 255}.${n & 255}`;
const at = (seconds, entry) => hclog(START + Math.round(seconds * 1000), entry);
const critical = (service) => ["warn", "agent", "Check is now critical", { check: `service:${service}` }];
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

function write(folder, name, lines) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), `${lines.join("\n")}\n`);
}

function agents(count, random, prefix, firstAddress) {
  return times(count, (n) => ({ name: `${prefix}-${n}`, id: random.uuid(), ip: addressOf(firstAddress + n) }));
}

const banner = ({ name, id, ip }, datacenter) => [
  "==> Starting Consul agent...",
  `           Node ID: '${id}'`,
  `         Node name: '${name}'`,
  `        Datacenter: '${datacenter}' (Segment: '')`,
  `      Cluster Addr: ${ip} (LAN: 8301, WAN: 8302)`,
];

const gossip = (what, { name, ip }) => ["info", "agent.server.serf.lan", `serf: EventMember${what}: ${name} ${ip}`, {}];

/** A server's start and first election, which the first of `servers` wins. */
function serverStart(server, servers, datacenter) {
  const raft = (seconds, message, fields) => at(seconds, ["info", "agent.server.raft", message, fields]);
  const voters = servers.map(({ id, ip }) => `{Suffrage:Voter ID:${id} Address:${ip}:8300}`);
  const wins = [
    raft(5, "entering candidate state", { node: `Node at ${server.ip}:8300 [Candidate]`, term: 2 }),
    raft(5.1, "election won", { term: 2, tally: 2 }),
  ];
  return [
    ...banner(server, datacenter),
    raft(0, "initial configuration", { index: 9, servers: `[${voters.join(" ")}]` }),
    ...servers.map((each) => at(1, gossip("Join", each))),
    ...(server === servers[0] ? wins : []),
    at(5.2, ["info", "agent.server", "New leader elected", { payload: servers[0].name }]),
  ];
}

const busy = (count, from, random) => times(count, (n) => at(from + n, consulTraffic(random)));

/** One server's log, rotated every 100 lines. */
export function writeManyFiles(folder, count) {
  const random = seeded(1);
  for (let n = 0; n < count; n++) {
    const lines = n === count >> 1 ? times(10, (round) => at(n * 100 + round * 10, candidate(round))) : [];
    write(
      folder,
      `server-1/consul-${1_715_558_400 + n * 100}.log`,
      lines.length > 0 ? lines : busy(100, n * 100, random),
    );
  }
  return { planted: ["term-inflation"] };
}

/** One cluster with a log from each client, of which one in fifty has a failing check. */
export function writeManyNodes(folder, count) {
  const random = seeded(2);
  const servers = agents(3, random, "server", 1);
  const clients = agents(count, random, "client", 4096);
  for (const server of servers) {
    const joins = clients.map((client, n) => at(10 + n / count, gossip("Join", client)));
    write(folder, `${server.name}.log`, [...serverStart(server, servers, "dc1"), ...joins, ...busy(100, 20, random)]);
  }
  for (const [n, client] of clients.entries()) {
    const joins = [client, ...servers].map((each) => at(10, gossip("Join", each)));
    const failing = n % 50 === 0 ? times(8, (run) => at(120 + run * 10, critical(`api-${n}`))) : [];
    write(folder, `${client.name}.log`, [...banner(client, "dc1"), ...joins, ...busy(100, 20, random), ...failing]);
  }
  return { planted: ["check-critical"] };
}

/** Clusters of three servers, each of whose leaders loses a follower. */
export function writeManyClusters(folder, count) {
  const random = seeded(3);
  for (let n = 0; n < count; n++) {
    const servers = agents(3, random, `dc${n}-server`, 1 + n * 4);
    const peer = `${servers[2].ip}:8300`;
    const error = `dial tcp ${peer}: connect: connection refused`;
    const failures = times(8, (call) =>
      at(120 + call * 5, ["error", "agent.server.raft", "failed to heartbeat to", { peer, error }]),
    );
    for (const server of servers) {
      const lines = [...serverStart(server, servers, `dc${n}`), ...busy(100, 10, random)];
      write(folder, `dc${n}/${server.name}.log`, server === servers[0] ? [...lines, ...failures] : lines);
    }
  }
  return { planted: ["peer-unreachable"] };
}

/** Deploys on one Nomad client. Every other service is replaced, and one in a hundred never passes its check. */
export function writeManyServices(folder, count) {
  const random = seeded(4);
  const ids = times(count, () => `_nomad-task-${random.uuid()}-web-http`);
  const steps = [
    (n) => ["info", "agent", "Synced service", { service: ids[n] }],
    (n) => ["info", "agent", "Synced check", { check: `service:${ids[n]}` }],
    ...times(4, () => (n) => (n % 100 === 0 ? critical(ids[n]) : consulTraffic(random))),
    (n) => (n % 2 ? ["info", "agent", "Deregistered service", { service: ids[n] }] : consulTraffic(random)),
  ];
  mkdirSync(folder, { recursive: true });
  writeLog(join(folder, "consul-client-1.log"), count * steps.length, (line) =>
    at(line * 12, steps[line % steps.length](Math.floor(line / steps.length))),
  );
  return { planted: ["check-critical"] };
}
