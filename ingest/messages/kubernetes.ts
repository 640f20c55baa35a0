import { hostOf } from "../addresses.js";
import type { LogEvent } from "../events.js";
import { parseDuration, type Fields } from "../formats/fields.js";
import { routine, rule, type Meaning, type MessageTable, type MessageRow, type Rule } from "./rule.js";
import { firstUrl, tlsRefusal } from "./values.js";

function nodeStatus(name: string | undefined, reason: string | undefined): LogEvent | undefined {
  const status = reason === "NodeNotReady" ? "down" : reason === "NodeReady" ? "up" : undefined;
  return name && status ? { type: "node-status", peer: { name: name.replace(/^\//, "") }, status } : undefined;
}

/** Several of these processes can share a machine, so their starts set a phase and count as no node's restart. */
function starting(wordings: string | string[], component?: string): Rule {
  return rule(wordings, (f) => {
    const version = f.text("version", "kubeletVersion");
    return [{ type: "process-phase", phase: "starting" }, version && { type: "identity", version, component }];
  });
}

/** k3s and RKE2 list the members as `name=URL`, and then what they expected to find. */
function notListed({ message }: Fields): Meaning {
  const [, found = "", name, own] =
    /etcd cluster\. Found \[([^\]]*)\], expect: ([^\s=]+)=([^\s"]+)/.exec(message) ?? [];
  const listed = found.split(" ").find((member) => member.startsWith(`${name}=`));
  if (!listed || !own) return undefined;
  const [listedAs = "", actual = ""] = [listed.slice(listed.indexOf("=") + 1), own].map((url) => hostOf(firstUrl(url)));
  return listedAs !== actual && { type: "own-address-changed", listedAs, actual };
}

const lifecycle: MessageRow[] = [
  starting("Version: v<version>").example("I1225 05:04:45.414672   14894 server.go:150] Version: v1.34.3"),
  starting("Starting Kubernetes Scheduler", "scheduler").example(
    'I1227 06:08:25.860469    6424 server.go:175] "Starting Kubernetes Scheduler" version="v1.34.3"',
  ),
  starting('Starting" version=', "controller manager").example(
    'I1227 06:08:25.701572    6423 controllermanager.go:191] "Starting" version="v1.34.3"',
  ),
  starting(["Kubelet version", "Client rotation is on"], "kubelet").example(
    'I0304 10:00:00.000000       1 server.go:529] "Kubelet version" kubeletVersion="v1.34.3"',
  ),
  // systemd says "Started kubelet" too, as soon as it has run the program.
  rule(["Caches are synced", "Started kubelet"], (f) => ({
    type: "process-phase",
    phase: f.logger === "systemd" ? "starting" : "ready",
  })).example('I1225 05:04:48.309500   14894 shared_informer.go:356] "Caches are synced"'),
  rule(["Stopped listening on", "Shutting down kubernetes service endpoint reconciler", "[graceful-termination]"], {
    type: "process-phase",
    phase: "stopping",
  }).example("I1227 06:09:13.164807    6424 secure_serving.go:259] Stopped listening on [::]:10259"),
];

const leases: MessageRow[] = [
  rule(["Successfully acquired lease", "successfully acquired lease <lock>"], (f) => ({
    type: "lease",
    lock: f.text("lock"),
    state: "acquired",
  })).example(
    "I1225 05:04:53.585657   15045 leaderelection.go:271] successfully acquired lease kube-system/kube-scheduler",
  ),
  rule(
    ["Failed to renew lease", "failed to renew lease <lock>: <error...>"],
    // A process that is stopping cancels its own renewal.
    (f) =>
      f.error?.endsWith("context canceled") !== true && {
        type: "lease",
        lock: f.text("lock"),
        state: "lost",
        error: f.error,
      },
  ).example(
    "I1227 06:09:08.162687    6424 leaderelection.go:297] failed to renew lease " +
      "kube-system/kube-scheduler: context deadline exceeded",
  ),
  rule(["leaderelection lost", "leader election lost"], { type: "lease", state: "lost" }).example(
    "F1225 05:03:53.391739   12192 server.go:257] leaderelection lost",
  ),
  rule(["Requested to terminate", "Received SIGTERM", "Received signal"], {
    type: "process-stopping",
    reason: "signal",
  }).example('I0304 10:00:00.000000       1 server.go:214] "Requested to terminate, exiting"'),
  routine(
    "attempting to acquire leader lease",
    "error retrieving resource lock",
    "Error retrieving lease lock",
    "Failed to update lock",
  ).example(
    "E1225 05:03:44.347966   12191 leaderelection.go:367] Failed to update lock: etcdserver: request timed out",
  ),
];

const nodes: MessageRow[] = [
  rule(
    ["Failed to test data store connection: this server", "Failed to test etcd connection: this server"],
    notListed,
  ).example(
    'time="2025-03-04T10:00:00Z" level=info msg="Failed to test data store connection: this server is a not a member ' +
      'of the etcd cluster. Found [cp-1-5b1c=https://10.0.0.1:2380], expect: cp-1-5b1c=10.0.0.7"',
  ),
  rule("Event occurred", (f) => f.text("kind") === "Node" && nodeStatus(f.text("object"), f.text("reason"))).example(
    'I0304 10:00:00.000000       1 event.go:307] "Event occurred" object="worker-1" kind="Node" ' +
      'apiVersion="v1" type="Normal" reason="NodeNotReady"',
  ),
  rule(`Event(v1.ObjectReference{Kind:"Node", Namespace:"<_>", Name:"<node>"<_...> reason: '<reason>'`, (f) =>
    nodeStatus(f.text("node"), f.text("reason")),
  ).example(
    'I0304 10:00:00.000000       1 event.go:291] Event(v1.ObjectReference{Kind:"Node", Namespace:"", ' +
      'Name:"worker-1", UID:"", APIVersion:"v1"}): type: \'Normal\' reason: \'NodeNotReady\' Node worker-1 status is now: NodeNotReady',
  ),
  rule(
    [
      "Recording status change event message for node",
      "Recording status change <status> event message for node <node>",
    ],
    (f) => nodeStatus(f.text("node"), f.text("status")),
  ).example(
    'I0304 10:00:00.000000       1 controller_utils.go:173] "Recording status change event message for ' +
      'node" status="NodeNotReady" node="worker-1"',
  ),
  rule(
    [
      "Node hasn't been updated",
      "Node is unresponsive",
      "node <node> hasn't been updated for",
      "Node <node> is unresponsive",
    ],
    (f) => nodeStatus(f.text("node"), "NodeNotReady"),
  ).example(
    'I0304 10:00:00.000000       1 node_lifecycle_controller.go:1011] "Node hasn\'t been updated" node="worker-1" duration="45.01s"',
  ),
  rule(["Node is healthy again", "Node <node> is healthy again"], (f) =>
    nodeStatus(f.text("node"), "NodeReady"),
  ).example(
    'I0304 10:00:00.000000       1 node_lifecycle_controller.go:807] "Node is healthy again, removed all taints" node="worker-1"',
  ),
  rule(["Successfully registered node", "Attempting to register node", "Successfully registered node <node>"], (f) => {
    const name = f.text("node");
    return [
      name && { type: "identity", self: { name } },
      f.message.startsWith("Success") && { type: "cluster-joined" },
    ];
  }).example('I0304 10:00:00.000000       1 kubelet_node_status.go:76] "Successfully registered node" node="worker-1"'),
  rule("Fast updating node status as it just became ready", { type: "node-status", status: "up" }).example(
    'I0304 10:00:00.000000       1 kubelet_node_status.go:497] "Fast updating node status as it just became ready"',
  ),
  rule(["Eviction manager: attempting to reclaim", "Eviction manager: must evict pod(s) to reclaim"], (f) => {
    if (/ephemeral-storage|nodefs|imagefs|inodes/.test(f.message)) return { type: "storage-full", limit: "pressure" };
    return f.message.includes("memory") && { type: "resource-exhausted", resource: "memory" };
  }).example(
    'I0304 10:00:00.000000       1 eviction_manager.go:369] "Eviction manager: attempting to reclaim" ' +
      'resourceName="ephemeral-storage"',
  ),
  rule("Eviction manager: able to reduce", { type: "pressure-ended" }).example(
    'I0304 10:00:00.000000       1 eviction_manager.go:376] "Eviction manager: able to reduce resource ' +
      'pressure without evicting pods."',
  ),
  rule(
    "Recording event message for node",
    (f) => f.text("event") === "NodeHasNoDiskPressure" && { type: "pressure-ended" },
  ).example(
    'I0304 10:00:00.000000       1 kubelet_node_status.go:669] "Recording event message for node" ' +
      'node="worker-1" event="NodeHasNoDiskPressure"',
  ),
  rule("Node became not ready", { type: "node-status", status: "unready" }).example(
    'I0304 10:00:00.000000       1 setters.go:602] "Node became not ready" condition={"type":"Ready",' +
      '"status":"False","reason":"KubeletNotReady"}',
  ),
  rule(
    [
      "Error updating node status, will retry",
      "Unable to update node status",
      "Failed to ensure lease exists",
      "failed to ensure node lease exists",
      "failed to update node lease",
      "Failed to update lease",
    ],
    (f) => {
      const error = f.error ?? f.message;
      const name = /(?:kube-node-lease\/leases|v1\/nodes)\/([\w.-]+)/.exec(error)?.[1];
      const unauthorized =
        /: Unauthorized/.test(error) && ({ type: "auth-refused", mechanism: "tls", refused: "self", error } as const);
      return [
        name && { type: "heartbeat-failed", error, self: { name } },
        unauthorized || tlsRefusal(error, undefined),
      ];
    },
  ).example(
    'E0304 10:00:00.000000       1 controller.go:145] "Failed to ensure lease exists, will retry" ' +
      'err="Get \\"https://10.0.0.1:6443/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/worker-1\\": EOF"',
  ),
];

const BACK_OFF = /ack-off (\w+) restarting failed container=([\w.-]+) pod=([a-z0-9.-]+)_/;

function slowTrace(f: Fields): Meaning {
  const took = parseDuration(/\(total time: ([^)]+)\)/.exec(f.message)?.[1]) ?? 0;
  // Controllers trace their own start-up listing, which waits on purpose.
  return took > 1000 && !/Reflector|DeltaFIFO|iptables|verb:WATCH/.test(f.message) && { type: "slow-request", took };
}

const workloads: MessageRow[] = [
  rule("Error syncing pod", (f) => {
    const [, delay, task, allocation] = BACK_OFF.exec(f.error ?? f.message) ?? [];
    return allocation && { type: "task", allocation, task, state: "backing-off", delay: parseDuration(delay) };
  }).example(
    'E0304 10:00:00.000000       1 pod_workers.go:1301] "Error syncing pod, skipping" err="failed to ' +
      '\\"StartContainer\\" for \\"api\\" with CrashLoopBackOff: \\"back-off 40s restarting failed container=api pod=api-0_shop(5b1c)\\""',
  ),
  rule("Trace[", slowTrace).example(
    'I0304 10:00:00.000000       1 trace.go:116] Trace[1298498081]: "Update" ' +
      "url:/api/v1/nodes/worker-1/status (started: 2020-03-04 09:59:57.5 +0000 UTC) (total time: 2.5s)",
  ),
  rule(
    "Unable to authenticate the request",
    (f) => f.message.includes("certificate has expired") && tlsRefusal(f.error ?? f.message, undefined),
  ).example(
    'E0304 10:00:00.000000       1 authentication.go:73] "Unable to authenticate the request" err="x509: ' +
      'certificate has expired or is not yet valid"',
  ),
  rule(
    [
      "grpc: addrConn.createTransport failed",
      "[core] grpc: addrConn.createTransport failed",
      "[core] [Channel <_...>grpc: addrConn.createTransport failed",
    ],
    (f) => tlsRefusal(/authentication handshake failed: ([^"]*)/.exec(f.message)?.[1], undefined),
  ).example(
    "W0304 10:00:00.000000       1 clientconn.go:1223] grpc: addrConn.createTransport failed to connect " +
      'to {10.0.0.1:2379}. Err: "transport: authentication handshake failed: remote error: tls: bad certificate"',
  ),
  routine(
    "Post-timeout activity",
    "apiserver was unable to write",
    "Waited before sending request",
    "Waited for",
  ).example(
    'E1227 06:09:08.164316    6254 timeout.go:140] "Post-timeout activity" logger="UnhandledError" ' +
      'timeElapsed="1.712µs" method="GET" result=null',
  ),
  routine("apiserver received an error", "Unhandled Error", "Probe failed").example(
    'E1227 06:09:03.162829    6254 status.go:71] "Unhandled Error" logger="UnhandledError"',
  ),
];

export const kubernetesMessages: MessageTable = {
  name: "kubernetes",
  rules: [...lifecycle, ...leases, ...nodes, ...workloads],
};
