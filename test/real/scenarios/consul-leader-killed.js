import { startConsul } from "../lab/consul.js";
import { holdFor } from "../lab/wait.js";

export default {
  about:
    "The leader of three servers is killed and stays down for 20 s after another has taken over. " +
    "Then one service replaces another on a survivor.",

  async run(lab) {
    const consul = await startConsul(lab, ["srv-a", "srv-b", "srv-c"]);
    const { leader: victim, followers: others } = await consul.roles();
    const [survivor] = others;
    await consul.register(survivor, { ID: "web-blue", Name: "web" });
    await victim.server.kill();
    await consul.leader();
    await holdFor(20);
    await consul.register(survivor, { ID: "web-green", Name: "web" });
    await consul.deregister(survivor, "web-blue");
    return { victim, others };
  },

  labels: ({ victim, others }) => ({
    must: [{ kind: "peer-unreachable", subject: victim }],
    innocent: others,
    root: ["peer-unreachable"],
  }),
};
