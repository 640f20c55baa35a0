import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { launchChromium } from "../dashboard/browser.js";
import { startDashboard } from "../dashboard/open.js";
import { openPage } from "../dashboard/page.js";
import { cli, fileWith, newFolder, outage, OUTAGE, serve } from "../server/helpers.js";

const SIZES = { desk: { width: 1280, height: 800 }, phone: { width: 375, height: 700 } };
const TOKENS = { QUORUMSCOPE_READ_TOKEN: "r".repeat(16), QUORUMSCOPE_ADMIN_TOKEN: "a".repeat(16) };
const LIKELY = `2024-05-13T14:02:44.000Z [ERROR] agent.anti_entropy: failed to sync remote state: error="No cluster leader"
2024-05-13T14:02:47.000Z [ERROR] agent: Coordinate update error: error="No cluster leader"
`;
const CLUE = "ledger was not flushed";

/** Half an hour before the outage, and a message that stops as another begins, ten minutes before it. */
const leadUp = Array.from({ length: 180 }, (_, n) => {
  const time = new Date(Date.parse("2026-12-25T07:38:00Z") + n * 10_000).toISOString();
  const told =
    n < 120 ? "[INFO]  agent.ledger: ledger is in step" : `[ERROR] agent.ledger: ${CLUE}: error="permission denied"`;
  return `${time} ${told}\n${time} [INFO]  agent.ledger: counted ${n} entries\n`;
}).join("");

const logs = newFolder();
for (const [node, text] of Object.entries(outage))
  writeFileSync(join(logs, `${node}.log`), node.endsWith("01") ? leadUp + text : text);

let browser, opened, server, report;
beforeAll(async () => {
  [browser, opened, server, report] = await Promise.all([
    launchChromium(),
    startDashboard(["open", logs]),
    serve({ env: TOKENS }),
    cli(["analyze", logs, "--format", "html"]),
  ]);
  report = pathToFileURL(fileWith(report.stdout, join(newFolder(), "report.html"))).href;
});
afterAll(() => Promise.all([browser?.close(), opened?.stop()]));

async function visit(url, viewport, token) {
  const { page } = await openPage(browser, url, { viewport });
  if (token) {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Sign out" }).waitFor();
  }
  return {
    page,
    press: (role, name) => page.getByRole(role, { name }).first().press("Enter"),
    async see(text) {
      await page.getByText(text).first().waitFor();
      expect(await page.locator("html").evaluate((root) => root.scrollWidth)).toBeLessThanOrEqual(viewport.width);
    },
  };
}

it("opens on the time of the worst incident, and answers SQL", async () => {
  const { page, press, see } = await visit(opened.url, SIZES.desk);
  await see(/What each node believes at 2026-12-25 08:08/);
  expect(page.url()).toContain("#/timeline?cluster=dc1");
  await press("link", "SQL");
  await page.getByRole("cell", { name: "dc1-srv-01" }).first().waitFor();
});

describe.each([
  ["open", "desk", () => opened.url],
  ["open", "phone", () => opened.url],
  ["a file", "phone", () => report],
])("in %s, on a %s", (_, size, url) => {
  it("follows a clue to its lines, hides a pattern, and says what changed, by keyboard", async () => {
    const { page, press, see } = await visit(`${url()}#/`, SIZES[size]);
    const row = (text) => page.locator(".pattern", { hasText: text });
    await row(CLUE)
      .getByRole("img", { name: /^Its rate/ })
      .waitFor();
    await press("link", CLUE);
    await see(/^60 lines$/);
    expect(await page.locator(".line", { hasNotText: CLUE }).count()).toBe(0);

    await press("button", /^Only: ledger/);
    await press("button", "Group by pattern");
    await row("counted").getByText("180 lines on dc1-srv-01").waitFor();
    await press("button", /^Hide counted/);
    await row("counted").waitFor({ state: "detached" });
    await press("button", "Group by pattern");
    await see(/^425 lines/);

    await page.goto(`${url()}#/logs?from=2026-12-25T07:58:00Z&to=2026-12-25T08:05:00Z`);
    await press("link", "What changed in this time?");
    await see(CLUE);
    expect(await page.locator(".pattern").allTextContents()).toEqual([
      expect.stringMatching(/^ledger was not flushed.*new42 lines, against none before/),
      expect.stringMatching(/^ledger is in step.*stopped0 lines, against 120 before/),
    ]);

    await press("link", "Fleet");
    await page.locator(".headline h3 a").first().press("Enter");
    await press("link", /^in the 5m.* before it/);
    await row("ledger is in step").getByText("stopped").waitFor();
  });
});

it("diagnoses a paste on a phone, shows what is only likely, and deletes it", async () => {
  const { page, press, see } = await visit(server.url, SIZES.phone, TOKENS.QUORUMSCOPE_ADMIN_TOKEN);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate((text) => navigator.clipboard.writeText(text), LIKELY);
  await page.keyboard.press("Control+V");
  await page.locator("button:focus", { hasText: "Diagnose" }).waitFor();
  await page.keyboard.press("Enter");
  await see(/Not proven/);
  expect(await page.locator(".headline.likely").textContent()).toMatch(/likely.*would confirm it/);
  await press("link", "Leave this upload");
  await press("button", "Delete pasted text");
  await see("There are none.");
  await press("link", "Fleet");
  await see("No cluster has been heard from");
});

it("diagnoses a dropped folder, and says why it refuses other things", async () => {
  async function drop(page, path) {
    const input = await page.context().newCDPSession(page);
    const data = { items: [], files: [path], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"])
      await input.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
  }
  const reader = await visit(server.url, SIZES.desk, TOKENS.QUORUMSCOPE_READ_TOKEN);
  await drop(reader.page, OUTAGE);
  await reader.see("this needs the admin token");

  const { page, press, see } = await visit(server.url, SIZES.desk, TOKENS.QUORUMSCOPE_ADMIN_TOKEN);
  await press("link", "Upload");
  const letter = { name: "letter.txt", mimeType: "text/plain", buffer: Buffer.from("Lunch is at noon.\n") };
  await page.locator("input[type=file]").first().setInputFiles(letter);
  await see("letter.txt: this does not look like a log");
  await drop(page, OUTAGE);
  await see(/quorum-loss\/dc1-srv-01\.log:\d+ says/);
  await press("link", "Logs");
  await see(/^245 lines/);
});

it.each(Object.keys(SIZES))("shows a live cluster's clues and changes on a %s, by keyboard", async (size) => {
  const live = await serve();
  const { page, press, see } = await visit(live.url, SIZES[size]);
  await see("No cluster has been heard from");
  await live.post({ ...outage, "dc1-srv-01": leadUp + outage["dc1-srv-01"] });
  await page.locator(".pattern", { hasText: CLUE }).getByText("It is new").waitFor();
  await press("link", CLUE);
  await see(/^60 lines$/);
  await press("link", "Fleet");
  await page.locator(".headline h3 a").first().press("Enter");
  await see("dc1-srv-01 restarted");
});

it("compares a server's lines, even where none comes before the range", async () => {
  const headers = { authorization: `Bearer ${TOKENS.QUORUMSCOPE_ADMIN_TOKEN}` };
  await server.ask("/api/v1/logs?node=web-1", { body: leadUp, headers });
  const { page, press } = await visit(server.url, SIZES.desk, TOKENS.QUORUMSCOPE_READ_TOKEN);
  await page.goto(`${server.url}/#/changes?from=2026-12-25T07:00:00Z`);
  await press("link", "Compare its second half with its first");
  await page.locator(".pattern", { hasText: CLUE }).getByText("60 lines, against none before").waitFor();
});
