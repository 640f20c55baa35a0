// One Apache Kafka broker in KRaft mode on loopback, from its makers' jars. It needs Java 17 and, to fetch, Maven.
import { execFile, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const POM = fileURLToPath(new URL("pom.xml", import.meta.url));
const VERSION = /kafka_2\.13<\/artifactId>\s*<version>([^<]+)/.exec(readFileSync(POM, "utf8"))[1];
const SERVERS = process.env.QUORUMSCOPE_SERVERS || fileURLToPath(new URL("../../.cache/servers", import.meta.url));

export const KAFKA_HOME = resolve(SERVERS, "kafka");
const LIBS = join(KAFKA_HOME, "libs");

/** What the broker logs once it takes requests. */
export const STARTED = "Kafka Server started";

export const isFetched = () => existsSync(join(LIBS, `kafka_2.13-${VERSION}.jar`));

export function fetchKafka() {
  if (isFetched()) return;
  const partial = `${LIBS}.partial`;
  const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
  const { status, error } = spawnSync(
    "mvn",
    ["--batch-mode", "--quiet", "--file", POM, goal, "-DincludeScope=runtime", `-DoutputDirectory=${partial}`],
    { stdio: "inherit" },
  );
  if (error) throw new Error("Kafka is fetched with Maven: install it, and Java 17 or later");
  if (status !== 0) throw new Error(`Maven could not fetch Kafka ${VERSION}`);
  rmSync(LIBS, { recursive: true, force: true });
  renameSync(partial, LIBS);
}

/** The arguments of `java` for a program that uses Kafka's jars, tuned to start quickly. */
export function javaArguments({ heap = "512m", logLevel = "warn" } = {}) {
  return [
    `-Xmx${heap}`,
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    `-Dorg.slf4j.simpleLogger.defaultLogLevel=${logLevel}`,
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
    "-cp",
    join(LIBS, "*"),
  ];
}

export function writeProperties(folder, properties) {
  const file = join(folder, "server.properties");
  const escape = (value) => String(value).replaceAll("\\", "\\\\").replaceAll("\n", "\\n");
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    file,
    Object.entries(properties)
      .map(([key, value]) => `${key}=${escape(value)}\n`)
      .join(""),
  );
  return file;
}

export async function formatStorage(file, flags = [], clusterId = randomBytes(16).toString("base64url")) {
  const tool = ["kafka.tools.StorageTool", "format", "--config", file, `--cluster-id=${clusterId}`, ...flags];
  await promisify(execFile)("java", [...javaArguments(), ...tool]);
}

/**
 * Configures a broker in `folder`, formats its storage if that is new, and returns the arguments of `java` that run it.
 * `listeners` maps further listeners' protocols to their ports.
 */
export async function prepareBroker(
  folder,
  { port, controllerPort, listeners = {}, settings, format, clusterId, ...java },
) {
  const addresses = Object.entries({ PLAINTEXT: port, ...listeners }).map(([name, at]) => `${name}://127.0.0.1:${at}`);
  const properties = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.quorum.voters": `1@127.0.0.1:${controllerPort}`,
    "controller.listener.names": "CONTROLLER",
    listeners: [...addresses, `CONTROLLER://127.0.0.1:${controllerPort}`],
    "advertised.listeners": addresses,
    "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
    "log.dirs": join(folder, "data"),
    "auto.create.topics.enable": false,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "log.cleaner.dedupe.buffer.size": 16 << 20,
    ...settings,
  };
  const file = writeProperties(folder, properties);
  if (!existsSync(join(folder, "data/meta.properties"))) await formatStorage(file, format, clusterId);
  return [...javaArguments(java), "kafka.Kafka", file];
}
