import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";

export async function startDemo(env = {}) {
  const child = spawn(process.execPath, ["dist/cli/main.js", "demo"], { env: { ...process.env, ...env } });
  const closed = once(child, "close");
  const stop = async () => (child.kill("SIGINT"), (await closed)[0]);
  onTestFinished(stop);
  const [output] = await Promise.race([once(child.stdout, "data"), closed]);
  return { url: /^Open (\S+)\/\n/.exec(output)[1], stop };
}
