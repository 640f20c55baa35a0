// What each innermost reason means, and the first thing to do about it. Every command here is harmless.
import { hostOf, isIp, portOf } from "../../ingest/addresses.js";
import type { Reason } from "../../ingest/failures/reasons.js";
import { code, sh } from "../../support/shell.js";
import { gist } from "../../support/words.js";
import type { FailureFacts } from "./failure-rule.js";

interface Target {
  /** The target, or words to stand for it. */
  it: string;
  host: string | undefined;
  port: string | undefined;
  path: string | undefined;
}

function partsOf(target: string | null): Target {
  if (!target) return { it: "the other side", host: undefined, port: undefined, path: undefined };
  if (target.startsWith("/")) return { it: target, host: undefined, port: undefined, path: target };
  return { it: target, host: hostOf(target) || undefined, port: portOf(target), path: undefined };
}

const showListener = (port: string | undefined): string => code(port ? sh`ss -tulpn sport = :${port}` : sh`ss -tulpn`);

const tryConnecting = ({ host, port }: Target): string =>
  host && port ? `, as ${code(sh`nc -vz -w 3 ${host} ${port}`)} would show` : "";

const showCertificate = ({ host, port, it }: Target): string =>
  code(host && port ? sh`openssl s_client -showcerts -connect ${it}` : sh`openssl x509 -noout -text -in CERTIFICATE`);

const dropsConnections = ({ it }: Target): string =>
  `Connections to ${it} are made and then dropped. Read its own log for that time, and check any proxy in between, and that both sides agree on TLS.`;

const ADVICE: Partial<Record<Reason, (target: Target) => string>> = {
  refused: ({ it, port, path }) =>
    path
      ? `Nothing listens on ${path}. See why the service behind it is not running.`
      : `Nothing listens at ${it}. See there whether the service runs, and on which address: ${showListener(port)}.`,
  "no-route": ({ it, host }) =>
    `There is no route to ${it}. Check that the address is right, that its machine is up and that no firewall rejects the call${host && isIp(host) ? `: ${code(sh`ip route get ${host}`)}` : ""}.`,
  blocked: ({ it }) =>
    `The caller's own machine forbids the connection to ${it}, so credentials play no part. Look there at the firewall's outgoing rules and at SELinux or AppArmor: ${code(sh`nft list ruleset`)} and ${code(sh`ausearch -m avc -ts recent`)}.`,
  "no-such-host": ({ host = "NAME" }) =>
    `The name does not resolve. Check its spelling and its DNS record from the same machine: ${code(sh`getent hosts ${host}`)}.`,
  timeout: (target) =>
    `Calls to ${target.it} get no answer in time. It is down or overloaded, or a firewall drops the packets${tryConnecting(target)}.`,
  reset: dropsConnections,
  eof: dropsConnections,
  unavailable: ({ it }) => `The answer from ${it} is a server error. Read its own log for that time.`,
  "no-servers": () => "Nothing stands behind that name. Check that its servers or pods run and are ready.",
  "address-in-use": ({ port }) =>
    `${port ? `Port ${port}` : "Its port"} is in use. See who holds it with ${showListener(port)}: it is often an earlier copy of the same program.`,
  "port-forbidden": ({ port }) =>
    `It may not listen on ${port ? `port ${port}` : "its port"}. A port below 1024 takes the \`CAP_NET_BIND_SERVICE\` capability. For a higher one, look at SELinux or, on Windows, at the reserved ranges.`,
  "address-unavailable": ({ it }) =>
    `It is told to listen on ${it}, which this machine does not have. Compare the setting with ${code(sh`ip address`)}.`,
  "certificate-expired": (target) => `Compare the certificate's dates with the clock: ${showCertificate(target)}.`,
  "certificate-untrusted": (target) =>
    `The certificate's issuer is not trusted. Compare it with the CA file that this node is given: ${showCertificate(target)}.`,
  "certificate-name": (target) =>
    `The certificate lacks the name or address that is being called. Call one that it lists, or issue it anew: ${showCertificate(target)}.`,
  "certificate-refused": () =>
    "The other side refused the client certificate, or got none. Its own log says what was wrong with it.",
  "tls-mismatch": () => "One side speaks TLS and the other does not. Make the scheme and the TLS settings agree.",
  "gossip-key": () =>
    "Its gossip key is not the cluster's. A keyring in its data directory outranks the `encrypt` setting.",
  "wrong-key": () => "The key is not the one that the data was encrypted with. Find that key, and keep the data.",
  denied: ({ path }) =>
    path
      ? `Its user may not use ${path}. See the owners and modes along the path: ${code(sh`namei -l ${path}`)}.`
      : "It lacks a permission. Grant its user, token or role what the error names.",
  unauthenticated: () => "Its credentials are missing, wrong or expired. Give it valid ones.",
  "no-such-file": ({ path }) =>
    path?.endsWith(".sock")
      ? `${path} is missing, so the service behind it is not running. Read that service's log.`
      : path
        ? `${path} is missing. See how much of the path exists: ${code(sh`namei -l ${path}`)}.`
        : "A file that the error names is missing. Put it there, or correct the path.",
  "no-space": ({ path }) => `The device is full. See which: ${code(path ? sh`df -h ${path}` : sh`df -h`)}.`,
  "read-only": ({ path }) =>
    `The file system is read-only. See how it is mounted with ${code(path ? sh`findmnt --target=${path}` : sh`findmnt`)}, and whether the kernel made it so after errors with ${code(sh`dmesg -T`)}.`,
  io: () => `The device reports errors. Read the kernel's account of them: ${code(sh`dmesg -T`)}.`,
  locked: ({ path }) =>
    `Another process holds its data. Find it with ${code(path ? sh`fuser -v ${path}` : sh`lslocks`)}, and do not delete the lock or the data.`,
  corrupt: () => "Its data cannot be read. Copy the data directory before you change anything in it.",
  "memory-lock": () =>
    "It may not lock its memory. Give it the `IPC_LOCK` capability or, where there is no swap, set `disable_mlock`.",
  "out-of-memory": () => "It ran out of memory. Raise its limit, or find what makes it grow.",
  "too-many-files": () =>
    "It ran out of file descriptors. Raise its limit, and look for a client that leaks connections.",
  version: () => "Run a release that fits the data and the other members, and keep the data as it is.",
  "bad-flag": () =>
    "It does not accept that flag or value. Remove or correct it where the command line is set. After an upgrade, the release notes name its successor.",
  "bad-configuration": () => "Correct the setting that the error names.",
  "no-leader": () => "The cluster that it calls has no leader. Repair that cluster first.",
  sealed: () => "The Vault that it calls is sealed. Unseal that one first.",
  "rate-limited": ({ it }) => `Its requests are being limited by ${it}. Send fewer, or raise the limit.`,
};

/** The step that fits the reason, or `otherwise` where the reason gives none. */
export function adviceFor({ reason, target }: Pick<FailureFacts, "reason" | "target">, otherwise: string): string {
  return ADVICE[reason]?.(partsOf(target)) ?? otherwise;
}

/** The error in brackets, for a summary. */
export function errorOf({ error }: Pick<FailureFacts, "error">): string {
  return ` (${gist(error)})`;
}
