import type { Reason } from "../../ingest/failures/reasons.js";
import { SECOND } from "../../support/durations.js";
import { counted, gist } from "../../support/words.js";
import type { Mark } from "../state/observation.js";
import { extend, proofOf, type Run } from "../state/run.js";
import { defineDetector, REPEATED, threshold, type DetectorContext, type Finding } from "./detector.js";
import { OF_A_DEAD_SERVER, failureFactsOf, type NamedFailure, type FailureFacts } from "./failure-rule.js";
import { adviceFor } from "./reason-advice.js";

interface Facts extends FailureFacts {
  program: string | null;
}

interface Words {
  failure: NamedFailure;
  mark: Mark;
}

interface FailedStarts extends Words {
  node: string;
  run: Run;
  /** When a later start got as far as being ready. */
  readyAt?: Mark;
}

interface Memory {
  /** Both by node and program. */
  lastErrors: Map<string, Words>;
  failed: Map<string, FailedStarts>;
  /** It looks like a failed start, but the lines lack the start or the exit. */
  unplaced?: FailedStarts;
  /** An exit of a process whose start is not in the lines. */
  otherExit?: FailedStarts;
}

type Context = DetectorContext<Memory, Facts, { mendedSeconds: number; withinSeconds: number }>;

/** An exit this soon after an error is taken to be because of it. */
const LAST_WORDS = 3 * SECOND;
/** The lines of one failed start come this close together. */
const ONE_EXIT = 300;
/** A process that is ready and dies at once has not been mended. */
const STAYS_UP = 10 * SECOND;

/** Where no line shows the phase, a process that ends for one of these reasons was starting. */
const REASONS_AT_START = new Set<Reason>([
  "address-in-use",
  "address-unavailable",
  "bad-flag",
  "bad-configuration",
  "no-such-file",
  "denied",
  "locked",
  "version",
  "wrong-key",
]);

/** No process gets far after one of these, though its exit may be missing from the lines. */
const STOPS_ANY_START = new Set<Reason>(["address-in-use", "address-unavailable", "bad-flag", "locked"]);

const keyOf = (node: string, program: string | undefined): string => `${node} ${program ?? ""}`;

function wasStarting({ phase, uptime = Infinity, reason }: NamedFailure): boolean {
  if (phase === undefined) return REASONS_AT_START.has(reason);
  return phase === "starting" || (phase === "ready" && uptime < STAYS_UP);
}

/** Vault heads its real error with one that only blames the configuration. */
function isHeadingOf({ reason, error, operation }: NamedFailure, next: NamedFailure): boolean {
  return reason === "bad-configuration" && error === operation && next.error !== next.operation;
}

function findingOf({ node, run, failure, mark }: FailedStarts): Finding<Facts> {
  const facts = { ...failureFactsOf(failure, run.moments), program: failure.program ?? null };
  return { subjects: [node], since: run.first, evidence: [mark, ...proofOf(run, 1)], facts };
}

function raise(key: string, starts: FailedStarts, context: Context): void {
  context.raise(key, findingOf(starts));
}

function noteExit(node: string, words: Words, context: Context): void {
  const { failure, mark } = words;
  const { memory, limits } = context;
  if (failure.activity === "optional" || failure.activity === "renew-lease") return;
  if (!wasStarting(failure)) {
    if (!failure.phase && !failure.activity && failure.reason === "unknown" && failure.level === "fatal")
      memory.unplaced ??= { ...words, node, run: extend(undefined, mark) };
    else if (failure.uptime === undefined && failure.phase !== "stopping")
      memory.otherExit ??= { ...words, node, run: extend(undefined, mark) };
    return;
  }
  const key = keyOf(node, failure.program);
  const earlier = memory.failed.get(key);
  const isHeaded =
    earlier !== undefined && isHeadingOf(earlier.failure, failure) && mark.at - earlier.mark.at <= LAST_WORDS;
  const run = isHeaded
    ? earlier.run
    : extend(earlier?.run, mark, { apart: ONE_EXIT, forgetAfter: limits.withinSeconds });
  // Of one exit's lines, the first with a reason says most. A later start's reason is what must be mended now.
  const keepsWords =
    earlier?.run === run && !isHeaded && earlier.failure.reason !== "unknown" && run.recent.at(-1) !== mark;
  const starts = { ...(keepsWords ? earlier : words), node, run, readyAt: undefined };
  memory.failed.set(key, starts);
  if (run.moments > 1) raise(key, starts, context);
  else context.wakeAt(mark.at + limits.mendedSeconds, key);
}

export const startupFailed = defineDetector<Facts>()({
  kind: "startup-failed",
  severity: "warning",
  ending: "state",
  thresholds: {
    mendedSeconds: threshold(30, "how soon another start must succeed for one failed start to be let pass"),
    withinSeconds: REPEATED.withinSeconds,
  },
  causes: {
    "data-corruption": "node",
    "storage-full": "node",
    "storage-failed": "node",
    "version-mismatch": "node",
    "certificate-expired": "node",
    "unseal-failed": "node",
    "snapshot-failed": "node",
    "join-failed": "node",
    "backend-unreachable": "node",
    "resource-exhausted": "node",
    "node-conflict": "node",
    "split-brain": "node",
    "auth-failure": "node",
    "no-leader": "cluster",
  },
  // A server that waits for a leader is not ready in time.
  canFollow: (cause, { reason }) => cause !== "no-leader" || reason === "timeout" || reason === "no-leader",
  effects: {
    ...OF_A_DEAD_SERVER,
    "heartbeat-missed": "node",
    "vault-sealed": "node",
  },
  memory: (): Memory => ({ lastErrors: new Map(), failed: new Map() }),

  on: {
    failure(failure, context) {
      const { node, memory, mark } = context;
      if (!node) return;
      if (failure.ends) noteExit(node.name, { failure, mark }, context);
      if (failure.ends) return;
      if (failure.level === "error") memory.lastErrors.set(keyOf(node.name, failure.program), { failure, mark });
      if (
        failure.activity === "await-start" ||
        (STOPS_ANY_START.has(failure.reason) && failure.activity !== "run-task")
      )
        memory.unplaced ??= { failure, mark, node: node.name, run: extend(undefined, mark) };
    },

    // The supervisor's line says that it ended, and the line before says why.
    "process-failed"({ how, program }, context) {
      const { node, memory, mark } = context;
      const key = keyOf(node?.name ?? "", program);
      const words = memory.lastErrors.get(key);
      const isTold = mark.at - (memory.failed.get(key)?.run.last.at ?? -Infinity) <= LAST_WORDS;
      if (node && how === "exit" && words && !isTold && mark.at - words.mark.at <= LAST_WORDS)
        noteExit(node.name, { ...words, failure: { ...words.failure, ends: true } }, context);
    },

    "process-phase"({ phase, program }, { node, memory, mark, wakeAt }) {
      const key = keyOf(node?.name ?? "", program);
      const starts = memory.failed.get(key);
      if (phase === "ready") memory.unplaced = undefined;
      if (!starts || phase !== "ready" || starts.readyAt) return;
      starts.readyAt = mark;
      wakeAt(mark.at + STAYS_UP, key);
    },
  },

  wake(key, context) {
    const starts = context.memory.failed.get(key);
    if (!starts?.readyAt) return starts && raise(key, starts, context);
    context.memory.failed.delete(key);
    context.resolve(key, { proof: starts.readyAt });
  },

  finish(context) {
    for (const [key, starts] of context.memory.failed) {
      if (starts.readyAt) context.resolve(key, { proof: starts.readyAt });
      else raise(key, starts, context);
    }
  },

  toConfirm: "The lines before it would show whether the process had only just started.",
  atEnd({ memory: { unplaced, failed }, suspect }, isExcerpt) {
    if (isExcerpt && unplaced && failed.size === 0) suspect("", findingOf(unplaced));
  },

  asLastResort: ({ memory: { otherExit }, suspect }) => otherExit && suspect("", findingOf(otherExit)),

  forget({ memory, open }, dropOld) {
    dropOld(memory.lastErrors, ({ mark }) => mark.at);
    dropOld(memory.failed, ({ run }, key) => (open(key) ? Infinity : run.last.at));
  },

  explain: ({ facts, subjects: [node] }) => ({
    summary: `${facts.program ? `${facts.program} on ` : ""}${node} failed to start${facts.moments > 1 ? ` ${counted(facts.moments, "time")}` : ""}: ${gist(facts.error)}`,
    remedy: adviceFor(
      facts,
      facts.error === facts.operation
        ? `If that error does not say what to mend, read the program's own last lines on ${node}: \`journalctl -u UNIT -n 50\`.`
        : `Mend what the error names on ${node}. Until then, every start will end the same way.`,
    ),
  }),

  runbook: {
    title: "A process exits before it is ready",
    meaning:
      "The process gives a reason and exits while it starts: its configuration, a port, a permission or its data. Restarting it changes nothing until that is mended.",
    notToBeConfusedWith: "An exit on a signal, and one failed start that the next start mends.",
    confirm: [
      "Read the last error before the exit: `journalctl -u UNIT -n 50`, or `kubectl logs --previous POD`.",
      "Ask what changed on that node: the release, the flags, the configuration or the files' owners.",
    ],
    steps: [
      "Mend what the error names, or undo the change.",
      "Hold any rollout that would take the same change to the next server.",
      "Leave the data directory as it is. Emptying it mends few of these, and loses a vote.",
    ],
  },
});
