import { startVault } from "../lab/vault.js";
import { waitFor } from "../lab/wait.js";

export default {
  about: "Three nodes are initialised, joined and unsealed. Then the active node is told to step down.",

  async run(lab) {
    const vault = await startVault(lab, ["safe-1", "safe-2", "safe-3"]);
    const first = await vault.leader();
    await vault.stepDown(first);
    await waitFor("another node to take over", async () => (await vault.leader()) !== first);
    await vault.waitUntilSettled();
  },
};
