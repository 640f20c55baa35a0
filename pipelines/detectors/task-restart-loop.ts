import { getOrAdd } from "../../support/collections.js";
import type { Mark } from "../state/observation.js";
import { SECOND } from "../../support/durations.js";
import { extend, proofOf, repeats, newestOf, type Run } from "../state/run.js";
import { counted, quoted, listOf } from "../../support/words.js";
import { defineDetector, REPEATED, threshold, type Finding } from "./detector.js";
import { profileOf } from "../../ingest/systems/index.js";
import { code } from "../../support/shell.js";

interface Facts {
  allocation: string | null;
  task: string | null;
  restarts: number;
  /** `restarts` is worked out from the back-off delay. */
  atLeast: boolean;
  exhausted: boolean;
  lastExit: string | null;
  outOfMemory: boolean;
}

interface Task {
  restarts?: Run;
  exit?: { detail: string; outOfMemory: boolean; mark: Mark };
  /** Nomad logs each restart twice, so the next one counts only after the task has run again. */
  restarting?: number;
  /** A pasted listing shows it backing off, after too few restarts to prove a loop. */
  listed?: Finding<Facts>;
}

const ECHOED_WITHIN = 2 * SECOND;
/** The kubelet's delay starts here and doubles with each restart. */
const FIRST_BACK_OFF = 10 * SECOND;

export const taskRestartLoop = defineDetector<Facts>()({
  kind: "task-restart-loop",
  severity: "warning",
  victim: "workload",
  ending: "repetition",
  thresholds: { restarts: threshold(3, "restarts of one task or container"), withinSeconds: REPEATED.withinSeconds },
  inExcerpt: { alone: { restarts: 2 }, only: ({ lastExit }) => lastExit !== null },
  toConfirm: "A third restart within ten minutes would confirm it.",
  causes: {
    "registration-missing": "workload",
    "sync-failing": "node",
    "storage-full": "node",
    "data-corruption": "node",
    "crash-loop": "node",
    "lease-lost": "workload",
  },
  memory: () => new Map<string, Task>(),

  on: {
    task({ allocation, task: name, state, detail, delay, outOfMemory = false, neverRestarts }, context) {
      const { node, memory, mark, limits } = context;
      if (state === "placed") return;
      const key = `${allocation} ${name}`;
      const task = getOrAdd(memory, key, (): Task => ({}));
      if (state === "exited" && detail) task.exit = { detail, outOfMemory, mark };
      if (state === "started" || state === "exited") return void (task.restarting = undefined);
      const isEcho =
        state === "backing-off"
          ? task.restarting === delay
          : task.restarting !== undefined && mark.at - task.restarts!.last.at < ECHOED_WITHIN;
      if (state !== "exhausted" && !isEcho)
        task.restarts = extend(task.restarts, mark, { apart: 0, forgetAfter: limits.withinSeconds });
      if (state !== "exhausted") task.restarting = delay ?? 0;
      const implied = state === "backing-off" ? Math.ceil(Math.log2((delay ?? 0) / FIRST_BACK_OFF)) + 1 : 0;
      const exhausted = state === "exhausted" && !neverRestarts;
      if (
        !exhausted &&
        implied < limits.restarts &&
        !(task.restarts && repeats(task.restarts, limits.restarts, limits.withinSeconds))
      )
        return;
      const seen = task.restarts?.moments ?? 0;
      const facts = {
        allocation: allocation ?? null,
        task: name ?? null,
        restarts: Math.max(seen, implied),
        atLeast: implied > seen,
        exhausted,
        lastExit: task.exit?.detail ?? null,
        outOfMemory: task.exit?.outOfMemory ?? false,
      };
      const evidence = [...(task.exit ? [task.exit.mark] : []), ...(task.restarts ? proofOf(task.restarts) : []), mark];
      const subjects = [allocation, name].flatMap((part) => part ?? []);
      context.raise(key, {
        subjects,
        nodes: node ? [node.name] : [],
        since: task.restarts?.first ?? mark,
        evidence,
        facts,
      });
    },

    "pod-listed"({ peer, crashLooping, restarts }, context) {
      const { cluster, memory, mark, limits } = context;
      const isLogged = [...memory.keys()].some((key) => key.startsWith(`${peer.name} `) && context.open(key));
      if (!profileOf(cluster).traits.runsPods || !crashLooping || isLogged) return;
      const facts = {
        allocation: peer.name,
        task: null,
        restarts,
        atLeast: false,
        exhausted: false,
        lastExit: null,
        outOfMemory: false,
      };
      const listed = { subjects: [peer.name], nodes: [], since: mark, evidence: [mark], facts };
      if (restarts >= limits.restarts) context.raise(peer.name, listed);
      else memory.set(peer.name, { listed });
    },
  },

  asLastResort({ memory, suspect }) {
    for (const [pod, { listed }] of memory) if (listed) suspect(pod, listed);
  },

  forget: ({ memory }, dropOld) =>
    dropOld(memory, ({ restarts, exit, listed }) => newestOf([restarts?.last, exit?.mark, listed?.since])),

  explain(story) {
    const { allocation, task, restarts, atLeast, exhausted, lastExit } = story.facts;
    const [node] = story.nodes;
    const { commands, advice } = profileOf(story);
    const { group: unit = "workload", task: part = "Task" } = advice.workloads ?? {};
    const who = task
      ? `${part} ${task}${allocation ? ` of ${unit} ${allocation}` : ""}`
      : `The ${unit} ${allocation ?? "in this paste"}`;
    const times = restarts > 0 ? `restarted ${atLeast ? "at least " : ""}${counted(restarts, "time")}` : "";
    const target = allocation ?? unit.toUpperCase();
    const reads = [commands.taskOutput?.(target, task ?? undefined), commands.describeWorkload?.(target)];
    return {
      summary: `${who}${node ? ` on ${node}` : ""} ${[times, exhausted && "used up its restarts"].filter(Boolean).join(" and ") || "keeps exiting"}${quoted(lastExit ?? undefined)}`,
      remedy: story.facts.outOfMemory
        ? "It is killed for exceeding its memory limit. Raise the limit, or find what makes it grow."
        : `Read why it exits, in its namespace: ${listOf(reads.flatMap((command) => (command ? code(command) : [])))}.`,
    };
  },

  runbook: {
    title: "A task or container keeps restarting",
    meaning:
      "A Nomad task or a Kubernetes container exits, or is killed, again and again. Nomad gives up when the restart policy is used up; the kubelet only waits longer.",
    notToBeConfusedWith: "Back-off lines, which repeat without a restart, and jobs that finish.",
    confirm: ["`nomad alloc status` or `kubectl describe pod` shows the exit codes, and any probe that killed it."],
    steps: [
      "Read the failed run's own output: `nomad alloc logs -stderr` or `kubectl logs --previous`.",
      "If it stops cleanly each time, look for a liveness probe or a container runtime that ends it.",
    ],
  },
});
