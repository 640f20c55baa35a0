import { expect, test } from "vitest";
import { MOST_ROWS } from "../../dashboards/html/data.ts";
import { historyOf } from "../../dashboards/html/histories.ts";
import { liveSource } from "../../dashboards/web/sources/live.ts";
import { sql } from "../../index.ts";
import { replay } from "../../pipelines/engine/replay.ts";
import { parseTexts } from "../../ingest/parse/read.ts";
import { folderWith } from "../support/cli.js";

const files = {
  "a.log": ["Synced web", "Synced api", "Synced web", "Deregistered web", "Synced web", "Synced api"]
    .map((step, n) => `2024-05-13T14:00:0${n}.000Z [INFO]  agent: ${step.replace(" ", " service: service=")}\n`)
    .join(""),
};

test("the file and the server both leave out syncs that change nothing", async () => {
  const api = { sql: (query, parameters) => sql(query, { paths: [folderWith(files)], parameters }) };
  for (const { rows } of [
    historyOf(replay(parseTexts(files), { now: Date.now() }), "consul").registrations,
    await liveSource(api, {}, { lines: Infinity }).registrations("consul"),
  ])
    expect(rows.map(({ line }) => line)).toEqual([1, 2, 4, 5]);
});

test("the file and the server both keep the servers' past when agents have more than fits", async () => {
  const line = (n, text) => `${new Date(Date.UTC(2024, 4, 13) + n * 1000).toISOString()} [INFO]  ${text}\n`;
  const start = (n) => `==> Starting Consul agent...\n${line(n, "agent: Synced node info")}`;
  const crowd = {
    "server.log":
      start(0) + line(1, 'agent.server.raft: entering leader state: leader="Node at 10.0.0.1:8300 [Leader]"'),
    "client.log": Array.from({ length: MOST_ROWS + 9 }, (_, n) => start(n + 2)).join(""),
  };
  const api = { sql: (query, parameters) => sql(query, { paths: [folderWith(crowd)], parameters }) };
  for (const { starts, cut } of [
    historyOf(replay(parseTexts(crowd), { now: Date.now() }), "consul").past,
    await liveSource(api, {}, { lines: Infinity }).past("consul"),
  ])
    expect([cut, starts[0].node]).toEqual([["starts"], "10.0.0.1"]);
});
