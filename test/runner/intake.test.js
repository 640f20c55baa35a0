import { expect, test, vi } from "vitest";
import { chatter, eventually, MINUTE, open, slowDisk } from "./helpers.js";

const count = async (service) => (await service.rows("SELECT count(*) AS n FROM logs"))[0].n;
const consul = (message) => `${new Date().toISOString()} [INFO]  ${message}\n`;

test("positions and retried requests survive a crash, and a request is new again after the window", async () => {
  let now = Date.now();
  let service = await open({ clock: () => now });
  const request = { source: "http:a", text: "one\ntwo\n", requestHash: "h" };
  await Promise.all([request, request, { ...request, source: "http:b" }].map((batch) => service.sink.write([batch])));
  await service.sink.write([{ source: "a.log", text: "three\n", position: "6" }]);
  service = await service.crash();
  expect(service.sink.positionOf("a.log")).toBe("6");
  await service.sink.write([request]);
  expect(await count(service)).toBe(5);
  now += 16 * MINUTE;
  await service.sink.write([request]);
  expect(await count(service)).toBe(7);
});

test("a full queue refuses a write, and a stop stores the queued ones", async () => {
  const service = await open({ limits: { queuedMegabytes: 0.001 } });
  const write = () => service.sink.write([{ source: "a", text: `${"x".repeat(2000)}\n` }]);
  const first = write();
  await expect(write()).rejects.toMatchObject({ reason: "busy" });
  expect(service.statistics().refusedByReason).toEqual({ busy: 1 });
  expect(await count(await service.restart())).toBe(1);
  await first;
});

test("each limit refuses only what is new, and a refused write stores nothing", async () => {
  const service = await open({ limits: { scopes: 2, sources: 3, nodes: 2, services: 1 } });
  const text = "line\n";
  const refused = (limit, ...batches) =>
    expect(service.sink.write(batches)).rejects.toMatchObject({
      reason: "too-many",
      message: expect.stringContaining(`liveLimits.${limit}`),
    });
  const synced = (name) => consul(`agent: Synced service: service=${name}`);
  await service.send("a", synced("web"), { scope: "one", node: "a" });
  await service.send("b", text, { scope: "one", node: "b" });
  await refused("nodes", { source: "c", scope: "one", node: "c", text });
  await service.send("c", text, { scope: "two" });
  await refused("scopes", { source: "a", scope: "one", text }, { source: "d", scope: "three", text });
  await refused("sources", { source: "d", scope: "two", text });
  await refused("services", { source: "a", scope: "one", text: synced("db"), requestHash: "1" });
  await service.send("a", synced("web"), { scope: "one", requestHash: "2" });
  expect(await count(service)).toBe(4);

  // A file cannot be turned away, so its line is stored and its event left out.
  await service.send("a", synced("db"), { scope: "one" });
  expect(await count(service)).toBe(5);
  expect(service.clusters()[0].services.map(({ id }) => id)).toEqual(["web"]);
  expect(service.statistics().droppedByReason).toEqual({ "too-many-services": 1 });
});

test.each(["before", "after"])("a commit that fails %s it is durable loses and repeats nothing", async (when) => {
  const service = await open();
  await service.send("etcd-1.log", chatter(Date.now() - MINUTE, "first"));
  const { database } = service;
  const [run, insert] = [database.run.bind(database), database.insert.bind(database)];
  let isDoomed = false;
  const inserts = vi.spyOn(database, "insert").mockImplementation((table, ...rest) => {
    isDoomed ||= table === "internal.sources" && rest[1].length > 0;
    return insert(table, ...rest);
  });
  const runs = vi.spyOn(database, "run").mockImplementation(async (sql, values) => {
    if (sql !== "COMMIT" || !isDoomed) return run(sql, values);
    for (const spy of [inserts, runs]) spy.mockRestore();
    if (when === "after") await run(sql);
    throw new Error("IO Error: No space left on device");
  });
  const write = () => service.sink.write([{ source: "etcd-1.log", text: slowDisk(Date.now()) }]);
  if (when === "before") await expect(write()).rejects.toMatchObject({ reason: "full" });
  await eventually(write);
  await eventually(() => expect(service.incidents()).toMatchObject([{ kind: "slow-disk" }]));
  expect((await service.rows("SELECT line FROM logs ORDER BY line")).map(({ line }) => line)).toEqual([1, 2, 3, 4]);
  expect(await service.rows("SELECT count(*) AS n FROM events")).toEqual([{ n: 3 }]);
  expect(service.statistics().unhealthy).toBeNull();
});
