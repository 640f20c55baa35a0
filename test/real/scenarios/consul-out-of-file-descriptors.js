import { CONSUL_HTTP_PORT, startConsul } from "../lab/consul.js";
import { leakConnections, limitOpenFiles } from "../lab/host-faults.js";
import { keepDoing } from "../lab/wait.js";

export default {
  about:
    "One of three servers, a follower, may open 64 files, and a local program leaks 100 idle HTTP connections " +
    "to it for 25 s. Its existing Raft connections keep working, but new connections from the leader are not served.",

  async run(lab) {
    const consul = await startConsul(lab, ["mesh-1", "mesh-2", "mesh-3"]);
    const { leader, followers } = await consul.roles();
    const [victim] = followers;
    await limitOpenFiles(victim, 64);
    const closeConnections = leakConnections(victim, CONSUL_HTTP_PORT, 100);
    // Left alone, peers open a new connection only now and then, at random.
    await keepDoing(25, () => consul.join(leader, victim));
    await closeConnections();
    await consul.waitUntilSettled();
    return { victim, others: consul.serversBut(victim) };
  },

  labels: ({ victim, others }) => ({
    must: [{ kind: "resource-exhausted", subject: victim }],
    innocent: others,
    root: ["resource-exhausted"],
  }),
};
