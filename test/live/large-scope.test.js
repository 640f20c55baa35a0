// A large scope puts off sorting its events and learning who is who. That must not show in its incidents.
import { describe, expect, test } from "vitest";
import { seeded } from "../../bench/random.js";
import { REORDER_WINDOW } from "../../pipelines/live/cut.ts";
import { LiveScope } from "../../pipelines/live/scope.ts";
import { getOrAdd, groupBy } from "../../support/collections.ts";
import { cases } from "../support/cases.js";
import { batchesOf, World } from "../simulation/world.js";
import { inTimeOrder, push } from "./helpers.js";

const [SECOND, MINUTE] = [1000, 60_000];
const outlineOf = ({ incidents }) =>
  incidents.map(({ id, kind, subjects, open, severity }) => `${kind} ${subjects} ${open} ${severity} ${id}`).sort();

/** `lines` are in time order, and each file lags by its own amount. Returns the incidents at every second. */
function incidentsBySecond(lines, alwaysExact) {
  const random = seeded(1);
  const lags = new Map();
  const arrivalOf = ({ file, time }) => time + getOrAdd(lags, file, () => random.below(3 * SECOND));
  const arrivals = groupBy(lines, (line) => Math.ceil(arrivalOf(line) / SECOND) * SECOND);
  const scope = new LiveScope({}, undefined, { ...REORDER_WINDOW, alwaysExact });
  let latest;
  return [...arrivals]
    .sort(([a], [b]) => a - b)
    .map(([at, arrived]) => {
      for (const { file, raw } of arrived) push(scope, file, `${raw}\n`, at);
      latest = scope.evaluate(at, { thorough: true }) ?? latest;
      return outlineOf(latest);
    });
}

test.for(cases)("$name has the same incidents at every second", ({ files }) => {
  const lines = inTimeOrder(files);
  expect(incidentsBySecond(lines, 0)).toEqual(incidentsBySecond(lines, Infinity));
});

test.for([1, 2])("so have agents that come, go, crash and flap around an outage, with seed %i", (seed) => {
  const random = seeded(seed);
  const world = new World(random.next);
  const start = Date.UTC(2027, 0, 4);
  const seen = (time, what, agent) => world.everyoneSees(time, what, agent, [...world.servers, world.anyAgent()]);
  const starts = (time, agent) => [
    [time, agent.name, "==> Starting Consul agent..."],
    ...world.memberList(time + 10, agent, world.servers),
    ...seen(time + 20, "Join", agent),
  ];
  const repeated = (time, pause, rowsAt) => [0, 1, 2, 3].flatMap((n) => rowsAt(time + n * pause * SECOND));
  const happenings = [
    (time) => starts(time, world.newAgent()),
    (time) => world.pods(time, 1),
    (time) => world.routine(time, 4),
    (time, agent) => world.failingCheck(time, agent),
    (time, agent) => [
      [time, agent.name, "[INFO]  agent: Gracefully shutting down agent..."],
      ...seen(time, "Leave", agent),
    ],
    (time, agent) => repeated(time, 8, (at) => [[at - 99, agent.name, "panic: out of range"], ...starts(at, agent)]),
    (time, agent) => repeated(time, 20, (at) => [...seen(at, "Failed", agent), ...seen(at + 1500, "Join", agent)]),
  ];
  const rows = [...world.boot(start), ...starts(start + 9000, world.newAgent())];
  for (let n = 3; n < 50; n++) {
    const happen = happenings[n < 10 ? 0 : random.below(happenings.length)];
    rows.push(...happen(start + n * 5 * SECOND, world.anyAgent()));
  }
  rows.push(...world.outage(start + 200 * SECOND), ...world.recovery(start + 270 * SECOND));
  const lines = rows
    .sort(([a], [b]) => a - b)
    .map(([time, node, message]) => ({ file: `${node}.log`, time, raw: `${new Date(time).toISOString()} ${message}` }));
  const exact = incidentsBySecond(lines, Infinity);
  expect(new Set(exact.flat().map((each) => each.split(" ")[0])).size).toBeGreaterThan(3);
  expect(incidentsBySecond(lines, 0)).toEqual(exact);
});

describe("among 300 agents", () => {
  function populated() {
    const world = new World(seeded(1).next);
    const scope = new LiveScope();
    const it = { world, now: Date.UTC(2027, 0, 4) };
    it.send = (rows, options) => {
      it.now = Math.ceil(Math.max(it.now + SECOND, ...rows.map(([time]) => time)));
      for (const { source, node, text } of batchesOf(rows)) push(scope, source, text, it.now, { node });
      it.latest = scope.evaluate(it.now, { thorough: true, ...options }) ?? it.latest;
      return it.latest;
    };
    it.join = (agent) => [
      ...world.memberList(it.now, agent, world.servers),
      ...world.everyoneSees(it.now, "Join", agent, world.servers),
    ];
    it.send(world.boot(it.now));
    it.send(Array.from({ length: 300 }, () => it.join(world.newAgent())).flat());
    it.send(world.calm(it.now + 2 * MINUTE));
    return it;
  }
  const namesIn = (evaluation) => evaluation.clusters()[0].nodes.map(({ name }) => name);
  const refused = 'method=Catalog.Register server=10.0.0.2:8300 error="rpc error making call: EOF"';

  test.for([
    ["a pod", ({ world, now }) => world.pods(now, 1)],
    ["a new agent", (it) => it.join(it.world.newAgent())],
    ["an agent that leaves", ({ world, now }) => world.everyoneSees(now, "Leave", world.agents[7], world.servers)],
    ["an agent's first error", ({ now }) => [[now, "app-3", `[ERROR] agent.client: RPC failed to server: ${refused}`]]],
    [
      "a server that lags",
      ({ now }) => [[now - 5000, "srv-2", "[INFO]  agent.server: New leader elected: payload=srv-1"]],
    ],
  ])("%s makes no other event run again, until a while later", ([, rowsOf]) => {
    const it = populated();
    const { pending } = it.send([[it.now + 9000, "app-1", "[INFO]  agent: Synced service: service=web"]]);
    expect(it.send(rowsOf(it)).pending === pending).toBe(true);
    expect(it.send(it.world.calm(it.now + 6 * MINUTE)).pending === pending).toBe(false);
  });

  test("a new agent's incident is reported at once", () => {
    const it = populated();
    const agent = it.world.newAgent();
    it.send(it.join(agent));
    const { incidents } = it.send(it.world.failingCheck(it.now, agent));
    expect(incidents).toMatchObject([{ kind: "check-critical", nodes: [agent.name], open: true }]);
  });

  test("a new agent is listed on demand, and a new server at once", () => {
    const it = populated();
    it.send(it.join(it.world.newAgent()));
    expect(namesIn(it.send([], { exact: true }))).toContain("app-301");
    expect(it.send(it.world.replaceServer(it.now)).clusters()[0].voters).toContain("srv-6");
  });
});
