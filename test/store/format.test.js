import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { formatOf, MIGRATIONS } from "../../queries/store/migrations.ts";
import { openStore } from "../../queries/store/open.ts";
import { EXAMPLE, workspace } from "./helpers.js";

async function inStore(store, work, options) {
  const database = await openStore(store, options);
  try {
    return await work(database);
  } finally {
    database.close();
  }
}

const addTable = (database) => database.run("CREATE TABLE internal.extra AS SELECT raw FROM internal.lines");

test("migrations apply together or not at all, and an older version then refuses the store", async () => {
  const { store, write, load } = workspace();
  await load(write("a.log", "a\n"));
  const failing = [...MIGRATIONS, addTable, () => Promise.reject(new Error("failed"))];
  await expect(openStore(store, { migrations: failing })).rejects.toThrow("failed");
  expect(await inStore(store, formatOf)).toBe(MIGRATIONS.length);
  const options = { migrations: [...MIGRATIONS, addTable], readOnly: true };
  expect(await inStore(store, (database) => database.all("FROM internal.extra"), options)).toEqual([{ raw: "a" }]);
  await expect(load()).rejects.toThrow(`has format ${MIGRATIONS.length + 1}, and this quorumscope reads up to`);
});

test("a missing, damaged or busy store is explained", async () => {
  const { store, write, load, cli } = workspace();
  await expect(load()).rejects.toThrow("there is no store in it");
  await load(EXAMPLE);
  const busy = await inStore(store, () => cli(["sql", "FROM logs", "--store", store]));
  expect(busy).toMatchObject({ status: 2, stderr: expect.stringContaining(`in use by process ${process.pid}`) });
  truncateSync(join(store, "quorumscope.duckdb"), 20_000);
  await expect(load()).rejects.toThrow("the store is damaged");
  write("store/quorumscope.duckdb", "not a database\n".repeat(2000));
  await expect(load(EXAMPLE)).rejects.toThrow("the store is damaged");
});

test("stored sources are parsed again only when the parser has changed", async () => {
  const { store, rows, write } = workspace();
  const counts = (...paths) =>
    rows("SELECT (SELECT count(*) FROM events) AS events, count(*) FILTER (level = 'info') AS info FROM logs", paths);
  const [before] = await counts(EXAMPLE);
  await inStore(store, (database) => database.run("UPDATE internal.lines SET level = NULL"));
  expect(await counts(write("a.log", "a\n"))).toEqual([{ ...before, info: 0 }]);
  await inStore(store, (database) =>
    database.run(`UPDATE internal.parses SET parser = 'old'; DELETE FROM derived.events;
      UPDATE internal.meta SET value = 'old' WHERE key = 'engine'`),
  );
  expect(await counts()).toEqual([before]);
});
