import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { waitFor } from "../real/lab/wait.js";
import { MemorySink } from "./memory-sink.js";

const SCRIPT = fileURLToPath(new URL("start-inputs.js", import.meta.url));

/** Starts inputs on a machine of the lab, since only there can its server be reached. */
export function startInputsOn(machine, config) {
  const daemon = machine.sandbox.spawn([process.execPath, SCRIPT, JSON.stringify(config)]);
  function sink() {
    const calls = daemon.output
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    const all = (key) => calls.flatMap((call) => call[key] ?? []);
    return Object.assign(new MemorySink(), { batches: all("batch"), health: all("health") });
  }
  return {
    sink,
    stop: () => daemon.stop(),
    until: (what, probe) =>
      waitFor(what, () => probe(sink())).catch((error) => {
        throw new Error(`${error.message}\n${daemon.output.slice(-2000)}`);
      }),
  };
}

export async function expectSeeding(cluster, machine, api) {
  const inputs = startInputsOn(machine, { seed: [{ system: cluster.system, ...api }] });
  await inputs.until("the seed", ({ batches }) => batches.length > 0);
  const { system, leader, voters } = await cluster.state();
  expect(inputs.sink().analyze().clusters).toMatchObject([{ system, leader, voters }]);
}

/** Streams a follower's log through its crash and return. */
export async function expectMonitoring(cluster, address) {
  const [machine] = (await cluster.roles()).followers;
  const inputs = startInputsOn(machine, { monitor: [{ system: cluster.system, address }] });
  const states = ({ health }) => health.map((entry) => entry.split(" ")[0]).join(" ");
  await inputs.until("a debug line", (sink) => sink.text().includes("[DEBUG]"));
  await machine.server.kill();
  await inputs.until("the loss", (sink) => states(sink) === "connected lost");
  const before = inputs.sink().lines().length;
  machine.start();
  await inputs.until(
    "new lines",
    (sink) => states(sink) === "connected lost connected" && sink.lines().length > before,
  );
  await inputs.stop();
  const sink = inputs.sink();
  expect(new Set(sink.batches.map(({ node }) => node))).toEqual(new Set([machine.name]));
  expect(sink.analyze().input.unrecognized).toBe(0);
}
