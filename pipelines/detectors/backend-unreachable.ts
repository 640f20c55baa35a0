import { hostOf, isLoopback, portOf } from "../../ingest/addresses.js";
import type { Reason } from "../../ingest/failures/reasons.js";
import type { Backend } from "../../ingest/failures/targets.js";
import { profileOf, PROFILES } from "../../ingest/systems/index.js";
import { listOf } from "../../support/words.js";
import { defineFailureKind, patienceAtStart, recover, type NamedFailure, type FailureFacts } from "./failure-rule.js";
import { adviceFor, errorOf } from "./reason-advice.js";

const UNREACHABLE = new Set<Reason>([
  "refused",
  "no-route",
  "blocked",
  "no-such-host",
  "timeout",
  "reset",
  "eof",
  "unavailable",
  "no-servers",
  "tls-mismatch",
  "sealed",
]);

const TITLES: Record<Backend, string> = {
  webhook: "an admission webhook",
  dns: "its DNS resolver",
  etcd: "etcd",
  runtime: "the container runtime",
  "api-server": "the API server",
  consul: "Consul",
  vault: "Vault",
  storage: "its storage",
};

/** A multiple of the threshold: these fail every caller for as long as they take to restart or be installed. */
function slownessOf({ backend, reason }: NamedFailure): number {
  if (backend === "webhook") return reason === "no-servers" ? 6 : 1;
  return backend === "api-server" || backend === "runtime" ? 3 : 1.5;
}

function isUnreachable({ backend, reason, connecting, ends }: NamedFailure, isClient: boolean): boolean {
  // A missing socket is a service that does not run.
  if (reason === "no-such-file") return connecting === true;
  // An etcd that takes calls and answers late is slow, which is another kind.
  if (backend === "etcd" && (reason === "timeout" || reason === "unavailable" || reason === "rate-limited"))
    return connecting === true || ends || isClient;
  return UNREACHABLE.has(reason);
}

/** It could not connect to something that is neither a known backend nor on a port that members use. */
function mayBeDependency({ activity, connecting, target, peer }: NamedFailure): boolean {
  const port = Number(portOf(target ?? ""));
  const isMember = peer !== undefined || PROFILES.some(({ recognition }) => recognition.ports.includes(port));
  return !activity && connecting === true && target !== undefined && !isMember;
}

interface Memory {
  /** A pasted listing shows a healthy member, so the others' failures are theirs and not the cluster's. */
  isListedAsUp: boolean;
}

export const backendUnreachable = defineFailureKind<FailureFacts, Memory>({
  kind: "backend-unreachable",
  severity: "warning",
  afterSeconds: 20,
  toConfirm: "The same failure for a minute would confirm it, and so would the backend's own log.",
  causes: {
    "certificate-expired": "backend",
    "startup-failed": "beneath",
    "crash-loop": "beneath",
    "quorum-loss": "beneath",
    "no-leader": "beneath",
    "slow-disk": "beneath",
    "storage-full": "beneath",
    "data-corruption": "beneath",
  },
  effects: {
    "crash-loop": "node",
    "lease-lost": "cluster",
    "slow-requests": "above",
    "heartbeat-missed": "cluster",
    "sync-failing": "node",
    "vault-sealed": "node",
    "task-restart-loop": "node",
    "backend-unreachable": "cluster",
  },

  memory: () => ({ isListedAsUp: false }),
  on: {
    "member-status"({ status, listed }, context) {
      if (!listed || status !== "alive" || context.node) return;
      context.memory.isListedAsUp = true;
      recover(
        context,
        ({ raised, telling }) => !raised && telling.backend === profileOf(context.cluster).traits.serves,
      );
    },
  },

  concern(failure, { cluster, node, limits, memory, mark }) {
    const { backend, activity, target, peer, ends } = failure;
    if (!isUnreachable(failure, !node)) return undefined;
    if (!backend)
      return mayBeDependency(failure) ? { key: "other", subjects: target ? [target] : [], isHint: true } : undefined;
    if (activity === "optional" || activity === "check-service" || activity === "federate") return undefined;
    const { serves, hasNoRaft, runsPods } = profileOf(cluster).traits;
    // Other orchestrators have several drivers, and do without the ones that are missing.
    if (backend === "runtime" && !runsPods) return undefined;
    // Its own kind are its peers, not its backend.
    if ((node || activity === "join") && serves === backend && !hasNoRaft) return undefined;
    if (serves === backend && memory.isListedAsUp && !mark.dated) return undefined;
    const isLocal = !target || isLoopback(hostOf(target));
    const isSettling = backend === "api-server" || backend === "runtime" || (backend === "etcd" && isLocal);
    return {
      key: backend,
      subjects: [peer?.name ?? target ?? backend],
      // Any pod may die once while the cluster starts.
      decisive: ends && node !== undefined,
      patience: Math.max(isSettling ? patienceAtStart(failure) : 0, slownessOf(failure) * limits.afterSeconds),
    };
  },
  facts: (facts) => facts,

  explain({ facts, nodes, lasting }) {
    const backend = facts.backend ? TITLES[facts.backend] : "a backend";
    const where = facts.target ? ` at ${facts.target}` : "";
    return {
      summary: `${listOf(nodes) || "A client"} could not reach ${backend}${where}${lasting}${errorOf(facts)}`,
      remedy: adviceFor(facts, `Check that ${backend}${where} runs, and read its own log.`),
    };
  },

  runbook: {
    title: "Calls to something that a node depends on keep failing",
    meaning:
      "The node itself may be well, but its storage, etcd, the API server, Vault, DNS, a webhook or the container runtime does not take its calls. Whatever needs that backend fails or hangs.",
    notToBeConfusedWith:
      "Refusals while the backend starts, a Nomad agent that looks for a Consul that it does not use, and a backend that answers slowly (`slow-requests`).",
    confirm: [
      "From the node, connect to the address in the error: `nc -vz HOST PORT`.",
      "Read the backend's own log for the same time, and add it to the input.",
    ],
    steps: [
      "Refused: start the backend, or correct the address that the node is given.",
      "No answer or no route: check the backend's machine and the firewalls between the two.",
      "For a webhook that blocks every write, repair its service first. Change its `failurePolicy` only if you can do without its checks.",
    ],
  },
});
