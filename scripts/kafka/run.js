// npm run kafka [-- --port 9092 --data DIR --fetch-only]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { fetchKafka, KAFKA_HOME, prepareBroker } from "./broker.js";

try {
  const { values } = parseArgs({
    options: {
      port: { type: "string", default: "9092" },
      data: { type: "string", default: join(KAFKA_HOME, "broker") },
      "fetch-only": { type: "boolean" },
    },
  });
  const port = Number(values.port);
  if (!(Number.isInteger(port) && port > 0 && port < 65535)) throw new Error("--port needs a port's number");
  fetchKafka();
  if (!values["fetch-only"]) {
    const java = await prepareBroker(resolve(values.data), { port, controllerPort: port + 1, heap: "1g" });
    console.error(`Starting Kafka on 127.0.0.1:${port}, with its data in ${values.data}. Ctrl-C stops it.`);
    const broker = spawn("java", java, { stdio: "inherit" });
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => broker.kill("SIGTERM"));
    const [status] = await once(broker, "exit");
    process.exitCode = broker.killed ? 0 : (status ?? 1);
  }
} catch (error) {
  console.error(
    `kafka: ${error.code === "ENOENT" && error.path === "java" ? "install Java 17 or later" : error.message}`,
  );
  process.exitCode = 2;
}
