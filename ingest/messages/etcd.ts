// Each row has zap's wording first, then capnslog's.
import { hostOf, isLoopback } from "../addresses.js";
import type { LogEvent, Member, Ref } from "../events.js";
import type { Fields } from "../formats/fields.js";
import { headless, routine, rule, type Meaning, type MessageTable, type Rule } from "./rule.js";
import { etcdMember, firstUrl, peerFailure, refusedCertificate, tlsRefusal } from "./values.js";

function forMember(keys: string[], read: (peer: Ref, f: Fields) => Meaning) {
  return (f: Fields): Meaning => {
    const peer = etcdMember(f.text(...keys));
    return peer && read(peer, f);
  };
}

function ownIdentity(f: Fields): LogEvent {
  const name = f.text("name") ?? /Name:(\S+)/.exec(f.text("local-member-attributes") ?? "")?.[1];
  const urls = f.text("initial-advertise-peer-urls", "advertise-peer-urls");
  return {
    type: "identity",
    // Every member that was given no name is called "default".
    self: {
      id: f.text("local-member-id"),
      name: name === "default" ? undefined : name,
      address: urls && firstUrl(urls),
    },
    clusterId: f.text("cluster-id"),
    version: f.text("etcd-version"),
    server: true,
  };
}

function initialCluster(f: Fields): LogEvent | undefined {
  const members = [...(f.text("initial-cluster") ?? "").matchAll(/([^,=]{1,200})=([^,]+)/g)]
    .filter(([, name]) => name !== "default")
    .map(([, name, url]): Member => ({ name, address: firstUrl(url!) }));
  return members.length > 0 ? { type: "peers-named", members, servers: true } : undefined;
}

const lifecycle: Rule[] = [
  rule("Running: ", { type: "process-started", stage: 0 }),
  rule(["starting an etcd server", "etcd Version: <etcd-version>"], (f) => [
    { type: "process-started", stage: 1 },
    ownIdentity(f),
    initialCluster(f),
    f.text("initial-cluster-state") === "existing" && { type: "cluster-exists" },
  ]),
  rule(
    [
      "name = <name>",
      "initial advertise peer URLs = <advertise-peer-urls>",
      "closing etcd server",
      "now serving peer/client/metrics",
    ],
    ownIdentity,
  ),
  rule("initial cluster = <initial-cluster>", initialCluster),
  rule(["starting local member", "starting member <local-member-id> in cluster <cluster-id>"], (f) => [
    { type: "process-started", stage: 2 },
    ownIdentity(f),
    { type: "raft-started", fresh: true },
  ]),
  rule(
    [
      "restarting local member",
      "forcing restart member",
      "restarting member <local-member-id> in cluster <cluster-id> at",
      "forcing restart of member <local-member-id> in cluster <cluster-id> at",
    ],
    (f) => [{ type: "process-started", stage: 2 }, ownIdentity(f)],
  ),
  rule(
    [
      "published local member to cluster through raft",
      "published {Name:<name> ClientURLs:<_...>} to cluster <cluster-id>",
    ],
    (f) => [ownIdentity(f), { type: "write-committed" }],
  ),
  rule(["failed to publish local member to cluster through raft", "publish error"], (f) => [
    f.text("local-member-id") && ownIdentity(f),
    { type: "leader-missing" },
  ]),
  rule(["received signal; shutting down", "received <_> signal, shutting down"], {
    type: "process-stopping",
    reason: "signal",
  }),
  rule(["data-dir used by this member must be removed", "the data-dir used by this member must be removed"], {
    type: "process-stopping",
    reason: "removed",
  }),
  rule("leadership transfer starting", (f) => ({
    type: "leadership-transfer",
    peer: etcdMember(f.text("transferee-member-id")),
  })),
  headless(["go.etcd.io/etcd/", "github.com/coreos/etcd/"], () => undefined),
  routine(
    "ready to serve client requests",
    "leadership transfer failed",
    "discarding uncommitted WAL entries",
    "server error",
  ),
  routine("rejecting member", "not enough started members", "reconfigure breaks active quorum", "promote member"),
  routine("closed etcd server", "skipped leadership transfer", "leadership transfer finished", "simple token is not"),
];

function addedMember(f: Fields, keys: string[], urlKeys: string[]): Meaning {
  const peer = etcdMember(f.text(...keys), f.text(...urlKeys));
  const learner = f.text("added-peer-is-learner") === "true";
  return [{ type: "identity", clusterId: f.text("cluster-id") }, peer && { type: "member-added", peer, learner }];
}

const membership: Rule[] = [
  rule(
    [
      "added member",
      "recovered/added member from store",
      "added member <id> [<urls...>] to cluster <cluster-id>",
      "added local member <id> [<urls...>] to cluster <cluster-id>",
    ],
    (f) =>
      addedMember(
        f,
        ["id", "added-peer-id", "recovered-remote-peer-id"],
        ["urls", "added-peer-peer-urls", "recovered-remote-peer-urls"],
      ),
  ),
  rule(
    [
      "added remote peer",
      "updated member",
      "updated member <id> [<urls...>] in cluster",
      "update member <id> [<urls...>] in cluster",
    ],
    (f) => {
      const urls = f.text("urls", "remote-peer-urls", "updated-remote-peer-urls");
      const peer = etcdMember(f.text("id", "remote-peer-id", "updated-remote-peer-id"), urls);
      return peer && { type: "peers-named", members: [peer], servers: true };
    },
  ),
  rule(
    ["removed member", "removed member <id> from cluster"],
    forMember(["id", "removed-remote-peer-id"], (peer) => ({ type: "member-removed", peer })),
  ),
  rule(
    [
      "failed to find remote peer in cluster",
      "rejected Raft message from removed member",
      "rejected stream from remote peer because it was removed",
      "failed to find member <id> in cluster",
      "reject message from removed member <id>",
      "rejected the stream from peer <id> since it was removed",
    ],
    forMember(["id", "remote-peer-id-from", "removed-member-id"], (peer) => ({ type: "stranger-refused", peer })),
  ),
  rule(
    ["ignored streaming request; ID mismatch", "streaming request ignored (ID mismatch got <id> want"],
    forMember(["id", "remote-peer-id-header"], (peer) => ({ type: "peer-replaced", peer })),
  ),
  rule(
    [
      "request cluster ID mismatch",
      "request sent was ignored by remote peer due to cluster ID mismatch",
      "request sent was ignored due to cluster ID mismatch",
      "request cluster ID mismatch (got <theirs> want <ours>)",

      "request sent was ignored (cluster ID mismatch: <_>[<id>]=<theirs>, local=<ours>)",
    ],
    (f) => ({
      type: "cluster-mismatch",
      peer: etcdMember(f.text("id", "remote-peer-id", "remote-peer-server-name")),
      ownCluster: f.text("ours", "local-member-cluster-id"),
      peerCluster: f.text("theirs", "remote-peer-cluster-id"),
    }),
  ),
];

function slowRequest(f: Fields): Meaning {
  const took = f.duration("took") ?? 0;
  return took > 1000 && { type: "slow-request", took };
}

const storage: Rule[] = [
  rule(["slow fdatasync", "sync duration of <took>, expected"], (f) => ({
    type: "slow-sync",
    took: f.duration("took") ?? 1000,
  })),
  rule(
    [
      "leader failed to send out heartbeat on time",
      "failed to send out heartbeat on time (exceeded the <_> timeout for <exceeded-duration>",
      "failed to send out heartbeat on time (deadline exceeded for <exceeded-duration>",
    ],
    (f) => [{ type: "leading" }, { type: "stalled", by: f.duration("exceeded-duration") }],
  ),
  rule(
    [
      "apply request took too long",
      "apply entries took too long [<took> for",
      'request "<_...> took too long (<took>) to execute',
      'read-only range request "<_...> took too long (<took>) to execute',
    ],
    slowRequest,
  ),
  rule("timed out waiting for read index response", { type: "slow-request" }),
  rule(["serving /health false; no leader", "/health error; no leader"], { type: "leader-missing" }),
  rule(["defragmenting", "starting to defragment", "starting defragment"], { type: "defragmentation", done: false }),
  rule(["finished defragmenting", "finished defragment"], { type: "defragmentation", done: true }),
  rule(["message exceeded backend quota", "applying raft message exceeded backend quota"], {
    type: "storage-full",
    limit: "quota",
  }),
  rule(
    [
      "alarm raised",
      "alarm <alarm> raised by peer <from>",
      "serving /health false due to an alarm",
      "/health error due to an alarm <alarm...>",
    ],
    (f) => {
      const peer = etcdMember(f.text("from"));
      if (f.text("alarm")?.includes("CORRUPT"))
        return { type: "corruption", error: "the CORRUPT alarm is raised", peer };
      return f.text("alarm")?.includes("NOSPACE") && { type: "storage-full", limit: "quota", peer };
    },
  ),
  rule("alarm disarmed", { type: "storage-freed" }),
  rule(
    [
      "failed to read WAL, cannot be repaired",
      "failed to repair WAL",
      "failed to recover v3 backend from snapshot",
      "snap file is corrupt",
      "found different hash values from remote peer",
      "found hash mismatch",
      "same compact revision then hashes must match",
      "failed compaction hash check",
      "Detected compaction hash mismatch",
      "read wal error (<error...>) and cannot be repaired",
      "WAL error (<error...>) cannot be repaired",
      "recovering backend from snapshot error: <error...>",
      "recovered store from snapshot error: <error...>",
      "renamed to a broken snap file",
      "mismatched hashes",
    ],
    (f) => ({ type: "corruption", error: f.error ?? f.message }),
  ),
  routine(
    "repaired WAL",
    "server is likely overloaded",
    "waiting for ReadIndex response",
    "ignored out-of-date read index",
  ),
  routine(
    "finished scheduled compaction",
    "sent database snapshot",
    "applying snapshot",
    "applied snapshot",
    "db file is flocked",
  ),
  routine(
    "failed to revoke",
    "failed to apply request",
    "request stats",
    "cannot get the version",
    "failed to get version",
  ),
];

const PEER_ID = ["id", "remote-peer-id", "peer-id", "remote-member-id"];

const transport: Rule[] = [
  rule(
    ["peer became active", "peer <id> became active", "the connection with <id> became active"],
    forMember(PEER_ID, (peer) => ({ type: "peer-reached", peer })),
  ),
  rule(
    ["established TCP streaming connection with remote peer", "established a TCP streaming connection with peer <id> "],
    // The writing side only shows that the peer can call us.
    forMember(
      PEER_ID,
      (peer, f) => (f.message.endsWith("reader)") || f.text("stream-reader-type")) && { type: "peer-reached", peer },
    ),
  ),
  rule(
    [
      "peer became inactive",
      "prober detected unhealthy status",
      "failed to reach the peer URL",
      "peer <id> became inactive",
      "the connection with <id> became inactive",
      "the connection to peer <id> is unhealthy",
      "health check for peer <id> could not connect: <error...>",
      "health check for peer <id> failed",
      "failed to reach the peerURL(<_>) of member <id> (<error...>",
      "failed to dial <id> on stream <_...> (<error...>",
      "failed to write <id> on <_...> (<error...>",
    ],
    forMember(PEER_ID, (peer, f) => peerFailure(peer, "probe", f.error?.replace(/ \(prober .*$|\)$/, ""))),
  ),
  rule(
    ["prober found high clock drift", "the clock difference against peer <id> is too high [<clock-drift> "],
    forMember(PEER_ID, (peer, f) => ({
      type: "clock-drift",
      peer,
      drift: f.duration("clock-drift") ?? 1000,
      roundTrip: f.duration("rtt"),
    })),
  ),
  rule(
    ["sending database snapshot", "start to send database snapshot [index: <_>, to <id>, "],
    forMember(PEER_ID, (peer) => [{ type: "leading" }, { type: "snapshot-sent", peer }]),
  ),
  rule(
    ["failed to send database snapshot", "database snapshot [index: <_>, to: <id>] failed to be sent out (<error...>"],
    forMember(PEER_ID, (peer, f) =>
      f.error?.includes("dial tcp")
        ? peerFailure(peer, "replication", f.error)
        : { type: "snapshot-sent", peer, failed: true, error: f.error },
    ),
  ),
  rule(["rejected connection", 'rejected connection from "<remote-addr>" (error "<error...>", ServerName'], (f) => {
    const address = f.text("remote-addr");
    if (!address || !refusedCertificate(f.error)) return undefined;
    // An expired certificate was once trusted, so its owner is no stranger.
    if (f.error?.includes("certificate has expired") && isLoopback(hostOf(address)))
      return tlsRefusal(f.error, undefined);
    if (f.message.includes("client endpoint")) return undefined;
    return tlsRefusal(f.error, { address }, !f.message.includes("peer endpoint"));
  }),
  rule("sending merged snapshot", (f) => ({ type: "identity", self: etcdMember(f.text("from")) })),
  routine(
    "lost TCP streaming connection",
    "lost the TCP streaming connection",
    "closed TCP streaming",
    "stopped TCP streaming",
  ),
  routine(
    "closed an existing TCP streaming",
    "failed to read <_> on stream",
    "dropped internal Raft message",
    "dropped internal raft message",
  ),
];

export const etcd: MessageTable = {
  name: "etcd",
  systems: ["etcd"],
  rules: [...lifecycle, ...membership, ...storage, ...transport],
};
