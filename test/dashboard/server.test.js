import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { ask, newFolder, waitFor } from "../server/helpers.js";
import { startDemo } from "./demo.js";

it("the demo serves the page and what Grafana asks for, and leaves nothing behind", async () => {
  const folder = newFolder();
  const { url, stop } = await startDemo({ TMPDIR: folder });
  const page = await ask(`${url}/`, { headers: { accept: "text/html" } });
  expect(page.body).toContain('"mode":"live"');
  expect(page.headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'sha256-.*frame-ancestors 'none'$/,
  );
  expect((await ask(`${url}/`)).body.name).toBe("quorumscope");

  await waitFor("a leader", async () => (await ask(`${url}/api/v1/clusters`)).body[0]?.leaders.length);
  const metrics = (await ask(`${url}/metrics`)).body;
  const wanted = new Set(readFileSync("deploy/grafana-dashboard.json", "utf8").match(/\b(?:quorumscope|process)_\w+/g));
  expect(wanted.size).toBeGreaterThan(10);
  for (const name of wanted) expect(metrics).toContain(`# TYPE ${name} `);

  expect(readdirSync(folder)).toHaveLength(1);
  expect(await stop()).toBe(0);
  expect(readdirSync(folder)).toEqual([]);
});
