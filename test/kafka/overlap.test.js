import fc from "fast-check";
import { expect, test } from "vitest";
import { endingsAfter, withoutOverlap } from "../../fleet/worker/overlap.ts";
import { eventually } from "../runner/helpers.js";
import { outage } from "../server/helpers.js";
import { fleet } from "./helpers.js";

function taken(...records) {
  let endings;
  return records
    .map((record) => {
      const fresh = withoutOverlap(record, endings, false);
      endings = endingsAfter(fresh, endings);
      return fresh;
    })
    .join("");
}

const at = (second, words = "a") => `2024-05-13T03:12:${second}.000Z [INFO]  agent: ${words}\n`;
const SECONDS = Array.from({ length: 45 }, (_, n) => 10 + n);
const BANNER = "==> Starting Consul agent...\n";

test.each([
  [
    "from an earlier line",
    [at(10) + at(11), at(12), at(10) + at(11) + at(12) + at(13)],
    [10, 11, 12, 13].map((n) => at(n)),
  ],
  [
    "with a banner before and after",
    [BANNER + at(10) + at(15), BANNER, BANNER + at(10) + at(15) + BANNER + at(16)],
    [BANNER, at(10), at(15), BANNER, at(16)],
  ],
  [
    "from a file that lost its end",
    [at(10), at(11) + BANNER, at(12), at(10) + at(11) + at(30)],
    [at(10), at(11), BANNER, at(12), at(30)],
  ],
  [
    "in several records",
    [at(10) + at(11), at(12) + at(13), at(14) + at(15), at(10), at(12), at(14), at(15) + at(16)],
    [10, 11, 12, 13, 14, 15, 16].map((n) => at(n)),
  ],
  [
    "from many records ago",
    [
      ...SECONDS.map((n) => at(n)),
      SECONDS.slice(9, 20)
        .map((n) => at(n))
        .join(""),
      at(35),
      at(59),
    ],
    [...SECONDS, 59].map((n) => at(n)),
  ],
])("lines that are sent again %s are taken once", (_, records, expected) => {
  expect(taken(...records)).toBe(expected.join(""));
});

test.each([
  ["the same words in the same second", [at(10), at(10, "b") + at(10), at(10)]],
  ["threads that write a little out of order", [at(10), at(11, "b"), at(10)]],
  ["a clock that was set back", [at(30) + at(31), at(10) + at(31, "b")]],
  ["lines without a time", ["a\n", "a\n", "\n"]],
])("%s are no repeat", (_, records) => {
  expect(taken(...records)).toBe(records.join(""));
});

test("a real log is never cut, however it is split into records", () => {
  const lines = outage["dc1-srv-01"].split(/(?<=\n)/);
  const cuts = fc.uniqueArray(fc.nat(lines.length), { maxLength: 60 }).map((all) => all.sort((a, b) => a - b));
  const split = (all) => [0, ...all].map((from, n) => lines.slice(from, all[n]).join(""));
  fc.assert(
    fc.property(cuts, (all) => taken(...split(all)) === lines.join("")),
    { seed: 1 },
  );
});

test("a shipper that lost its state, and a worker that has just taken over, leave each line once", async () => {
  const { worker, ship, drained, rows } = await fleet();
  const send = (sender, from, to) => {
    for (const [source, text] of Object.entries(outage))
      ship({
        scope: "dc1",
        source,
        sender,
        sequence: 0,
        text: text
          .split(/(?<=\n)/)
          .slice(from, to)
          .join(""),
      });
  };
  const first = await worker();
  send("before", 0, 35);
  await drained();
  await first.stop();
  const second = await worker();
  send("after", 10);
  await drained();
  const counts = Object.fromEntries(
    Object.entries(outage).map(([source, text]) => [source, text.split("\n").length - 1]),
  );
  const stored = () => rows("state").flatMap(({ table, file, lines }) => (table === "sources" ? [[file, lines]] : []));
  await eventually(() => expect(Object.fromEntries(stored())).toEqual(counts));
  expect(second.counters.resentRecords).toBe(3);
});
