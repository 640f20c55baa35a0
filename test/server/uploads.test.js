import { readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, expect, it } from "vitest";
import { readUpload } from "../../dist/server/investigations/reader.js";
import { fileWith, newFolder, outage, recentOutage, serve } from "./helpers.js";

const scratch = newFolder();
let server;
beforeAll(async () => {
  const config = fileWith({ server: { uploads: { megabytes: 1, kept: 2 } } });
  server = await serve({ config, env: { TMPDIR: scratch } });
});

async function upload(body, query = "") {
  const response = await fetch(`${server.url}/api/v1/uploads${query}`, { method: "POST", body });
  return { status: response.status, ...(await response.json()) };
}

function formOf(files) {
  const form = new FormData();
  for (const [path, text] of files) form.append("file", new Blob([text]), path);
  return form;
}

const rowsOf = async (id, query) => (await server.ask(`/api/v1/uploads/${id}/sql`, { body: { query } })).body.rows;
const remove = (id) => server.ask(`/api/v1/uploads/${id}`, { method: "DELETE" });

it("diagnoses an upload apart from the live clusters, pages nobody, and deletes it", async () => {
  const files = Object.entries(recentOutage()).map(([node, text]) => [`outage/${node}.log`, text]);
  const { id, name, verdict } = await upload(formOf(files));
  expect([name, verdict]).toEqual(["outage", expect.stringContaining("quorum")]);
  const { incidents } = await server.get(`/api/v1/uploads/${id}/diagnosis`);
  expect(incidents.map(({ kind }) => kind)).toContain("quorum-loss");
  expect(await rowsOf(id, "SELECT DISTINCT file FROM logs ORDER BY 1")).toEqual(files.map(([file]) => ({ file })));

  for (const list of ["incidents", "clusters", "pages"]) expect(await server.get(`/api/v1/${list}`)).toEqual([]);
  expect((await server.sql("FROM logs")).body.rows).toEqual([]);
  expect(readdirSync(scratch).flatMap((folder) => readdirSync(`${scratch}/${folder}`))).toEqual(["store"]);

  await remove(id);
  expect(await server.get("/api/v1/uploads")).toEqual([]);
  expect((await server.ask(`/api/v1/uploads/${id}/diagnosis`)).status).toBe(404);
  expect(readdirSync(scratch)).toEqual([]);
});

it.each([
  ["too large", Buffer.alloc(1_000_001, "a"), 413, /over the limit of 1 MB/],
  ["prose", "Dear all,\nlunch is at noon.\n", 400, /^pasted text: this does not look like a log/],
  ["a picture", formOf([["a.png", Buffer.from("89504e470d0a1a0a0000000d49484452", "hex")]]), 400, /^a\.png: /],
])("refuses what is %s, and keeps nothing", async (_, body, status, error) => {
  expect(await upload(body)).toEqual({ status, error: expect.stringMatching(error) });
  expect(readdirSync(scratch)).toEqual([]);
});

it("keeps files of one name apart and in their folder, keeps only so many uploads, and none past a stop", async () => {
  const { id } = await upload(formOf(Object.values(outage).map((text) => ["../consul.log", text])));
  const files = await rowsOf(id, "SELECT DISTINCT file FROM logs ORDER BY 1");
  expect(files.map(({ file }) => file)).toEqual(["2/consul.log", "3/consul.log", "consul.log"]);
  expect(await upload(gzipSync(outage["dc1-srv-01"]), "?name=a.log.gz")).toMatchObject({
    name: "a.log.gz",
    lines: 162,
  });
  expect(await upload("x")).toEqual({ status: 507, error: expect.stringContaining("delete one first") });
  expect(await server.stop()).toBe(0);
  expect(readdirSync(scratch)).toEqual([]);
});

it("removes at its start the uploads of a server that was killed, and not those of one that runs", async () => {
  const env = { TMPDIR: newFolder() };
  const [killed, running] = await Promise.all([serve({ env }), serve({ env })]);
  const send = async ({ ask }) => (await ask("/api/v1/uploads", { body: outage["dc1-srv-01"] })).body.id;
  await send(running);
  const kept = readdirSync(env.TMPDIR);
  await send(killed);
  await killed.stop("SIGKILL");
  expect(readdirSync(env.TMPDIR)).toHaveLength(2);
  await serve({ env });
  expect(readdirSync(env.TMPDIR)).toEqual(kept);
});

it.each([
  [{ time: 1, megabytes: 1024 }, "1ms"],
  [{ time: 60_000, megabytes: 8 }, "8 MB of memory"],
])("gives up on an upload at the limits %j, and says which it met", async (limits, words) => {
  const folder = newFolder();
  const body = fileWith(outage["dc1-srv-01"].repeat(50), join(folder, "body"));
  const job = { body, contentType: "", files: newFolder(), store: join(folder, "store"), settings: {}, limits };
  await expect(readUpload(job, new AbortController().signal)).rejects.toThrow(
    `the upload could not be read within ${words}; run \`quorumscope open\` on it instead`,
  );
});
