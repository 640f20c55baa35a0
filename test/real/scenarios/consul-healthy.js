import { startConsul } from "../lab/consul.js";

export default {
  about: "Three servers bootstrap and a client joins. Two services register, and one of them is deregistered.",

  async run(lab) {
    const consul = await startConsul(lab, ["core-1", "core-2", "core-3"], { log_json: true });
    const client = await consul.addClient("app-1");
    await consul.register(client, { ID: "cart-1", Name: "cart", Check: { TTL: "10m", Status: "passing" } });
    await consul.register(client, { ID: "search-1", Name: "search" });
    await consul.deregister(client, "search-1");
  },
};
