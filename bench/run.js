// Usage: npm run bench [-- [--generate] GROUP...]
// With --generate it only writes the logs. They are kept in .cache/bench, or in the folder QUORUMSCOPE_BENCH.
import { spawnSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { inputOf } from "./inputs.js";
import { findLnav } from "./lnav.js";
import { GROUPS } from "./rows.js";

const { values, positionals } = parseArgs({ options: { generate: { type: "boolean" } }, allowPositionals: true });
const unknown = positionals.find((name) => !Object.hasOwn(GROUPS, name));
if (unknown) {
  console.error(`There is no group "${unknown}". Choose from ${Object.keys(GROUPS).join(", ")}.`);
  process.exit(2);
}

const groups = (positionals.length > 0 ? positionals : Object.keys(GROUPS)).map((name) => GROUPS[name]);
// Everything is written first, so that no measurement shares the machine with that.
const inputs = groups.map((group) => group.inputs.map(([kind, size]) => inputOf(kind, size)));

if (!values.generate) {
  const peer = spawnSync(findLnav(), ["-V"], { encoding: "utf8" }).stdout.trim();
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}; Node ${process.version}; ${peer}\n`);
  console.log("| Work | Measured | Target | |\n| --- | --- | --- | --- |");
  for (const [n, group] of groups.entries()) {
    for (const [work, figure, target, met] of group.rows(...inputs[n]))
      console.log(`| ${work} | ${figure} | ${target} | ${met ? "met" : "MISSED"} |`);
  }
}
