import { expect, test } from "vitest";
import { compare } from "./compare.js";

const expected = {
  nodes: { a: ["10.0.0.1"], b: ["10.0.0.2", "b0b"] },
  must: [{ kind: "peer-unreachable", subject: "b" }],
  may: ["slow-requests", "term-inflation"],
  innocent: ["a"],
  root: ["peer-unreachable"],
  leaders: [{ system: "consul", term: 2, node: "a" }],
  final: [{ system: "consul", term: 2, leader: "a", voters: ["a", "b"] }],
  services: [{ id: "web", registered: true }],
};

const incident = (kind, subject) => ({ kind, subjects: [subject], summary: "text", start: null, end: null });
const unreachable = incident("peer-unreachable", "10.0.0.2:8300");

function report({ incidents = [unreachable], ...cluster } = {}) {
  const agreeing = {
    system: "consul",
    nodes: [{ name: "second", aliases: ["b0b"] }],
    term: 2,
    leader: "a",
    voters: ["second", "http://10.0.0.1:8300"],
    leaders: [{ term: 2, node: "a" }],
    services: [{ id: "web", registered: true }],
  };
  return { incidents, clusters: [{ ...agreeing, ...cluster }] };
}

test("any identity of a node counts as naming it", () => {
  expect(compare(expected, report())).toEqual([]);
});

test("an innocent node may see slow requests", () => {
  expect(compare(expected, report({ incidents: [unreachable, incident("slow-requests", "a")] }))).toEqual([]);
});

test.each([
  ["missed: peer-unreachable on b", { incidents: [incident("peer-unreachable", "c")] }],
  ["false alarm: slow-disk (text)", { incidents: [unreachable, incident("slow-disk", "b")] }],
  ["wrongly blamed: a for term-inflation", { incidents: [unreachable, incident("term-inflation", "10.0.0.1")] }],
  ["reported twice: peer-unreachable (text)", { incidents: [unreachable, unreachable] }],
  [
    "first incident: expected peer-unreachable, got term-inflation",
    { incidents: [incident("term-inflation", "b"), unreachable] },
  ],
  ["consul leader of term 2: expected a, got b", { leaders: [{ term: 2, node: "b" }] }],
  ["final consul term: expected 2, got 3", { term: 3 }],
  ['final consul leader: expected "a", got null', { leader: null }],
  ['final consul voters: expected ["a","b"], got ["a"]', { voters: ["a"] }],
  ["service web: expected registered, got unknown", { services: [] }],
])("finds %s", (mismatch, change) => {
  expect(compare(expected, report(change))).toEqual([mismatch]);
});
