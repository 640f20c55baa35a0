import { beforeAll, test } from "vitest";
import { analyzeText } from "../../index.ts";
import { cases, diagnosisOf } from "../support/cases.js";
import { timeline } from "../support/timeline.js";
import { fileWith, serve } from "./helpers.js";

const SLICES = 8;

let server;
beforeAll(async () => {
  server = await serve({ config: fileWith({ liveLimits: { scopes: 1000 } }) });
});

test.concurrent.for(cases)("$name, posted in time order, gives what analyze gives", async (each, { expect }) => {
  const { files } = each;
  const name = `case-${cases.indexOf(each)}`;
  const lines = timeline(files);
  const size = Math.ceil(lines.length / SLICES);
  for (let from = 0; from < lines.length; from += size) {
    // As a shipper sends them: the file's name, and nothing about the node.
    const values = lines
      .slice(from, from + size)
      .map(({ file, raw }) => ({ stream: { filename: file }, values: [["0", raw]] }));
    const headers = { "content-type": "application/json" };
    const answer = await server.ask(`/loki/api/v1/push?cluster=${name}`, { body: { streams: values }, headers });
    expect(answer.status).toBe(204);
  }
  async function diagnosis() {
    const own = (await server.get("/api/v1/clusters")).flatMap((cluster) =>
      cluster.scope === name ? cluster.name : [],
    );
    const incidents = (await server.get("/api/v1/incidents")).filter(({ cluster }) => own.includes(cluster));
    return diagnosisOf({ incidents });
  }
  // A source's last record may go on in a next line, so it counts once the source has paused.
  await expect.poll(diagnosis, { interval: 500, timeout: 30_000 }).toEqual(diagnosisOf(analyzeText(files)));
});
