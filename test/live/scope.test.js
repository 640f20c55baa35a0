import { describe, expect, test } from "vitest";
import { analyzeText } from "../../index.ts";
import { REORDER_WINDOW } from "../../pipelines/live/cut.ts";
import { LiveScope } from "../../pipelines/live/scope.ts";
import { cases, diagnosisOf } from "../support/cases.js";
import { inTimeOrder, push } from "./helpers.js";

const LONG_AFTER = Date.UTC(2027, 5, 1);

function stream(files, { limits, restartAt } = {}) {
  let scope = new LiveScope({}, undefined, limits);
  const lines = inTimeOrder(files);
  let view;
  for (const [n, { file, raw }] of lines.entries()) {
    if (n === Math.floor(lines.length * restartAt)) {
      const saved = scope.save();
      scope = new LiveScope({}, undefined, limits);
      expect(scope.restore(saved)).toBe(true);
    }
    push(scope, file, `${raw}\n`, LONG_AFTER);
    if (n % 100 === 0) view = scope.evaluate(LONG_AFTER) ?? view;
  }
  view = scope.evaluate(LONG_AFTER + 20_000) ?? view;
  return { incidents: view.incidents, clusters: view.clusters() };
}

describe.each(cases)("$name, streamed", ({ files }) => {
  const expected = diagnosisOf(analyzeText(files, { now: LONG_AFTER }));

  test("gives what analyze gives", () => {
    expect(diagnosisOf(stream(files))).toEqual(expected);
  });

  test("gives the same kinds when old events are final and the scope is restored midway", () => {
    const view = stream(files, { limits: { ...REORDER_WINDOW, events: 60, perSource: 0 }, restartAt: 0.6 });
    const kinds = (diagnosis) => diagnosis.map((line) => line.split(" ")[0]);
    expect(kinds(diagnosisOf(view))).toEqual(kinds(expected));
  });
});

describe("a live source", () => {
  const NOW = Date.UTC(2027, 0, 1, 12);
  const at = (seconds) => NOW + seconds * 1000;
  const slowSync = (time) =>
    `{"level":"warn","ts":"${new Date(time).toISOString()}","msg":"slow fdatasync","took":"2s"}\n`;

  function withSlowDisk() {
    const scope = new LiveScope();
    for (const second of [0, 5, 10]) push(scope, "etcd-1.log", slowSync(at(second)), at(second));
    return scope;
  }

  test("ends a repetition after ten quiet minutes, with no further line", () => {
    const scope = withSlowDisk();
    const [opened] = scope.evaluate(at(11)).incidents;
    expect(opened).toMatchObject({ kind: "slow-disk", open: true });
    expect(scope.evaluate(at(12))).toBeUndefined();
    expect(scope.evaluate(at(700)).incidents).toMatchObject([{ id: opened.id, open: false }]);
  });

  test("keeps its incidents open once it is lost", () => {
    const scope = withSlowDisk();
    scope.sources.setLost("etcd-1.log", true);
    expect(scope.evaluate(at(700)).incidents).toMatchObject([{ open: true }]);
  });

  test("does not let a stamp from the future end anything", () => {
    const scope = withSlowDisk();
    push(scope, "etcd-2.log", slowSync(Date.UTC(2099, 0)), at(11));
    expect(scope.evaluate(at(12)).incidents).toMatchObject([{ subjects: ["etcd-1"], open: true }]);
  });

  test("counts a line that comes after its time was final", () => {
    const scope = withSlowDisk();
    scope.evaluate(at(1000));
    push(scope, "etcd-1.log", slowSync(at(9)), at(1001));
    expect(scope.evaluate(at(1002)).finalized.observations[0].mark.line).toBe(4);
    expect(scope.lateness.oldest).toBe(at(9));
  });

  test.for([0, 70, 500])("that lags by %i s opens an incident on a timer by its own time", (lag) => {
    const scope = new LiveScope();
    const started = `${new Date(NOW).toISOString()} [INFO]  agent.server.raft: initial configuration: index=0 servers=[]`;
    push(scope, "consul-1.log", `bootstrap_expect > 0: expecting 3 servers\n${started}\n`, at(lag));
    expect(scope.evaluate(at(lag + 25)).incidents).toEqual([]);
    expect(scope.evaluate(at(lag + 33)).incidents).toMatchObject([{ kind: "bootstrap-stalled", open: true }]);
  });

  test("that is read late does not open what has since gone quiet", () => {
    const scope = new LiveScope();
    push(scope, "etcd-1.log", [0, 5, 10].map((second) => slowSync(at(second))).join(""), at(590));
    expect(scope.evaluate(at(620)).incidents).toMatchObject([{ open: false }]);
  });

  test("learns its zone from when its lines arrive", () => {
    const scope = new LiveScope();
    for (const second of [0, 6, 12]) {
      const local = new Date(at(second + 8 * 3600)).toISOString().replace("T", " ").replace("Z", "000");
      push(scope, "etcd-1.log", `${local} W | wal: sync duration of 2s, expected less than 1s\n`, at(second));
    }
    expect(scope.evaluate(at(13)).incidents).toMatchObject([{ start: new Date(NOW).toISOString() }]);
  });
});
