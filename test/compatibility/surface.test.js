// Each file in surface/ lists what programs may rely on. `npm run renew:surface` writes them again.
import { readFileSync, writeFileSync } from "node:fs";
import { Command } from "commander";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { configJsonSchema } from "../../cli/config/schema.ts";
import * as library from "../../index.ts";
import { detectors } from "../../pipelines/detectors/index.ts";
import { TOPIC_OF_TABLE } from "../../fleet/changes.ts";
import { deadLetter, encodeShipped } from "../../fleet/records.ts";
import { startRekeying } from "../../fleet/rekey/index.ts";
import { Shipper } from "../../fleet/ship/shipper.ts";
import { TOPIC_ROLES, topicOf, workersGroup } from "../../fleet/topics.ts";
import { listRoutes } from "../../server/http/endpoint.ts";
import { openApiDocument, serverApi } from "../../server/http/routes/index.ts";
import { App } from "../../server/app.ts";
import { addShipperMetrics } from "../../server/metrics/shipper.ts";
import { addWorkerMetrics } from "../../server/metrics/worker.ts";
import { fleet } from "../kafka/helpers.js";
import { eventually, open, webhook } from "../runner/helpers.js";
import { outage, recentOutage } from "../server/helpers.js";
import { quorumscope } from "../support/cli.js";
import { scenarios } from "../support/scenarios.js";
import { factsOfCommand, factsOfSchema, factsOfValue, shortened } from "./facts.js";

const SAMPLES = ["examples/quorum-loss", "test/fixtures/recorded/nomad-sync-flapping-shared-agent/logs"];

const serverMetrics = (service) => new App({ inputs: {} }, service).metrics;

async function pagingService() {
  const hook = await webhook();
  const service = await open({ alerts: hook.alerts(), publicUrl: "http://quorumscope.test" });
  await service.sink.write(Object.entries(recentOutage()).map(([source, text]) => ({ source, text })));
  await eventually(() => expect(service.statistics().deliveries).toHaveLength(1));
  return { service, body: hook.bodies[0] };
}

/** On a broker of its own, since one in memory has one group. */
async function copying() {
  const { client, config, context } = await fleet({ inputs: [{ topic: "theirs", format: "text" }] });
  await client.ensureTopics([{ name: "theirs", partitions: 1 }]);
  const rekeying = await startRekeying({ client, config, logger: context().logger });
  onTestFinished(() => rekeying.stop());
  return rekeying;
}

/** What a fleet's worker, shipper and server give Prometheus, once each lag has a sample to show its labels. */
async function fleetMetrics() {
  const { client, config, context, worker, server } = await fleet();
  const shipper = await Shipper.open({
    config,
    connect: async () => client,
    limits: { queuedMegabytes: 1, retryWindowSeconds: 900 },
    overrideFor: () => ({}),
    logger: context().logger,
  });
  onTestFinished(() => shipper.close());
  const [working, rekeying, service] = [await worker(), await copying(), await server()];
  const metrics = serverMetrics(service);
  addWorkerMetrics(metrics, working, rekeying);
  addShipperMetrics(metrics, shipper);
  return eventually(async () => {
    const text = await metrics.text();
    for (const name of ["worker", "worker_input", "fleet"]) expect(text).toContain(`${name}_lag_records{`);
    return text;
  });
}

const PARTS = {
  library: () => [
    ...Object.entries(library).map(([name, value]) => `${name}: ${typeof value}`),
    ...[...readFileSync("index.ts", "utf8").matchAll(/export (type )?\{([^}]*)\}/g)].flatMap(([, allTypes, names]) =>
      names
        .split(",")
        .flatMap((name) => (allTypes || /^\s*type /.test(name) ? `type ${name.trim().split(" ").at(-1)}` : [])),
    ),
    ...factsOfSchema("event", z.toJSONSchema(library.eventSchema)),
  ],

  async commands() {
    const program = new Command("quorumscope");
    for (const load of Object.values(import.meta.glob("../../cli/commands/*.ts")))
      for (const [name, add] of Object.entries(await load())) if (/^add[A-Z]/.test(name)) add(program);
    const help = quorumscope(["--help"]).stdout;
    return program.commands
      .filter((each) => help.includes(`\n  ${each.name()} `))
      .flatMap((each) => factsOfCommand(each));
  },

  json: () =>
    [["analyze"], ["timeline"], ["state"], ["whois", "dc1-srv-01"]].flatMap((command) =>
      factsOfValue(command[0], JSON.parse(quorumscope([...command, ...SAMPLES, "--format", "json"]).stdout)),
    ),

  kinds: () => [
    ...detectors.map(({ kind }) => kind),
    ...scenarios
      .flatMap(({ files }) => library.analyzeText(files).incidents)
      .flatMap(({ kind, facts }) =>
        Object.entries(facts).flatMap(([name, fact]) => factsOfValue(`${kind}.${name}`, fact)),
      ),
  ],

  async sql() {
    const rows = async (query) => (await library.sql(query, { paths: [SAMPLES[0]] })).rows;
    const described = library.namedQueries().map(({ name, sql, parameters }) => {
      const filled = parameters.reduce((text, each) => text.replaceAll(`$${each.name}`, `'${each.default}'`), sql);
      return `SELECT '@${name}', column_name, column_type FROM (DESCRIBE ${filled.replace(/;\s*$/, "")}\n)`;
    });
    const views =
      "SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_schema = 'main'";
    return [
      ...(await rows([views, ...described].join(" UNION ALL "))).map(
        (row) => `${row.table_name}.${row.column_name} ${row.data_type}`,
      ),
      ...library.namedQueries().flatMap(({ name, parameters }) => parameters.map((each) => `@${name} $${each.name}`)),
    ];
  },

  routes: () =>
    listRoutes(serverApi).flatMap(({ method, path, token: role }) => {
      const name = `${method} ${path}`;
      const { parameters = [], requestBody, responses } = openApiDocument("").paths[path][method.toLowerCase()];
      const contents = (label, content = {}, direction) =>
        Object.entries(content).flatMap(([type, { schema }]) => [
          `${label} as ${type}`,
          ...factsOfSchema(label, schema, direction),
        ]);
      const [[status, { content }]] = Object.entries(responses);
      return [
        `${name} is for ${role}, and answers ${status}`,
        ...parameters.flatMap((each) => factsOfSchema(`${name} ?${each.name}`, each.schema, "written")),
        ...contents(`${name} body`, requestBody?.content, "written"),
        ...contents(`${name} answer`, content, "read"),
      ];
    }),

  async metrics() {
    const text = (await serverMetrics((await pagingService()).service).text()) + (await fleetMetrics());
    return [
      ...[...text.matchAll(/^# TYPE (.*)/gm)].map(([, nameAndType]) => nameAndType),
      // Node's own have labels only once something has happened, such as a garbage collection.
      ...[...text.matchAll(/^(?!nodejs_)(\w+)\{(.*)\}/gm)].flatMap(([, name, labels]) =>
        [...labels.matchAll(/(\w+)="/g)].map(([, label]) => `${name} {${label}}`),
      ),
    ];
  },

  async webhook() {
    const { body } = await pagingService();
    // Each kind's facts are listed with the kinds.
    return factsOfValue("body", body).filter((fact) => !fact.includes(".facts."));
  },

  configuration: () => factsOfSchema("config", configJsonSchema(), "written"),

  async kafka() {
    const { config, ship, worker, drained, filed } = await fleet({ rollSeconds: 0 });
    await worker();
    for (const [source, text] of Object.entries(outage)) ship({ scope: "dc1", source, text });
    await drained();
    const shipped = encodeShipped("", { type: "lines", scope: "a", source: "a", node: "a", sender: "a", sequence: 1 });
    return [
      `group ${workersGroup(config)}`,
      ...TOPIC_ROLES.map((role) => `topic ${topicOf(config, role)}`),
      ...Object.entries(TOPIC_OF_TABLE).map(([table, role]) => `table ${table} is in ${topicOf(config, role)}`),
      ...factsOfValue("lines", shipped),
      ...factsOfValue("dead-letters", deadLetter("", { topic: "a", partition: 0 }, { offset: 0 }, "a")),
      ...Object.keys((await eventually(() => filed("*")))[0]).map((column) => `the archive has ${column}`),
      ...factsOfSchema("schema", JSON.parse(readFileSync("docs/topics.schema.json", "utf8"))),
    ];
  },
};

test.each(Object.keys(PARTS))("nothing in the surface's %s is removed or changed", async (part) => {
  const file = `test/compatibility/surface/${part}.txt`;
  const facts = new Set(await PARTS[part]());
  if (process.env.RENEW)
    writeFileSync(
      file,
      `${shortened([...facts])
        .sort()
        .join("\n")}\n`,
    );
  const promised = readFileSync(file, "utf8").trimEnd().split("\n");
  expect(promised.filter((fact) => !facts.has(fact))).toEqual([]);
});
