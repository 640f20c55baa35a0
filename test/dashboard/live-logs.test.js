import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { liveLogs } from "../../dashboards/web/sources/live-logs.ts";
import { END, keyOf } from "../../dashboards/web/sources/source.ts";
import { sql } from "../../index.ts";

test("a store's lines are paged in one order from any line, dated or not", async () => {
  const folder = mkdtempSync(join(tmpdir(), "live-logs-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const dated = (second, text) => `2024-05-13T14:00:0${second}.000Z [INFO]  agent: ${text}\n`;
  writeFileSync(join(folder, "a.log"), dated(1, "c") + dated(1, "d") + dated(2, "e"));
  writeFileSync(join(folder, "notes.txt"), "a\nb\n");
  const { logs } = liveLogs({ sql: (query, parameters) => sql(query, { paths: [folder], parameters }) });
  const letters = (lines) => lines.map(({ raw }) => raw.at(-1)).join("");

  const all = await logs({}, "before", END);
  expect(letters(all)).toBe("abcde");
  for (const [n, line] of all.entries()) {
    expect(letters(await logs({}, "before", keyOf(line)))).toBe("abcde".slice(0, n));
    expect(letters(await logs({}, "after", keyOf(line)))).toBe("abcde".slice(n + 1));
  }
});
