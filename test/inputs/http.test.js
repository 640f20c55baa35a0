import { deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import protobuf from "protobufjs";
import { compress } from "snappyjs";
import { describe, expect, test } from "vitest";
import { SourceParser } from "../../ingest/parse/parser.ts";
import * as inputs from "../../ingest/sources/live/index.ts";
import { field } from "../support/packing.js";

const { BadRequest, decodeLogs, decodeLokiPush, decodeOtlpLogs, otlpReply } = inputs;

const DATED = "2024-01-31T10:15:00.000Z [INFO]  agent.server.raft: entering leader state";
const UNDATED = "[WARN] raft: heartbeat timeout reached, starting election";
const TIME = "2024-01-31T10:15:07.250Z";
const NANOS = `${Date.parse(TIME)}999999`;
const JSON_TYPE = { contentType: "application/json" };
const PROTOBUF = { contentType: "application/x-protobuf" };

const json = (value) => Buffer.from(JSON.stringify(value));
const bare = (batches) => batches.map(({ requestHash, ...batch }) => batch);

function parsed(text) {
  const records = [];
  new SourceParser("test", undefined, (record) => records.push(record)).pushText(text);
  return records;
}

describe("/api/v1/logs", () => {
  test("one shipper may speak for thousands of hosts", async () => {
    const records = Array.from({ length: 5000 }, (_, n) => JSON.stringify({ host: `app-${n}`, message: DATED }));
    expect(await decodeLogs(Buffer.from(records.join("\n")), {})).toHaveLength(5000);
  });

  test("text and programs' own JSON pass through untouched", async () => {
    const text = [
      DATED,
      "",
      '{"@level":"info","@message":"joined","node":"other","message":"x"}',
      '{"level":"info","ts":"2024-01-31T10:15:00Z","msg":"sent","log":"x","id":18446744073709551615}',
      '{"log":"docker\\n","stream":"stdout","time":"2024-01-31T10:15:00Z"}',
      '{"message": cut short',
    ].join("\n");
    const batches = await decodeLogs(Buffer.from(text), { query: new URLSearchParams("cluster=prod&node=n1") });
    expect(bare(batches)).toEqual([{ source: "http:prod/n1", scope: "prod", node: "n1", text: `${text}\n` }]);
  });

  const records = [
    { message: DATED, host: "n1", file: "/l/consul.log", timestamp: TIME },
    { log: UNDATED, date: Date.parse(TIME) / 1000, kubernetes: { pod_name: "consul-0", host: "worker" } },
    { message: `${DATED} {"}`, host: { name: "n3" }, log: { file: { path: "/l/c" } }, cluster: "eu" },
  ];
  test.each([
    ["NDJSON", "application/x-ndjson", records.map((record) => JSON.stringify(record)).join("\r\n")],
    ["an array", "application/json; charset=utf-8", JSON.stringify(records, null, 2)],
    ["objects run together", "application/json", records.map((record) => JSON.stringify(record)).join("")],
  ])("shippers' records as %s", async (_, contentType, body) => {
    expect(bare(await decodeLogs(Buffer.from(body), { contentType }, { cluster: "us" }))).toEqual([
      { source: "http:us/n1:/l/consul.log", scope: "us", node: "n1", text: `${DATED}\n` },
      { source: "http:us/consul-0", scope: "us", node: "consul-0", text: `${TIME} ${UNDATED}\n` },
      { source: "http:eu/n3:/l/c", scope: "eu", node: "n3", text: `${DATED} {"}\n` },
    ]);
  });

  test("the parser finds the shipper's time, and knows systemd's lines", async () => {
    const message = "consul.service: Main process exited, code=killed, status=9/KILL";
    const body = json([
      { message: UNDATED, host: "n1", timestamp: TIME },
      { message, host: "n1", SYSLOG_IDENTIFIER: "systemd", timestamp: TIME },
    ]);
    const [{ text }] = await decodeLogs(body, JSON_TYPE);
    expect(parsed(text)).toMatchObject(Array(2).fill({ time: Date.parse(TIME), clock: "zoned", understood: "known" }));
  });

  test.each([
    ["gzip", gzipSync],
    [undefined, gzipSync],
    ["deflate", deflateSync],
    ["deflate", deflateRawSync],
    ["snappy", compress],
  ])("encoding %s is read, up to the limit", async (contentEncoding, pack) => {
    const body = pack(Buffer.from(`${DATED}\n`.repeat(100)));
    expect((await decodeLogs(body, { contentEncoding }))[0].text).toBe(`${DATED}\n`.repeat(100));
    await expect(decodeLogs(body, { contentEncoding }, { expandedBytes: 2000 })).rejects.toMatchObject({ status: 413 });
  });

  test("a retry has the same hash, and another body has not", async () => {
    const hash = async (text) => (await decodeLogs(Buffer.from(text), {}))[0].requestHash;
    expect(await hash("a")).toBe(await hash("a"));
    expect(await hash("a")).not.toBe(await hash("b"));
  });

  test("a body gives the same lines whether or not it has to be split", async () => {
    const line = fc.string({ unit: fc.constantFrom("a", " ", "µ", "€", "😀"), maxLength: 9 });
    const textOf = async (body) => (await decodeLogs(Buffer.from(body), {}, { lineBytes: 18 }))[0]?.text;
    await fc.assert(
      fc.asyncProperty(fc.array(line), async (lines) => {
        expect(await textOf(lines.join("\n"))).toBe(await textOf(lines.join("\r\n")));
      }),
    );
  });

  test("long lines are cut between characters", async () => {
    expect((await decodeLogs(Buffer.from("€€€€\nok"), {}, { lineBytes: 10 }))[0].text).toBe("€€€\nok\n");
  });
});

describe("Loki push", () => {
  const expected = [{ source: 'loki:eu/n1:a,"}', scope: "eu", node: "n1", text: `${DATED}\n${TIME} ${UNDATED}\n` }];
  const time = protobuf.Writer.create().uint32(8).int64(1706696107).uint32(16).int32(250_999_999).finish();
  const entries = [DATED, UNDATED].map((line) => field(2, field(1, time), field(2, line)));
  const packed = compress(Buffer.from(field(1, field(1, '{cluster="eu", host="n1", job="a,\\"}"}'), ...entries)));

  test.each([
    [undefined, packed],
    ["snappy", packed],
    ["gzip", gzipSync(packed)],
  ])("protobuf with encoding %s", async (contentEncoding, body) => {
    expect(bare(await decodeLokiPush(body, { ...PROTOBUF, contentEncoding }))).toEqual(expected);
  });

  test("JSON, with a line that Fluent Bit left in its record", async () => {
    const values = [DATED, JSON.stringify({ log: UNDATED })].map((line) => [NANOS, line, { trace: "1" }]);
    const body = json({ streams: [{ stream: { cluster: "eu", host: "n1", job: 'a,"}' }, values }] });
    expect(bare(await decodeLokiPush(body, JSON_TYPE))).toEqual(expected);
  });
});

describe("OTLP", () => {
  const expected = [{ source: "otlp:n1:c.log", node: "n1", text: `${TIME} ${UNDATED}\n` }];

  test("protobuf", async () => {
    const pair = (number, key, value) => field(number, field(1, key), field(2, field(1, value)));
    const observed = protobuf.Writer.create().uint32(89).fixed64(NANOS).finish();
    const record = field(
      2,
      observed,
      field(5, field(1, UNDATED)),
      pair(6, "log.file.name", "c.log"),
      pair(6, "node", "x"),
    );
    const body = gzipSync(field(1, field(1, pair(1, "host.name", "n1")), field(2, record)));
    expect(bare(await decodeOtlpLogs(body, { ...PROTOBUF, contentEncoding: "gzip" }))).toEqual(expected);
  });

  test("JSON, with a structured body", async () => {
    const pair = (key, stringValue) => ({ key, value: { stringValue } });
    const record = {
      timeUnixNano: NANOS,
      body: { kvlistValue: { values: [pair("message", UNDATED)] } },
      attributes: [pair("log.file.name", "c.log")],
    };
    const resourceLogs = [
      { resource: { attributes: [pair("host.name", "n1")] }, scopeLogs: [{ logRecords: [record] }] },
    ];
    expect(bare(await decodeOtlpLogs(json({ resourceLogs }), JSON_TYPE))).toEqual(expected);
  });

  test("an empty request succeeds, and replies are in the request's type", async () => {
    expect(await decodeOtlpLogs(Buffer.alloc(0), PROTOBUF)).toEqual([]);
    expect(otlpReply(PROTOBUF)).toEqual({ status: 200, ...PROTOBUF, body: Buffer.alloc(0) });
    expect(otlpReply(JSON_TYPE)).toEqual({ status: 200, ...JSON_TYPE, body: json({}) });
    const body = Buffer.from([8, 14, ...field(2, "full")]);
    expect(otlpReply(PROTOBUF, { status: 507, message: "full" })).toEqual({ status: 503, ...PROTOBUF, body });
  });
});

test.each([
  [413, /the body is over the limit of 100/, decodeLogs, "x".repeat(101), {}],
  [415, /"br" is not read/, decodeLogs, "x", { contentEncoding: "br" }],
  [415, /msgpack/, decodeLogs, "x", { contentType: "application/msgpack" }],
  [415, /not UTF-8 text/, decodeLogs, "\x01".repeat(50), {}],
  [400, /not valid gzip/, decodeLogs, "plain", { contentEncoding: "gzip" }],
  [400, /ends inside an object/, decodeLogs, '[{"log":"x"', JSON_TYPE],
  [400, /\?node= must be one name/, decodeLogs, "x", { query: { node: ["a", "b"] } }],
  [400, /no "streams"/, decodeLokiPush, "{}", JSON_TYPE],
  [415, /needs Content-Type/, decodeLokiPush, '{"streams":[]}', {}],
  [400, /not raw snappy/, decodeLokiPush, "plain", PROTOBUF],
  [400, /labels must look like/, decodeLokiPush, compress(Buffer.from(field(1, field(1, "job=x")))), PROTOBUF],
  [415, /Content-Type must be/, decodeOtlpLogs, "{}", {}],
  [400, /resourceLogs must be an array/, decodeOtlpLogs, '{"resourceLogs":1}', JSON_TYPE],
])("%i: %s", async (status, message, decode, body, head) => {
  const error = await decode(Buffer.from(body), head, { bodyBytes: 100 }).catch((thrown) => thrown);
  expect(error).toMatchObject({ status, message: expect.stringMatching(message) });
});

describe("a body that would unpack to millions of empty parts is refused before it is decoded", () => {
  const PARTS = 3_100_000;
  const emptyField = (number) => Buffer.alloc(2 * PARTS, Buffer.from([(number << 3) | 2, 0]));
  const inside = (number, bytes) =>
    protobuf.Writer.create()
      .uint32((number << 3) | 2)
      .bytes(bytes)
      .finish();
  const list = (part, count = PARTS) => `[${`${part},`.repeat(count)}${part}]`;

  test.each([
    ["OTLP groups", decodeOtlpLogs, () => emptyField(1), PROTOBUF],
    ["OTLP attributes", decodeOtlpLogs, () => inside(1, inside(1, emptyField(1))), PROTOBUF],
    ["OTLP groups in JSON", decodeOtlpLogs, () => `{"resourceLogs":${list("{}")}}`, JSON_TYPE],
    ["Loki entries", decodeLokiPush, () => compress(inside(1, emptyField(2))), PROTOBUF],
    ["Loki values in JSON", decodeLokiPush, () => `{"streams":[{"values":${list('""')}}]}`, JSON_TYPE],
    ["nested arrays", decodeLokiPush, () => "[".repeat(PARTS), JSON_TYPE],
    ["shippers' records, together", decodeLogs, () => `{"log":"x","a":${list("[]", 100_000)}}\n`.repeat(11), {}],
  ])("%s", async (_, decode, body, head) => {
    const error = await decode(Buffer.from(body()), head).catch((thrown) => thrown);
    expect(error).toMatchObject({ status: 413, message: expect.stringMatching(/unpacks to over/) });
  });

  test("but brackets inside a line are only text", async () => {
    const body = json({ streams: [{ values: [[NANOS, '"{['.repeat(600_000)]] }] });
    expect(await decodeLokiPush(body, JSON_TYPE)).toHaveLength(1);
  });
});

test("any body gives whole lines or a BadRequest", async () => {
  const anything = fc.jsonValue({ maxDepth: 2 });
  const value = fc.dictionary(fc.constantFrom("stringValue", "intValue", "kvlistValue", "arrayValue"), anything);
  const bodies = fc.oneof(
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.uint8Array().map((bytes) => compress(Buffer.from(bytes))),
    anything.map(json),
    fc.tuple(anything, anything).map(([stream, time]) => json({ streams: [{ stream, values: [[time, "x"]] }] })),
    fc
      .record({ body: value, timeUnixNano: anything })
      .map((record) => json({ resourceLogs: [{ scopeLogs: [{ logRecords: [record] }] }] })),
  );
  const check = async (body) => {
    for (const decode of [decodeLogs, decodeLokiPush, decodeOtlpLogs]) {
      for (const head of [{}, JSON_TYPE, PROTOBUF]) {
        const result = await decode(body, head).catch((error) => error);
        if (Array.isArray(result)) for (const { text } of result) expect(text.at(-1)).toBe("\n");
        else expect(result).toBeInstanceOf(BadRequest);
      }
    }
  };
  await fc.assert(fc.asyncProperty(bodies, check), { seed: 1, numRuns: 400 });
});
