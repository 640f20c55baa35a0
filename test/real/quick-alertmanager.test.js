import { expect, onTestFinished, test } from "vitest";
import { alertsSchema, Deliverer, Pager, testReceiver } from "../../alerts/index.ts";
import { mockReceiver, Table } from "../alerts/helpers.js";
import { quorumLossTimeline } from "../alerts/quorum-loss.js";
import { startAlertmanager } from "./lab/alertmanager.js";
import { waitFor } from "./lab/wait.js";

async function start(options) {
  const alertmanager = await startAlertmanager(options);
  onTestFinished(alertmanager.stop);
  return alertmanager;
}

/** Returns one step of a server's loop, on the real clock. */
function serverFor(url, section = {}) {
  const receivers = [{ name: "am", type: "alertmanager", url, resendSeconds: 5 }];
  // The example's lines are as old as their recording.
  const config = alertsSchema.parse({ receivers, groupWaitSeconds: 0, maxAgeSeconds: 1e10, ...section });
  const [table, pager] = [new Table(), new Pager(config, [], "http://127.0.0.1:1")];
  const deliverer = new Deliverer(config, [], table);
  return async (incidents) => {
    const { rows, outbox } = pager.update(incidents, Date.now());
    table.save(rows);
    deliverer.add(outbox);
    await deliverer.deliver();
  };
}

test("a lost quorum is one alert, which outlives a restart of Alertmanager and is then resolved", async () => {
  const { url: webhookUrl, requests } = await mockReceiver();
  const first = await start({ webhookUrl });
  const step = serverFor(first.url);
  const timeline = await quorumLossTimeline();
  for (const { incidents } of timeline) await step(incidents);
  const alerts = await first.alerts();
  expect(alerts).toMatchObject([{ labels: { alertname: "quorum-loss", cluster: "dc1", severity: "critical" } }]);
  expect(alerts[0].annotations.subjects).toMatch(/dc1-srv-02.*dc1-srv-03/);
  expect(alerts[0].annotations.description).toContain("no-leader");

  await first.stop();
  const before = requests.length;
  const second = await start({ webhookUrl, port: new URL(first.url).port });
  const { incidents } = timeline.at(-1);
  await waitFor("the alert to be sent again", () => step(incidents).then(() => requests.length > before));

  await step(incidents.map((incident) => ({ ...incident, open: false })));
  expect(await second.alerts()).toEqual([]);
  await waitFor("the resolution", () => requests.at(-1).body.status === "resolved");
  const fingerprints = requests.flatMap(({ body }) => body.alerts.map(({ fingerprint }) => fingerprint));
  expect([...new Set(fingerprints)]).toEqual([alerts[0].fingerprint]);
});

test("the heartbeat fires, and expires once the server stops", async () => {
  const { url, alerts } = await start();
  const step = serverFor(url, { heartbeat: { receivers: ["am"], intervalSeconds: 1 } });
  const [alert] = await waitFor("the heartbeat", () =>
    step([])
      .then(alerts)
      .then((all) => all.length > 0 && all),
  );
  expect(alert.labels.alertname).toBe("QuorumscopeHeartbeat");
  await waitFor("its expiry", async () => (await alerts()).length === 0);
});

test("a test page is passed on", async () => {
  const { url: webhookUrl, requests } = await mockReceiver();
  const { url } = await start({ webhookUrl });
  const { receivers } = alertsSchema.parse({
    receivers: [{ name: "am", type: "alertmanager", url: `${url}/api/v2/alerts` }],
  });
  expect(await testReceiver(receivers[0])).toEqual({ ok: true });
  await waitFor("the notification", () => requests.length > 0);
  expect(requests[0].body).toMatchObject({ status: "firing", commonLabels: { alertname: "test" } });
});
