import { startVault } from "../lab/vault.js";
import { holdFor } from "../lab/wait.js";

export default {
  about: "Both standbys are killed and stay down. The third node cannot lead alone, and the logs end after 35 s.",

  async run(lab) {
    const vault = await startVault(lab, ["keys-1", "keys-2", "keys-3"]);
    const { leader: survivor, followers: victims } = await vault.roles();
    await Promise.all(victims.map((victim) => victim.server.kill()));
    await holdFor(35);
    return { survivor, victims };
  },

  labels: ({ survivor, victims }) => ({
    must: [
      ...victims.map((subject) => ({ kind: "quorum-loss", subject })),
      ...victims.map((subject) => ({ kind: "peer-unreachable", subject })),
      { kind: "no-leader" },
      { kind: "term-inflation", subject: survivor },
    ],
    root: ["quorum-loss", "peer-unreachable"],
  }),
};
