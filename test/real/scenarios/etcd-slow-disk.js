import { JSON_LOGS, startEtcd } from "../lab/etcd.js";
import { slowDownSyncs } from "../lab/host-faults.js";
import { keepDoing } from "../lab/wait.js";

export default {
  about: "For 15 s of writes, each fdatasync of one follower takes 1.2 s.",

  async run(lab) {
    // With pre-vote, a stalled follower cannot depose the leader.
    const etcd = await startEtcd(lab, ["db-1", "db-2", "db-3"], [...JSON_LOGS, "--pre-vote"]);
    const { leader, followers } = await etcd.roles();
    const [victim] = followers;
    const restoreDisk = slowDownSyncs(victim, 1.2);
    await keepDoing(15, () => etcd.put(leader, "clock", new Date().toISOString()));
    await restoreDisk();
    await etcd.waitUntilServing(victim);
    return { victim, others: etcd.serversBut(victim) };
  },

  labels: ({ victim, others }) => ({
    must: [{ kind: "slow-disk", subject: victim }],
    may: ["slow-requests"],
    innocent: others,
    root: ["slow-disk"],
  }),
};
