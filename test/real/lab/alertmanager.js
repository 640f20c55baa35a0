import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SERVERS } from "./binaries.js";
import { Hopeless, waitFor } from "./wait.js";

const HOME = join(SERVERS, "alertmanager");

// Debian's build reads its templates from /usr/share, so it gets its own in a private mount namespace.
const WITH_OWN_SHARE = 'mount --bind "$0/share" /usr/share && exec "$0/bin/alertmanager" "$@"';
export const ALERTMANAGER = ["unshare", "--mount", "sh", "-c", WITH_OWN_SHARE, HOME];

/** A real Alertmanager on loopback, with clustering off. It passes what it gets on to `webhookUrl`, if given. */
export async function startAlertmanager({ webhookUrl, port = 0 } = {}) {
  if (!existsSync(join(HOME, "bin/alertmanager")))
    throw new Error(`Alertmanager is not installed in ${HOME}. Run: scripts/install-servers.sh quick`);
  const folder = mkdtempSync(join(tmpdir(), "quorumscope-alertmanager-"));
  const config = {
    route: { receiver: "test", group_by: ["..."], group_wait: "0s", group_interval: "1s" },
    receivers: [{ name: "test", webhook_configs: webhookUrl ? [{ url: webhookUrl, send_resolved: true }] : [] }],
  };
  writeFileSync(join(folder, "config.yml"), JSON.stringify(config));
  const flags = [
    `--config.file=${join(folder, "config.yml")}`,
    `--storage.path=${folder}`,
    `--web.listen-address=127.0.0.1:${port}`,
    "--cluster.listen-address=",
  ];
  const child = spawn(ALERTMANAGER[0], [...ALERTMANAGER.slice(1), ...flags], { stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const closed = once(child, "close");
  async function stop() {
    child.kill("SIGKILL");
    await closed;
    rmSync(folder, { recursive: true, force: true });
  }
  const url = await waitFor("Alertmanager", async () => {
    if (child.exitCode !== null) throw new Hopeless(`Alertmanager stopped:\n${log}`);
    const address = /msg="Listening on" address=(\S+)/.exec(log)?.[1];
    return address && (await fetch(`http://${address}/-/ready`)).ok && `http://${address}`;
  }).catch(async (error) => {
    await stop();
    throw error;
  });
  return { url, stop, alerts: async () => (await fetch(`${url}/api/v2/alerts`)).json() };
}
