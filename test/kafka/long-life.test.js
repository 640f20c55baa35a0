import { expect, test } from "vitest";
import { seeded } from "../../bench/random.js";
import { DAY, eventually, MINUTE } from "../runner/helpers.js";
import { batchesOf, World } from "../simulation/world.js";
import { fleet } from "./helpers.js";

async function booted() {
  const all = await fleet();
  const world = new World(seeded(1).next);
  const it = { all, world, now: Date.now() - DAY, worker: await all.worker() };
  it.send = async (rows) => {
    it.now = Math.ceil(Math.max(it.now, ...rows.map(([time]) => time)));
    for (const batch of batchesOf(rows)) all.ship(batch, it.now);
    await all.drained();
  };
  it.takeOver = async (...options) => {
    await it.worker.stop();
    it.worker = await all.worker(...options);
  };
  it.open = () => all.rows("incidents").flatMap(({ open, kind }) => (open ? kind : []));
  await it.send([...world.boot(it.now), ...world.memberList(it.now + 9000, world.newAgent())]);
  return it;
}

test("a takeover reads the lines since its checkpoint from the archive, and repeats no row", async () => {
  const it = await booted();
  for (let n = 0; n < 3; n++) await it.send(it.world.routine(it.now + 1000, 2));
  const kinds = it.all.client.all("quorumscope.checkpoints").map(({ key }) => String(key));
  expect(kinds).toContain("0/journal-0/prod");
  const published = it.all.client.all("quorumscope.events").length;
  await it.takeOver();
  await it.send(it.world.routine(it.now + 1000, 2));
  expect(it.all.client.all("quorumscope.events")).toHaveLength(published + 1);
  expect(it.all.logged.join()).not.toContain("rebuilding");
});

test("a late recovery is replayed from the archive, also after a takeover", async () => {
  const it = await booted();
  await it.send(it.world.calm(it.now + 30 * MINUTE));
  await it.send(it.world.outage(it.now + MINUTE));
  const recovery = it.world.recovery(it.now + MINUTE);
  for (let n = 0; n < 2; n++) await it.send(it.world.routine(it.now + 20 * MINUTE, 2));
  await it.send(recovery);
  expect(it.open()).toContain("quorum-loss");
  await it.takeOver();
  for (let n = 0; n < 2; n++) await it.send(it.world.routine(it.now + MINUTE, 2));
  await eventually(() => expect(it.open()).toEqual([]));
  expect(it.all.logged.join()).not.toContain("rebuilding");
});

test("another version that reads none of the old lines knows the voters, and ends the outage", async () => {
  const it = await booted();
  await it.send(it.world.outage(it.now + MINUTE));
  await it.send(it.world.routine(it.now + 7 * 60 * MINUTE, 2));
  await it.takeOver({ limits: { rebuildLines: 1 } }, { engineVersion: "next" });
  await it.send(it.world.routine(it.now + MINUTE, 2));
  expect(it.all.rows("state").find(({ table }) => table === "clusters").voters).toHaveLength(5);
  expect(it.open()).toContain("quorum-loss");
  await it.send(it.world.recovery(it.now + MINUTE));
  await it.send(it.world.calm(it.now + MINUTE));
  expect(it.open()).toEqual([]);
});

test("routine lines publish only the services that they change, and save no engine", async () => {
  const it = await booted();
  const log = (message) => it.send([[it.now + 1000, "app-1", `[INFO]  agent: ${message}`]]);
  await log("Synced service: service=web");
  await log("Synced service: service=db");
  const count = (topic, start) =>
    it.all.client.all(`quorumscope.${topic}`).filter(({ key }) => String(key).startsWith(start)).length;
  const [engines, services] = [count("checkpoints", "0/engine/"), count("state", "services/")];
  await log("Deregistered service: service=web");
  await log("Synced service: service=db");
  expect([count("checkpoints", "0/engine/"), count("state", "services/")]).toEqual([engines, services + 1]);
  await it.takeOver();
  expect(count("state", "services/")).toBe(services + 1);
  const rows = it.all.rows("state").filter(({ table }) => table === "services");
  expect(Object.fromEntries(rows.map(({ id, registered }) => [id, registered]))).toEqual({ web: false, db: true });
});
