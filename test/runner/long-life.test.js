import { expect, onTestFinished, test } from "vitest";
import { alertsSchema } from "../../alerts/config.ts";
import { seeded } from "../../bench/random.js";
import { openStore } from "../../queries/store/open.ts";
import { openLiveService } from "../../server/runtime/open.ts";
import { Installation } from "../simulation/simulate.js";
import { World } from "../simulation/world.js";
import { DAY, eventually, folder, MINUTE } from "./helpers.js";

async function start(options) {
  const logged = [];
  const log = (...parts) => logged.push(parts);
  const logger = { info: log, warn: log, error: log };
  const it = await Installation.start({ openLiveService, alertsSchema }, folder(), { ...options, logger });
  onTestFinished(() => it.stop());
  const world = new World(seeded(1).next);
  await it.populate(world, 2);
  const count = async (from) => (await it.service.database.all(`SELECT count(*)::INT AS n FROM ${from}`))[0].n;
  async function upgrade() {
    await it.service.stop();
    const database = await openStore(it.store);
    await database.run("UPDATE internal.meta SET value = 'older' WHERE key = 'engine'");
    database.close();
    await it.open();
  }
  return { it, world, logged, count, upgrade, told: () => it.notices.map(({ reason }) => reason) };
}

const chatter = (time, lines) =>
  Array.from({ length: lines }, () => [time, "app-1", "[DEBUG] agent.dns: request served"]);

test("a late recovery is replayed from the last checkpoint before it, and no row is repeated", async () => {
  const { it, world, logged, count, told } = await start();
  await it.send(chatter(it.now + 30 * MINUTE, 60_000));
  await it.send(world.outage(it.now + MINUTE));
  const recovery = world.recovery(it.now + MINUTE);
  for (let n = 0; n < 3; n++) await it.send(world.routine(it.now + 20 * MINUTE, 2));
  await it.send(recovery);
  expect(told()).toEqual(["opened"]);
  await it.wait(10_000);
  expect(told()).toEqual(["opened", "ended"]);
  const [[{ lines }]] = logged.filter(([, message]) => message?.includes("from a checkpoint"));
  expect(lines).toBeLessThan(40_000);
  await it.service.catchUp();
  expect(await count("events")).toBe(await count("(SELECT DISTINCT file, line, type FROM events)"));
  expect(await count("leaders")).toBe(2);
});

test("names, voters and an open page outlive their lines and an upgrade, and the page still resolves", async () => {
  const { it, world, count, upgrade, told } = await start();
  await it.send(world.outage(it.now + MINUTE));
  const known = () =>
    it.service.clusters().map(({ voters, nodes }) => ({ voters, nodes: nodes.map(({ name }) => name) }));
  const open = () => it.service.incidents().flatMap(({ open, kind, subjects }) => (open ? `${kind} ${subjects}` : []));
  await it.restart("stop");
  await it.send(world.routine(it.now + 8 * DAY, 20));
  await eventually(async () => expect(await count("logs")).toBe(20));
  const before = { known: known(), open: open().sort() };
  await upgrade();
  await it.wait();
  expect({ known: known(), open: open().sort() }).toEqual(before);
  await it.service.catchUp();
  expect(await count("events WHERE file LIKE 'srv%'")).toBe(0);
  expect(told()).toEqual(["opened"]);
  await it.send(world.recovery(it.now + MINUTE));
  await it.wait(MINUTE);
  expect(told()).toEqual(["opened", "ended"]);
});

test("during a long rebuild the server answers, and pages once with the names that it knew", async () => {
  const { it, world, upgrade, told } = await start();
  await it.send(chatter(it.now + 30 * MINUTE, 210_000));
  await upgrade();
  // Each round of the rebuild waits for a turn, so these come between them.
  await it.write(world.outage(it.now + MINUTE));
  await it.service.catchUp("incidents");
  expect(it.service.writer.state.isRebuilding).toBe(true);
  expect(it.service.incidents()).toContainEqual(
    expect.objectContaining({ kind: "quorum-loss", subjects: ["srv-2", "srv-3", "srv-4", "srv-5"] }),
  );
  await it.wait();
  expect(it.service.writer.state.isRebuilding).toBe(false);
  await it.send(world.recovery(it.now + MINUTE));
  await it.wait(MINUTE);
  expect(told()).toEqual(["opened", "ended"]);
});

test("pods are forgotten while an incident stays open", async () => {
  const { it, world, count, told } = await start({ retention: { lineDays: 1 } });
  await it.send([...world.outage(it.now + MINUTE), ...world.pods(it.now, 50)]);
  await eventually(async () => {
    await it.send(world.calm(it.now + DAY).slice(0, 1));
    expect(await count("internal.sources WHERE file LIKE 'job-%'")).toBe(0);
  });
  expect(told()).toEqual(["opened"]);
  expect(it.service.incidents()).toContainEqual(expect.objectContaining({ kind: "quorum-loss", open: true }));
});
