// `npm start` diagnoses the bundled recording, or the paths given after `--`.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

const given = process.argv.slice(2);
const [args, cwd] = given.length > 0 ? [given, process.env.INIT_CWD] : [["examples/quorum-loss"], "."];
const { status } = spawnSync(process.execPath, [resolve("dist/cli/main.js"), "analyze", ...args], {
  cwd,
  stdio: "inherit",
});
process.exit(status ?? 1);
