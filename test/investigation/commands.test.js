import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { folderWith, line, outage } from "./helpers.js";

const quorumscope = (...args) => spawnSync(process.execPath, ["dist/cli/main.js", ...args], { encoding: "utf8" });

const TOKEN = `hvs.${"A1b2".repeat(6)}`;
const logs = outage();
for (const seconds of [77, 82, 87, 92])
  logs["kv-3.log"].push(
    line(seconds, `agent.anti_entropy: failed to sync remote state: error="refused ${TOKEN} \x1b[2J"`, "ERROR"),
  );
const folder = folderWith(logs);

test.each([["timeline"], ["state"], ["whois", "kv-3"], ["analyze"]])("%s prints JSON without secrets", (...command) => {
  const { stdout } = quorumscope(...command, folder, "--format", "json");
  expect(JSON.parse(stdout).version).toBe(1);
  expect(stdout).toContain("kv-3");
  expect(stdout).not.toContain(TOKEN);
});

test.each([["timeline"], ["state"], ["whois", "kv-3"], ["analyze", "--format", "markdown"]])(
  "%s --anonymize prints pseudonyms",
  (...command) => {
    const { stdout } = quorumscope(...command, folder, "--anonymize");
    expect(stdout).toContain("node03");
    for (const hidden of ["kv-3", "10.1.0.", TOKEN, "\x1b"]) expect(stdout).not.toContain(hidden);
  },
);

test.each([
  [["timeline", "--node", "nowhere"], "The nodes are kv-1, kv-2 and kv-3"],
  [["timeline", "--since", "2024-05-14", "--until", "2024-05-13"], "--since is after --until"],
  [["state", "--at", "noon"], "Write it like"],
])("%j is refused clearly", (args, message) => {
  expect(quorumscope(...args, folder)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test.each([
  ["timeline", "--node", "nowhere"],
  ["whois", "kv-9"],
])("%s --anonymize suggests only pseudonyms", (...command) => {
  const { status, stderr } = quorumscope(...command, folder, "--anonymize");
  expect([status, stderr]).toEqual([2, expect.stringContaining("node0")]);
  expect(stderr).not.toMatch(/kv-[123]/);
});
