import { JSON_LOGS, startEtcd } from "../lab/etcd.js";
import { fillDisk } from "../lab/host-faults.js";
import { holdFor, waitFor } from "../lab/wait.js";

const LARGE_VALUE = "x".repeat(200_000);

export default {
  about:
    "Another file takes all free space on one follower's device, far below etcd's quota. " +
    "Writes go on until that member exits, and it stays down for the last 20 s.",

  async run(lab) {
    const etcd = await startEtcd(lab, ["ledger-1", "ledger-2", "ledger-3"], JSON_LOGS);
    const { leader, followers } = await etcd.roles();
    const [victim] = followers;
    await fillDisk(victim);
    let writes = 0;
    await waitFor(`${victim.name} to run out of space`, async () => {
      await etcd.put(leader, `blob-${writes++}`, LARGE_VALUE);
      return !victim.server.running;
    });
    await holdFor(20);
    return { victim, others: etcd.serversBut(victim) };
  },

  labels: ({ victim, others }) => ({
    must: [
      { kind: "storage-full", subject: victim },
      { kind: "peer-unreachable", subject: victim },
    ],
    may: ["crash-loop"],
    innocent: others,
    root: ["storage-full"],
  }),
};
