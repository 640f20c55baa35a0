// The same incident, captured in each of the ways that people capture logs.
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { analyze, analyzeText } from "../../index.ts";
import { cases, diagnosisOf, readFiles } from "../support/cases.js";
import { folderWith } from "../support/cli.js";
import { tar, zip, zstd } from "../support/packing.js";

const samples = [
  { system: "consul", files: readFiles("examples/quorum-loss") },
  ...["etcd-member-wiped", "etcd-slow-disks-leader-changed", "vault-left-sealed"].map((name) => ({
    system: name.split("-")[0],
    files: cases.find((each) => each.name === name).files,
  })),
];

const hostOf = (file) => file.replace(/^logs\/|\/.*|\.\w+$/g, "");
const iso = (time) => new Date(time).toISOString();
const syslogDate = (time) => new Date(time).toUTCString().replace(/^\w+, (\d+) (\w+) \d+ (\S+).*/, "$2 $1 $3");

/** Each line with the time that a collector would have given it. */
function stamped(text) {
  const lines = text.trimEnd().split("\n");
  const times = lines.map((line) =>
    Date.parse(`${/20\d\d[-/]\d\d[-/]\d\d[T ][\d:.]+/.exec(line)?.[0].replaceAll("/", "-").replace(" ", "T")}Z`),
  );
  let last = times.find(Boolean);
  return lines.map((line, n) => ({ line, time: (last = Math.max(last, times[n] || 0)) }));
}

const cri = ({ line, time }) => `${iso(time)} stderr F ${line}`;
const journal = ({ line, time }, host, program) => `${syslogDate(time)} ${host} ${program}[77]: ${line}`;

const WRAPPERS = {
  "journald short": journal,
  "journald short, two hours ahead": ({ line, time }, host, program) =>
    journal({ line, time: time + 7_200_000 }, host, program),
  "journald short-iso": ({ line, time }, host, program) =>
    `${iso(time).slice(0, 19)}+0000 ${host} ${program}[77]: ${line}`,
  "journald JSON": ({ line, time }, host, program) =>
    JSON.stringify({ __REALTIME_TIMESTAMP: `${time}000`, _HOSTNAME: host, SYSLOG_IDENTIFIER: program, MESSAGE: line }),
  "RFC 5424": ({ line, time }, host, program) => `<30>1 ${iso(time)} ${host} ${program} 77 - - ${line}`,
  "kubectl --prefix --timestamps": ({ line, time }, host, program) => `[pod/${host}/${program}] ${iso(time)} ${line}`,
  "Compose in colour": ({ line }, host) => `\x1b[32m${host}  | \x1b[0m${line}`,
  "Compose in the journal": ({ line, time }, host) =>
    journal({ line: `${host} | ${line}`, time }, "docker-host", "docker"),
};

const ANONYMOUS_WRAPPERS = {
  CRI: cri,
  "CRI with partial lines": ({ line, time }) =>
    `${iso(time)} stderr P ${line.slice(0, 45)}\n${cri({ line: line.slice(45), time })}`,
  "Docker json-file": ({ line, time }) => JSON.stringify({ log: `${line}\n`, stream: "stderr", time: iso(time) }),
  "a Markdown quote": ({ line }) => `> ${line}`,
};

const REWRITES = {
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "carriage returns alone": (text) => text.replaceAll("\n", "\r"),
  "no-break and trailing spaces": (text) => text.replaceAll("] ", "]\u00a0").replaceAll("\n", "  \n"),
  "a byte order mark": (text) => `\uFEFF${text}`,
  "UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  "UTF-16, big-endian with no mark": (text) => Buffer.from(text, "utf16le").swap16(),
  "a prompt and a fence": (text) => `\`\`\`sh\nroot@host:~# tail -n 999 log\n${text}\`\`\`\n`,
  "a cut last line": (text) => text.slice(0, -25),
  "zeros from a truncation": (text) => "\0".repeat(5000) + text,
  "excerpts out of order": (text) => {
    const lines = text.split(/(?<=\n)/);
    const at = lines.findLastIndex(
      (line, n) => n < lines.length * 0.7 && [line, lines[n - 1]].every((each) => /\d\d:\d\d:\d\d/.test(each)),
    );
    return [...lines.slice(at), "...\n", ...lines.slice(0, at)].join("");
  },
  "one wild timestamp": (text) => {
    const lines = text.split("\n");
    return lines.with(-3, lines.at(-3).replace(/20\d\d(?=[-/])/, "2088")).join("\n");
  },
  gzip: gzipSync,
  zstd,
};

const ARCHIVES = {
  "logs.zip": zip,
  "logs.tar.gz": async (files) => gzipSync(await tar(files)),
  "nested.zip": async (files) => zip({ "inner.tar.gz": gzipSync(await tar(files)) }),
};

describe.each(samples)("$system", ({ system, files }) => {
  const expected = diagnosisOf(analyzeText(files));
  const mapTexts = (change) =>
    Object.fromEntries(Object.entries(files).map(([file, text]) => [file, change(text, file)]));

  test("has incidents to find", () => expect(expected).not.toEqual([]));

  test.each(Object.entries(WRAPPERS))("all nodes in one file, under %s", (_, wrap) => {
    const lines = Object.entries(files).flatMap(([file, text]) =>
      stamped(text).map((line) => ({
        ...line,
        text: wrap(line, hostOf(file), file.includes("client") ? "etcdctl" : system),
      })),
    );
    const merged = lines.sort((a, b) => a.time - b.time).map(({ text }) => text);
    expect(diagnosisOf(analyzeText({ "all.log": merged.join("\n") }))).toEqual(expected);
  });

  test.each(Object.entries(ANONYMOUS_WRAPPERS))("under %s", (_, wrap) => {
    expect(diagnosisOf(analyzeText(mapTexts((text) => stamped(text).map(wrap).join("\n"))))).toEqual(expected);
  });

  test("joined by cat", () => {
    expect(diagnosisOf(analyzeText({ stdin: Object.values(files).join("") }))).toEqual(expected);
  });

  test.each(Object.entries(REWRITES))("with %s", async (_, rewrite) => {
    expect(diagnosisOf(await analyze([folderWith(mapTexts((text) => rewrite(text)))]))).toEqual(expected);
  });

  test.each(Object.entries(ARCHIVES))("in %s", async (name, pack) => {
    expect(diagnosisOf(await analyze([folderWith({ [name]: await pack(files) })]))).toEqual(expected);
  });
});

describe("support bundles", () => {
  const critical = Array.from(
    { length: 5 },
    (_, n) => `2024-05-13T12:00:${n}0.000Z [WARN]  agent: Check is now critical: check=web\n`,
  );
  const nodesOf = async (files) => {
    const report = await analyze([folderWith({ "bundle.tar.gz": gzipSync(await tar(files)) })]);
    expect(report.input.warnings).toEqual([]);
    return report.incidents.map(({ kind, nodes }) => [kind, ...nodes]);
  };

  test("consul debug: its intervals are one agent, and its profiles are passed over", async () => {
    const files = {
      "consul-debug-1/2024-05-13T12-00-00Z/consul.log": critical.slice(0, 2).join(""),
      "consul-debug-1/2024-05-13T12-00-20Z/consul.log": critical.slice(2).join(""),
      "consul-debug-1/2024-05-13T12-00-20Z/heap.prof": gzipSync(Buffer.from([1, 2, 3, 0, 4, 5, 6])),
    };
    expect(await nodesOf(files)).toEqual([["check-critical", "consul-debug-1"]]);
  });

  test("nomad operator debug: each monitor log is the node that its folder names", async () => {
    const files = {
      "nomad-debug/client/worker-1/monitor.log":
        "2024-05-13T12:00:00.000Z [WARN]  client: missed heartbeat: req_latency=1s\n",
      "nomad-debug/index.html": "<html>",
    };
    expect(await nodesOf(files)).toEqual([["heartbeat-missed", "worker-1"]]);
  });

  test("must-gather: a static pod's logs are its machine's", async () => {
    const line =
      '2024-05-13T12:00:00.1Z {"level":"warn","ts":"2024-05-13T12:00:00.1Z","msg":"message exceeded backend quota; raising alarm"}\n';
    expect(
      await nodesOf({ "must-gather/x/namespaces/openshift-etcd/pods/etcd-master-0/etcd/etcd/logs/current.log": line }),
    ).toEqual([["storage-full", "master-0"]]);
  });
});
