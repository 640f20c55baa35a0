import { release } from "node:os";
import { SERVERS } from "./lab/binaries.js";

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----/gs;
const VAULT_TOKEN = /\bhv[sbr]\.[\w-]{20,}/g;
// The size of gossip and unseal keys.
const BASE64_OF_32_BYTES = /(?<![\w+/])[A-Za-z0-9+/]{43}=/g;

/** Removes from a log what tells of the recording machine, and whatever looks like a secret. */
export function scrub(log) {
  return log
    .replaceAll(SERVERS, "/opt")
    .replaceAll(release(), "6.1.0")
    .replace(PRIVATE_KEY, "[redacted]")
    .replace(VAULT_TOKEN, "[redacted]")
    .replace(BASE64_OF_32_BYTES, "[redacted]");
}
