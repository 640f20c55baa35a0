// Membership, as gossip sees it.
import { change, symptom } from "./declare.js";
import { flag, arrayOf, oneOf, optional, ref, string } from "./fields.js";

export const gossipEvents = [
  change(
    "member-status",
    {
      peer: ref,
      status: oneOf("alive", "failed", "left", "forced-out", "forgotten"),
      pool: optional(oneOf("lan", "wan")),
      listed: flag,
    },
    { recurs: true, transientPeers: true, landmark: true, identifies: ["pool"] },
  ),
  // TCP reaches the member, and UDP does not.
  change("udp-blocked", { peer: ref }, { transientPeers: true }),
  change("member-suspected", { peer: ref }, { transientPeers: true, fold: {} }),
  change("suspicion-refuted", { peer: ref }, { transientPeers: true }),
  // `proven` separates two live claimants from one agent that may only have moved.
  change("node-conflict", {
    peer: optional(ref),
    over: oneOf("name", "id"),
    claimants: arrayOf(string),
    proven: flag,
  }),
  symptom("invalid-node-name", { reason: oneOf("characters", "length") }),
] as const;
