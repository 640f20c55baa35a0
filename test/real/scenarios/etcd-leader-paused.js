import { startEtcd } from "../lab/etcd.js";
import { holdFor } from "../lab/wait.js";

export default {
  about: "Four times, whichever of three members leads is frozen until another has taken over.",

  async run(lab) {
    const etcd = await startEtcd(lab, ["meta-1", "meta-2", "meta-3"]);
    for (let round = 0; round < 4; round++) {
      const frozen = await etcd.leader();
      frozen.server.pause();
      await etcd.leader();
      frozen.server.resume();
      await etcd.waitUntilSettled();
      await holdFor(3);
    }
  },

  labels: () => ({ must: [{ kind: "leader-churn" }], may: ["slow-requests"], root: ["leader-churn"] }),
};
