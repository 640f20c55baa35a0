import { expect, test } from "vitest";
import { fenced, inline, table } from "../../dashboards/markdown/escape.ts";
import { renderPostMortem } from "../../dashboards/markdown/post-mortem.ts";
import { buildReport } from "../../pipelines/diagnosis/build-report.ts";
import { line, runOf } from "./helpers.js";

test("a draft has every section", async () => {
  const draft = renderPostMortem(buildReport(await runOf("examples/quorum-loss")));
  expect(draft.match(/(?<=^## ).*/gm).join()).toBe(
    "Summary,Impact,Timeline,Cause,Alternatives,Evidence,Remedy,What the logs could not show",
  );
  expect(draft).toContain("Too few voters to commit writes");
});

test("healthy logs claim no impact or cause", async () => {
  const draft = renderPostMortem(buildReport(await runOf({ "kv.log": [line(0, "agent: Synced service: service=a")] })));
  expect(draft.match(/(?<=^## ).*/gm)).toEqual(["Summary", "What the logs could not show"]);
});

test.each([
  ["<b>x</b>", "&lt;b&gt;x&lt;/b&gt;"],
  ["![a](b) *c* _d_ e_f", "!\\[a\\](b) \\*c\\* \\_d\\_ e_f"],
  ["see http://example.com or @all", "see `http://example.com` or `@all`"],
  ["# a\n- b", "\\# a - b"],
  ["1. run `a <b>` then `", "1\\. run `a <b>` then &#96;"],
])("%j stays text", (text, escaped) => expect(inline(text)).toBe(escaped));

test("text cannot leave a cell or a fence", () => {
  expect(
    table([["h"], ["a|b `c|d`"]])
      .split("\n")[2]
      .match(/\|/g),
  ).toHaveLength(2);
  expect(fenced(["````", "a\n```"])).toBe("`````text\n````\na ```\n`````");
});
