import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const SERVERS = resolve(
  process.env.QUORUMSCOPE_SERVERS || fileURLToPath(new URL("../../../.cache/servers", import.meta.url)),
);

export function binaryOf(system) {
  const path = resolve(SERVERS, system, "bin", system);
  if (existsSync(path)) return path;
  const suite = ["etcd", "consul"].includes(system) ? "quick" : "full";
  throw new Error(`${system} is not installed at ${path}. Run: scripts/install-servers.sh ${suite}`);
}
