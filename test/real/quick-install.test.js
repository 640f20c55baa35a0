// Installs the package as its users would, which needs the npm registry.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../support/cli.js";

const MINUTES = 60_000;

function run(cwd, command, ...args) {
  // The variables that npm sets for this test would point the inner npm at this checkout.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?:package|lifecycle|config_(?:local_)?prefix)/.test(name)),
  );
  return execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
}

function freshClone() {
  const folder = folderWith({});
  run(".", "git", "clone", "--quiet", ".", folder);
  return folder;
}

function expectToWorkWhenInstalledFrom(source) {
  const app = folderWith({ "package.json": "{}", "a.log": readFileSync("examples/quorum-loss/dc1-srv-01.log") });
  run(app, "npm", "install", "--no-audit", "--no-fund", source);
  const bin = join(app, "node_modules/.bin/quorumscope");
  expect(run(app, bin, "analyze", "a.log")).toMatch(/^The quorum was lost/);
  expect(JSON.parse(run(app, bin, "sql", "@elections", "a.log", "--format", "json"))).not.toEqual([]);
  const script = 'import { analyze } from "quorumscope"; console.log((await analyze(["a.log"])).incidents[0].kind)';
  expect(run(app, process.execPath, "--input-type=module", "-e", script)).toBe("peer-unreachable\n");
}

test("npm start works in a fresh clone, and its packed tarball works elsewhere", { timeout: 10 * MINUTES }, () => {
  const clone = freshClone();
  expect(run(clone, "npm", "start", "--silent")).toMatch(/^The quorum was lost/);
  const tarball = run(clone, "npm", "pack", "--silent").trim().split("\n").at(-1);
  expectToWorkWhenInstalledFrom(join(clone, tarball));
});

test("it works when installed from a git URL", { timeout: 10 * MINUTES }, () => {
  expectToWorkWhenInstalledFrom(`git+file://${freshClone()}`);
});
