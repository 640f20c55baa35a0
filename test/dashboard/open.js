import { spawn } from "node:child_process";
import { once } from "node:events";

/** Starts a command that prints its dashboard's address. */
export async function startDashboard(args, env = {}, input = "") {
  const child = spawn(process.execPath, ["dist/cli/main.js", ...args], { env: { ...process.env, ...env } });
  child.stdin.end(input);
  const closed = once(child, "close");
  const stopBy = (signal) => async () => (child.kill(signal), (await closed)[0]);
  const [output] = await Promise.race([once(child.stdout, "data"), closed]);
  return { url: /^Open (\S+)\/\n/.exec(output)[1], stop: stopBy("SIGINT"), kill: stopBy("SIGKILL") };
}
