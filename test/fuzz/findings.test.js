// Inputs that once broke something, at their smallest.
import { expect, test } from "vitest";
import { parseConfig, setupOf } from "../../cli/config/load.ts";
import { hanging } from "../../dashboards/terminal/layout.ts";
import { createStyle } from "../../dashboards/terminal/style.ts";
import { withoutHanging } from "./fuzz.js";
import { expectToSurvive } from "./pipeline.js";

const TIME = "2024-05-13T12:00:00.000Z";
const hclog = (message) => `${TIME} [WARN]  ${message}\n`;
const json = (message, fields) =>
  `${JSON.stringify({ "@level": "warn", "@message": message, "@timestamp": TIME, ...fields })}\n`;
const long = (piece) => piece.repeat(1_000_000 / piece.length);

test.each([
  ["a field that cannot be made text", json("failed to heartbeat to", { peer: { Address: { toString: 1 } } })],
  ["a name too long for a pattern", hclog(`agent: serf: EventMemberJoin: ${long("n-")}1 10.0.0.1`)],
  ["peers without a port", json("Found expected number of peers, attempting bootstrap", { peers: long("a") })],
  ["an ID full of dots", json("Synced service", { service: `${long(".")}a` })],
  ["a field without an end", hclog(`agent: Synced service: service="${long('" ')}`)],
  ["a chain of callers", hclog(`${long("a.go:1: ")}raft: entering leader state`)],
  [
    "JSON that is nested deeply",
    `{"@level":"warn","@message":"Synced service","service":${"[".repeat(9000)}${"]".repeat(9000)}}`,
  ],
  ["a journal message that is not bytes", '{"MESSAGE":[{"toString":1}]}'],
  ["a block without an end", hclog("agent: Synced service:") + "  key=value\n".repeat(300_000)],
])("%s", (_, text) => {
  expect(withoutHanging(() => expectToSurvive({ "a.log": text })).input.lines).toBeGreaterThan(0);
});

test("a label is printed although its text is empty", () => {
  expect(hanging("leader ", "", createStyle(false))).toEqual(["leader "]);
});

test("YAML that is nested too deeply is refused", () => {
  expect(() => parseConfig(`${"- ".repeat(20_000)}\nb: 1`, "c.yaml")).toThrow(/^c.yaml:\d+: not valid YAML/);
});

test("many wildcards in an ignored subject do not backtrack", () => {
  const { settings } = setupOf({ ignore: [{ subject: `${"*a".repeat(20)}*b` }] });
  expect(withoutHanging(() => settings.isIgnored("a".repeat(100), "no-leader", "dc1"))).toBe(false);
});
