// A large scope puts off sorting its events and learning who is who. That must not show in its incidents.
import { describe, expect, test } from "vitest";
import { seeded } from "../../bench/random.js";
import { REORDER_WINDOW } from "../../pipelines/live/cut.ts";
import { LiveScope } from "../../pipelines/live/scope.ts";
import { cases } from "../support/cases.js";
import { batchesOf, World } from "../simulation/world.js";
import { inTimeOrder, push } from "./helpers.js";

const [SECOND, MINUTE] = [1000, 60_000];
const scopeOf = (alwaysExact) => new LiveScope({}, undefined, { ...REORDER_WINDOW, alwaysExact });
const outlineOf = ({ incidents }) =>
  incidents.map(({ id, kind, subjects, open, severity }) => `${kind} ${subjects} ${open} ${severity} ${id}`).sort();

test.for(cases)("$name has the same incidents at every second, from sources that lag by turns", ({ files }) => {
  const random = seeded(1);
  const lags = Object.fromEntries(Object.keys(files).map((file) => [file, random.below(3 * SECOND)]));
  const arrivals = new Map();
  for (const { file, raw, time } of inTimeOrder(files)) {
    const at = Math.ceil((time + lags[file]) / SECOND) * SECOND;
    if (!arrivals.has(at)) arrivals.set(at, []);
    arrivals.get(at).push([file, `${raw}\n`]);
  }
  const [exact, guessing] = [Infinity, 0].map((alwaysExact) => {
    const scope = scopeOf(alwaysExact);
    let latest;
    return [...arrivals]
      .sort(([a], [b]) => a - b)
      .map(([at, lines]) => {
        for (const [file, text] of lines) push(scope, file, text, at);
        latest = scope.evaluate(at, { thorough: true }) ?? latest;
        return outlineOf(latest);
      });
  });
  expect(guessing).toEqual(exact);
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
