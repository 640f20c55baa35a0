// Usage: npm run bench:fleet [-- backlog|steady [CLUSTERS]], on Linux, once `npm run kafka` has fetched the broker
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeChange } from "../dist/fleet/changes.js";
import { kafkaSchema } from "../dist/fleet/config.js";
import { encodeShipped } from "../dist/fleet/records.js";
import { prepareTopics, TOPIC_ROLES } from "../dist/fleet/topics.js";
import { Database } from "../dist/queries/store/database.js";
import { connect, readTopic } from "../test/real/lab/kafka-client.js";
import { startKafka } from "../test/real/lab/kafka.js";
import { waitFor } from "../test/real/lab/wait.js";
import { usageOf, whole } from "./common.js";
import { START, writeMixedLogs } from "./logs.js";

/** Each cluster has four sources of 20 lines a second, for this long. The incidents are planted halfway. */
const SECONDS = { backlog: 2500, steady: 1300 };
const LINES_PER_SECOND = 20;
/** By then the reordering window is full. */
const WINDOW_SECONDS = 600;
/** In this time each scope makes events final once, which is its dearest work. */
const STEADY_SECONDS = 300;
/** For the lines that were written while the worker read the window's. */
const SETTLING_SECONDS = 60;

const [part, count] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "quorumscope-bench-"));
const row = (name, value) => console.log(`  ${name.padEnd(50)}${value}`);
const bytesIn = (path, names = /./) =>
  readdirSync(path, { recursive: true })
    .filter((name) => names.test(name))
    .reduce((sum, name) => sum + (statSync(join(path, name), { throwIfNoEntry: false })?.size ?? 0), 0);

/** Each source's lines, moved in time so that they begin at `start`. */
function sourcesFrom(files, start) {
  const moved = (stamp) => new Date(Date.parse(stamp) - START + start);
  return files.map((file) => ({
    source: basename(file),
    lines: readFileSync(file, "utf8")
      .replace(/2024-05-13T[\d:.]+Z/g, (stamp) => moved(stamp).toISOString())
      .replace(/^May 13 (\S+)/gm, (_, time) => {
        const [, day, month, , clock] = moved(`2024-05-13T${time}Z`).toUTCString().split(" ");
        return `${month} ${day} ${clock}`;
      })
      .split(/(?<=\n)/),
  }));
}

/** Runs `measure` on topics and an archive of its own, and checks that nothing was lost or missed. */
async function withFleet(kafka, { prefix, clusters, start, rollSeconds }, measure) {
  const settings = { brokers: kafka.brokers, prefix, archive: join(folder, prefix), rollSeconds };
  const client = await connect(settings);
  await prepareTopics(client, kafkaSchema.parse(settings));
  const producer = await client.producer();
  const topic = `${prefix}.lines`;
  const { files, planted } = writeMixedLogs(join(folder, "logs"), 4 * SECONDS[prefix] * LINES_PER_SECOND);
  const sources = sourcesFrom(files, start);
  const scopes = Array.from({ length: clusters }, (_, n) => `cluster-${n}`);
  const fleet = {
    lines: 0,
    async send(from, to) {
      const texts = sources.map(({ source, lines }) => ({
        source,
        text: lines.slice(from * LINES_PER_SECOND, to * LINES_PER_SECOND).join(""),
      }));
      await producer.send(
        scopes.flatMap((scope) => texts.map((each) => encodeShipped(topic, { scope, type: "lines", ...each }))),
      );
      fleet.lines += clusters * sources.length * (to - from) * LINES_PER_SECOND;
    },
    startWorker() {
      writeFileSync(join(folder, "worker.yaml"), JSON.stringify({ kafka: settings }));
      const command = ["dist/cli/main.js", "worker", "--config", join(folder, "worker.yaml")];
      fleet.worker = spawn(process.execPath, command, { stdio: "ignore" });
    },
    committed: () =>
      waitFor(
        "the worker",
        async () => {
          const offsets = await client.committed(`${prefix}.workers`, topic);
          const bounds = await client.bounds(topic);
          return bounds.every(
            ({ partition, end }) => offsets.find((each) => each.partition === partition)?.offset === end,
          );
        },
        { seconds: 1800 },
      ),
    async archived(glob) {
      const database = await Database.open(undefined, {}, [settings.archive]);
      const sql = `SELECT count(*)::DOUBLE AS lines FROM '${settings.archive}/${glob}.parquet'`;
      return (await database.all(sql).finally(() => database.close()))[0].lines;
    },
    topicBytes: (role) => bytesIn(kafka.folder, new RegExp(`${prefix}\\.${role}-\\d+/\\d+\\.log$`)),
  };
  try {
    await measure(fleet);
    const incidents = (await readTopic(client, `${prefix}.incidents`)).map(decodeChange);
    for (const scope of scopes)
      for (const kind of planted)
        if (!incidents.some((each) => each.scope === scope && each.row?.kind === kind))
          throw new Error(`the worker missed the planted ${kind} in ${scope}`);
  } finally {
    if (fleet.worker?.kill()) await once(fleet.worker, "close");
    await client.close();
  }
}

/** From the worker's start until every line is committed, and filed by scope and day. */
async function backlog(fleet) {
  for (let second = 0; second < SECONDS.backlog; second += 25) await fleet.send(second, second + 25);
  fleet.startWorker();
  let peak = 0;
  const watch = setInterval(() => (peak = Math.max(peak, usageOf(fleet.worker.pid).megabytes)), 200).unref();
  await fleet.committed();
  await waitFor("the archive", async () => (await fleet.archived("lines/*/*/*")) === fleet.lines, { seconds: 300 });
  clearInterval(watch);
  console.log(`A backlog of ${whole(fleet.lines)} lines`);
  row("lines for each second of the worker's CPU", whole(fleet.lines / usageOf(fleet.worker.pid).seconds));
  row("peak memory, MB", whole(peak));
  row("bytes a line in the archive", (bytesIn(join(folder, "backlog/lines")) / fleet.lines).toFixed(1));
}

/** Lines come as they are written, one record a source each second. */
async function steady(fleet, start, clusters) {
  fleet.startWorker();
  for (let second = 0; second < WINDOW_SECONDS; second += 25) await fleet.send(second, second + 25);
  await fleet.committed();
  const reading = () => ({
    ...usageOf(fleet.worker.pid),
    at: performance.now(),
    lines: fleet.lines,
    ...Object.fromEntries(TOPIC_ROLES.map((role) => [`${role} bytes`, fleet.topicBytes(role)])),
  });
  async function sendAsWritten(from, seconds) {
    for (let second = from; second < from + seconds; second++) {
      await sleep(Math.max(0, start + (second + 1) * 1000 - Date.now()));
      await fleet.send(second, second + 1);
    }
  }
  const first = Math.max(WINDOW_SECONDS + 1, Math.floor((Date.now() - start) / 1000));
  if (first + SETTLING_SECONDS + STEADY_SECONDS > SECONDS.steady)
    throw new Error("the worker took too long to catch up");
  await fleet.send(WINDOW_SECONDS, first);
  await sendAsWritten(first, SETTLING_SECONDS);
  const before = reading();
  await sendAsWritten(first + SETTLING_SECONDS, STEADY_SECONDS);
  await fleet.committed();
  const after = reading();
  const added = (what) => after[what] - before[what];
  if ((await fleet.archived("recent/*/*")) !== fleet.lines)
    throw new Error("the archive has other lines than were sent");
  const clusterSeconds = added("lines") / (4 * LINES_PER_SECOND);
  console.log(`${clusters} clusters of ${4 * LINES_PER_SECOND} lines a second each, as they are written`);
  row("lines for each second of the worker's CPU", whole(added("lines") / added("seconds")));
  row("cores in use", (added("seconds") / (added("at") / 1000)).toFixed(2));
  row("memory, MB", whole(after.megabytes));
  for (const role of ["lines", "events", "changes", "checkpoints"])
    row(`bytes a second for each cluster in ${role}`, whole(added(`${role} bytes`) / clusterSeconds));
}

const kafka = await startKafka({ heap: "1g" });
try {
  console.log(
    `${availableParallelism()} cores of ${cpus()[0].model}; Node ${process.version}; load average ${loadavg()[0].toFixed(1)}`,
  );
  if (part !== "steady")
    await withFleet(
      kafka,
      { prefix: "backlog", clusters: Number(count ?? 50), start: START, rollSeconds: 20 },
      backlog,
    );
  if (part !== "backlog") {
    const [start, clusters] = [Date.now() - (WINDOW_SECONDS - 5) * 1000, Number(count ?? 200)];
    await withFleet(kafka, { prefix: "steady", clusters, start }, (fleet) => steady(fleet, start, clusters));
  }
} finally {
  await kafka.stop();
  rmSync(folder, { recursive: true, force: true });
}
