import { startNomad } from "../lab/nomad.js";

export default {
  about: "Three servers bootstrap and a client joins. Two jobs are deployed, and one of them is stopped.",

  async run(lab) {
    const nomad = await startNomad(lab, ["sched-1", "sched-2", "sched-3"]);
    await nomad.addClient("worker-1");
    await nomad.runJob("api");
    await nomad.runJob("export");
    await nomad.stopJob("export");
  },
};
