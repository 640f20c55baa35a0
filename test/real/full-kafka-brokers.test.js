import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { connect, readTopic } from "./lab/kafka-client.js";
import { freePorts, startKafka } from "./lab/kafka.js";
import { holdFor, waitFor } from "./lab/wait.js";

test("on three brokers, each killed in turn, nothing is lost or repeated", { timeout: 900_000 }, async () => {
  const ports = await freePorts(3);
  const clusterId = randomBytes(16).toString("base64url");
  const shared = {
    "controller.quorum.voters": ports.map((port, id) => `${id}@127.0.0.1:${port}`),
    "default.replication.factor": 3,
    "min.insync.replicas": 2,
    "offsets.topic.replication.factor": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
  };
  const nodes = await Promise.all(
    ports.map((controllerPort, id) =>
      startKafka({ controllerPort, clusterId, settings: { ...shared, "node.id": id } }),
    ),
  );
  onTestFinished(() => Promise.all(nodes.map((node) => node.stop())));
  const client = await connect({ brokers: nodes[0].brokers, sessionSeconds: 6 });
  onTestFinished(() => client.close());
  await client.ensureTopics(["in", "out"].map((name) => ({ name, partitions: 6, settings: {} })));
  const member = await client.join("copy", ["in"]);

  let sent = 0;
  let isRunning = true;
  async function produce() {
    const producer = await client.producer();
    for (; isRunning; await holdFor(0.05))
      await producer.send(
        Array.from({ length: 20 }, () => ({ topic: "in", key: `k${sent % 50}`, value: String(sent++) })),
      );
  }
  let copied = 0;
  async function copy() {
    const transactions = await client.transactions("copy");
    let positions = member.assigned().map((partition) => ({ ...partition, offset: 0 }));
    while (isRunning || copied < sent) {
      const fetched = await client.fetch(positions, 500);
      const records = fetched.flatMap(({ records }) => records.map(({ key, value }) => ({ topic: "out", key, value })));
      positions = fetched.map(({ topic, partition, next }) => ({ topic, partition, offset: next }));
      await transactions.commit(records, { group: "copy", positions });
      copied += records.length;
    }
  }
  async function killEach() {
    const goesOn = (before = copied) => waitFor("records to be copied", () => copied > before + 500);
    for (const node of nodes) {
      await goesOn();
      await node.restart({ crash: true, whileDown: goesOn });
      // For it to be in sync again.
      await holdFor(10);
    }
    isRunning = false;
  }
  await Promise.all([produce(), copy(), killEach()]);

  const out = (await readTopic(client, "out")).map(({ value }) => Number(value));
  const byKey = (a, b) => (a % 50) - (b % 50);
  expect(out.sort(byKey)).toEqual(Array.from({ length: sent }, (_, n) => n).sort(byKey));
  await waitFor("the member's partitions", () => member.assigned().length === 6);
});
