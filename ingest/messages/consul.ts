import type { LogEvent } from "../events.js";
import { UNDER_A_SECOND, type Fields } from "../formats/fields.js";
import { headless, routine, rule, type Meaning, type MessageTable, type MessageRow } from "./rule.js";
import {
  aclRefusal,
  isForWantOfLeader,
  isTransportFailure,
  localId,
  peerFailure,
  server,
  syncFailed,
  tlsRefusal,
} from "./values.js";

const LEADING: LogEvent = { type: "leading" };
const BLOCKED: LogEvent = { type: "auth-refused", mechanism: "acl", refused: "self", error: "blocked by ACLs" };

function forId(key: string, read: (id: string, f: Fields) => Meaning) {
  return (f: Fields): Meaning => {
    const id = f.text(key);
    return id && read(localId(id), f);
  };
}

const lifecycle: MessageRow[] = [
  headless("Starting Consul agent...", { type: "process-started", stage: 1 }).example("==> Starting Consul agent..."),
  headless("Log data will now stream in as it occurs", { type: "process-started", stage: 1.5 }).example(
    "==> Log data will now stream in as it occurs:",
  ),
  rule("started state syncer", { type: "process-started", stage: 3 }).example(
    "2026-12-25T08:09:49.026Z [INFO]  agent: started state syncer",
  ),
  headless("Node ID: '<id>'", (f) => ({ type: "identity", self: { id: f.text("id") } })).example(
    "Node ID: 'e709137b-6c42-1261-3cee-9877a83c1bca'",
  ),
  headless("Node name: '<name...>'", (f) => ({ type: "identity", self: { name: f.text("name") } })).example(
    "Node name: 'c1'",
  ),
  headless("Datacenter: '<datacenter>'", (f) => ({ type: "identity", datacenter: f.text("datacenter") })).example(
    "Datacenter: 'dc1' (Segment: '')",
  ),
  headless("Server: <server> (", (f) => ({ type: "identity", server: f.text("server") === "true" })).example(
    "Server: true (Bootstrap: true)",
  ),
  headless("Cluster Addr: <address> (", (f) => ({ type: "identity", self: { address: f.text("address") } })).example(
    "Cluster Addr: 10.77.17.3 (LAN: 8301, WAN: 8302)",
  ),
  headless("Version: '<version>'", (f) => ({ type: "identity", version: f.text("version") })).example(
    "Version: 'v1.7.3'",
  ),
  headless("bootstrap_expect > 0: expecting <expect> servers", () => undefined).example(
    "bootstrap_expect > 0: expecting 3 servers",
  ),
  headless(["Client Addr: ", "Encrypt: Gossip", "github.com/hashicorp/consul/"], () => undefined).example(
    "Client Addr: [127.0.0.1] (HTTP: 8500, HTTPS: -1, gRPC: -1, DNS: 8600)",
  ),
  headless("Consul agent running!", { type: "process-phase", phase: "ready" }).example("==> Consul agent running!"),
  rule(["Join cluster completed", "Join LAN completed", "Join completed"], { type: "cluster-joined" }).example(
    "2026-12-25T08:09:54.028Z [INFO]  agent: Join cluster completed. Synced with initial agents: cluster=LAN num_agents=1",
  ),
  rule(
    [
      "initialized primary datacenter CA",
      "initialized secondary datacenter CA",
      "Successfully initialized the Connect CA",
    ],
    {
      type: "mesh-ca-ready",
    },
  ).example(
    "2025-03-04T10:00:00.000Z [INFO]  connect.ca: initialized primary datacenter CA with provider: provider=consul",
  ),
  rule("Gracefully shutting down agent", { type: "process-stopping", reason: "leave" }).example(
    "2026-12-25T08:05:57.862Z [INFO]  agent: Gracefully shutting down agent...",
  ),
  rule("Graceful shutdown disabled", { type: "process-stopping", reason: "signal" }).example(
    "2025-03-04T10:00:00.000Z [INFO]  agent: Graceful shutdown disabled. Exiting",
  ),
  rule(
    ["Node name will not be discoverable via DNS", 'Node name "<node_name...>" will not be discoverable via DNS'],
    (f) => ({
      type: "invalid-node-name",
      reason: f.message.includes("too long") ? "length" : "characters",
      self: { name: f.text("node_name") },
    }),
  ).example(
    "2026-12-25T08:02:00.642Z [WARN]  agent: Node name will not be discoverable via DNS due to invalid " +
      "characters. Valid characters include all alpha-numerics and dashes.: node_name=ip-10-77-31-10.ec2.internal",
  ),
  routine("BootstrapExpect is set to 1", "bootstrap = true", "No servers available").example(
    "2026-12-25T08:12:24.316Z [WARN]  agent.client.manager: No servers available",
  ),
];

const cluster: MessageRow[] = [
  rule(["New leader elected", "New leader elected: payload=<payload>", "New leader elected: <payload>"], (f) => {
    const name = f.text("payload")?.replaceAll('"', "");
    return name && { type: "leader-seen", peer: { name }, hearsay: true };
  }).example("2026-12-25T08:09:22.840Z [INFO]  agent.server: New leader elected: payload=c1"),
  rule(
    [
      "member joined, marking health alive",
      "member failed, marking health critical",
      "member '<_>' joined",
      "member '<_>' failed",
    ],
    LEADING,
  ).example("2026-12-25T08:09:22.845Z [INFO]  agent.server: member joined, marking health alive: member=c1"),
  rule(["deregistering member", "member '<_>' <_>, deregistering"], LEADING).example(
    "2026-12-25T08:05:22.931Z [INFO]  agent.server: deregistering member: member=server-b reason=left",
  ),
  rule(
    [
      "RPC failed to server",
      '"<method>" RPC failed to server <server>: <error...>',
      "RPC failed to server <server>: <error...>",
    ],
    (f) => {
      const peer = server(f.text("server"));
      // A server that forwards a call and reports the leader's error has itself answered.
      const forwarded = /making call: .*(?:getting client|making call)/.test(f.error ?? "");
      if (isTransportFailure(f.error)) return !forwarded && peerFailure(peer, "rpc", f.error);
      return tlsRefusal(f.error, peer);
    },
  ).example(
    "2026-12-25T08:08:47.492Z [ERROR] agent.client: RPC failed to server: server=10.77.14.12:8300 " +
      'error="rpc error making call: stream closed"',
  ),
  routine("RPC failed to server in DC").example(
    "2026-12-27T06:05:45.149Z [ERROR] agent.server.rpc: RPC failed to server in DC: " +
      "server=10.77.181.112:8300 datacenter=dc2 method=Catalog.ListServices",
  ),
  rule(["failed to read byte", "failed to read byte: <error...> from=<from>", "Non-TLS connection attempted"], (f) => {
    const address = /from=([^\s"]+)/.exec(f.text("conn") ?? f.message)?.[1];
    return tlsRefusal(
      f.message.startsWith("Non-TLS") ? "tls: not used by the caller" : f.error,
      address ? { address } : undefined,
    );
  }).example(
    "2025-03-04T10:00:00.000Z [ERROR] agent.server.rpc: failed to read byte: conn=from=10.0.0.9:51234 " +
      'error="remote error: tls: bad certificate"',
  ),
  rule("verification checksum FAILED", { type: "corruption", error: "the raft log failed verification" }).example(
    "2025-03-04T10:00:00.000Z [ERROR] agent.server.raft.logstore.verifier: verification checksum FAILED: " +
      "storage corruption: rangeStart=100 rangeEnd=200",
  ),
];

function syncFailure(f: Fields): Meaning {
  const service = f.message.startsWith("Syncing service") ? f.text("service") : undefined;
  const { error } = f;
  return [
    !isForWantOfLeader(error) && { ...syncFailed(error), service: service && localId(service) },
    aclRefusal(error),
  ];
}

const antiEntropy: MessageRow[] = [
  rule(
    ["Synced service", "Synced service <service...>"],
    forId("service", (service) => ({ type: "service-synced", service })),
  ).example("2026-12-25T08:08:24.339Z [INFO]  agent: Synced service: service=api-1"),
  rule(
    ["Deregistered service", "Deregistered service <service...>"],
    forId("service", (service) => ({ type: "service-deregistered", service })),
  ).example("2026-12-27T06:37:30.522Z [INFO]  agent: Deregistered service: service=shop-1"),
  rule(
    [
      "deregistered service with critical health",
      'Check "<_...>" for service "<service...>" has been critical for too long',
    ],
    forId("service", (service) => ({ type: "service-deregistered", service, expired: true })),
  ).example(
    '2019/03/04 10:00:00 [INFO] agent: Check "web-ttl" for service "web-1" has been critical for too long; deregistered service',
  ),
  rule(
    ["Synced check", "Synced check <check...>"],
    forId("check", (check) => ({ type: "check-synced", check })),
  ).example("2026-12-25T08:08:27.707Z [INFO]  agent: Synced check: check=service:api-1"),
  rule(
    ["Deregistered check", "Deregistered check <check...>"],
    forId("check", (check) => ({ type: "check-deregistered", check })),
  ).example("2025-03-04T10:00:00.000Z [INFO]  agent: Deregistered check: check=web-ttl"),
  rule("Synced node info", { type: "sync-succeeded" }).example(
    "2026-12-25T08:12:24.680Z [INFO]  agent: Synced node info",
  ),
  rule(
    ["Service in sync", "Service <service> in sync"],
    forId("service", (service) => ({ type: "service-listed", service })),
  ).example("2026-12-25T08:04:07.000Z [DEBUG] agent: Service in sync: service=metrics-1"),
  rule(
    [
      "Syncing service failed.",
      "Syncing check failed.",
      "Syncing node info failed.",
      "Deregistering service failed.",
      "Deregistering check failed.",
      "Syncing service <service> failed. <error...>",
      "Syncing check <_...> failed. <error...>",
      "Syncing node info failed. <error...>",
    ],
    syncFailure,
  ).example(
    '2026-12-25T08:11:05.220Z [WARN]  agent: Syncing node info failed.: error="rpc error making call: ' +
      'failed inserting node: Error while renaming Node ID: "ce014df9-d023-828c-a885-3189425fd678": Node ' +
      'name web-01 is reserved by node 699634fb-c0af-7744-a54b-170b7276b00e with name web-01 (10.77.22.41)"',
  ),
  rule(
    [
      "failed to sync remote state",
      "failed to sync changes",
      "failed to sync remote state: <error...>",
      "failed to sync changes: <error...>",
    ],
    syncFailure,
  ).example(
    '2026-12-25T08:12:24.316Z [ERROR] agent.anti_entropy: failed to sync remote state: error="No known Consul servers"',
  ),
  rule(["Service registration blocked by ACLs", "Service <service> registration blocked by ACLs"], (f) => [
    BLOCKED,
    forId("service", (service) => ({ type: "sync-failed", service, error: "blocked by ACLs", cause: "acl" }))(
      f,
    ) as LogEvent,
  ]).example(
    "2026-12-25T08:11:50.852Z [WARN]  agent: Service registration blocked by ACLs: service=payments-1 accessorID=",
  ),
  rule(
    [
      "Service deregistration blocked by ACLs",
      "Check registration blocked by ACLs",
      "Check deregistration blocked by ACLs",
      "Check <_...> registration blocked by ACLs",
      "Node info update blocked by ACLs",
    ],
    () => [BLOCKED, { type: "sync-failed", error: "blocked by ACLs", cause: "acl" }],
  ).example(
    "2026-12-25T08:11:50.851Z [WARN]  agent: Node info update blocked by ACLs: " +
      "node=bb6b27ec-0a4d-7c5c-0fc8-3f8029ea1183 accessorID=",
  ),
  rule("Coordinate update blocked by ACLs", BLOCKED).example(
    "2026-12-25T08:12:14.865Z [WARN]  agent: Coordinate update blocked by ACLs: accessorID=",
  ),
  rule(["Coordinate update error", "Coordinate update error: <error...>"], (f) => aclRefusal(f.error)).example(
    '2025-03-04T10:00:00.000Z [ERROR] agent: Coordinate update error: error="rpc error making call: ACL not found"',
  ),
  rule(
    ["Failed to deregister service", "Failed to deregister service <service>: <error...>"],
    forId(
      "service",
      (target, f) => /does not exist|Unknown service/i.test(f.error ?? "") && { type: "deregister-failed", target },
    ),
  ).example(
    "2026-12-25T08:03:57.261Z [WARN]  agent: Failed to deregister service: service=harvest-fe " +
      'error="Service {"harvest-fe" {}} does not exist"',
  ),
];

const checks: MessageRow[] = [
  rule(
    ["Check is now critical", "Check <check...> is now critical"],
    forId("check", (check) => ({ type: "check-result", check, status: "critical" })),
  ).example("2026-12-25T08:12:25.447Z [WARN]  agent: Check is now critical: check=service:redis-6379"),
  rule(
    ["Check is now warning", "Check <check...> is now warning"],
    forId("check", (check) => ({ type: "check-result", check, status: "warning" })),
  ).example("2025-03-04T10:00:00.000Z [WARN]  agent: Check is now warning: check=web-http"),
  rule(
    ["Check missed TTL, is now critical", "Check <check...> missed TTL, is now critical"],
    forId("check", (check) => ({
      type: "check-result",
      check,
      status: "critical",
      error: "missed its TTL",
      once: true,
    })),
  ).example(
    '{"@level":"warn","@message":"Check missed TTL, is now critical","@module":"agent",' +
      '"@timestamp":"2026-12-25T08:44:07.587166Z","check":"service:mailer-1"}',
  ),
  rule(
    ["Check status updated", "Check <check...> is passing", "Check <check...> status is now <status>"],
    forId("check", (check, f) => {
      const status = f.text("status") ?? "passing";
      return (
        (status === "passing" || status === "warning" || status === "critical") && {
          type: "check-result",
          check,
          status,
        }
      );
    }),
  ).example("2026-12-25T08:04:10.036Z [DEBUG] agent: Check status updated: check=service:metrics-1 status=passing"),
  rule(
    [
      "Check TCP connection failed",
      "Check TCP+TLS connection failed",
      "Check socket connection failed",
      "Check <check> socket connection failed: <error...>",
      "Check <check> HTTP request failed: <error...>",
    ],
    forId("check", (check, f) => ({ type: "check-result", check, status: "critical", error: f.error })),
  ).example(
    "2026-12-25T08:12:25.447Z [WARN]  agent: Check socket connection failed: check=service:redis-6379 " +
      'error="dial tcp 10.77.25.17:6379: connect: connection refused"',
  ),
  routine("Check failed but has not reached", "Check passed but has not reached", "Timed out running check").example(
    "2025-03-04T10:00:00.000Z [WARN]  agent: Timed out running check: check=web-script timeout=30s",
  ),
];

const DEREGISTER = /^\/v1\/agent\/(?:service|check)\/deregister\/([^?]+)/;

const http: MessageRow[] = [
  rule(["Request finished", "Request <method> <url> (<latency>)"], (f) => {
    if (f.startsWith("url", /^\/v1\/agent\/service\/register/)) return { type: "register-call", what: "service" };
    if (f.startsWith("url", /^\/v1\/agent\/check\/register/)) return { type: "register-call", what: "check" };
    if (f.startsWith("latency", UNDER_A_SECOND)) return undefined;
    // Blocking queries and streams are slow on purpose.
    if (/index=|wait=|hash=|monitor|pprof|snapshot|leave|metrics\/stream/.test(f.text("url") ?? "")) return undefined;
    const took = f.duration("latency") ?? 0;
    return took > 1000 && { type: "slow-request", took };
  }).example(
    "2026-12-25T08:04:53.066Z [DEBUG] agent.http: Request finished: method=PUT " +
      "url=/v1/agent/check/register from=127.0.0.1:59240 latency=2.253709ms",
  ),
  rule(["Request error", "Request <method> <url>, error: <error...>"], (f) => {
    const isUnknown = /Unknown (?:service|check)|does not exist/i.test(f.error ?? "");
    const target = isUnknown && DEREGISTER.exec(f.text("url") ?? "")?.[1];
    return target && { type: "deregister-failed", target };
  }).example(
    "2025-03-04T10:00:00.000Z [ERROR] agent.http: Request error: method=PUT " +
      'url=/v1/agent/service/deregister/web-1 error="Unknown service \\"web-1\\""',
  ),
];

export const consulMessages: MessageTable = {
  name: "consul",
  rules: [...lifecycle, ...cluster, ...antiEntropy, ...checks, ...http],
};
