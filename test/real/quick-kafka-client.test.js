import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Fenced, RecordTooLarge } from "../../dist/pipelines/runners/kafka/client.js";
import { deadLetter } from "../../dist/pipelines/runners/kafka/records.js";
import { connect, readTopic } from "./lab/kafka-client.js";
import { startKafka } from "./lab/kafka.js";
import { waitFor } from "./lab/wait.js";

let kafka, client;
beforeAll(async () => {
  kafka = await startKafka();
  client = await connect({ brokers: kafka.brokers, sessionSeconds: 2 });
});
afterAll(async () => {
  await client?.close();
  await kafka?.stop();
});

async function newTopic(partitions = 1, settings = {}) {
  const name = `test.${randomBytes(4).toString("hex")}`;
  await client.ensureTopics([{ name, partitions, settings }]);
  return name;
}
const valuesOf = async (topic) => (await readTopic(client, topic)).map(({ value }) => value.toString());

test("records come back as they were sent, in order, however they are split", async () => {
  const topic = await newTopic(1, { "max.message.bytes": "100000" });
  const sent = Array.from({ length: 3000 }, (_, n) => ({
    topic,
    key: n % 7 ? Buffer.from(`é${n}`) : null,
    value: n % 11 ? randomBytes(n % 700) : null,
    headers: n % 2 ? { näme: "✓".repeat(n % 50), empty: "" } : {},
  }));
  await (await client.producer()).send(sent);
  const text = ({ key, value, headers }) => [key?.toString(), value?.toString("hex"), headers];
  expect((await readTopic(client, topic)).map(text)).toEqual(sent.map(text));
  const [{ records, stable }] = await client.fetch([{ topic, partition: 0, offset: 2998 }], 0);
  expect([records.map(({ offset }) => offset), stable]).toEqual([[2998, 2999], 3000]);
});

test("a record that is too large is named, and its dead letter fits", async () => {
  const topic = await newTopic();
  const producer = await client.producer();
  const huge = {
    topic,
    key: randomBytes(1 << 20),
    value: randomBytes(2 << 20),
    headers: { big: randomBytes(1 << 20).toString("hex") },
  };
  const error = await producer.send([huge]).catch((error) => error);
  expect(error).toBeInstanceOf(RecordTooLarge);
  expect(error.record).toBe(huge);
  await producer.send([deadLetter(topic, { topic, partition: 0 }, { ...huge, offset: 5 }, "why")]);
  const [{ headers }] = await readTopic(client, topic);
  expect(headers["dead-letter.cut"]).toBe("its key had 1048576 bytes; its value had 2097152 bytes; it had 1 headers");
});

test("a transaction's records and offsets appear together or not at all, and a new holder fences the old", async () => {
  const topic = await newTopic();
  const record = (value) => ({ topic, key: null, value });
  const upTo = (offset) => ({ group: topic, positions: [{ topic, partition: 0, offset }] });
  const first = await client.transactions(topic);
  await first.commit([record("a")], upTo(1));
  await expect(first.commit([record("aborted"), record(randomBytes(2 << 20))], upTo(2))).rejects.toThrow(
    RecordTooLarge,
  );
  const second = await client.transactions(topic);
  expect(await client.committed(topic, topic)).toEqual(upTo(1).positions);
  await second.commit([record("b")], upTo(3));
  await second.commit([record("c")], upTo(4));
  await client.transactions(topic);
  await expect(second.commit([record("fenced")], upTo(5))).rejects.toThrow(Fenced);
  expect(await valuesOf(topic)).toEqual(["a", "b", "c"]);
  expect(await client.committed(topic, topic)).toEqual(upTo(4).positions);
});

test("a fetch that waits holds up no other call, and ends when a record comes", async () => {
  const [idle, topic] = [await newTopic(), await newTopic()];
  const other = await connect({ brokers: kafka.brokers });
  const waiting = other.fetch([{ topic: idle, partition: 0, offset: 0 }], 600_000);
  const woken = other.fetch([{ topic, partition: 0, offset: 0 }], 600_000);
  await (await other.producer()).send([{ topic, key: null, value: "now" }]);
  expect((await woken)[0].records).toHaveLength(1);
  await Promise.all([expect(waiting).rejects.toThrow("the Kafka client was closed"), other.close()]);
});

test("members share the partitions, keep what they can, and hold none after a freeze", async () => {
  const topic = await newTopic(6);
  const held = (member) => member.assigned().map(({ partition }) => partition);
  const members = [await client.join(topic, [topic]), await client.join(topic, [topic])];
  const shareOut = (each) => waitFor("a rebalance", () => members.every((member) => held(member).length === each));
  await shareOut(3);
  const before = members.map(held);
  members.push(await client.join(topic, [topic]));
  await shareOut(2);
  expect(members.flatMap(held).sort()).toEqual([0, 1, 2, 3, 4, 5]);
  for (const n of [0, 1]) expect(before[n]).toEqual(expect.arrayContaining(held(members[n])));

  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2600);
  expect(members.flatMap(held)).toEqual([]);
  await shareOut(2);
  await members.pop().leave();
  await shareOut(3);
  await Promise.all(members.map((member) => member.leave()));
});

test("topics that cannot be made or would lose data get the command that mends them", async () => {
  const spec = { name: await newTopic(), partitions: 2, settings: { "cleanup.policy": "compact" } };
  await expect(client.ensureTopics([spec])).rejects.toThrow(
    `--alter --topic ${spec.name} --add-config 'cleanup.policy=compact'`,
  );
  const greedy = await connect({ brokers: kafka.brokers, replicas: 3 });
  await expect(greedy.ensureTopics([{ ...spec, name: "wide" }])).rejects.toThrow(
    "--create --topic wide --partitions 2 --replication-factor 3 --config cleanup.policy=compact",
  );
  await greedy.close();
});
