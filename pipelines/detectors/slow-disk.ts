import type { Mark } from "../state/observation.js";
import { extend, repeats, type Run } from "../state/run.js";
import { MINUTE } from "../../support/durations.js";
import { counted, duration, listOf } from "../../support/words.js";
import { defineDetector, REPEATED } from "./detector.js";
import { profileOf } from "../../ingest/systems/index.js";
import { code } from "../../support/shell.js";
import { sentences } from "./advice/commands.js";

interface Facts {
  slowSyncs: number;
  slowestMs: number;
}

interface Memory {
  run?: Run;
  syncs: number;
  /** Each node's slowest sync. */
  worst: Map<string, { took: number; mark: Mark }>;
}

/** One sync that takes this long is a lasting condition by itself. */
const HUNG = MINUTE;

export const slowDisk = defineDetector<Facts>()({
  kind: "slow-disk",
  severity: "warning",
  ending: "repetition",
  thresholds: REPEATED,
  inExcerpt: { thresholds: { moments: 1 } },
  toConfirm: "Three slow syncs in ten minutes would confirm it, and so would the disk's own latency.",
  causes: {},
  memory: (): Memory => ({ syncs: 0, worst: new Map() }),

  on: {
    "slow-sync"({ took }, context) {
      const { node, memory, mark, limits } = context;
      if (!node) return;
      const run = (memory.run = extend(memory.run, mark, { forgetAfter: limits.withinSeconds }));
      if (run.first === mark) Object.assign(memory, { syncs: 0, worst: new Map() });
      memory.syncs++;
      if (took > (memory.worst.get(node.name)?.took ?? 0)) memory.worst.set(node.name, { took, mark });
      if (took < HUNG && !repeats(run, limits.moments, limits.withinSeconds) && !context.open("")) return;
      const worst = [...memory.worst.values()];
      const facts = { slowSyncs: memory.syncs, slowestMs: Math.round(Math.max(...worst.map((each) => each.took))) };
      context.raise("", {
        subjects: [...memory.worst.keys()],
        since: run.first,
        evidence: [run.first, ...worst.map((each) => each.mark), mark],
        facts,
      });
    },
  },

  explain(story) {
    const { facts, subjects, lasting } = story;
    const { moveLeader } = profileOf(story).commands;
    return {
      summary: `The ${subjects.length === 1 ? "disk" : "disks"} of ${listOf(subjects)} ${subjects.length === 1 ? "was" : "were"} slow: ${counted(facts.slowSyncs, "sync")} took over 1s${lasting.replace(" for ", " in ")}, the slowest ${duration(facts.slowestMs)}`,
      remedy: sentences(
        `Watch \`iostat -x 1\` on ${listOf(subjects)}, and stop whatever shares the disk.`,
        "The data directory needs its own SSD, with syncs under 10 ms.",
        subjects.length > 1
          ? "Several at once points to shared storage or a volume's IOPS limit."
          : moveLeader &&
              story.present().servers.length > 1 &&
              `Until then, keep leadership off it with ${code(moveLeader)}.`,
      ),
    };
  },

  runbook: {
    title: "Syncs to disk are slow",
    meaning:
      "Raft syncs every write before it answers. A slow sync delays all writes, and on the leader it delays heartbeats until the followers elect another.",
    notToBeConfusedWith:
      "Late heartbeats alone. etcd's message blames the disk without measuring it, and a paused process logs the same.",
    confirm: [
      "Look at `etcd_disk_wal_fsync_duration_seconds`: the 99th percentile should be under 10 ms.",
      "Watch `iostat -x 1`, and a cloud volume's IOPS limit and burst credit.",
    ],
    steps: [
      "Stop backups, image pulls and logging on the same disk.",
      "Move leadership to a member with a good disk.",
      "Move the data directory to a dedicated SSD, one member at a time.",
    ],
  },
});
