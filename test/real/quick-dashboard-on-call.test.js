// The live dashboard as someone on call uses it. All tests share one server, each with clusters of its own.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { launchChromium } from "../dashboard/browser.js";
import { openPage } from "../dashboard/page.js";
import { fileWith, outage, recentOutage, serve, waitFor } from "../server/helpers.js";

const SIZES = { desk: { width: 1280, height: 800 }, phone: { width: 360, height: 700 } };
const DEADLOCK = "test/fixtures/recorded/consul-election-deadlock/logs";
const PATIENT = { timeout: 30_000 };

const stamped = (at, text, level = "INFO") => `${new Date(at).toISOString()} [${level}]  agent: ${text}\n`;
const linesFrom = (start, count, text, step = 100) =>
  Array.from({ length: count }, (_, n) => stamped(start + n * step, `${text} ${n}`)).join("");

let browser, server, receiver;
beforeAll(async () => {
  receiver = createServer((request, response) => {
    response.writeHead(Number(request.url.slice(1))).end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const hook = (name, status, clusters) => {
    return { name, type: "webhook", url: `http://127.0.0.1:${receiver.address().port}/${status}`, clusters };
  };
  const receivers = [hook("good", 200, ["*"]), hook("gone", 404, ["unsent-*"]), hook("down", 500, ["unsent-*"])];
  const config = fileWith({ alerts: { groupWaitSeconds: 0, groupIntervalSeconds: 0, receivers } });
  [browser, server] = await Promise.all([launchChromium(), serve({ config })]);
  await server.post(outage, "old");
});
afterAll(() => Promise.all([browser?.close(), receiver?.close()]));

/** At a desk, `click` uses the keyboard. */
async function open(fragment, size) {
  const opened = await openPage(browser, `${server.url}/#/${fragment}`, { viewport: SIZES[size] });
  const press = (role, name) => opened.page.getByRole(role, { name }).first().press("Enter");
  return size === "desk" ? { ...opened, click: press } : opened;
}

const pageOf = (cluster) =>
  waitFor(`a page for ${cluster}`, async () =>
    (await server.get("/api/v1/pages?open=true")).find((page) => page.cluster === cluster && page.receivers.length > 0),
  );
/** The outage up to its last seconds, and those, which add incidents to its page. */
function outageInTwo() {
  const logs = recentOutage();
  const lines = logs["dc1-srv-01"].split(/(?<=\n)/);
  const cut = lines.findIndex((line) => Date.parse(line.trim().slice(0, 24)) > Date.now() - 22_000);
  return {
    start: { ...logs, "dc1-srv-01": lines.slice(0, cut).join("") },
    rest: { "dc1-srv-01": lines.slice(cut).join("") },
  };
}

const silence = (body) => server.ask("/api/v1/silences", { body });
const overflowOf = (page) => page.locator("html").evaluate((root) => root.scrollWidth - root.clientWidth);
const parameterOf = (page, name) => new URLSearchParams(page.url().split("?")[1]).get(name);
const isInView = (row) =>
  row.evaluate((element) => {
    const [own, view] = [element, element.closest(".scroller")].map((each) => each.getBoundingClientRect());
    return own.top >= view.top && own.bottom <= view.bottom + 1;
  });

describe.each(Object.keys(SIZES))("paging, on a %s", (size) => {
  it("leads a page's link to the lost quorum, and silences it once", async () => {
    const cluster = `paged-${size}`;
    await server.post(recentOutage(), cluster);
    const { key, incident } = await pageOf(cluster);
    const { page, see } = await open(`incident?id=${incident}`, size);
    await see("Delivered to good.");
    expect(await page.locator("main .headline").first().textContent()).toMatch(/quorum.*dc1-srv-02.*dc1-srv-03/s);
    expect(await page.locator("main .headline").allTextContents()).not.toContainEqual(
      expect.stringMatching(/remove-peer/),
    );

    await page.getByRole("button", { name: "Silence this page" }).dblclick();
    await see("Silenced until");
    expect((await server.get("/api/v1/silences")).filter((each) => each.page === key)).toHaveLength(1);
    const { held, incidents } = await pageOf(cluster);
    expect(held.map((each) => each.incident)).toEqual(expect.arrayContaining([incident]));
    expect([incidents.length > 1, await page.getByText("can still page").count()]).toEqual([true, 0]);
    expect(await overflowOf(page)).toBe(0);
    await page.getByRole("button", { name: "Lift" }).press("Enter");
    await page.getByText("Silenced until").waitFor({ state: "detached" });
  });

  it("sends nothing more of an outage once it is silenced", async () => {
    const { start, rest } = outageInTwo();
    await server.post(start, `hushed-${size}`);
    const { click, see } = await open(`incident?id=${(await pageOf(`hushed-${size}`)).incident}`, size);
    await click("button", "Silence this page");
    await see("Silenced until");
    const before = await pageOf(`hushed-${size}`);
    await server.post(rest, `hushed-${size}`);
    const after = await pageOf(`hushed-${size}`);
    expect(after.incidents.length).toBeGreaterThan(before.incidents.length);
    expect(after.held).toHaveLength(after.incidents.length);
    expect(after.receivers[0].at).toBe(before.receivers[0].at);
  });

  it("says that a delivery failed or is being retried, and follows what others do", async () => {
    const { start, rest } = outageInTwo();
    await server.post(start, `unsent-${size}`);
    const { key, incident } = await pageOf(`unsent-${size}`);
    const { page, see } = await open(`incident?id=${incident}`, size);
    await see(/Delivery to gone failed: .*404/);
    await see(/Delivery to down is being retried .*500/);
    const toDown = async () => (await pageOf(`unsent-${size}`)).receivers.find(({ receiver }) => receiver === "down");
    const first = await toDown();
    await server.post(rest, `unsent-${size}`);
    await waitFor("an update", async () => (await toDown()).at !== first.at);
    expect((await toDown()).delivery.lastError).toMatch(/500/);
    await server.ask(`/api/v1/pages/${key}/acknowledge`, { body: { by: "someone else" } });
    await see("Acknowledged by someone else");
    await silence({ cluster: "uns*", seconds: 6 });
    await see("everything in uns*");
    await page.getByText("Silenced until").waitFor({ state: "detached" });
  });

  it("puts lost quorums first in a large fleet, and marks those that are in hand", async () => {
    const full = { n1: stamped(Date.now(), "Synced node info") + "panic: boom\n" };
    await Promise.all(Array.from({ length: 12 }, (_, n) => server.post(full, `a-${n}`)));
    await server.post(recentOutage(), `zz-${size}`);
    const { key } = await pageOf(`zz-${size}`);
    await server.ask(`/api/v1/pages/${key}/acknowledge`, { body: {} });
    await silence({ page: key, seconds: 600 });
    const { page, see } = await open("", size);
    await see("more clusters");
    const card = page.locator(".card", { hasText: `zz-${size}` });
    await expect.poll(() => card.locator(".tag").allTextContents(), PATIENT).toEqual(["acknowledged", "silenced"]);
    expect(await card.textContent()).toContain("the quorum is lost");
  });
});

describe.each(Object.keys(SIZES))("a cluster's views, on a %s", (size) => {
  it("shows whom a candidate in a deadlock never asks", async () => {
    const logs = readdirSync(DEADLOCK).filter((name) => name.endsWith(".log"));
    const files = logs.map((name) => [name.replace(".log", ""), readFileSync(`${DEADLOCK}/${name}`, "utf8")]);
    await server.post(Object.fromEntries(files), `deadlock-${size}`);
    const { page } = await open(`beliefs?cluster=deadlock-${size}`, size);
    const row = page.getByRole("group", { name: "Votes for each" }).getByRole("row", { name: /^consul-server-2/ });
    await expect.poll(() => row.textContent(), PATIENT).toMatch(/never asked.*needs 2 of 2/);
  });

  it("draws old logs over the minutes that they cover", async () => {
    const start = Date.now() - 3 * 86_400_000;
    const steps = ["Synced", "Deregistered", "Synced", "Deregistered", "Synced"];
    await server.post(
      { n1: steps.map((step, n) => stamped(start + n * 9000, `${step} service: service=web`)).join("") },
      `flaps-${size}`,
    );
    const { page } = await open(`registrations?cluster=flaps-${size}`, size);
    expect((await page.locator(".bar.is-deregistered rect").first().boundingBox()).width).toBeGreaterThan(
      SIZES[size].width / 12,
    );
    await page.goto(`${server.url}/#/timeline?cluster=old`);
    expect((await page.locator(".bar.leader rect").boundingBox()).width).toBeGreaterThan(SIZES[size].width / 25);
  });

  it("pins an election, which outlasts other views with the zoom", async () => {
    const { page, click, see } = await open("timeline?cluster=old", size);
    const won = page.locator(".sign", { hasText: "★" });
    await won.hover();
    await see(/believes at/);
    expect(parameterOf(page, "at")).toBe(null);
    await won.click();
    const { body } = await server.sql("SELECT ts FROM elections WHERE cluster = 'old' AND won");
    await page.locator(".plot").hover();
    await page.locator(".plot").press("+");
    await page.waitForURL(/from=/);
    const place = () => ["at", "from", "to"].map((name) => parameterOf(page, name));
    const pinned = place();
    expect(pinned[0]).toBe(body.rows[0].ts);
    for (const view of ["Who believes", "Logs", "SQL", "Timeline"]) {
      await click("link", view);
      await page.locator("nav [aria-current=page]", { hasText: view }).waitFor();
    }
    expect(place()).toEqual(pinned);
    await page.locator(".plot").press("Escape");
    await see("believes now");
  });
});

describe.each(Object.keys(SIZES))("logs, on a %s", (size) => {
  it("follows a panic into its place, under a level filter", async () => {
    const now = Date.now();
    await server.post({ n1: stamped(now, "before", "WARN") }, `panics-${size}`);
    const { page, see } = await open(`logs?cluster=panics-${size}&level=warn`, size);
    await see("before");
    for (const n1 of ["panic: boom\n\ngoroutine 1 [running]:\n", stamped(now + 1000, "after", "WARN")])
      await server.post({ n1 }, `panics-${size}`);
    const texts = async () => (await page.locator(".line .text").allTextContents()).join();
    await expect.poll(texts, PATIENT).toMatch(/before,panic: boom,goroutine 1 .*after$/);
  });

  it.each([0, 2 * 86_400_000])("follows all nodes while one is an hour ahead, %i ms ago", async (age) => {
    const [now, cluster] = [Date.now() - age, `skew-${age}-${size}`];
    await server.post({ ahead: linesFrom(now + 3_600_000, 250, "early"), right: stamped(now, "first") }, cluster);
    const { page, see } = await open(`logs?cluster=${cluster}`, size);
    await see("251 lines");
    for (const [node, at] of [
      ["right", now + 1000],
      ["ahead", now + 3_700_000],
    ]) {
      await server.post({ [node]: stamped(at, `news from ${node}`) }, cluster);
      await expect.poll(() => isInView(page.locator(".line", { hasText: `news from ${node}` })), PATIENT).toBe(true);
    }
    await see("a node's clock may be wrong");
  });

  it("finds an unknown line under the cluster that it was sent to", async () => {
    await server.post({ n1: "something unheard of\n" }, `live-${size}`);
    const { page, see } = await open("logs", size);
    await page.getByLabel("Cluster").selectOption(`live-${size}`);
    await see(/^1 line/);
    expect(await page.locator(".line").textContent()).toContain("something unheard of");
  });

  it("applies a typed search to the patterns, and keeps its place when the screen is turned", async () => {
    const { page, click, see } = await open("logs?cluster=old", size);
    await see("245 lines");
    for (const viewport of [SIZES.phone, SIZES.desk, SIZES.phone]) {
      await page.setViewportSize(viewport);
      await expect.poll(() => isInView(page.locator(".line").last()), PATIENT).toBe(true);
    }
    await page.getByLabel("Search the lines").fill("election won");
    await click("button", "Group by pattern");
    await see(/^1 pattern$/);
  });

  it("applies what is typed, and returns from a hit to its place", async () => {
    const { page, see } = await open("logs?cluster=old", size);
    await page.getByLabel("Search the lines").fill("raft");
    await page.getByLabel("Node").selectOption("dc1-srv-01");
    await page.locator("mark").first().waitFor();
    expect(await page.locator(".line:not(:has(mark))").count()).toBe(0);

    const link = page.locator(".line > a").nth(20);
    await link.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const same = page.locator(`.line > a[title="${await link.getAttribute("title")}"]`);
    const offset = () => same.evaluate((a) => Math.round(a.parentElement.offsetTop - a.closest(".scroller").scrollTop));
    const before = await offset();
    await link.press("Enter");
    await see("All nodes at this moment");
    await page.goBack();
    await page.getByLabel("Search the lines").waitFor();
    await expect.poll(offset, PATIENT).toBe(before);

    await page.getByLabel("From", { exact: true }).fill("2026-12-25T08:09");
    await page.getByLabel("To", { exact: true }).fill("2026-12-25T08:09:10");
    await page.getByLabel("Search the lines").press("Enter");
    const seconds = async () =>
      new Set((await page.locator(".line > a").allTextContents()).map((time) => time.slice(0, 13)));
    await expect.poll(seconds, PATIENT).toEqual(new Set(["12-25 08:09:0"]));
  });
});

describe.each(Object.keys(SIZES))("SQL, on a %s", (size) => {
  it("leaves Enter to the typist, and keeps a draft", async () => {
    const { page, click } = await open("sql", size);
    const editor = page.getByRole("textbox", { name: "SQL" });
    const lines = () => page.locator(".cm-line").allTextContents();
    await editor.press("Control+a");
    await editor.press("Backspace");
    await editor.pressSequentially("SELECT node");
    await page.locator(".cm-tooltip-autocomplete").waitFor();
    await page.waitForTimeout(200);
    await editor.press("Enter");
    await page.keyboard.insertText("FROM logs");
    expect((await lines()).map((line) => line.trim())).toEqual(["SELECT node", "FROM logs"]);
    await click("link", "Fleet");
    await page.locator(".card").first().waitFor();
    await click("link", "SQL");
    await expect.poll(async () => (await lines()).length, PATIENT).toBe(2);
  });

  it("has a field for each parameter of a named query", async () => {
    const { page, see } = await open("sql", size);
    await page.getByLabel("Named query").selectOption("leaderless");
    await page.getByLabel("cluster").fill("old");
    await page.getByLabel("min_seconds").fill("20");
    await page.getByLabel("min_seconds").press("Enter");
    await see(/^1 row$/);
    await page.reload();
    await see(/^1 row$/);
    await page.getByLabel("min_seconds").fill("9000");
    await page.getByLabel("min_seconds").press("Enter");
    await see("No row matches");
  });
});

it.each(Object.keys(SIZES))("fits long lines and names, and shows a far match, on a %s", async (size) => {
  const cluster = `${size}${"verylongname".repeat(8)}`;
  const logs = Object.entries(recentOutage()).map(([node, log]) => [node + "x".repeat(80), log]);
  const long = `${"word ".repeat(1000)}nearer ${"y".repeat(25_000)} farther ${"z".repeat(5000)}`;
  logs[0][1] += stamped(Date.now(), long);
  await server.post(Object.fromEntries(logs), cluster);
  const { incident } = await pageOf(cluster);
  const query = `SELECT node, raw FROM logs WHERE cluster = '${cluster}' AND length(raw) > 30000`;
  const [{ source, line }] = (await server.sql(query.replace("node, raw", "file AS source, line"))).body.rows;
  const { page } = await open("", size);
  for (const [view, ready] of [
    ["?q=verylong", ".card"],
    [`incident?id=${incident}`, ".actions"],
    [`timeline?cluster=${cluster}`, ".plot"],
    [`beliefs?cluster=${cluster}`, "[aria-label=Elections]"],
    [`logs?cluster=${cluster}&q=NEARER`, "mark:text('nearer')"],
    [`logs?cluster=${cluster}&q=farther`, "mark:text('farther')"],
    [`line?file=${source}&line=${line}&q=farther`, "mark:text('farther')"],
    [`sql?q=${encodeURIComponent(query)}`, "td button"],
  ]) {
    await page.goto(`${server.url}/#/${view}`);
    await page.locator(ready).first().waitFor();
    expect([view, await overflowOf(page)]).toEqual([view, 0]);
  }
  expect((await page.locator("table").boundingBox()).width).toBeLessThanOrEqual(SIZES.desk.width);
});
