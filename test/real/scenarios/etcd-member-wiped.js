import { ETCD_DATA, startEtcd } from "../lab/etcd.js";
import { holdFor, keepDoing, waitFor } from "../lab/wait.js";

export default {
  about:
    "A follower is killed and loses its data directory. It is started three times under its old member ID, " +
    "without being removed and added again, and dies each time. It stays down for the last 15 s.",

  async run(lab) {
    const etcd = await startEtcd(lab, ["coord-1", "coord-2", "coord-3"]);
    const { leader, followers } = await etcd.roles();
    const [victim] = followers;
    await keepDoing(3, () => etcd.put(leader, "clock", new Date().toISOString()));
    await victim.server.kill();
    await victim.sandbox.run(["rm", "-r", ETCD_DATA]);
    victim.command.push("--initial-cluster-state=existing");
    for (let attempt = 0; attempt < 3; attempt++) {
      await holdFor(3);
      victim.start();
      await waitFor(`${victim.name} to die`, () => !victim.server.running);
    }
    await holdFor(15);
    return { victim, others: etcd.serversBut(victim) };
  },

  labels: ({ victim, others }) => ({
    must: [
      { kind: "data-corruption", subject: victim },
      { kind: "crash-loop", subject: victim },
      { kind: "peer-unreachable", subject: victim },
    ],
    innocent: others,
    root: ["data-corruption"],
  }),
};
