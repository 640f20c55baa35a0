// Who a process is, and whether it runs.
import { change } from "./declare.js";
import { boolean, count, flag, arrayOf, members, number, oneOf, optional, reason, ref, text } from "./fields.js";

export const identity = [
  change(
    "identity",
    {
      clusterId: text,
      /** Whose `version` it is, on a node that runs several programs. */
      component: text,
      datacenter: text,
      server: flag,
      version: text,
      fork: text,
      dataDir: text,
      clientUrl: text,
      peerUrl: text,
      listed: flag,
    },
    {
      precedesItsLines: true,
      identifies: ["clusterId", "datacenter", "server", "version", "fork", "dataDir", "clientUrl", "peerUrl"],
    },
  ),
  change(
    "peers-named",
    { members, datacenter: text, servers: flag },
    { recurs: true, identifies: ["datacenter", "servers"], voterList: "within" },
  ),
] as const;

export const lifecycle = [
  // One start logs several lines. `stage` orders them, so that it counts once.
  change("process-started", { stage: number }, { precedesItsLines: true }),
  change(
    "process-stopping",
    { reason: oneOf("signal", "leave", "removed") },
    { landmark: true, precedesItsLines: true },
  ),
  change("process-failed", {
    how: oneOf("panic", "fatal", "exit", "gave-up"),
    error: text,
    program: text,
    // It chose to exit, and was not killed.
    byItself: flag,
  }),
  change("process-restarted", { restarts: number }),
  // `interrupted`: the log may go on where we cannot see it, so its last word still stands.
  change("log-ended", { interrupted: flag }, { voterList: "ends" }),
  // What a server's own API answered, or why it did not. It is dated by our clock, not the server's.
  change("probed", {
    answered: boolean,
    reason,
    error: text,
    server: flag,
    initialized: flag,
    sealed: flag,
    role: optional(oneOf("leader", "follower", "candidate")),
    hasLeader: flag,
    peer: optional(ref),
    term: count,
    alarms: optional(arrayOf(oneOf("space", "corrupt"))),
  }),
] as const;
