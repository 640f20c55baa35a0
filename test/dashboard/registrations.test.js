import { expect, test } from "vitest";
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
