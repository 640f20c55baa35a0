import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { ask, newFolder, outage } from "../server/helpers.js";
import { Compose } from "./lab/compose.js";
import { waitFor } from "./lab/wait.js";

test("the services of docker-compose.yml take the demo's outage to Alertmanager", { timeout: 300_000 }, async () => {
  const tokens = Object.fromEntries(
    ["INGEST", "READ", "ADMIN"].map((role) => [`QUORUMSCOPE_${role}_TOKEN`, randomBytes(16).toString("hex")]),
  );
  const compose = new Compose(newFolder(), tokens);
  onTestFinished(async ({ task }) => {
    if (task.result.state === "fail")
      for (const { service, daemon } of compose.containers) console.log(service, daemon.output);
    await compose.down();
  });
  await compose.up();

  const alerts = await waitFor("the alert of a lost quorum", async () => {
    const { body } = await ask(`${compose.published(9093)}/api/v2/alerts`);
    return body.some(({ annotations }) => /quorum/.test(annotations.summary + annotations.title)) && body;
  });
  expect(alerts).toMatchObject([{ labels: { cluster: "dc1" } }]);

  const headers = { authorization: `Bearer ${tokens.QUORUMSCOPE_READ_TOKEN}` };
  const stored = async () =>
    (await ask(`${compose.published(7480)}/api/v1/sql`, { headers, body: { query: "SELECT count(*) AS n FROM logs" } }))
      .body;
  const lines = Object.values(outage).flatMap((log) => log.trimEnd().split("\n")).length;
  await expect.poll(stored, { timeout: 60_000, interval: 500 }).toMatchObject({ rows: [{ n: lines }] });

  const workers = compose.containers.filter(({ service }) => service === "worker");
  expect(workers).toHaveLength(2);
  for (const { local } of workers)
    expect((await ask(local("http://127.0.0.1:7480/metrics"))).body).toContain("quorumscope_worker_partitions 2\n");
});
