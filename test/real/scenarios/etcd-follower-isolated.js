import { startEtcd } from "../lab/etcd.js";
import { holdFor } from "../lab/wait.js";

export default {
  about: "One of three members, without pre-vote, is cut off for 22 s. It rejoins with a far higher term.",

  async run(lab) {
    const etcd = await startEtcd(lab, ["store-a", "store-b", "store-c"]);
    const [victim] = (await etcd.roles()).followers;
    const reconnect = await lab.isolate(victim);
    await holdFor(22);
    await reconnect();
    await etcd.waitUntilSettled();
    await etcd.waitUntilServing(victim);
    return { victim, others: etcd.serversBut(victim) };
  },

  labels: ({ victim, others }) => ({
    must: [
      { kind: "peer-unreachable", subject: victim },
      { kind: "term-inflation", subject: victim },
    ],
    may: ["slow-requests"],
    innocent: others,
    root: ["peer-unreachable"],
  }),
};
