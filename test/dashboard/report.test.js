import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { maskLine } from "../../dashboards/html/mask-line.ts";
import { END } from "../../dashboards/web/model/source.ts";
import { embeddedSource } from "../../dashboards/web/sources/embedded.ts";
import { folderWith, quorumscope } from "../support/cli.js";
import { chatter, HOSTILE, hostileOutage, OUTAGE, outage, SECRET } from "./logs.js";

function report(args, options) {
  const { stdout: html, status, stderr } = quorumscope(["analyze", "--format", "html", ...args], options);
  expect(stderr).toBe("");
  return { html, status, data: JSON.parse(/<script id="data"[^>]*>(.*)<\/script>/.exec(html)[1]) };
}

describe("analyze --format html", () => {
  it("holds every line of a small input as text, without secrets, and writes nothing", () => {
    const folder = folderWith(hostileOutage);
    const { html, status, data } = report([".", "--fail-on", "critical"], { cwd: folder });
    expect(status).toBe(1);
    expect(readdirSync(folder)).toEqual(Object.keys(hostileOutage));
    expect(data.lines).toHaveLength(Object.values(hostileOutage).join("").split("\n").length - 1);
    expect(data.leftOut).toEqual([]);
    expect(data.lines.findLast(({ ts }) => ts).raw).toContain(`${HOSTILE} ****`);
    expect(html).not.toContain(SECRET);
    expect(html).not.toContain("<img");
    const script = /<script>([^]*)<\/script>/.exec(html)[1];
    expect(html).toContain(
      `default-src 'none'; script-src 'sha256-${createHash("sha256").update(script).digest("base64")}';`,
    );
    expect(html).toContain("connect-src 'none'");
    expect(script).toMatch(/\/\*! preact\s+The MIT License/);
  });

  it("keeps the lines around the evidence of a large input, and says what it left out", () => {
    const { data } = report([folderWith({ ...outage, "dc1-srv-01.log": outage["dc1-srv-01.log"] + chatter(21_000) })]);
    const kept = new Set(data.lines.map(({ file, line }) => `${file}:${line}`));
    const evidence = data.incidents.flatMap((incident) => incident.evidence);
    expect(evidence.length).toBeGreaterThan(5);
    for (const { file, line } of evidence) expect(kept).toContain(`${file}:${line + 25}`);
    expect(data.leftOut[0]).toContain(`holds ${kept.size} of 21,245 lines`);
    expect(kept.size).toBeLessThan(400);
  });

  it("leaves no real name in an anonymized file, and its evidence can still be found", () => {
    const unknown = "2026-12-25T08:09:23.000Z [INFO]  agent: called by acmecorp\n";
    const { html, data } = report([
      folderWith({ ...outage, "dc1-srv-01.log": outage["dc1-srv-01.log"] + unknown }),
      "--anonymize",
    ]);
    expect(html).not.toMatch(/dc1|10\.77\.|32ccb20b|acmecorp/);
    const [{ file, line }] = data.incidents[0].evidence;
    const found = data.lines.find((each) => each.file === file && each.line === line);
    expect(found.cluster).toBe(data.clusters[0].name);
    expect(data.histories[0].past.nodes.map(({ name }) => name)).toContain(found.node);
    expect(data.lines.map(({ raw }) => raw)).toContainEqual(expect.stringMatching(/agent: called by name\d+$/));
  });

  it("finds a word far along a long line, and says how many lines it had no room for", async () => {
    const long = (words) => `2024-05-13T14:00:00.000Z [INFO]  agent: ${"word ".repeat(words)}${SECRET} farther\n`;
    const { html, data } = report([folderWith({ "a.log": long(6000) + long(11_000).repeat(73) })]);
    const found = await embeddedSource(data).logs({ text: "FARTHER" }, "before", END).next();
    expect(found.value.lines).toHaveLength(73);
    expect(found.value.lines[0].raw).toMatch(/^2024.{100,300} … .{100,300}\*\*\*\* farther$/);
    expect(data.leftOut).toEqual(["Of 1 long line, this file holds the first 4,000 characters."]);
    expect(html).not.toContain(SECRET);
  });

  it("stops at --until", () => {
    const { data } = report([OUTAGE, "--until", "2026-12-25T08:08:30Z"]);
    expect(data.incidents).toEqual([]);
    expect(data.lines.at(-1).ts < "2026-12-25T08:08:30").toBe(true);
  });
});

it("masks a secret that straddles the cut, and the body of a printed key", () => {
  expect(maskLine(`${"x ".repeat(1995)}${SECRET} and more text`)).not.toContain("hvs.");
  expect(maskLine("MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj")).toBe("****");
  expect(maskLine(`container ${"ab12".repeat(16)}`)).toContain("ab12");
});
