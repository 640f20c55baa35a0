// A Consul datacenter that writes its logs: each method returns [time, node, message] rows.
const [SECOND, MINUTE] = [1000, 60_000];

const machine = (name, net, n) => ({ name: `${name}-${n}`, ip: `10.${net}.${n >> 7}.${(n % 128) + 1}` });
const idOf = (n) => `5e7a${String(n).padStart(4, "0")}-91c2-4b6d-8f03-7a1d2c9e4b50`;
const gossip = (role, what, { name, ip }) => `[INFO]  agent.${role}.serf.lan: serf: EventMember${what}: ${name} ${ip}`;
const raft = (level, message) => `[${level}]${level.length < 5 ? " " : ""} agent.server.raft: ${message}`;
const voter = ({ id, ip }) => `{Voter ${id} ${ip}:8300}`;

export class World {
  term = 1;
  made = { servers: 0, agents: 0, pods: 0 };
  /** The first one leads. */
  servers = Array.from({ length: 5 }, () => this.newServer());
  agents = [];

  /** `random` returns a number from 0 up to 1. */
  constructor(random) {
    this.random = random;
  }

  newServer() {
    const n = ++this.made.servers;
    return { ...machine("srv", 0, n), id: idOf(n) };
  }

  newAgent() {
    const agent = machine("app", 1, ++this.made.agents);
    this.agents.push(agent);
    return agent;
  }

  anyAgent() {
    return this.agents[Math.floor(this.random() * this.agents.length)];
  }

  configuration() {
    return `"[${this.servers.map(({ id, ip }) => `{Suffrage:Voter ID:${id} Address:${ip}:8300}`).join(" ")}]"`;
  }

  /** What a starting member logs: its own join, and then one for each of the others. */
  memberList(time, me, others = [...this.servers, ...this.agents]) {
    const role = me.id ? "server" : "client";
    return [me, ...others.filter((other) => other !== me)].map((each) => [time, me.name, gossip(role, "Join", each)]);
  }

  /** Every member but `about` logs it, within a second. */
  everyoneSees(time, what, about, members = [...this.servers, ...this.agents]) {
    const others = members.filter((each) => each !== about);
    return others.map(({ name, id }) => [
      time + this.random() * SECOND,
      name,
      gossip(id ? "server" : "client", what, about),
    ]);
  }

  startServer(time, server) {
    const { name, ip } = server;
    const named = ({ name: other, ip: at }) => `Adding LAN server: server="${other} (Addr: tcp/${at}:8300) (DC: dc1)"`;
    return [
      [time, name, raft("INFO", `initial configuration: index=1 servers=${this.configuration()}`)],
      [time + 1, name, raft("INFO", `entering follower state: follower="Node at ${ip}:8300 [Follower]" leader=`)],
      ...this.memberList(time + 10, server),
      ...this.servers.map((other) => [time + 20, name, `[INFO]  agent.server: ${named(other)}`]),
    ];
  }

  campaign(time) {
    const [{ name, ip }] = this.servers;
    return [
      time,
      name,
      raft("INFO", `entering candidate state: node="Node at ${ip}:8300 [Candidate]" term=${++this.term}`),
    ];
  }

  elect(time) {
    const [{ name, ip }, ...followers] = this.servers;
    return [
      this.campaign(time),
      [time + 10, name, raft("INFO", "election won: tally=3")],
      [time + 11, name, raft("INFO", `entering leader state: leader="Node at ${ip}:8300 [Leader]"`)],
      [time + 12, name, "[INFO]  agent.server: cluster leadership acquired"],
      ...this.servers.map((each) => [
        time + 20,
        each.name,
        `[INFO]  agent.server: New leader elected: payload=${name}`,
      ]),
      ...followers.map((each) => [time + 30, name, raft("INFO", `pipelining replication: peer="${voter(each)}"`)]),
    ];
  }

  boot(time) {
    return [...this.servers.flatMap((server) => this.startServer(time, server)), ...this.elect(time + 5 * SECOND)];
  }

  /** All but the leader are killed, and a minute passes. */
  outage(time) {
    const [leader, ...down] = this.servers;
    const refused = ({ ip }) => `error="dial tcp ${leader.ip}:0->${ip}:8300: connect: connection refused"`;
    const rows = [0, 500, 1200, 2000].flatMap((after) =>
      down.map((peer) => [after, raft("ERROR", `failed to heartbeat to: peer=${peer.ip}:8300 ${refused(peer)}`)]),
    );
    rows.push(
      [2500, raft("WARN", "failed to contact quorum of nodes, stepping down")],
      [2501, raft("INFO", `entering follower state: follower="Node at ${leader.ip}:8300 [Follower]" leader=`)],
      [2502, "[INFO]  agent.server: cluster leadership lost"],
      ...down.map((peer) => [13 * SECOND, gossip("server", "Failed", peer)]),
    );
    for (let after = 11 * SECOND; after <= MINUTE; after += 7 * SECOND) {
      const failed = (peer) =>
        raft("ERROR", `failed to make requestVote RPC: target="${voter(peer)}" ${refused(peer)}`);
      rows.push([after - 200, this.campaign(0)[2]], ...down.map((peer) => [after - 100, failed(peer)]));
      rows.push([after, '[ERROR] agent: Coordinate update error: error="No cluster leader"']);
    }
    return rows.map(([after, message]) => [time + after, leader.name, message]);
  }

  recovery(time) {
    const [leader, ...down] = this.servers;
    return [
      ...down.flatMap((server) => this.startServer(time, server)),
      ...down.map((server) => [time + 100, leader.name, gossip("server", "Join", server)]),
      ...this.elect(time + 3 * SECOND),
    ];
  }

  /** A new follower joins, and the oldest one leaves. */
  replaceServer(time) {
    const [leader, old] = this.servers;
    const added = this.newServer();
    const change = (command, { id, ip }) =>
      raft(
        "INFO",
        `updating configuration: command=${command} server-id=${id} server-addr=${ip}:8300 servers=${this.configuration()}`,
      );
    this.servers.push(added);
    const rows = [
      ...this.startServer(time, added),
      ...this.everyoneSees(time + SECOND, "Join", added),
      [time + 3 * SECOND, leader.name, change("AddVoter", added)],
      [time + 4 * SECOND, leader.name, raft("INFO", `pipelining replication: peer="${voter(added)}"`)],
      [time + 30 * SECOND, old.name, "[INFO]  agent: Gracefully shutting down agent..."],
      [time + 30 * SECOND + 1, old.name, "[INFO]  agent.server: server starting leave"],
      ...this.everyoneSees(time + 31 * SECOND, "Leave", old),
    ];
    this.servers.splice(1, 1);
    return [...rows, [time + 33 * SECOND, leader.name, change("RemoveServer", old)]];
  }

  /** One agent is scaled in, and a new one takes its place. */
  replaceAgent(time, old = this.anyAgent()) {
    this.agents.splice(this.agents.indexOf(old), 1);
    const rows = this.everyoneSees(time, "Leave", old);
    const added = this.newAgent();
    return [
      ...rows,
      ...this.memberList(time + 5 * SECOND, added),
      ...this.everyoneSees(time + 5 * SECOND, "Join", added),
    ];
  }

  /** Within a minute, each agent replaces its service with that of release `n`. */
  deploy(time, n) {
    return this.agents.flatMap(({ name }) => {
      const at = time + this.random() * 50 * SECOND;
      return [
        [at, name, `[INFO]  agent: Synced service: service=web-${n}-${name}`],
        [at + 2 * SECOND, name, `[INFO]  agent: Synced check: check=service:web-${n}-${name}`],
        [at + 5 * SECOND, name, `[INFO]  agent: Deregistered service: service=web-${n - 1}-${name}`],
      ];
    });
  }

  /** For three minutes, after which its agent may well be scaled in. */
  failingCheck(time, { name }) {
    return [0, 1, 2, 3].map((n) => [
      time + n * MINUTE,
      name,
      `[WARN]  agent: Check is now critical: check=disk-${name}`,
    ]);
  }

  /** Each logs one line and is gone. */
  pods(time, count) {
    return Array.from({ length: count }, () => [time, `job-${++this.made.pods}`, "[INFO]  backup: done"]);
  }

  /** A second in which a pod comes and goes, agents and a server lag, and at every fifth an agent is replaced. */
  churn(time, second) {
    const lagging = this.agents
      .slice(10, -10)
      .filter((_, n) => (n + second) % Math.floor(this.agents.length / 20) === 0)
      .map(({ name }) => [time - 2 * SECOND, name, `[INFO]  agent: Synced check: check=web-${name}`]);
    const [leader, follower] = this.servers;
    const rows = [...lagging, ...this.pods(time + SECOND, 1)];
    if (second % 5 !== 0) return rows;
    const [old, added] = [this.agents.shift(), this.newAgent()];
    return [
      ...rows,
      [time - SECOND, follower.name, `[INFO]  agent.server: New leader elected: payload=${leader.name}`],
      ...this.everyoneSees(time, "Leave", old, this.servers),
      ...this.memberList(time, added, this.servers),
      ...this.everyoneSees(time, "Join", added, this.servers),
    ];
  }

  calm(time) {
    return this.servers.map(({ name }) => [time, name, "[INFO]  agent: Synced node info"]);
  }

  /** Routine lines of agents picked at random, within a second. */
  routine(time, count) {
    return Array.from({ length: count }, (_, n) => {
      const { name } = this.anyAgent();
      const message = n % 2 ? `Check status updated: check=web-${name} status=passing` : `Node info in sync: n=${n}`;
      return [time + (n * SECOND) / count, name, `[DEBUG] agent: ${message}`];
    });
  }
}

/** As a shipper groups them: one batch for each node. */
export function batchesOf(rows) {
  const texts = new Map();
  for (const [time, node, message] of rows.toSorted(([a], [b]) => a - b))
    texts.set(node, `${texts.get(node) ?? ""}${new Date(time).toISOString()} ${message}\n`);
  return [...texts].map(([node, text]) => ({ source: `${node}.log`, scope: "prod", node, text }));
}
