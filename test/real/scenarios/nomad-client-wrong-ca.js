import { createAuthority, mutualTls } from "../lab/nomad-tls.js";
import { startNomad } from "../lab/nomad.js";
import { holdFor } from "../lab/wait.js";

export default {
  about:
    "RPC needs mutual TLS. The client batch-2 trusts the cluster's CA, but its own certificate is from another one, " +
    "so it cannot register in the 70 s until the logs end. batch-1 has a good certificate.",

  async run(lab) {
    const trusted = await createAuthority(lab);
    const foreign = await createAuthority(lab);
    const nomad = await startNomad(lab, ["ctl-1", "ctl-2", "ctl-3"], mutualTls({ role: "server", issuer: trusted }));
    const accepted = await nomad.addClient("batch-1", mutualTls({ role: "client", issuer: trusted }));
    const victim = await nomad.startClient("batch-2", mutualTls({ role: "client", issuer: foreign, trusted }));
    // Long enough for three attempts, which are up to 30 s apart.
    await holdFor(70);
    if (await nomad.clientStatus(victim)) throw new Error("The servers accepted the foreign certificate");
    return { victim, others: [...nomad.servers, accepted] };
  },

  labels: ({ victim, others }) => ({
    must: [{ kind: "auth-failure", subject: victim }],
    may: ["sync-failing"],
    innocent: others,
    root: ["auth-failure"],
  }),
};
