import { expect, onTestFinished, test } from "vitest";
import { analyzeText } from "../../index.ts";
import { cli } from "../server/helpers.js";
import { cases, diagnosisOf } from "../support/cases.js";
import { fleetOn } from "./lab/fleet.js";
import { startKafka } from "./lab/kafka.js";

test("every case, sent through Kafka in time order, gives what analyze gives", { timeout: 900_000 }, async () => {
  const kafka = await startKafka();
  onTestFinished(kafka.stop);
  const fleet = fleetOn(kafka, { partitions: 3, commitSeconds: 1 });
  await fleet.worker();
  const server = await fleet.server();
  for (const [n, { folder }] of cases.entries())
    expect(await cli(["ship", "--config", fleet.config, "--cluster", `case-${n}`, folder])).toMatchObject({
      status: 0,
    });

  const each = (diagnose) =>
    Object.fromEntries(cases.map((one, n) => [`${n} ${one.name}`, diagnose(one, `case-${n}`)]));
  async function diagnoses() {
    const all = await server.get("/api/v1/incidents");
    return each((_, scope) => diagnosisOf({ incidents: all.filter(({ cluster }) => cluster.split("/")[0] === scope) }));
  }
  await expect
    .poll(diagnoses, { interval: 500, timeout: 60_000 })
    .toEqual(each(({ files }) => diagnosisOf(analyzeText(files))));
  const lines = cases.reduce((sum, { files }) => sum + analyzeText(files).input.lines, 0);
  const stored = async () => (await server.sql("SELECT count(*) AS lines FROM logs")).body.rows;
  await expect.poll(stored, { interval: 500, timeout: 30_000 }).toEqual([{ lines }]);
});
