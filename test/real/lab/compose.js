// Runs the services of docker-compose.yml as plain processes. Only addresses and mounted folders are changed.
import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { parse } from "yaml";
import { formatStorage, javaArguments, writeProperties } from "../../../scripts/kafka/broker.js";
import { ALERTMANAGER } from "./alertmanager.js";
import { CLEAN_ENV, Daemon } from "./daemon.js";
import { freePorts } from "./kafka.js";
import { holdFor, Hopeless, waitFor } from "./wait.js";

const ADDRESS = /(?<![\w.])(0\.0\.0\.0|127\.0\.0\.1|[a-z]+)([:/])(\d{4})\b/g;

/** What each image's entry point does, given its container's environment and folder. */
const ENTRY_POINTS = {
  quorumscope: () => [process.execPath, resolve("dist/cli/main.js")],
  "prom/alertmanager": () => ALERTMANAGER,
  async "apache/kafka"(environment, folder) {
    const settings = Object.entries(environment).map(([name, value]) => [
      name.slice("KAFKA_".length).toLowerCase().replaceAll("_", "."),
      value,
    ]);
    const file = writeProperties(folder, Object.fromEntries(settings));
    await formatStorage(file);
    return ["java", ...javaArguments(), "kafka.Kafka", file];
  },
};

export class Compose {
  /** Each has its `service`, its `daemon` and the `local` form of any text as it would see it. */
  containers = [];
  #ports = new Map();
  #starts = new Map();

  constructor(folder, variables) {
    const text = readFileSync("docker-compose.yml", "utf8").replace(/\$\{(\w+)[^}]*\}/g, (_, name) => variables[name]);
    Object.assign(this, parse(text, { merge: true }), { folder });
  }

  /** Starts every service, of any profile, each once those that it depends on are healthy. */
  async up() {
    this.free = await freePorts(16);
    await Promise.all(Object.keys(this.services).map((service) => this.#start(service)));
  }

  down() {
    this.isDown = true;
    return Promise.all(this.containers.map(({ daemon }) => daemon.kill()));
  }

  /** Where a port that is published on the host leads. */
  published(port) {
    for (const [service, { ports = [] }] of Object.entries(this.services))
      for (const [, outside, inside] of ports.map((mapping) => mapping.split(":")))
        if (Number(outside) === port) return `http://127.0.0.1:${this.#port(service, 0, inside)}`;
    throw new Error(`No service publishes the port ${port}`);
  }

  #port(service, replica, port) {
    const key = `${service} ${replica} ${port}`;
    if (!this.#ports.has(key)) this.#ports.set(key, this.free.pop());
    return this.#ports.get(key);
  }

  #start(service) {
    const { depends_on: needs = {}, deploy } = this.services[service];
    const start = async () => {
      await Promise.all(Object.keys(needs).map((other) => this.#start(other)));
      await Promise.all(Array.from({ length: deploy?.replicas ?? 1 }, (_, replica) => this.#run(service, replica)));
    };
    if (!this.#starts.has(service)) this.#starts.set(service, start());
    return this.#starts.get(service);
  }

  /** Makes a container's mounts, and returns what turns its paths and addresses into this machine's. */
  #mount(service, replica, own) {
    const mounts = (this.services[service].volumes ?? []).map((volume) => {
      const [source, target] = volume.split(":");
      if (!source.startsWith("./") && !(source in this.volumes))
        throw new Error(`The volume ${source} is not declared`);
      return { source, target, path: join(source in this.volumes ? this.folder : own, source) };
    });
    const local = (text) =>
      String(text)
        .replace(/(?<=^|[\s=])\/[\w/]+/g, (path) => {
          const mount = mounts.find(({ target }) => `${path}/`.startsWith(`${target}/`));
          return mount ? mount.path + path.slice(mount.target.length) : path;
        })
        .replace(ADDRESS, (address, host, separator, port) => {
          if (/^\d/.test(host)) return `127.0.0.1${separator}${this.#port(service, replica, port)}`;
          if (host in this.services) return `127.0.0.1${separator}${this.#port(host, 0, port)}`;
          // Only links in pages have this one.
          if (host === "localhost") return address;
          throw new Error(`${address} is not the address of a service`);
        });
    for (const { source, path } of mounts) {
      mkdirSync(path, { recursive: true });
      for (const name of source.startsWith("./") ? readdirSync(source) : [])
        writeFileSync(join(path, name), local(readFileSync(join(source, name), "utf8")));
    }
    return local;
  }

  async #run(service, replica) {
    const { image = "quorumscope", command = [], environment = {}, healthcheck } = this.services[service];
    const own = join(this.folder, `${service}-${replica}`);
    const local = this.#mount(service, replica, own);
    const variables = Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, local(value)]));
    const program = await ENTRY_POINTS[image.split(":")[0]](variables, own);
    const flags = (Array.isArray(command) ? command : command.split(" ")).map(local);
    if (this.isDown) return;
    const daemon = new Daemon([
      "env",
      ...Object.entries(variables).map((pair) => pair.join("=")),
      ...program,
      ...flags,
    ]);
    this.containers.push({ service, daemon, local });
    if (!healthcheck) return;
    const [, check, ...rest] = healthcheck.test.map(local);
    const isHealthy = async () => {
      if (!daemon.running) throw new Hopeless(`${service} stopped:\n${daemon.output}`);
      await holdFor(0.5);
      return promisify(execFile)(check === "node" ? process.execPath : check, rest, { env: CLEAN_ENV });
    };
    await waitFor(`${service} to be healthy`, isHealthy, { seconds: 110 });
  }
}
