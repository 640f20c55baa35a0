// What the grammar reads in any warning or error, and the events that show where such failures end.
import { ACTIVITY_NAMES, TASK_STEPS } from "../failures/activities.js";
import { REASONS } from "../failures/reasons.js";
import { BACKEND_NAMES } from "../failures/targets.js";
import { change, symptom } from "./declare.js";
import { boolean, count, flag, oneOf, optional, ref, string, text } from "./fields.js";

const phase = oneOf("starting", "ready", "stopping");

export const failures = [
  symptom(
    "failure",
    {
      level: oneOf("info", "warn", "error", "fatal"),
      /** What was being done: in the line's own words, and as a type if it is one that a rule asks about. */
      operation: string,
      activity: optional(oneOf(...ACTIVITY_NAMES)),
      /** The address, name or path that it was done to; the node that is there, and the kind of backend. */
      target: text,
      peer: optional(ref),
      backend: optional(oneOf(...BACKEND_NAMES)),
      reason: oneOf(...REASONS),
      error: string,
      /** The process ended on it. */
      ends: boolean,
      /** Which of the node's processes logged it, where that was in its life, and how long it had run. */
      program: text,
      phase: optional(phase),
      uptime: count,
      /** No connection was made. */
      connecting: flag,
      /** The error is the other side's verdict on us, or what a server that we called reports of itself. */
      remote: flag,
      forwarded: flag,
      /** Whether the caller came to a port that only members use. */
      caller: optional(oneOf("member", "maybe-member")),
      /** How long the line says that it has been so. */
      lasted: count,
      /** The allocation, pod or datacenter that it is about. `final`: the task will not be tried again. */
      subject: text,
      task: text,
      step: optional(oneOf(...TASK_STEPS)),
      final: flag,
      /** The end of a certificate's validity that the clock is beyond. */
      notAfter: text,
      notBefore: text,
    },
    {
      fold: { by: ["operation", "target", "reason", "subject", "ends"], worst: "lasted", storms: true },
      isSparable: ({ ends, final, lasted }) => !ends && !final && lasted === undefined,
    },
  ),
  change("process-phase", { phase, program: text }),
  // The parser keeps this one to itself.
  change("scratch-run", { running: boolean }),
  change("cluster-joined", {}),
  change("snapshot-saved", {}),
  symptom("snapshot-not-received", { error: text }),
  change("unseal-completed", {}),
  change("mesh-ca-ready", {}),
] as const;
