import { join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { fileWith, newFolder, serve } from "../../server/helpers.js";
import { Daemon } from "./daemon.js";
import { Hopeless, waitFor } from "./wait.js";

const MAIN = resolve("dist/cli/main.js");

/** The real commands, on topics and an archive of their own. `more` is the rest of their configuration. */
export function fleetOn({ brokers }, settings, more) {
  const archive = newFolder();
  const config = fileWith({ kafka: { brokers, archive, ...settings }, ...more });
  async function start(command, ...args) {
    const daemon = new Daemon([
      process.execPath,
      MAIN,
      command,
      "--config",
      config,
      "--listen",
      "127.0.0.1:0",
      ...args,
    ]);
    onTestFinished(() => daemon.kill());
    daemon.url = await waitFor(command, () => {
      if (!daemon.running) throw new Hopeless(`${command} stopped:\n${daemon.output}`);
      return /"url":"([^"]+)"/.exec(daemon.output)?.[1];
    });
    /** The sum of a metric's samples. */
    daemon.metric = async (name) => {
      const lines = (await (await fetch(`${daemon.url}/metrics`)).text()).split("\n");
      const samples = lines.filter((line) => line.split(/[ {]/)[0] === `quorumscope_${name}`);
      return samples.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
    };
    return daemon;
  }
  return {
    archive,
    config,
    worker: () => start("worker"),
    shipper: () => start("ship", "--state", join(newFolder(), "state")),
    async server() {
      const server = await serve({ config });
      onTestFinished(() => server.stop());
      return server;
    },
  };
}
