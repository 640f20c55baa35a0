import { expect, test } from "vitest";
import { parseConfig, setupOf } from "../../cli/config/load.ts";
import { cases, diagnosisOf } from "../support/cases.js";
import { open } from "./helpers.js";

const { files } = cases.find(({ name }) => name === "consul-healthy-rolling-restart");
const logs = Object.entries(files).map(([source, text]) => ({ source, lines: text.split(/(?<=\n)/) }));

/** That share of every log, in requests of `size` lines from each. Returns how many lines that was. */
async function send(service, from, to, size) {
  const parts = logs.map(({ source, lines }) => ({
    source,
    lines: lines.slice(from * lines.length, to * lines.length),
  }));
  for (let first = 0; parts.some(({ lines }) => first < lines.length); first += size)
    await service.sink.write(
      parts.map(({ source, lines }) => ({ source, text: lines.slice(first, first + size).join("") })),
    );
  return parts.reduce((sum, { lines }) => sum + lines.length, 0);
}

async function pictureOf(service) {
  const [{ events }] = await service.rows("SELECT count(*) AS events FROM events");
  const nodes = service.clusters().flatMap(({ nodes }) => nodes.map(({ name }) => name));
  return { events, nodes, incidents: diagnosisOf({ incidents: service.incidents() }) };
}

test("lines that are sent again are stored but not evaluated, also after a kill and in a replay", async () => {
  const clean = await open();
  await send(clean, 0, 1, 500);
  const expected = await pictureOf(clean);

  let service = await open();
  let lines = (await send(service, 0, 0.6, 70)) + (await send(service, 0, 0.8, 45));
  service = await service.crash();
  lines += (await send(service, 0.3, 1, 110)) + (await send(service, 0, 1, 500));
  expect(await pictureOf(service)).toEqual(expected);
  expect(await service.rows("SELECT count(*) AS lines FROM logs")).toEqual([{ lines }]);
  // Other messages make it read all its lines again.
  const { settings } = setupOf(parseConfig("messages: [{ pattern: flush took <took>, event: slow-sync }]", "my.yaml"));
  expect(await pictureOf(await service.restart({ settings }))).toEqual(expected);
});
