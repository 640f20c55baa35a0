// The fixture is what release 0.1.0's worker left of examples/quorum-loss, as the scope "prod": its topics, compacted,
// and its archive, with some lines filed and the rest in a recent file.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { Database } from "../../queries/store/database.ts";
import { fleet } from "../kafka/helpers.js";
import { eventually, webhook } from "../runner/helpers.js";

const FIXTURE = "test/fixtures/fleet/format-1";
const KEEP = 100_000;
const retention = { lineDays: KEEP, incidentDays: KEEP };
const TEXTS = "SELECT file, string_agg(raw || chr(10), '' ORDER BY line) AS text FROM logs GROUP BY file";

async function upgraded() {
  const own = await fleet({ rollSeconds: 0, archiveDays: KEEP });
  cpSync(join(FIXTURE, "archive"), own.config.archive, { recursive: true });
  const topics = JSON.parse(gunzipSync(readFileSync(join(FIXTURE, "topics.json.gz"))));
  for (const [topic, records] of Object.entries(topics))
    for (const { timestamp, value, ...record } of records)
      own.client.append([{ topic, ...record, value: value && Buffer.from(value, "base64") }], timestamp);
  const sent = {};
  for (const { headers, value } of own.client.all("quorumscope.lines"))
    sent[headers.source] = (sent[headers.source] ?? "") + value;
  return { ...own, sent };
}

const textsOf = async (server) => Object.fromEntries((await server.rows(TEXTS)).map(({ file, text }) => [file, text]));
const openOf = (server) => server.incidents().flatMap(({ open, id, kind }) => (open ? `${kind} ${id}` : []));

test("a server and a worker go on from format 1 topics and their archive", async () => {
  const { config, sent, server, worker, ship, filed } = await upgraded();
  const following = await server({ retention });
  await eventually(async () => expect(await textsOf(following)).toEqual(sent));
  await eventually(() => expect(openOf(following)).toHaveLength(5));
  const before = openOf(following);
  expect(await following.rows("SELECT DISTINCT certainty FROM incidents")).toEqual([{ certainty: "proven" }]);

  await worker({ retention });
  // Its folder's name is shortened, so only the server knows it whole.
  const long = "é".repeat(90);
  for (const scope of ["prod", long]) ship({ scope, source: "new", node: "n1", text: "a line\n" });
  const count = Object.values(sent).join("").split("\n").length + 1;
  await eventually(async () => expect(await filed("file, line")).toHaveLength(count));
  await eventually(async () => expect(await textsOf(following)).toEqual({ ...sent, new: "a line\na line\n" }));
  expect(openOf(following)).toEqual(expect.arrayContaining(before));
  const unplaced = "SELECT count(*) AS n FROM logs WHERE node IS NULL AND file <> 'new'";
  expect(await following.rows(unplaced)).toEqual([{ n: 0 }]);
  expect(new Set((await filed("scope")).map(({ scope }) => scope.slice(0, 4)))).toEqual(new Set(["prod", "éééé"]));

  // pyarrow refuses a folder whose files repeat a column that their paths give.
  const filesIn = (folder) =>
    readdirSync(join(folder, "lines"), { recursive: true }).filter((name) => name.endsWith(".parquet"));
  const old = filesIn(join(FIXTURE, "archive"));
  const added = filesIn(config.archive).flatMap((name) =>
    old.includes(name) ? [] : `'${config.archive}/lines/${name}'`,
  );
  const database = await Database.open(undefined, {}, [config.archive]);
  const columns = await database
    .all(`SELECT DISTINCT name FROM parquet_schema([${added}])`)
    .finally(() => database.close());
  expect(columns.map(({ name }) => name).filter((name) => ["scope", "day", "raw"].includes(name))).toEqual(["raw"]);
});

test("its voters and open page outlive the upgrade though its lines are gone, and the page still resolves", async () => {
  const { client, config, server, worker, ship, drained } = await upgraded();
  const { bodies, alerts } = await webhook();
  let now = Date.UTC(2026, 11, 25, 8, 10);
  const following = await server({ retention, alerts: alerts(), clock: () => now });
  await eventually(() => expect(bodies).toMatchObject([{ status: "firing" }]));
  const [open, [{ voters }]] = [openOf(following), following.clusters()];
  expect(voters).toHaveLength(3);

  for (const folder of ["lines", "recent"]) rmSync(join(config.archive, folder), { recursive: true });
  await worker({ retention });
  now = client.all("quorumscope.lines").at(-1).timestamp;
  async function send(source, ...messages) {
    now += 30_000;
    const text = messages.map((message) => `${new Date(now).toISOString()} [INFO]  ${message}\n`).join("");
    ship({ scope: "prod", source, text }, now);
    await drained();
    await eventually(() => expect(following.clusters()[0].lastLineAt).toBe(new Date(now).toISOString()));
  }
  await send("dc1-srv-01", "agent.http: a line that changes nothing");
  expect(openOf(following).sort()).toEqual(open.sort());
  expect(following.clusters()).toMatchObject([{ voters }]);

  const peers = [
    "32ccb20b-d33b-12b3-64c4-d216d1eb0afd 10.77.14.11:8300",
    "28672120-0ce2-d7f4-4171-d95d41a49fe3 10.77.14.12:8300",
  ];
  await send(
    "dc1-srv-01",
    "agent.server.raft: election won: term=99 tally=2",
    ...peers.map((peer) => `agent.server.raft: pipelining replication: peer="{Voter ${peer}}"`),
  );
  for (const source of voters) await send(source, "agent.server: New leader elected: payload=dc1-srv-01");
  await eventually(() => expect(bodies.at(-1).status).toBe("resolved"));
  expect(bodies.filter(({ status }) => status === "firing")).toHaveLength(1);
  expect(new Set(bodies.map(({ key }) => key)).size).toBe(1);
});
