import { startConsul } from "../lab/consul.js";
import { holdFor, keepDoing, waitFor } from "../lab/wait.js";

const CHECK = "service:mailer-1";

export default {
  about:
    "The service mailer-1 renews its 5 s TTL check for a while, then stops for good. " +
    "An unrelated service registers on the same agent 45 s after the check has turned critical.",

  async run(lab) {
    const consul = await startConsul(lab, ["hub-1", "hub-2", "hub-3"], { log_json: true });
    const client = await consul.addClient("jobs-1");
    await consul.register(client, { ID: "mailer-1", Name: "mailer", Check: { TTL: "5s", Status: "passing" } });
    await keepDoing(8, () => consul.passCheck(client, CHECK));
    await waitFor("the TTL to run out", async () => (await consul.checkStatus(client, CHECK)) === "critical");
    await holdFor(45);
    // Idle agents log nothing, so without this the logs could not show that time has passed.
    await consul.register(client, { ID: "indexer-1", Name: "indexer", Check: { TTL: "10m", Status: "passing" } });
    return { servers: consul.servers };
  },

  labels: ({ servers }) => ({
    must: [{ kind: "check-critical", subject: CHECK }],
    innocent: servers,
    root: ["check-critical"],
  }),
};
