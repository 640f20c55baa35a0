// An error storm: two of a Consul cluster's three servers are down, and nearly every line is about that.
import { candidate, hclog, hclogJson, weighted, writeLogs } from "./logs.js";

const ID = ["5b1f6c0e-93aa-4f0d-8d57-0c6d1e2a7b41", "c27e84d9-1b36-4a8c-9e02-7f5a3d6c8e19"];
const down = (n) => `10.0.0.${n + 2}:8300`;
const refused = (n) => `dial tcp 10.0.0.1:0->${down(n)}: connect: connection refused`;
const caller = (random) => `10.0.9.${random.below(250)}:${40_000 + random.below(20_000)}`;

function requestError(random) {
  const url = `/v1/health/service/web-${random.below(400)}?passing=1`;
  return [
    "error",
    "agent.http",
    "Request error",
    { method: "GET", url, from: caller(random), error: "No cluster leader" },
  ];
}

function survivorTraffic(random) {
  const n = random.below(2);
  return weighted(random, [
    [60, () => requestError(random)],
    [
      30,
      () => [
        "error",
        "agent.server.raft",
        "failed to make requestVote RPC",
        { target: `{Voter ${ID[n]} ${down(n)}}`, error: refused(n) },
      ],
    ],
    [10, () => ["debug", "agent.server.memberlist.lan", `memberlist: Stream connection from=${caller(random)}`, {}]],
  ]);
}

function clientTraffic(random) {
  const n = random.below(2);
  const error = `rpc error getting client: failed to get conn: dial tcp <nil>->${down(n)}: connect: connection refused`;
  return weighted(random, [
    [35, () => requestError(random)],
    [
      35,
      () => [
        "error",
        "agent.client",
        "RPC failed to server",
        { method: "Health.ServiceNodes", server: down(n), error },
      ],
    ],
    [15, () => ["warn", "agent", "Check is now critical", { check: `service:web-${random.below(40)}` }]],
    [5, () => ["error", "agent.anti_entropy", "failed to sync remote state", { error }]],
    [
      10,
      () => [
        "debug",
        "agent.dns",
        "request served from client",
        { name: "web.service.consul.", client: caller(random) },
      ],
    ],
  ]);
}

/** Each node writes 200 lines a second. */
const STEP = 5;

/** Returns the files, and the kinds of incident planted in them. */
export function writeStormLogs(folder, lines) {
  const client = (name, format) => ({ name, format, traffic: clientTraffic, step: STEP });
  const files = writeLogs(folder, lines, [
    { name: "consul-server-1.log", format: hclog, traffic: survivorTraffic, fault: candidate, every: 1500, step: STEP },
    client("consul-client-1.log", hclog),
    client("consul-client-2.log", hclog),
    client("consul-client-3.json", hclogJson),
  ]);
  return { files, planted: ["quorum-loss", "peer-unreachable", "no-leader", "term-inflation", "check-critical"] };
}
