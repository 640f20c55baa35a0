import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Lab } from "./lab/lab.js";
import { holdFor, waitFor } from "./lab/wait.js";
import { scrub } from "./scrub.js";

const SCENARIOS = new URL("./scenarios/", import.meta.url);

export const scenarioNames = readdirSync(SCENARIOS).map((file) => file.replace(/\.js$/, ""));

/** Plays a scenario on real servers, and writes `logs/` and `expected.json` into `folder`. */
export async function recordScenario(name, folder) {
  const { default: scenario } = await import(`./scenarios/${name}.js`);
  const { logs, expected } = await Lab.use((lab) => play(scenario, lab, folder));
  writeLogs(folder, logs);
  writeFileSync(join(folder, "expected.json"), `${JSON.stringify(expected, null, 2)}\n`);
  return expected;
}

async function play(scenario, lab, folder) {
  try {
    const cast = await scenario.run(lab);
    const { logs, truth } = await waitFor("a steady final state", () => takeSnapshot(lab));
    const expected = {
      about: scenario.about,
      origin: "recorded",
      software: (await Promise.all(lab.clusters.map((cluster) => cluster.software()))).join(", "),
      nodes: Object.fromEntries(lab.machines.map((machine) => [machine.name, [...machine.aliases]])),
      must: [],
      may: [],
      ...scenario.labels?.(namesOf(cast)),
      ...truth,
    };
    return { logs, expected };
  } catch (error) {
    writeLogs(folder, logsOf(lab));
    throw new Error(`${error.message}\nThe servers' logs are in ${join(folder, "logs")}`, { cause: error });
  }
}

// The logs are cut between two equal answers of the API, so that both describe the same moment.
async function takeSnapshot(lab) {
  const truth = await groundTruth(lab);
  await holdFor(0.5);
  const logs = logsOf(lab);
  return isDeepStrictEqual(truth, await groundTruth(lab)) && { logs, truth };
}

async function groundTruth({ clusters }) {
  const final = await Promise.all(clusters.map((cluster) => cluster.state()));
  const services = (await Promise.all(clusters.map((cluster) => cluster.services()))).flat();
  return { leaders: clusters.flatMap((cluster) => cluster.leaders), final, ...(services.length > 0 && { services }) };
}

function namesOf(cast = {}) {
  const nameOf = (part) => (Array.isArray(part) ? part.map(nameOf) : part.name);
  return Object.fromEntries(Object.entries(cast).map(([role, part]) => [role, nameOf(part)]));
}

function logsOf(lab) {
  return new Map(lab.machines.map((machine) => [`${machine.name}.log`, scrub(machine.log)]));
}

function writeLogs(folder, logs) {
  const directory = join(folder, "logs");
  rmSync(directory, { recursive: true, force: true });
  mkdirSync(directory, { recursive: true });
  for (const [file, text] of logs) writeFileSync(join(directory, file), text);
}
