// serf and memberlist, and the server handling that Consul and Nomad build on them.
import type { EventOf, LogEvent, Ref } from "../events.js";
import type { Fields } from "../formats/fields.js";
import { headless, routine, rule, type MessageTable, type MessageRow, type Rule } from "./rule.js";
import { peerFailure, server } from "./values.js";

function status(wording: string, status: EventOf<"member-status">["status"]): Rule {
  return rule(wording, (f) => ({
    type: "member-status",
    peer: { name: f.text("name"), address: f.text("address") },
    status,
    pool: f.logger.endsWith(".wan") ? "wan" : f.logger.endsWith(".lan") ? "lan" : undefined,
  }));
}

const WRONG_KEY =
  /installed keys could decrypt|encryption is not configured|remote state is not encrypted|Encryption is enabled but/i;

function wrongKey(f: Fields, refused: "self" | "peer", address: string | undefined): LogEvent | false {
  const error = f.error ?? f.message;
  const peer = address ? { address } : undefined;
  return WRONG_KEY.test(error) && { type: "auth-refused", mechanism: "gossip-key", refused, peer, error };
}

/** Consul and Nomad print a whole gossip member as `{name ip port map[tags…] …}`. */
function gossipMember(text: string | undefined): Ref | undefined {
  const match = /^\{(\S+) (\S+) /.exec(text ?? "");
  if (match) return { name: match[1], address: match[2] };
  const name = /"Name":"([^"]+)"/.exec(text ?? "")?.[1];
  return name ? { name } : undefined;
}

function conflict(f: Fields, ...keys: string[]): LogEvent {
  const name = f.text("name");
  const claimants = keys.flatMap((key) => f.text(key) ?? []);
  return { type: "node-conflict", peer: name ? { name } : undefined, over: "name", claimants };
}

/** Nomad says it of federated regions too, where each may have such a server. Its names end in the region. */
function bootstrapConflict(f: Fields): LogEvent | false {
  const [joining, existing] = [f.text("joining_peer"), f.text("existing_peer")].map((name) => name?.split(".").at(-1));
  const names = [f.text("node_to_add", "joining_peer"), f.text("other", "existing_peer")];
  const members = names.flatMap((name) => (name ? { name } : []));
  return (!joining || !existing || joining === existing) && { type: "bootstrap-conflict", members };
}

const membership: MessageRow[] = [
  status("EventMemberJoin: <name> <address>", "alive").example(
    "2026-12-25T08:09:20.630Z [INFO]  agent.server.serf.lan: serf: EventMemberJoin: c1 10.77.15.7",
  ),
  status("EventMemberFailed: <name> <address>", "failed").example(
    "2026-12-27T06:10:08.403Z [INFO]  nomad: serf: EventMemberFailed: nomad-s4.global 10.77.176.18",
  ),
  status("EventMemberLeave: <name> <address>", "left").example(
    "2026-12-25T08:05:22.928Z [INFO]  agent.server.serf.lan: serf: EventMemberLeave: server-b 10.77.11.5",
  ),
  status("EventMemberLeave (forced): <name> <address>", "forced-out").example(
    "2026-12-27T06:10:16.436Z [INFO]  nomad: serf: EventMemberLeave (forced): nomad-s2.global 10.77.176.16",
  ),
  status("EventMemberReap: <name>", "forgotten").example(
    "2025-03-04T10:00:00.000Z [INFO]  agent.server.serf.lan: serf: EventMemberReap: web-1",
  ),
  status("EventMemberReap (forced): <name> <address>", "forgotten").example(
    "2025-03-04T10:00:00.000Z [INFO]  agent.server.serf.lan: serf: EventMemberReap (forced): web-1 10.0.0.9",
  ),
  status("attempting reconnect to <name> <address>", "failed").example(
    "2026-12-27T06:10:18.401Z [INFO]  nomad: serf: attempting reconnect to nomad-s4.global 10.77.176.18:4648",
  ),
  rule(["Refuting a suspect message (from: <name>)", "Refuting a dead message (from: <name>)"], (f) => ({
    type: "suspicion-refuted",
    peer: { name: f.text("name") },
  })).example("2026-12-25T08:14:55.648Z [WARN]  nomad: memberlist: Refuting a suspect message (from: nomad-c.global)"),
  rule("Shutdown without a Leave", { type: "process-stopping", reason: "signal" }).example(
    "2026-12-27T06:08:35.883Z [WARN]  nomad: serf: Shutdown without a Leave",
  ),
  rule("Name conflict for '<name>' both <old> and <new> are claiming", (f) => conflict(f, "old", "new")).example(
    "2026-12-25T08:11:04.567Z [WARN]  agent.server.serf.lan: serf: Name conflict for 'web-01' both " +
      "10.77.22.41:8301 and 10.77.22.42:8301 are claiming",
  ),
  rule("Conflicting address for <name>. Mine: <old> Theirs: <new>", (f) => conflict(f, "old", "new")).example(
    "2026-12-25T08:11:04.567Z [ERROR] agent.server.memberlist.lan: memberlist: Conflicting address for " +
      "web-01. Mine: 10.77.22.41:8301 Theirs: 10.77.22.42:8301 Old state: 0",
  ),
  rule("Node name conflicts with another node at <old>. ", (f) => conflict(f, "old")).example(
    "2026-12-25T08:11:04.568Z [ERROR] agent.client.serf.lan: serf: Node name conflicts with another node " +
      "at 10.77.22.41:8301. Names must be unique! (Resolution enabled: true)",
  ),
  rule("minority in name conflict resolution", {
    type: "node-conflict",
    over: "name",
    claimants: [],
    proven: true,
  }).example(
    "2026-12-25T08:11:07.769Z [WARN]  agent.client.serf.lan: serf: minority in name conflict resolution, quiting [0 / 3]",
  ),
  rule(["Decrypt packet failed: <error...> from=<from>", "failed to receive: <error...> from=<from>"], (f) =>
    wrongKey(f, "peer", f.text("from")),
  ).example(
    '{"@level":"error","@message":"memberlist: failed to receive: No installed keys could decrypt the ' +
      'message from=10.77.23.63:56094","@module":"agent.server.memberlist.lan","@timestamp":"2026-12-25T08:11:37.747890Z"}',
  ),
  rule("Push/Pull with <name> failed: <error...>", (f) => {
    const refusal = wrongKey(f, "self", undefined);
    return refusal && { ...refusal, peer: { name: f.text("name") } };
  }).example(
    "2025-03-04T10:00:00.000Z [ERROR] agent.server.memberlist.lan: memberlist: Push/Pull with web-1 " +
      "failed: No installed keys could decrypt the message",
  ),
  rule(["(LAN) couldn't join", "(LAN) joined", "join failed", "Join failed", "Join LAN failed"], (f) =>
    wrongKey(f, "self", undefined),
  ).example(
    '{"@level":"warn","@message":"(LAN) couldn\'t join","@module":"agent",' +
      '"@timestamp":"2026-12-25T08:11:37.749910Z","error":"3 errors occurred:\\n\\t* Failed to join ' +
      "10.77.23.11: No installed keys could decrypt the message\\n\\t* Failed to join 10.77.23.12: No " +
      'installed keys could decrypt the message\\n\\t* Failed to join 10.77.23.13: No installed keys could decrypt the message\\n\\n"}',
  ),
  headless("* Failed to join <address>: <error...>", (f) => wrongKey(f, "self", f.text("address"))).example(
    "* Failed to join 10.0.0.2:8301: No installed keys could decrypt the message",
  ),
  rule("handler queue full", { type: "stalled" }).example(
    "2025-03-04T10:00:00.000Z [WARN]  agent.server.memberlist.lan: memberlist: handler queue full, " +
      "dropping message (4) from=10.0.0.9:8301",
  ),
  // These give a member's old address, which a raft configuration may still hold.
  rule(
    [
      "Attempting re-join to previously known node: <name>: <address>",
      "Updating address for left or failed node <name> from <address> ",
    ],
    (f) => {
      const address = f.text("address");
      return !address?.endsWith(":8302") && { type: "peers-named", members: [{ name: f.text("name"), address }] };
    },
  ).example(
    "2026-12-27T06:08:37.007Z [INFO]  nomad: serf: Attempting re-join to previously known node: nomad-c.global: 10.77.178.18:4648",
  ),
  routine("Re-joined to", "Updating address for").example(
    "2026-12-27T06:08:37.010Z [INFO]  nomad: serf: Re-joined to previously known node: nomad-c.global: 10.77.178.18:4648",
  ),
  rule("Suspect <name> has failed", (f) => {
    const name = f.text("name");
    return name && !f.logger.endsWith(".wan") && { type: "member-suspected", peer: { name } };
  }).example(
    "2026-12-27T06:09:58.434Z [INFO]  nomad: memberlist: Suspect nomad-s1.global has failed, no acks received",
  ),
  routine("EventMemberUpdate", "Marking <_> as failed", "Refuting an alive message").example(
    "2026-12-25T08:11:52.741Z [INFO]  agent.server.serf.lan: serf: EventMemberUpdate: pay-01",
  ),
  rule("Was able to connect to <member> ", (f) => {
    const name = f.text("member");
    return name && { type: "udp-blocked", peer: { name } };
  }).example(
    "2026-12-25T08:14:55.662Z [WARN]  nomad: memberlist: Was able to connect to nomad-b.global over TCP " +
      "but UDP probes failed, network may be misconfigured",
  ),
  routine("Failed fallback", "Failed to re-join any", "Got ping for unexpected node").example(
    "2026-12-25T08:02:19.990Z [WARN]  agent.server.serf.wan: serf: Failed to re-join any previously known node",
  ),
  routine(
    "keepalive failed",
    "Join cluster failed, will retry",
    "Failed push/pull merge",
    "ignoring alive message",
  ).example("2026/12/25 08:08:14 [ERR] yamux: keepalive failed: i/o deadline reached"),
];

const serverHandling: MessageRow[] = [
  // It is in Nomad's banner, but too common to show which system is writing.
  headless(
    "Version: <version>",
    (f) => /^\d/.test(f.text("version") ?? "") && { type: "identity", version: f.text("version") },
  ).example("Version: 1.11.3"),
  rule(
    [
      "Adding LAN server",
      "Updating LAN server",
      "adding server",
      "server event",
      "Adding LAN server <server...>",
      "adding server <server...>",
    ],
    (f) => {
      const text = f.text("server");
      const peer = text ? server(text) : { name: f.text("name"), address: f.text("addr") };
      // Nomad's datacenters are not clusters: its servers share one raft across them.
      const datacenter = f.logger.startsWith("nomad") ? undefined : /\(DC: ([^)]+)\)/.exec(text ?? "")?.[1];
      return peer?.name !== undefined && { type: "peers-named", members: [peer], servers: true, datacenter };
    },
  ).example("2026-12-25T08:13:25.703Z [INFO]  nomad: adding server: name=nomad-1.global addr=10.77.33.10:4647 dc=dc1"),
  rule(
    [
      "Found expected number of peers, attempting bootstrap",
      "found expected number of peers, attempting to bootstrap",
      "Found expected number of peers, attempting bootstrap: <peers>",
      "Found expected number of peers (<peers...>), attempting to bootstrap",
    ],
    (f) => {
      const addresses = f
        .text("peers")
        ?.replace(/^peers=/, "")
        .match(/(?<![\w.:[\]-])[\w.:[\]-]+:\d+/g);
      const members = addresses?.map((address) => ({ address, voter: true }));
      return members && { type: "configuration", members, basis: "bootstrap" };
    },
  ).example(
    "2026-12-25T08:09:20.641Z [INFO]  agent.server: Found expected number of peers, attempting bootstrap: " +
      "peers=10.77.15.7:8300,10.77.15.8:8300,10.77.15.9:8300",
  ),
  rule(["Existing Raft peers reported by", "disabling bootstrap mode because existing Raft peers", "Raft data found"], {
    type: "cluster-exists",
  }).example("2026-12-25T08:02:19.992Z [INFO]  agent.server: Raft data found, disabling bootstrap mode"),
  rule(
    [
      "Member has a conflicting expect value",
      "peer has a conflicting expect value",
      "Member has bootstrap mode. Expect disabled",
      "peer has bootstrap mode. Expect disabled",
      "Member <member...> has a conflicting expect value",
      "peer <member...> has a conflicting expect value",
    ],
    (f) => ({ type: "bootstrap-waiting", conflict: true, peer: gossipMember(f.text("member")) }),
  ).example(
    "2025-03-04T10:00:00.000Z [ERROR] agent.server: Member has bootstrap mode. Expect disabled.: " +
      'member="{server-2 10.0.0.2 8301 map[bootstrap:1] alive 1 5 2 2 5 4}"',
  ),
  rule(["Failed to confirm peer status", "failed to confirm peer status"], { type: "bootstrap-waiting" }).example(
    "2025-03-04T10:00:00.000Z [ERROR] agent.server: Failed to confirm peer status for server (will " +
      "retry).: server=server-2 retry_interval=1s error=EOF",
  ),
  rule(
    [
      "Two nodes are in bootstrap mode",
      "skipping adding Raft peer because an existing peer is in bootstrap mode",
      "'<node_to_add>' and '<other>' are both in bootstrap mode",
    ],
    bootstrapConflict,
  ).example(
    "2026-12-25T08:10:06.765Z [ERROR] agent.server: Two nodes are in bootstrap mode. Only one node should " +
      "be in bootstrap mode, not adding Raft peer.: node_to_add=node-a other=node-b",
  ),
  rule(
    [
      "error getting server health",
      "failed retrieving server health",
      'error getting server health from "<server>": <error...>',
    ],
    (f) => {
      const name = f.text("server");
      // A poll has a one-second budget, which a busy server can miss while raft is well.
      return name && !f.error?.includes("context deadline") && peerFailure({ name }, "probe", f.error);
    },
  ).example(
    "2026-12-25T08:14:50.665Z [WARN]  nomad.stats_fetcher: error getting server health: " +
      'server=nomad-a.global error="rpc error: EOF"',
  ),
  rule("requesting shutdown", { type: "process-stopping", reason: "signal" }).example(
    "2026-12-25T08:06:11.160Z [INFO]  agent: Requesting shutdown",
  ),
  rule("server starting leave", { type: "process-stopping", reason: "leave" }).example(
    "2026-12-25T08:05:57.862Z [INFO]  agent.server: server starting leave",
  ),
  routine(
    "removed server",
    "will not remove server",
    "failed to wait for barrier",
    "failed to reconcile",
    "shutdown complete",
  ).example("2026-12-25T08:06:11.161Z [INFO]  agent: shutdown complete"),
  routine(
    "Removing LAN server",
    "removing server",
    "Failed to reconcile current state",
    "Error when computing next state",
  ).example("2026-12-27T06:10:16.040Z [INFO]  nomad: removing server by ID: id=eb54dc96-c2bc-8079-48ab-540918977b4e"),
];

export const gossipMessages: MessageTable = {
  name: "gossip",
  rules: [...membership, ...serverHandling],
};
