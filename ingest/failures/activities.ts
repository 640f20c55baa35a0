// What a process was doing when it failed, told by the words around the error and not by any one wording.
import { anyOf } from "./phrases.js";

/** A verb of failing, and then at most a few words before `object`. */
function failedTo(verbs: string, object: string): string {
  return `(?:fail(?:ed|ure)|unable|error|cannot|could ?n[o']t)(?: to| while)? (?:${verbs})\\w{0,4} [^:=]{0,40}${object}`;
}

/** Why no node fits, as Nomad's commands list it. */
export const UNPLACED =
  '\\* (?:(?:constraint|class|dimension) ".{1,300}(?:filtered|excluded|exhausted)|resources exhausted on|no nodes (?:were|are) )';

/** The first that fits is the one, so exceptions come before the rules that they are exceptions to. */
const ACTIVITIES = {
  audit: anyOf("failed to audit", "no audit backend succeeded", "not processed by enough"),
  /** Work that a healthy process does without: probing its surroundings, telemetry, and waiting for a first start. */
  optional: anyOf(
    "^[\\w.]{0,30}fingerprint",
    "using deprecated|task api socket",
    "check for updates|checkpoint-api|telemetry|statsd|statsite",
    "failing open|backend failed to log",
    "looking up nomad servers|unable to query consul datacenters",
    "keys are supported, but none were found|upgrade seal keys|periodic upgrade check|performing key upgrades",
    "eval broker disabled|failed to dequeue|nothing new to snapshot|wait until the configuration entry",
    "re-join any previously known|flexvolume|nameserver limits|finished without leader elect",
    "metrics\\.k8s\\.io|openapi|failing or missing response|resource metrics|(?:container|summary|cgroup) stats|stats (?:collection|of task)",
    "no relationship found between|because it is being terminated",
    "is not an metav1\\.status|unable to write a (?:json|fallback)|post-timeout activity",
  ),
  /** A check of somebody's service, which says nothing about the checker. */
  "check-service": anyOf(
    "check (?:is now|missed|socket|tcp|http|failed but)",
    "check ['\"][^'\"]{1,200}['\"] ",
    "(?:readiness|liveness|startup) probe|probe (?:failed|errored)",
  ),
  /** kubeadm has started the kubelet, and asks whether it runs. */
  "await-start": anyOf("\\[kubelet-check\\] "),
  "test-seal": anyOf("seal (?:health|backend may be|wrapper health)"),
  unseal: anyOf(
    "seal (?:configuration|wrapper|rewrap)",
    "(?:configuring|initializing|parsing|setting up|creating) (?:the )?(?:auto-? ?)?seal",
    "failed to unseal|error unsealing|post-unseal setup failed|unseal with stored key",
    "auto-?(?:un)?seal",
    "(?:stored|root|barrier|unseal) keys? (?:cannot|could not|failed)",
    failedTo("decrypt|encrypt|fetch|unwrap", "(?:stored keys|keys from storage|root key|barrier)"),
  ),
  "mesh-ca": anyOf(
    "connect[ .]ca\\b|connectca\\.sign|\\bid=leaf\\b|connect-ca-leaf",
    "\\bca (?:initialization|is uninitialized|has not finished|provider|operation)",
    "(?:secondary|primary) (?:datacenter )?ca\\b|intermediate cert renew",
    failedTo("generat|sign|fetch|initializ|watch", "(?:ca root|root ca cert|leaf cert|intermediate)"),
  ),
  federate: anyOf(
    "no path (?:was found|found|to (?:datacenter|region))",
    "rpc failed to server in dc",
    "rpc request (?:for|to) (?:unknown |unreachable )?(?:dc|region|datacenter)",
    "remote dc has no server",
    "(?:from|in|to) (?:the )?(?:primary datacenter|authoritative region)",
  ),
  "run-node": anyOf(
    "container runtime (?:network not ready|not ready|is down|sanity check failed)",
    "networkpluginnotready|cni (?:plugin not initialized|config uninitialized)|unable to update cni config",
    "pleg is not healthy|skipping pod synchronization",
  ),
  schedule: anyOf(
    failedTo("submit|evaluat|appl|commit", "plan"),
    failedTo("invok|process", "(?:scheduler|evaluation)"),
    failedTo("plac|schedul", "\\b(?:pod|allocations?)\\b"),
    "plan for node rejected|reached delivery limit|maximum attempts reached",
    "failedscheduling|nodes are available|no nodes available to schedule",
    "fetch key from any peer",
    UNPLACED,
  ),
  "run-task": anyOf(
    "errimage|imagepullbackoff|invalidimagename|(?:create|run)container(?:config)?error|createpodsandbox",
    failedTo("pull|download", "(?:image|artifact)"),
    failedTo(
      "creat|start|admit|launch",
      "(?:pod sandbox|sandbox for pod|(?<!static )pod\\b|task|containerd task|container\\b)",
    ),
    "mountvolume|attachvolume|failed(?:mount|attach)|attach or mount volumes|csivolumeclaim|volume max claims",
    "running driver failed|driver failure|setup failure|task hook failed|failed validation|artifact download",
    "^client\\.alloc_runner[\\w.]{0,80}: (?:failed|error) (?!.{0,40}(?:stats|kill|stop|destroy|clean|remov|logs?\\b))",
    "failed to derive (?:vault|consul|si) token|failed artifact",
    "pre-?(?:run|start) (?:hook \\S{1,40} )?failed|failed to (?:setup|build) alloc|template failed|template: missing",
    "not restarting task.{1,200}unrecoverable",
    "low on resource: memory|oom[- ]?killed|(?:exit code|exited with code):? 137",
  ),
  join: anyOf(
    "join (?:cluster |lan |wan |attempt )?failed|join retry exhausted|no servers to join|cannot discover",
    failedTo("join|retry join|bootstrap", "(?:cluster|\\d|server|member|raft)"),
    "(?:couldn't|failed to|unable to|error) join|raft challenge|retry.join",
    "no (?:known )?(?:consul |nomad )?servers|error registering(?::|$)|discovering nomad servers|registration (?:failure|waiting)",
    "auto.?(?:encrypt|config)",
    "get cluster response|fetch cluster info|validating peerurls|member count is unequal|find local name",
    "discovery (?:cluster|token|url|service)|failed to resolve url host",
    "get ca certs|token ca hash|retrieve agent configuration|node password rejected|validate (?:token|server configuration)",
    "/v1-(?:k3s|rke2)/(?!readyz|connect)",
    "not a member of the etcd cluster|control-plane-join|phase kubelet-start",
    '^kubelet\\w{0,20}\\.go: .{0,60}node \\\\?"[\\w.-]{1,253}\\\\?" not found',
    "critical configuration value|too many learner|bootstrap data already found",
    "unable to register node|validate the identity of the api server|certificate signing request",
  ),
  /** Sending one to a follower is replication, and a container's file system is no snapshot of ours. */
  snapshot: anyOf(
    failedTo(
      "tak|sav|creat|persist|restor|open|load|finaliz|writ|clos|upload|start|cop|receiv|download|scan|list",
      "(?<!volume|serf |fs |incoming database )snapshot(?!ter)",
    ),
    "snapshot (?:save |restore |creation )?failed",
  ),
  /** Somebody else called, and the fault may well be theirs. */
  accept: anyOf(
    "rejected connection|tls handshake error|unable to authenticate the request",
    "failed to read (?:first rpc )?byte|failed tls handshake|tls handshake failed|tls connection attempted|failed to accept",
    "^(?:agent\\.)?http: request",
  ),
  /** Writing its own log or database. */
  store: anyOf(
    failedTo(
      "append|commit|sav|stor|persist|writ|sync|purg|compact|set|updat",
      "(?:logs?|wal|hard state|tx|data|term|vote)\\b",
    ),
    "(?:raft|vault|state)\\.db|member/(?:wal|snap)|f(?:data)?sync",
  ),
  "renew-lease": anyOf(
    "(?:acquire|renew|update|retrieving) (?:resource |lease )?lock|renew lease|leader ?election lost",
  ),
  /** A program that holds a lock in one of these systems has had to give up what the lock allowed. */
  "hold-lease": anyOf("failed to update leader (?:lock|key)|demot(?:ed|ing) self because"),
  /** The calls that an agent makes for itself, as opposed to those that it passes on for its callers. */
  "report-self": anyOf(
    '(?:method=|rpc=|")(?:catalog\\.(?:register|nodeservice)|coordinate\\.update|node\\.(?:update|getclient))',
  ),
  "keep-quorum": anyOf("failed to contact quorum|since quorum is not active"),
  reload: anyOf("reload"),
} as const;

export type Activity = keyof typeof ACTIVITIES;

export const ACTIVITY_NAMES = Object.keys(ACTIVITIES) as Activity[];

/** `text` is the logger, a colon, and the message with its error. */
export function activityOf(text: string): Activity | undefined {
  return ACTIVITY_NAMES.find((name) => ACTIVITIES[name].test(text));
}

const STEPS = {
  memory: /oom[- ]?kill|low on resource:? memory/i,
  killed: /code:? 137/i,
  image: /image|pull/i,
  volume: /volume|mount|csi/i,
  network: /cni|network/i,
  template: /template|configmap|secret|configerror/i,
  artifact: /artifact/i,
  hook: /hook|pre-?(?:run|start)/i,
} as const;

/** The part of running a task that failed. */
export type TaskStep = keyof typeof STEPS | "driver";

export const TASK_STEPS = [...Object.keys(STEPS), "driver"] as TaskStep[];

/** The kubelet prints a container's whole specification, whose fields name every step. */
const SPECIFICATION = /&Container\{.*(?:\}|…)/;

export function taskStepOf(error: string): TaskStep {
  const text = error.replace(SPECIFICATION, "");
  return (Object.keys(STEPS) as (keyof typeof STEPS)[]).find((step) => STEPS[step].test(text)) ?? "driver";
}
