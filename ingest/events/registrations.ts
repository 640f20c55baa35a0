// Consul's services and checks.
import { change, symptom } from "./declare.js";
import { count, flag, oneOf, optional, ref, string, text, number } from "./fields.js";

const ownNodeOnly = true;

export const registrationEvents = [
  change("service-synced", { service: string }, { identifies: ["service"], ownNodeOnly }),
  change("service-deregistered", { service: string, expired: flag }, { ownNodeOnly }),
  change(
    "service-listed",
    { service: string, peer: optional(ref) },
    { identifies: ["service"], ownNodeOnly, restates: ({ service, peer }) => (peer ? undefined : service) },
  ),
  symptom("service-unknown", { service: string }),
  symptom("deregister-failed", { target: string }),
  change("check-synced", { check: string }, { ownNodeOnly }),
  change("check-deregistered", { check: string }, { ownNodeOnly }),
  change(
    "check-result",
    {
      check: string,
      status: oneOf("passing", "warning", "critical"),
      error: text,
      once: flag,
    },
    {
      ownNodeOnly,
      recurs: true,
      isSparable: ({ once }) => !once,
      restates: ({ check, status }) => (status === "passing" ? check : undefined),
    },
  ),
  change(
    "register-call",
    { what: oneOf("service", "check"), service: text, check: text, withCheck: flag },
    { ownNodeOnly },
  ),
  change(
    "sync-failed",
    {
      error: text,
      cause: optional(oneOf("service-address", "acl", "no-servers", "reserved-name", "refused")),
      failures: count,
      service: text,
    },
    { fold: { by: ["error"], worst: "failures" }, isSparable: ({ failures }) => failures === undefined },
  ),
  // How many registrations an orchestrator made and removed in one pass.
  change("sync-counted", { registered: number, deregistered: number }),
  change("sync-succeeded", {}, { ownNodeOnly }),
] as const;
