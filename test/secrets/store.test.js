import { expect, test } from "vitest";
import { open, slowDisk } from "../runner/helpers.js";
import { logLines, workspace } from "../store/helpers.js";

const SECRET = "hunter2x9";
const failure = (second) =>
  `2024-05-14T00:00:0${second}.000Z [WARN]  agent: Check socket connection failed: check=service:web ` +
  `error="redis://:${SECRET}@cache:6379: connection refused"\n`;
const LOG = `${failure(0)}${logLines(30)}${failure(1)}`;
const EVERYTHING = ["logs", "events", "incidents", "evidence"]
  .map((view) => `SELECT reverse(${view}::VARCHAR) AS text FROM ${view}`)
  .join(" UNION ALL ");
const holdsSecret = (rows) => rows.some(({ text }) => [...text].reverse().join("").includes(SECRET));
const MESSAGES = "SELECT message FROM logs WHERE raw LIKE '%redis%'";
const MASKED = { message: expect.stringMatching(/^Check socket .*redis:\/\/:\*{4}@cache:6379: connection refused"$/) };

test("a load masks what it stores", async () => {
  const { rows, write } = workspace();
  expect(holdsSecret(await rows(EVERYTHING, [write("a.log", LOG)]))).toBe(false);
});

test("a store in clear stays so until masking is asked for, and then still knows its files", async () => {
  const { rows, write } = workspace();
  const path = write("a.log", LOG);
  await rows("SELECT 1", [path], { maskSecrets: false });
  expect(holdsSecret(await rows(EVERYTHING, [path]))).toBe(true);
  expect(holdsSecret(await rows(EVERYTHING, [path], { maskSecrets: true }))).toBe(false);
  expect(await rows(MESSAGES)).toEqual([MASKED, MASKED]);
  expect(await rows("SELECT count(*) AS lines FROM logs")).toEqual([{ lines: 32 }]);
});

test("a server masks what it takes in, and what its store held before", async () => {
  const { store: directory } = workspace();
  const clear = await open({ directory, maskSecrets: false });
  await clear.send("a.log", LOG);
  expect(holdsSecret(await clear.rows(EVERYTHING))).toBe(true);
  await clear.stop();

  const service = await open({ directory });
  await service.send("a.log", failure(2));
  expect(holdsSecret(await service.rows(EVERYTHING))).toBe(false);
  expect(await service.rows(MESSAGES)).toEqual([MASKED, MASKED, MASKED]);
});

test("a server stores and pages while it masks a large store, and queries wait for that", async () => {
  const { store: directory } = workspace();
  const clear = await open({ directory, maskSecrets: false });
  await clear.send("a.log", `${failure(0)}${"x\n".repeat(200_000)}${failure(1)}`);
  await clear.stop();

  const service = await open({ directory });
  const messages = service.rows(MESSAGES);
  await service.sink.write([{ source: "etcd.log", scope: "other", text: slowDisk(Date.now()) }]);
  await service.catchUp("incidents");
  expect(service.incidents()).toContainEqual(expect.objectContaining({ kind: "slow-disk" }));
  expect(service.logged.join()).not.toContain("are masked");
  expect(await messages).toEqual([MASKED, MASKED]);
  expect(holdsSecret(await service.rows(EVERYTHING.replace("FROM logs", "FROM logs WHERE raw <> 'x'")))).toBe(false);
});
