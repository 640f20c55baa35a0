// Which lines are failures when no level says so, and which failures end a process or its start.
import { activityOf, UNPLACED, type Activity } from "./activities.js";
import { anyOf } from "./phrases.js";
import { isVague, reasonOf } from "./reasons.js";

const FAILING = anyOf(
  "^(?:==> |\\* |\\[)?(?:error|err:|fatal|fail(?:ed|ure)|unable to|cannot |can't |could ?n[o']t |invalid )",
  "^(?:flag provided but not defined|unknown (?:shorthand )?flag|panic: |the connection to the server)",
  "^warning! unable|^warning +[a-z]{4,40} +\\S",
  "^(?:[\\w.]{1,100} ){0,3}[\\w.]{0,100}(?:error|exception): ",
  "^(?:info: )?demot(?:ed|ing) self because",
  `^${UNPLACED}`,
  "^reason: +oomkilled|^start operation timed out",
  "^[\\w -]{1,60} must be (?:specified|set)",
);

/** These mean a failure anywhere: in a table's row, or in what is left of a line. */
const TELLTALE = anyOf(
  "pleg is not healthy|networkpluginnotready|errimage|imagepullbackoff|container\\w{0,9}error|failed(?:mount|sched)",
  "node was low on resource: memory|failed due to (?:progress deadline|unhealthy allocations)|kubelet is not healthy",
  "x509: |dial tcp |context deadline exceeded|: connection refused|: i/o timeout|: permission denied| is unhealthy",
);

const ANY_FAILING_WORD = /fail(?:ed|ure)|error|unable to/i;
const CHAINED_ERROR = /\b(?:failed to|unable to|error) [^:]{1,200}: /i;
/** These are told by words that prose and help texts have too. */
const LOOSELY_WORDED = new Set<Activity>(["optional", "check-service", "store", "reload", "accept"]);

/** Wherever its start was cut, it says that something failed, and what or why. */
function tellsOfFailure(message: string): boolean {
  if (!ANY_FAILING_WORD.test(message)) return false;
  const text = message.slice(0, 2000);
  const activity = activityOf(`: ${text}`);
  if (activity !== undefined && !LOOSELY_WORDED.has(activity)) return true;
  const reason = CHAINED_ERROR.test(text) ? reasonOf(text) : "unknown";
  return !isVague(reason) && reason !== "bad-configuration" && reason !== "version";
}

/** For a line with no level. */
export function soundsFailed(message: string): boolean {
  return FAILING.test(message) || TELLTALE.test(message) || endsStart(message) || tellsOfFailure(message);
}

const FAILING_AT_INFO = anyOf(
  "^(?:failed|unable|error|cannot|could not) ",
  "^(?:not restarting task: .{1,200}unrecoverable|plan for node rejected|waiting to retrieve agent configuration|skipping pod synchronization)",
  "^join attempt failed|^node became not ready",
  "^task \\S{1,100} for alloc \\S{1,100} failed",
  "^task event.{1,400}(?:failed=true|oom killed|(?:driver|setup) failure|hook failed|failed artifact)",
);
/** The first letters of those above, which spares most lines the pattern. */
const INITIALS = new Set([..."fuecpwstnj"].map((letter) => letter.charCodeAt(0)));

/** Some failures are logged as information. */
export function soundsFailedAtInfo(message: string): boolean {
  return INITIALS.has(message.charCodeAt(0) | 32) && FAILING_AT_INFO.test(message);
}

const ENDS_START = anyOf(
  "^(?:error:? )?(?:error |failed to )(?:start(?:ing)? (?:agent|etcd|consul|nomad|raft)|run kubelet)",
  "^error (?:initializing|parsing|configuring|loading|creating|setting up|validating) (?:\\w{1,20} )?" +
    "(?:core|storage|listener|seal|config|telemetry|service.registration|logger)",
  "^(?:error:? )?(?:flag provided but not defined|unknown (?:shorthand )?flag|invalid (?:argument|value) .{1,200} flag)",
  "^(?:startup error|command failed|failed to lock memory|error verifying flags|failed to verify flags)",
  "^error execution phase |^cannot access data directory",
  "^(?:member \\w{1,20} has already been bootstrapped|error validating peerurls|cannot fetch cluster info|listen tcp )",
  "^(?:a storage backend|cluster address) must be",
  "^failed to (?:parse|get|resolve) (?:\\w{1,10} )?(?:advertise|bind) address",
  "^(?:error: )?failed to (?:create listener|load kubelet config|construct kubelet|validate kubelet)",
  // systemd's own statuses for a program that it could not run.
  "^main process exited, code=exited, status=2[0-4]\\d/",
  "^failed at step [a-z_]{1,30} spawning|^start operation timed out",
);

/** The words with which these programs give up starting. */
export function endsStart(message: string): boolean {
  return ENDS_START.test(message);
}

const OF_STARTING = anyOf(
  "^(?:discovery|bootstrap|starting \\w{1,20}) failed|^(?:starting|preparing) (?:kubernetes|server)",
  "^(?:failed to|cannot|unable to|error) (?:start|listen|initiali[sz]|bootstrap|reconcile with|creat\\w{1,3} (?:storage|leases))",
);

/** The words show that the process was starting, even where its first lines are missing. */
export function isOfStarting(message: string): boolean {
  return OF_STARTING.test(message) || endsStart(message);
}
