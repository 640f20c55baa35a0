import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Database } from "../../queries/store/database.ts";
import { chatter, slowDisk, webhook } from "../runner/helpers.js";
import { ask, recentOutage } from "../server/helpers.js";
import { connect, readTopic } from "./lab/kafka-client.js";
import { fleetOn } from "./lab/fleet.js";
import { startKafka } from "./lab/kafka.js";
import { waitFor } from "./lab/wait.js";

const CLUSTERS = 50;
const SECONDS = 30;
const FAULT_AT = 8;
const SESSION_SECONDS = 6;
const TIMEOUT = { timeout: 900_000 };
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
/** A pause of a second ends a record that spans lines, so a run's timing would show if one were split. */
const BEFORE_DATED_LINE = /(?<=\n)(?= *\d{4}-)/;

let kafka, undisturbed;
beforeAll(async () => void (kafka = await startKafka()));
afterAll(() => kafka.stop());

const consul = (time, level, message) => `${new Date(time).toISOString()} [${level}]  agent: ${message}\n`;

/** Every cluster is busy. One in five loses its quorum, one gets a slow disk, and one has a check that fails. */
function linesOf(cluster, second, start, outage) {
  const time = start + second * 1000;
  const isFaulty = second === 2 + Math.floor(cluster / 2);
  if (cluster % 5 === 0) {
    const share = (lines) => lines.filter((_, n) => Math.floor((n * (SECONDS - 1)) / lines.length) === second).join("");
    return Object.entries(outage).map(([node, log]) => [node, share(log.split(BEFORE_DATED_LINE))]);
  }
  const filler = Array.from({ length: 10 }, (_, n) => chatter(time + n, `compaction ${second}.${n}`)).join("");
  const failed =
    cluster % 5 === 2 && isFaulty ? consul(time, "WARN", "Check missed TTL, is now critical: check=web") : "";
  return [
    ["etcd-1", filler],
    ["etcd-2", cluster % 5 === 1 && isFaulty ? slowDisk(time) : ""],
    ["client-1", failed + consul(time, "INFO", `Synced service: service=job-${second}`)],
  ];
}

async function run(prefix, fault) {
  const hook = await webhook();
  const fleet = fleetOn(
    kafka,
    { prefix, partitions: 6, sessionSeconds: SESSION_SECONDS, commitSeconds: 1, rollSeconds: 5 },
    {
      kinds: { "check-critical": { thresholds: { afterSeconds: 2 } } },
      alerts: { receivers: [{ type: "webhook", name: "hook", url: hook.url }] },
      server: { sql: { rows: 100_000, seconds: 60 } },
    },
  );
  const workers = [await fleet.worker(), await fleet.worker()];
  const [shipper, server] = [await fleet.shipper(), await fleet.server()];
  const hasShare = async (worker) => (await worker.metric("worker_partitions")) === 3;
  await waitFor("both workers", async () => (await hasShare(workers[0])) && hasShare(workers[1]));

  const outage = recentOutage();
  const start = Date.parse(Object.values(outage).join("").match(TIME).sort().at(-1)) + 5000;
  let lines = 0;
  async function post(cluster, node, body) {
    const url = `${shipper.url}/api/v1/logs?cluster=c${cluster}&node=${node}`;
    if (body) await waitFor("the shipper", async () => (await ask(url, { body })).status === 200, { seconds: 300 });
    lines += body.split("\n").length - 1;
  }
  async function stream(cluster) {
    for (let second = 0; second < SECONDS; second++) {
      await sleep(Math.max(0, start + second * 1000 - Date.now()));
      for (const [node, body] of linesOf(cluster, second, start, outage)) await post(cluster, node, body);
    }
  }
  const clusters = Array.from({ length: CLUSTERS }, (_, n) => n);
  await Promise.all([...clusters.map(stream), sleep(FAULT_AT * 1000).then(() => fault({ fleet, workers }))]);

  const paged = (status) =>
    new Set(hook.bodies.flatMap((body) => (body.status === status ? body.incident.cluster : [])));
  await waitFor("the pages", () => paged("firing").size === (CLUSTERS * 3) / 5, { seconds: 180 });
  for (const cluster of clusters.filter((n) => n % 5 === 2))
    await post(cluster, "client-1", consul(start + SECONDS * 1000, "INFO", "Deregistered check: check=web"));
  await waitFor("their ends", () => paged("resolved").size === CLUSTERS / 5, { seconds: 180 });

  const database = await Database.open(undefined, {}, [fleet.archive]);
  onTestFinished(() => database.close());
  const filed = () =>
    database.all(
      `SELECT scope, file, line::INTEGER AS line, raw FROM '${fleet.archive}/lines/*/*/*.parquet' ORDER BY ALL`,
    );
  const rows = async (query) => (await server.sql(query)).body.rows;
  await waitFor("the archive", async () => (await filed()).length >= lines, { seconds: 180 });
  await expect.poll(() => rows("SELECT count(*) AS lines FROM logs"), { timeout: 60_000 }).toEqual([{ lines }]);

  const client = await connect({ brokers: kafka.brokers });
  onTestFinished(() => client.close());
  const published = (await readTopic(client, `${prefix}.events`)).flatMap(({ value }) => value?.toString() ?? []);
  expect(new Set(published).size).toBe(published.length);

  const result = {
    events: await rows("FROM events ORDER BY ALL"),
    incidents: await rows(
      "SELECT * EXCLUDE (id, chain, caused_by), len(caused_by) AS causes FROM incidents ORDER BY ALL",
    ),
    logs: await rows("FROM logs ORDER BY file, line"),
    archive: await filed(),
    pages: [...new Set(hook.bodies.map(({ key }) => key))]
      .map((key) => hook.bodies.filter((body) => body.key === key))
      .map((bodies) => {
        const { cluster, kind, subjects } = bodies.at(-1).incident;
        return `${cluster} ${kind} ${subjects} ${bodies.flatMap(({ status }) => (status === "updated" ? [] : status))}`;
      })
      .sort(),
  };
  // Each run has its own start.
  return JSON.parse(JSON.stringify(result).replace(TIME, (time) => Date.parse(time) - start));
}

test("an undisturbed run pages once for each faulty cluster", TIMEOUT, async () => {
  undisturbed = await run("undisturbed", () => {});
  expect(undisturbed.pages).toHaveLength((CLUSTERS * 3) / 5);
  expect(undisturbed.pages).toContain("c2/consul check-critical web firing,resolved");
  expect(undisturbed.events.length).toBeGreaterThan(CLUSTERS * SECONDS);
});

const FAULTS = {
  "a worker is killed": ({ workers }) => workers[0].kill(),
  async "a worker is added"({ fleet }) {
    const added = await fleet.worker();
    await waitFor("its share", async () => (await added.metric("worker_takeovers_total")) === 2);
  },
  async "a worker is frozen past its session"({ workers: [frozen, other] }) {
    frozen.pause();
    await waitFor("the takeover", async () => (await other.metric("worker_partitions")) === 6);
    await sleep(3000);
    frozen.resume();
  },
  "the broker is killed and started again": () => kafka.restart({ crash: true }),
};

test.for(Object.keys(FAULTS))("all is the same when %s", TIMEOUT, async (name) => {
  const disturbed = await run(name.replaceAll(" ", "-"), FAULTS[name]);
  for (const part of Object.keys(undisturbed)) expect(disturbed[part], part).toEqual(undisturbed[part]);
});
