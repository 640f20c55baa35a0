import type { Mark } from "../state/observation.js";
import { SECOND } from "../../support/durations.js";
import { extend, proofOf, repeats, newestOf, type Run } from "../state/run.js";
import { getOrAdd } from "../../support/collections.js";
import { counted, gist } from "../../support/words.js";
import { defineDetector, REPEATED, threshold, type DetectorContext } from "./detector.js";
import { profileOf } from "../../ingest/systems/index.js";

type ErrorKind = "reason" | "own-exit" | "exit";

interface Facts {
  starts: number;
  panicked: boolean;
  error: string | null;
  program: string | null;
  /** What the error amounts to: a reason, or only a supervisor's word of how the process ended. */
  errorIs: ErrorKind | null;
}

interface Process {
  /** Starts with no clean stop between them. */
  starts?: Run;
  failures?: Run;
  /** The first error says more than the exit status that follows it. */
  error?: { text: string; is: ErrorKind; mark: Mark };
  program?: string;
  panicked: boolean;
  /** Its supervisor's last word of a restart, once it has counted several. */
  restarted?: { restarts: number; mark: Mark };
  /** The line of a pasted status which says that it is restarted after failing. */
  listed?: Mark;
}

type Context = DetectorContext<Map<string, Process>, Facts, Record<"starts" | "withinSeconds", number>>;

/** The fatal line and the supervisor's word of the exit come this close together. */
const ONE_FAILURE = 2 * SECOND;

function processOf(name: string, { memory }: Context): Process {
  return getOrAdd(memory, name, () => ({ panicked: false }));
}

function raise(name: string, evidence: Mark[], context: Context, atLeast = 0): void {
  const { starts, failures, error, panicked, program = null } = processOf(name, context);
  const count = Math.max(starts?.moments ?? 0, failures?.moments ?? 0, atLeast, context.open(name)?.starts ?? 0);
  const first = failures?.first ?? starts?.recent[1] ?? evidence[0]!;
  const facts = { starts: count, panicked, error: error?.text ?? null, errorIs: error?.is ?? null, program };
  context.raise(name, {
    subjects: [name],
    since: first,
    evidence: error ? [error.mark, ...evidence] : evidence,
    facts,
  });
}

export const crashLoop = defineDetector<Facts>()({
  kind: "crash-loop",
  severity: "warning",
  ending: "repetition",
  thresholds: {
    starts: threshold(3, "starts, or failed runs, without a clean stop"),
    withinSeconds: REPEATED.withinSeconds,
  },
  causes: {
    "data-corruption": "node",
    "storage-full": "node",
    "resource-exhausted": "node",
    "lease-lost": "node",
    "split-brain": "node",
    "node-conflict": "node",
    "slow-disk": "node",
    "auth-failure": "node",
  },
  memory: () => new Map<string, Process>(),

  on: {
    restart({ clean }, context) {
      const { node, mark, limits } = context;
      const process = processOf(node!.name, context);
      const run = (process.starts = extend(clean ? undefined : process.starts, mark, {
        apart: 0,
        forgetAfter: limits.withinSeconds,
      }));
      if (repeats(run, limits.starts, limits.withinSeconds)) raise(node!.name, proofOf(run), context);
    },

    "process-failed"({ how, error, program, byItself }, context) {
      const { node, mark, limits } = context;
      // Consul exits with status 1 after a stop that was asked for.
      if (!node || (node.stop && how !== "panic")) return;
      const process = processOf(node.name, context);
      const run = (process.failures = extend(process.failures, mark, {
        apart: ONE_FAILURE,
        forgetAfter: limits.withinSeconds,
      }));
      if (run.first === mark) Object.assign(process, { error: undefined, panicked: false });
      const exit = byItself ? "own-exit" : "exit";
      const is = how === "exit" || how === "gave-up" ? exit : "reason";
      if (error && (!process.error || (process.error.is !== "reason" && is === "reason")))
        process.error = { text: error, is, mark };
      process.program = program;
      process.panicked ||= how === "panic";
      if (how === "panic" || how === "gave-up" || repeats(run, limits.starts, limits.withinSeconds))
        raise(node.name, proofOf(run), context);
    },

    "process-restarted"({ restarts }, context) {
      const { node, mark, limits } = context;
      // A pasted status names no machine.
      if (!node) processOf(profileOf(context.cluster).name, context).listed = mark;
      // systemd's counter never resets, so it needs recent failures beside it.
      if (!node || restarts < limits.starts) return;
      const process = processOf(node.name, context);
      const { failures, restarted } = process;
      process.restarted = { restarts, mark };
      if (!failures) return;
      const isAgain =
        restarted && restarted.mark.at <= failures.last.at && mark.at - restarted.mark.at < limits.withinSeconds;
      if (failures.moments >= 2 || isAgain) raise(node.name, [...proofOf(failures), mark], context, 2);
    },

    "pod-listed"({ peer, crashLooping, restarts }, context) {
      const loops = crashLooping && restarts >= context.limits.starts;
      if (loops && !profileOf(context.cluster).traits.runsPods) raise(peer.name, [context.mark], context, restarts);
    },
  },

  toConfirm: "A supervisor's count of restarts may be old, so two more exits would confirm it.",
  atEnd({ memory, suspect }, isExcerpt) {
    for (const [name, { restarted, failures, error, program = null }] of isExcerpt ? memory : []) {
      if (!restarted) continue;
      const facts = {
        starts: restarted.restarts,
        panicked: false,
        error: error?.text ?? null,
        errorIs: error?.is ?? null,
        program,
      };
      const evidence = [...(error ? [error.mark] : []), restarted.mark];
      suspect(name, { subjects: [name], since: failures?.first ?? restarted.mark, evidence, facts });
    }
  },

  asLastResort({ memory, suspect }) {
    const facts = { starts: 1, panicked: false, error: null, errorIs: null, program: null };
    for (const [name, { listed }] of memory)
      if (listed) suspect(name, { subjects: [name], since: listed, evidence: [listed], facts });
  },

  forget: ({ memory }, dropOld) =>
    dropOld(memory, ({ starts, failures, listed }) => newestOf([starts?.last, failures?.last, listed])),

  explain({ facts: { starts, panicked, error, errorIs, program }, subjects: [node], lasting }) {
    const hasReason = errorIs === "reason";
    const what =
      starts > 1
        ? `${panicked ? "panicked, and " : ""}started ${counted(starts, "time")}${lasting.replace(" for ", " in ")} without a clean stop`
        : panicked
          ? "panicked"
          : "failed to start";
    return {
      summary: `${program ? `${program} on ` : ""}${node} ${what}${error ? `: ${gist(error)}` : ""}`,
      remedy: hasReason
        ? `Fix that first error on ${node}; the later ones follow from it.`
        : `These lines give no reason. Read its last lines before an exit, and look in \`journalctl -k\` and its supervisor's events.`,
      alternatives:
        hasReason || errorIs === "own-exit"
          ? []
          : [
              {
                cause: "The OOM killer",
                test: "The kernel log would name it, or the pod's last state would be OOMKilled.",
              },
              {
                cause: "A supervisor or liveness probe that kills it",
                test: "The supervisor's log or the pod's events would say so.",
              },
            ],
    };
  },

  runbook: {
    title: "A process keeps crashing",
    meaning: "An agent or server panics, or keeps starting without having stopped cleanly.",
    notToBeConfusedWith: "Restarts on a signal. Consul exits with status 1 even then.",
    confirm: [
      "Read the lines before the first restart: `journalctl -u UNIT`, or `kubectl logs --previous`.",
      "With no error there, look for the OOM killer or a liveness probe.",
    ],
    steps: ["Fix the first fatal error.", "If it is about the node's data, follow `data-corruption`."],
    dataLoss:
      "Deleting the data directory to make it start loses the cluster's data, unless a healthy majority remains.",
  },
});
