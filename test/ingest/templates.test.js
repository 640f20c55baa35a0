// Templates are only a short cut, so each test compares a parser that has them with one that has none.
import { expect, test } from "vitest";
import { seeded } from "../../bench/random.js";
import { errorTexts } from "../../ingest/messages/error-texts.ts";
import { messageTables } from "../../ingest/messages/index.ts";
import { SourceParser } from "../../ingest/parse/parser.ts";
import { LineTemplates } from "../../ingest/parse/templates/index.ts";
import { cases } from "../support/cases.js";

/** Learns from every line, and counts the lines that it matches. */
class EagerTemplates extends LineTemplates {
  starts = new Set();

  constructor() {
    super(0, Infinity);
  }

  of(scan, n) {
    const template = super.of(scan, n);
    if (template) this.starts.add(scan.starts[n]);
    return template;
  }
}

function parsed(text, templates) {
  const records = [];
  // Where nobody listens to each line, steady runs are taken at once.
  const results = [undefined, (record) => records.push(record)].map((onLine) => {
    const parser = new SourceParser("a.log", 0, onLine, undefined, undefined, [], templates);
    if (!onLine) parser.dropRestatements(3);
    parser.pushText(text);
    return { source: parser.finish(), state: parser.state };
  });
  return { results, records };
}

/** Returns the share of lines that had a template. */
function expectSame(text, templates = new EagerTemplates()) {
  const [quick, plain] = [parsed(text, templates), parsed(text, null)];
  // Comparing is slow, and is needed only to show a difference.
  const asText = (value) => JSON.stringify(value, (_, each) => (each instanceof Map ? [...each] : each));
  if (asText(quick) !== asText(plain)) expect(quick).toEqual(plain);
  return templates.starts.size / plain.records.length;
}

const at = (ms) => new Date(Date.UTC(2024, 4, 13, 23, 59) + ms).toISOString();

test("recordings of real servers are read alike", () => {
  const shares = cases.flatMap(({ files }) =>
    Object.values(files).map((text) => {
      const templates = new EagerTemplates();
      parsed(text + text, templates);
      templates.starts.clear();
      return expectSame(text, templates);
    }),
  );
  expect(shares.filter((share) => share > 0.3).length).toBeGreaterThan(shares.length / 3);
});

const WORDS = ["x509", "true", "failed", "a=b", "[a", "a:", "2.5s", "3ms", "/v1/agent/check/register", "", "a b", "é"];

/** With other digits in some numbers, and now and then another value. */
function varied(line, random) {
  const header = Math.max(0, line.search(/\] |"msg"|"@message"/));
  const rest = line
    .slice(header)
    .replace(/(?<![\d:T-])\d+/g, (digits) => (random.below(6) === 0 ? random.below(10 ** digits.length + 1) : digits))
    .replace(/(?<==|":")[^ "]+/g, (value) => (random.below(15) === 0 ? random.pick(WORDS) : value));
  return line.slice(0, header) + rest;
}

const examples = [...messageTables.flatMap(({ rules }) => rules), ...errorTexts].map(({ line }) => line);
const ENVELOPES = {
  none: () => "",
  indentation: () => "    ",
  journal: (ms) => `May 13 ${at(ms).slice(11, 19)} web-1 consul[${80 + (ms % 7)}]: `,
  CRI: (ms) => `${at(ms)} stderr F `,
};

test.for(Object.entries(ENVELOPES))(
  "each known message is read alike as its values vary, with envelope %s",
  ([, wrap]) => {
    const random = seeded(7);
    const shares = examples.map((example) => {
      const lines = Array.from({ length: 24 }, (_, n) => {
        const timed = example.replace(/(?<=\d\d:\d\d:)\d\d/, String(10 + (n >> 1)));
        return `${wrap(n * 100)}${n < 4 ? timed : varied(timed, random)}\n`;
      });
      return expectSame(lines.join(""));
    });
    expect(shares.filter((share) => share > 0.2).length).toBeGreaterThan(examples.length / 2);
  },
);

const refused = (random) =>
  `[ERROR] agent.http: Request error: method=GET url=/v1/kv/key${random.below(999)} ` +
  `from=10.0.0.${random.below(3)}:${40_000 + random.below(9999)} error="${random.pick(["No cluster leader", "EOF"])}"`;

test.for([
  [
    "a start, and the minutes after it",
    (ms) => `${at(ms)} [INFO]  agent: Started HTTP server: address=:8500\n==> Starting Consul agent...`,
  ],
  ["a request to stop", (ms) => `${at(ms)} [INFO]  agent: Requesting shutdown`],
  ["a jump back in time", (ms, say) => [0, 1, 2].map((n) => `${at(ms - 60_000 + n)} ${say()}`).join("\n")],
  ["a wild timestamp", (ms, say) => `${at(ms + 5e6)} ${say()}`],
  ["a day that no month has", (ms, say) => `${at(ms).replace(/-1\dT/, "-00T")} ${say()}`],
  ["a value that goes on in the next line", (ms, say) => `${at(ms)} ${say()}\n* permission denied`],
  ["another system's line", (ms) => `${at(ms)} [INFO]  nomad.raft: entering follower state`],
  ["a very long line", (ms, say) => `${at(ms + 2000)} ${say().replace("key", "k".repeat(9000))}`],
  ["a heading", () => "==> web-2/consul.log <=="],
  [
    "lines a little out of order",
    (ms, say) => [400, 900, 20, 700, 950, 0].map((n) => `${at(ms + n)} ${say()}`).join("\n"),
  ],
  ["a copy of a line", (ms, say) => `${at(ms)} ${say()}\n`.repeat(2).trimEnd()],
])("a storm is read alike around %s", ([, interruption]) => {
  const random = seeded(11);
  const say = () => refused(random);
  const lines = Array.from({ length: 3000 }, (_, n) =>
    n % 1400 === 300 ? interruption(n * n * 0.1, say) : `${at(n * n * 0.1)} ${say()}`,
  );
  for (const ending of ["\n", "\r\n"]) expect(expectSame(lines.join(ending))).toBeGreaterThan(0.8);
});
