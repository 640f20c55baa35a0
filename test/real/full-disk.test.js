// Needs the right to mount a tmpfs.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { eventually, folder, open, slowDisk } from "../runner/helpers.js";

const LINES = 2000;
const noise = () =>
  randomBytes(150 * LINES)
    .toString("base64")
    .replace(/.{200}/g, "$&\n");
const count = async (service) => (await service.rows("SELECT count(*) AS n FROM logs WHERE file = 'noise'"))[0].n;

function smallDisk() {
  const path = folder();
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=96m", "tmpfs", path]);
  onTestFinished(() => void execFileSync("umount", ["--lazy", path]));
  return path;
}

async function writeUntilRefused(service) {
  for (let stored = 0; ; stored += LINES) {
    const refusal = await service.sink.write([{ source: "noise", text: noise() }]).catch((error) => error);
    if (!refusal) continue;
    expect(refusal.reason).toBe("full");
    return stored;
  }
}

test.each([
  ["the store reaches its reserve", {}],
  ["there is no reserve, so that a commit fails", { minFreeMegabytes: 0.001 }],
])("when %s, old lines are safe and new ones return with the space", async (_, limits) => {
  const disk = smallDisk();
  const [ballast, rest] = [join(disk, "ballast"), join(disk, "rest")];
  writeFileSync(ballast, Buffer.alloc(48 << 20));
  let service = await open({ directory: join(disk, "store"), limits });
  await service.send("etcd-1.log", slowDisk(Date.now()));
  const stored = await writeUntilRefused(service);
  expect(stored).toBeGreaterThan(0);
  expect(service.statistics().unhealthy).toMatch(/full|space/);
  expect(await count(service)).toBe(stored);

  expect(() => writeFileSync(rest, Buffer.alloc(96 << 20))).toThrow("ENOSPC");
  service = await service.restart();
  expect(await writeUntilRefused(service)).toBe(0);
  expect(await count(service)).toBe(stored);
  expect(service.incidents()).toMatchObject([{ kind: "slow-disk" }]);

  for (const path of [ballast, rest]) rmSync(path);
  const text = noise();
  await eventually(() => service.sink.write([{ source: "noise", text }]));
  expect(service.statistics().unhealthy).toBeNull();
  expect(await count(await service.restart())).toBe(stored + LINES);
});
