import { MINUTE } from "../../support/durations.js";
import type { Mark } from "../state/observation.js";
import { defineFailureKind, listedFacts, type FailureFacts } from "./failure-rule.js";
import { adviceFor, errorOf } from "./reason-advice.js";

export const placementFailed = defineFailureKind<FailureFacts, { pending?: { pod: string; mark: Mark } }>({
  kind: "placement-failed",
  severity: "warning",
  afterSeconds: 60,
  // A busy cluster has a plan rejected now and then.
  pause: MINUTE,
  causes: { "no-leader": "cluster", "slow-requests": "backend", "node-not-ready": "cluster", "slow-disk": "backend" },

  concern: ({ activity, reason }) =>
    activity === "schedule" && reason !== "no-leader" ? { key: "", subjects: [] } : undefined,
  facts: (facts) => facts,
  memory: () => ({}),
  asLastResort({ memory: { pending }, suspect }) {
    if (!pending) return;
    const { pod, mark } = pending;
    suspect("", { subjects: [], since: mark, evidence: [mark], facts: listedFacts(`${pod} is still pending`) });
  },
  on: {
    "pod-listed"({ peer, unscheduled }, { memory, mark }) {
      if (unscheduled) memory.pending ??= { pod: peer.name, mark };
    },
    task({ state }, { episodes, resolve }) {
      if (state !== "placed") return;
      episodes.clear();
      resolve("");
    },
  },

  explain: ({ facts, lasting }) => ({
    summary: `The scheduler could not place work${lasting}${errorOf(facts)}`,
    remedy: adviceFor(
      facts,
      "Mend what the error names. If one node's plans are always rejected, mark that node ineligible; if nothing fits, add room or relax the constraints.",
    ),
  }),

  runbook: {
    title: "A scheduler's plans or evaluations keep failing",
    meaning: "What runs keeps running, but deploys, scaling and the replacement of failed tasks stand still.",
    notToBeConfusedWith: "A few rejected plans on a busy cluster.",
    confirm: ["`nomad eval list`, or `kubectl get events --field-selector reason=FailedScheduling`."],
    steps: [
      "If nothing fits, add room, or relax the constraints and taints.",
      "If one node's plans are always rejected, mark it ineligible and drain it.",
      "If a key is missing from Nomad's keyring, copy the keystore back from a server or a backup that has it.",
    ],
  },
});
