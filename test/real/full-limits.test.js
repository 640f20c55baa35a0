// Each default limit, at its value and one past it, in a process whose memory and time are capped.
import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { cli, newFolder, serve, waitFor } from "../server/helpers.js";
import { folderWith, quorumscope } from "../support/cli.js";
import { tar, zip, zstdBomb } from "../support/packing.js";

const [KiB, MiB] = [1 << 10, 1 << 20];
const CAPPED = { NODE_OPTIONS: "--max-old-space-size=400" };
const range = (count) => Array.from({ length: count }, (_, n) => n);
/** Lines of 1 KiB, which come to exactly this many bytes. */
const filler = (bytes) => Buffer.alloc(bytes, `${"x".repeat(KiB - 1)}\n`);

describe("analyze", () => {
  function warningsOn(content) {
    const cwd = folderWith({ "a.log": "a\n", tried: content });
    const { status, stdout, stderr } = quorumscope(["analyze", ".", "--format", "json"], {
      cwd,
      env: CAPPED,
      timeout: 100_000,
    });
    expect([status, stderr]).toEqual([0, ""]);
    return JSON.parse(stdout).input.warnings.join("\n");
  }

  function paddedZip(bytes) {
    const archive = zip({ "a.log": "a\n" });
    // The end record says where the index is, so padding may lie between the two.
    return Buffer.concat([archive.subarray(0, -22), Buffer.alloc(bytes - archive.length), archive.subarray(-22)]);
  }

  test.each([
    ["lineLength", MiB, (bytes) => `a\n${"x".repeat(bytes)}\nb\n`, /line 2 has 1048577 bytes/],
    ["nesting", 4, (layers) => range(layers).reduce((bytes) => gzipSync(bytes), "a\n"), /4 layers deep/],
    ["freeExpansionBytes", 128 * MiB, (bytes) => gzipSync(filler(bytes).fill("x", 0, bytes - 1)), /expands/],
    [
      "archiveEntries",
      100_000,
      (files) => tar(Object.fromEntries(range(files).map((n) => [`${n}.log`, "a\n"]))),
      /100000 files/,
    ],
    ["a zip in an archive", 256 * MiB, (bytes) => tar({ "a.zip": paddedZip(bytes) }), /256 MiB at most/],
  ])("%s: %i", { timeout: 300_000 }, async (_, limit, make, refusal) => {
    expect(warningsOn(await make(limit))).not.toMatch(/not read|at most|line 2/);
    expect(warningsOn(await make(limit + 1))).toMatch(refusal);
  });

  test("expansionRatio: 300", () => {
    // 1,200 blocks are 150 MiB. A frame to be skipped makes the file as large as wanted.
    function withRatio(ratio) {
      const skipped = Buffer.alloc(Math.round((150 * MiB) / ratio) - zstdBomb(1200).length);
      skipped.writeUInt32LE(0x184d2a50);
      skipped.writeUInt32LE(skipped.length - 8, 4);
      return Buffer.concat([skipped, zstdBomb(1200)]);
    }
    expect(warningsOn(withRatio(300))).not.toMatch(/expands/);
    expect(warningsOn(withRatio(301))).toMatch(/expands to more than 300 times/);
  });
});

describe("serve", () => {
  async function start() {
    const server = await serve({ env: CAPPED });
    onTestFinished(async () => expect(await server.stop()).toBe(0));
    return server;
  }

  const logs = (body, query = "") => [`/api/v1/logs?${query}`, { body }];
  const query = (text) => ["/api/v1/sql", { body: { query: text } }];
  const hosts = (count) =>
    logs(
      range(count)
        .map((n) => JSON.stringify({ message: "a", host: `h${n}` }))
        .join("\n"),
    );
  const silence = (seconds) => ["/api/v1/silences", { body: { seconds, cluster: "dc1" } }];

  test.each([
    ["bodyBytes", 16 * MiB, (bytes) => logs(filler(bytes)), 413],
    ["expandedBytes", 32 * MiB, (bytes) => logs(gzipSync(filler(bytes))), 413],
    ["lines in a body", 500_000, (count) => logs("a\n".repeat(count)), 413],
    ["sources in a body", 20_000, hosts, 413],
    ["a JSON body", 64 * KiB, (bytes) => query("SELECT 1".padEnd(bytes - '{"query":""}'.length)), 413],
    // DuckDB prints such a row as {'a': xxx}, which is 7 bytes more than its value.
    [
      "responseBytes",
      16 * MiB,
      (bytes) =>
        query(
          `SELECT lpad('', 999, 'x') || lpad('', 999, 'x') || lpad('', 43, 'x') || if(range < ${bytes - 16 * MiB}, 'x', '') AS a FROM range(8192)`,
        ),
      400,
    ],
    ["a silence's seconds", 366 * 86_400, silence, 400],
  ])("%s: %i", async (_, limit, make, refusal) => {
    const server = await start();
    expect((await server.ask(...make(limit))).status).toBeLessThan(300);
    expect((await server.ask(...make(limit + 1))).status).toBe(refusal);
  });

  test("scopes: 100", async () => {
    const server = await start();
    for (const n of range(100)) expect((await server.ask(...logs("a\n", `cluster=c${n}`))).status).toBe(200);
    const refusal = { status: 429, body: { error: expect.stringContaining("scopes") } };
    expect(await server.ask(...logs("a\n", "cluster=more"))).toMatchObject(refusal);
  });

  test.each([
    ["a\n", "text/plain"],
    ["{}", "application/json"],
  ])("the largest body, full of %j", async (line, type) => {
    const server = await start();
    const body = gzipSync(Buffer.alloc(32 * MiB, line));
    const { status } = await server.ask("/api/v1/logs", { body, headers: { "content-type": type } });
    expect([status, (await server.ask("/healthz")).status]).toEqual([413, 200]);
  });

  test("lineBytes and rows", async () => {
    const server = await start();
    await server.post({ a: `${"x".repeat(MiB)}\n${"y".repeat(MiB + 1)}\nz\n` });
    expect((await server.sql("SELECT strlen(raw) AS n FROM logs ORDER BY line")).body.rows).toEqual(
      [MiB, MiB, 1].map((n) => ({ n })),
    );
    for (const [rows, truncated] of [
      [10_000, undefined],
      [10_001, true],
    ]) {
      const { body } = await server.sql(`FROM range(${rows})`);
      expect([body.rows.length, body.truncated]).toEqual([10_000, truncated]);
    }
  });

  test("streams: 32", async () => {
    const server = await start();
    const statuses = [];
    for (let n = 0; n < 33; n++) {
      const [response] = await once(request(`${server.url}/api/v1/stream`, { agent: false }).end(), "response");
      statuses.push(response.on("error", () => undefined).resume().statusCode);
    }
    expect(statuses).toEqual([...Array(32).fill(200), 429]);
  });

  test("connections: 512", async () => {
    const server = await start();
    const sockets = [];
    for (let n = 0; n < 513; n++) {
      sockets.push(
        connect(new URL(server.url).port, "127.0.0.1")
          .on("error", () => undefined)
          .resume(),
      );
      await once(sockets.at(-1), "connect");
    }
    await waitFor("the last to be closed", () => sockets.at(-1).closed);
    expect(sockets.filter(({ closed }) => closed)).toHaveLength(1);
    for (const socket of sockets) socket.destroy();
  });

  test("a token: 16 characters", async () => {
    await (await serve({ env: { QUORUMSCOPE_READ_TOKEN: "r".repeat(16) } })).stop();
    const short = await cli(["serve", "--store", newFolder(), "--listen", "127.0.0.1:0"], {
      QUORUMSCOPE_READ_TOKEN: "r".repeat(15),
    });
    expect(short).toMatchObject({ status: 2, stderr: expect.stringContaining("at least 16") });
  });
});
