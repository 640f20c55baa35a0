import { JSON_LOGS, startEtcd } from "../lab/etcd.js";
import { keepDoing } from "../lab/wait.js";

export default {
  about: "Three members take writes. The leader hands over, and is then stopped cleanly and started again.",

  async run(lab) {
    const etcd = await startEtcd(lab, ["kv-1", "kv-2", "kv-3"], JSON_LOGS);
    const { leader, followers } = await etcd.roles();
    await keepDoing(3, () => etcd.put(leader, "clock", new Date().toISOString()));
    await etcd.transferLeadership(leader, followers[0]);
    await etcd.waitUntilSettled();
    await leader.server.stop();
    leader.start();
    await etcd.waitUntilServing(leader);
    await keepDoing(3, () => etcd.put(leader, "clock", new Date().toISOString()));
  },
};
