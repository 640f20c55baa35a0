// Nomad's and Kubernetes's nodes, tasks and leases.
import { change } from "./declare.js";
import { boolean, count, flag, number, oneOf, optional, ref, string, text } from "./fields.js";

export const orchestrators = [
  change(
    "node-status",
    { peer: optional(ref), status: oneOf("down", "up", "unready", "was-down"), listed: flag },
    { transientPeers: true },
  ),
  change("heartbeat-failed", { error: text }),
  change(
    "task",
    {
      allocation: text,
      task: text,
      state: oneOf("placed", "started", "exited", "restarting", "exhausted", "backing-off"),
      detail: text,
      delay: count,
      outOfMemory: flag,
      // Its policy allows no restart, so using them up is no loop.
      neverRestarts: flag,
    },
    { ownNodeOnly: true },
  ),
  change(
    "pod-listed",
    { peer: ref, status: string, crashLooping: boolean, restarts: number, unscheduled: flag },
    { transientPeers: true },
  ),
  change("lease", { lock: text, state: oneOf("acquired", "lost"), error: text }),
] as const;
