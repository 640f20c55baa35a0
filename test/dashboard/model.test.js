import { describe, expect, it } from "vitest";
import { historyOf } from "../../dashboards/html/histories.ts";
import { ballotsOf, prospectOf } from "../../dashboards/web/model/ballots.ts";
import { disputedVoters, serverNamesOf, startsByNode, viewsAt } from "../../dashboards/web/model/beliefs.ts";
import { healthOf } from "../../dashboards/web/model/health.ts";
import { moved } from "../../dashboards/web/model/time.ts";
import { embeddedSource } from "../../dashboards/web/sources/embedded.ts";
import { END, logKeyOf } from "../../dashboards/web/model/source.ts";
import { buildReport } from "../../pipelines/diagnosis/build-report.ts";
import { replay } from "../../pipelines/engine/replay.ts";
import { parseTexts } from "../../ingest/parse/read.ts";
import { outage } from "./logs.js";

describe("the recorded outage", () => {
  const run = replay(parseTexts(outage), { now: Date.now() });
  const { past } = historyOf(run, "dc1");
  const at = (time) => viewsAt(past, serverNamesOf(past), buildReport(run).incidents, time);

  it("shows each node's belief at a moment", () => {
    const told = (views) => views.map(({ role, unreachable }) => (unreachable ? "unreachable" : role?.value));
    expect(told(at(0))).toEqual([undefined, undefined, undefined]);
    expect(told(at(Date.parse("2026-12-25T08:08:30Z")))).toEqual(["leader", "follower", "follower"]);
    expect(told(at(Infinity))).toEqual(["candidate", "unreachable", "unreachable"]);
  });

  it("marks each start once", () => {
    expect([...startsByNode(past).values()].map((starts) => starts.length)).toEqual([1, 1, 1]);
  });

  it("lists the elections, newest first, with who was asked", () => {
    const [last, ...earlier] = ballotsOf(past);
    expect([last.node, last.term, last.won, [...last.votes.keys()].sort()]).toEqual([
      "dc1-srv-01",
      8,
      false,
      ["dc1-srv-02", "dc1-srv-03"],
    ]);
    expect(earlier.filter(({ won }) => won)).toHaveLength(1);
  });
});

it("says what keeps each candidate in a deadlock from each vote", () => {
  const a = { name: "a", unreachable: {} };
  const b = { name: "b", configuration: { voters: ["a", "b"] } };
  const c = { name: "c", configuration: { voters: ["a", "b", "c"] } };
  const votes = [
    { ts: "2024-01-01T00:00:00.000Z", candidate: "c", voter: "b", outcome: "refused", reason: "shorter-log" },
  ];
  const row = (candidate, since = 0) =>
    [a, b, c].map((voter) => prospectOf(candidate, voter, votes, since, Infinity).text);
  expect(disputedVoters([a, b, c])).toEqual(["c"]);
  expect(row(b)).toEqual(["unreachable", "its own vote", "never asked"]);
  expect(row(c)).toEqual(["unreachable", "refused", "its own vote"]);
  expect(row(c, Date.parse("2025-01-01"))[1]).toBe("not logged");
});

it("does not take a follower's older list for a disagreement", () => {
  const ts = (second) => `2024-01-01T00:00:0${second}.000Z`;
  const configurations = [
    { ts: ts(1), node: "a", voters: ["b"] },
    { ts: ts(3), node: "b", voters: ["a", "b"] },
  ];
  function disputed(leaders) {
    const beliefs = leaders.map(([second, value]) => ({ ts: ts(second), node: "a", about: "leader", value }));
    return disputedVoters(viewsAt({ nodes: [], beliefs, configurations }, ["a", "b"], [], Infinity));
  }
  expect(
    disputed([
      [1, "b"],
      [4, null],
    ]),
  ).toEqual([]);
  expect(
    disputed([
      [1, "b"],
      [2, null],
    ]),
  ).toEqual(["a"]);
  expect(disputed([[1, "a"]])).toEqual(["a"]);
  expect(disputed([[1, "another"]])).toEqual(["a"]);
});

it("counts an election as won when a follower's line about it is stamped first", () => {
  const line = (time, text) => `{"level":"info","ts":"2024-05-13T14:02:${time}Z","logger":"raft","msg":"${text}"}\n`;
  const [winner, follower] = ["1c57429c39a74ec9", "e6c92d515ad1fcb9"];
  const logs = {
    "a.log":
      line("10.500", `${winner} became candidate at term 2`) + line("10.600", `${winner} became leader at term 2`),
    "b.log":
      line("10.000", `${follower} became follower at term 2`) +
      line("10.000", `raft.node: ${follower} elected leader ${winner} at term 2`),
  };
  const run = replay(parseTexts(logs), { now: Date.now() });
  expect(historyOf(run, run.directory.clusters[0].name).past.elections).toMatchObject([{ term: 2, won: true }]);
});

it("never calls a silent or leaderless cluster well", () => {
  const cluster = { name: "dc1", system: "consul", leader: "a", lastLineAt: "2024-01-01T00:00:00Z" };
  const tone = (change, minutes, incidents = []) =>
    healthOf({ ...cluster, ...change }, incidents, Date.parse(cluster.lastLineAt) + minutes * 60_000).tone;
  expect([tone({}, 1), tone({}, 11), tone({ lastLineAt: null }, 1), tone({ leader: null }, 1)]).toEqual([
    "good",
    "unknown",
    "unknown",
    "unknown",
  ]);
  expect(tone({}, 11, [{ cluster: "dc1", open: true, severity: "critical" }])).toBe("critical");
});

it("zooms about a point, and pans no further than the data", () => {
  const bounds = { from: 0, to: 1000 };
  expect(moved(bounds, bounds, { scale: 0.5, pivot: 200 })).toEqual({ from: 100, to: 600 });
  expect(moved({ from: 100, to: 600 }, bounds, { shift: 5 })).toEqual({ from: 500, to: 1000 });
});

it("pages through lines of one time, and undated ones, each once in both directions", async () => {
  const lines = Array.from({ length: 700 }, (_, n) => ({
    ts: n >= 250 ? "2024-01-01T00:00:00.000Z" : null,
    file: "a",
    line: n + 1,
    raw: "",
  }));
  const source = embeddedSource({ lines });
  const only = async (steps) => (await steps.next()).value;
  const logs = async (...given) => (await only(source.logs({}, ...given))).lines;
  const seen = [];
  for (let page; (page = await logs("before", seen[0] ? logKeyOf(seen[0]) : END)).length > 0;) seen.unshift(...page);
  expect(seen).toEqual(lines);
  expect(await logs("after", logKeyOf(lines[400]))).toEqual(lines.slice(401, 601));
  expect(await only(source.histogram({}))).toMatchObject({ buckets: [{ lines: 450 }], undated: 250 });
});

it.each([
  [
    true,
    [
      ["b", ["a"]],
      ["a", []],
    ],
  ],
  [
    false,
    [
      [null, ["a"]],
      ["b", []],
      ["a", []],
    ],
  ],
])("puts a refusal that names nobody with the only other candidate, if all logs are there: %s", (has_log, rows) => {
  const ts = (second) => `2024-01-01T00:00:0${second}.000Z`;
  const ballots = ballotsOf({
    nodes: [{ name: "c", server: true, has_log }],
    elections: ["a", "b"].map((node, n) => ({ ts: ts(n), node, term: 3 })),
    votes: [
      { ts: ts(2), node: "a", voter: "a", candidate: null, term: 3, outcome: "refused", reason: "already-voted" },
    ],
    failures: [],
  });
  expect(ballots.map(({ node, votes }) => [node, [...votes.keys()]])).toEqual(rows);
});
