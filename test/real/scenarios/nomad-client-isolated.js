import { startNomad } from "../lab/nomad.js";

export default {
  about: "A client with one allocation is cut off until the servers mark it down.",

  async run(lab) {
    const nomad = await startNomad(lab, ["plan-1", "plan-2", "plan-3"]);
    const victim = await nomad.addClient("runner-1");
    await nomad.runJob("api");
    await lab.isolate(victim);
    await nomad.waitForClientStatus(victim, "down");
    return { victim, servers: nomad.servers };
  },

  labels: ({ victim, servers }) => ({
    must: [{ kind: "heartbeat-missed", subject: victim }],
    innocent: servers,
    root: ["heartbeat-missed"],
  }),
};
