// Why something failed. These programs have thousands of messages, but their errors end in few reasons: those of the
// kernel, of Go's network, TLS and x509 packages, of HTTP and gRPC, and of flag and file parsers.
import { Memo } from "../memo.js";

/** Each reason's phrases are pieces of a regular expression, in lower case. */
type Phrases = Record<string, readonly string[]>;

/** These name a cause. */
const SPECIFIC = {
  refused: ["connection refused", "actively refused", "econnrefused", "was refused"],
  "no-route": [
    "no route to host",
    "network is unreachable",
    "host is unreachable",
    "host is down",
    "unreachable (?:host|network)",
    "ehostunreach",
  ],
  // The caller's own kernel forbids the packet. For a Unix socket the same words are about a file's mode.
  blocked: [
    "(?:dial|write) (?:tcp|udp)[46]?:? (?:\\S{1,300} ){0,2}(?:permission denied|operation not permitted)",
    "connectex: an attempt was made to access a socket in a way forbidden",
  ],
  "no-such-host": [
    "no such host",
    "server misbehaving",
    "name or service not known",
    "temporary failure in name resolution",
    "could not resolve host",
    "nxdomain",
    "unknownhostexception",
    "enotfound",
  ],
  "address-in-use": [
    "address already in use",
    "only one usage of each socket address",
    "port \\d+ is in use",
    "port is already allocated",
  ],
  "port-forbidden": [
    "listen (?:tcp|udp)[46]? \\S{1,300} bind: permission denied",
    "bind: an attempt was made to access a socket in a way forbidden",
  ],
  "address-unavailable": ["bind: cannot assign requested address", "bind: can't assign requested address"],

  "certificate-expired": [
    "certificate has expired",
    "expired certificate",
    "certificate expired",
    "certificate(?: \\S{1,200})? is expired",
  ],
  "certificate-untrusted": [
    "signed by unknown authority",
    "unknown certificate authority",
    "certificate is not trusted",
    "certificate[ _]verify[ _]failed",
    "verification error",
    "pkix path building failed",
    "incompatible key usage",
    "ca hash does not match",
  ],
  "certificate-name": [
    "certificate is valid for",
    "certificate is not valid for",
    "doesn't contain any ip sans",
    "legacy common name",
    "does not match any of dnsnames",
  ],
  "certificate-refused": [
    "bad certificate",
    "certificate required",
    "didn't provide a certificate",
    "tls: unknown certificate",
  ],
  "tls-mismatch": [
    "does not look like a tls handshake",
    "http response to https client",
    "http request to an https server",
    "oversized record received",
    "not configured for tls",
    "non-tls connection attempted",
    "malformed http response",
    "protocol version not supported",
    "offered only unsupported versions",
    "no cipher suite supported",
    "wrong[ _]version[ _]number",
  ],
  "gossip-key": ["no installed keys could decrypt", "encryption is (?:not )?configured but"],
  "wrong-key": [
    "message authentication failed",
    "encrypted with different token",
    "cannot be decrypted",
    "private key does not match",
    "invalidciphertext",
    "incorrectkeyexception",
  ],
  denied: [
    "permission denied",
    "operation not permitted",
    "access is denied",
    "access ?denied",
    "permissiondenied",
    "forbidden",
    "not authorized",
    "unauthorizedoperation",
    "blocked by acls",
    "(?:code|status|statuscode)[:=]? ?403",
  ],
  unauthenticated: [
    "unauthorized",
    "unauthenticated",
    "acl (?:token )?not found",
    "invalid (?:auth |bearer )?token",
    "token (?:is |has )?expired",
    "missing client token",
    "\\* lease expired",
    "authentication failed",
    "provide credentials",
    "no valid (?:providers|credential)",
    "nocredentialproviders",
    "could not find default credentials",
    "security token included in the request is",
    "(?:code|status|statuscode)[:=]? ?401",
  ],

  "no-such-file": [
    "no such file or directory",
    "cannot find the (?:file|path) specified",
    "executable file not found",
    "file \\S{1,300} not found",
    "not a directory",
    "binary \\S{1,300} could not be found",
  ],
  "no-space": [
    "no space left on device",
    "not enough space on the disk",
    "disk quota exceeded",
    "database or disk is full",
  ],
  quota: ["database space exceeded", "etcdserver: no space"],
  "read-only": ["read-only file system"],
  io: ["input/output error", "i/o error", "structure needs cleaning", "stale (?:nfs )?file handle"],
  locked: [
    "file already locked",
    "database is locked",
    "(?:bolt file|create fsm): timeout",
    "timeout opening",
    "used by another process",
    "file lock",
  ],
  corrupt: [
    "corrupt(?!-check)",
    "crc mismatch",
    "checksum (?:error|mismatch)",
    "hash (?:mismatch|check failed)",
    "invalid database",
    "disk image is malformed",
    "msgpack decode error",
    "snapshot file doesn't exist",
    "max entry size limit|tocommit\\(|state\\.commit \\d+ is out of range|reachable pages|page \\d+ already freed",
  ],
  // Its error ends as if memory had run out.
  "memory-lock": ["failed to lock memory.{0,40}"],
  "out-of-memory": ["cannot allocate memory", "out of memory", "oom[- ]?kill"],
  "too-many-files": ["too many open files"],
  "too-many-connections": [
    "too many concurrent connections",
    "rpc_max_conns_per_client",
    "maximum rpc connections",
    "connect: cannot assign requested address",
  ],
  "too-large": ["larger than max", "(?:request|value|message|file) (?:is )?too large"],

  version: [
    "cannot be downgraded",
    "invalid downgrade",
    "version incompatib",
    "incompatible (?:\\w{1,20} )?version",
    "version (?:of remote member )?is (?:not compatible|too (?:low|high|old|new))",
    "version \\S{1,30} is not supported",
    "unsupported (?:\\w{1,20} )?version",
    "is older than \\w{1,20} version",
    "version \\S{1,30} is (?:incompatible|no longer supported)",
    "version mismatch",
    "incompatible with current running cluster",
    "downgrades? (?:is |are )?not (?:allowed|supported)",
    "unknown message type",
    "unrecognized msg type",
    "failed to apply request: \\[\\]byte",
  ],
  "bad-flag": [
    "flag provided but not defined",
    "unknown (?:shorthand )?flag",
    "unknown command",
    "flag needs an argument",
    'for \\\\?"--[\\w-]{1,80}\\\\?" flag',
    "for flag -",
    "unrecognized feature gate",
    "conflicting environment variable",
  ],
  "bad-configuration": [
    "invalid config",
    "unexpected keys?\\b",
    "unknown or unsupported field",
    "invalid key:",
    "illegal char",
    "yaml: (?:line|unmarshal)",
    "must be (?:specified|set|provided|configured)",
    "must specify",
    "cannot be empty",
    "multiple private ipv4",
    "no private ipv4",
    "no valid advertise address",
    "misconfiguration",
  ],
  "no-leader": [
    "no cluster leader",
    "etcdserver: no leader",
    "active cluster node not found",
    "leadership lost",
    "not the leader",
    "leader changed",
  ],
  sealed: ["(?:vault|barrier) is sealed"],
  "no-servers": ["no (?:known )?(?:consul |nomad )?servers", "no endpoints available", "no healthy upstream"],
  "no-path": ["no path (?:was found|found|to (?:datacenter|region))"],
} as const satisfies Phrases;

/** These are often only the wrapping around a cause, so they count where nothing above is found. */
const VAGUE = {
  timeout: [
    "i/o timeout",
    "timed out",
    "deadline ?exceeded",
    "deadline reached",
    "timeout exceeded",
    "handshake timeout",
    "connection write timeout",
    "timeout (?:waiting|while|expired|after)",
    "did not properly respond",
    // It waited for another call's dial to the same server.
    "lead thread didn't get connection",
    "(?:connect|read)timeout",
    ': timeout(?:"|$)',
  ],
  reset: [
    "error communicating with",
    "connection reset",
    "broken pipe",
    "forcibly closed",
    "client connection lost",
    "connection aborted",
    "econnreset",
  ],
  eof: ["\\beof\\b"],
  "bad-configuration": [
    "(?:error|failed) (?:to )?(?:loading|load|parsing|parse|decoding|decode|reading|validate) (?:\\w{1,20} )?config",
    "failed to parse \\S{1,200}\\.(?:hcl|json|ya?ml)",
  ],
  tls: ["tls: ", "x509: "],
  "rate-limited": ["too many requests", "rate ?(?:limit )?exceeded", "toomanyrequests", "(?:code|status)[:=]? ?429"],
  unavailable: [
    "(?:code|status|statuscode)[:=]? ?50[0234]",
    "service ?unavailable",
    "bad gateway",
    "internal server error",
    "unable to handle the request",
    "code = unavailable",
  ],
  "not-found": [
    "not ?found",
    "does not exist",
    "could not find",
    "manifest unknown",
    "unknown (?:check|service)",
    "does not have associated ttl",
    "(?:code|status)[:=]? ?404",
  ],
  exited: ["exit (?:status|code):? \\d", "signal: killed"],
  canceled: [
    "context cancell?ed",
    "code = cancell?ed",
    "use of closed network connection",
    "(?:is|already) shut(?:ting )?down",
    "(?:transport|session) (?:is )?(?:shutdown|closing)",
    "server (?:stopped|closed)",
    "stream closed",
    "operation was canceled",
  ],
} as const satisfies Phrases;

/** `unknown`: the error ends in none of the reasons above. */
export type Reason = keyof typeof SPECIFIC | keyof typeof VAGUE | "unknown";

export const REASONS = [...Object.keys({ ...SPECIFIC, ...VAGUE }), "unknown"] as Reason[];

/** It says little about the cause. */
export function isVague(reason: Reason): boolean {
  return !(reason in SPECIFIC);
}

/** Finds the last of a table's phrases in a text, since Go wraps errors from the right. */
function lastOf(table: Phrases): (text: string) => Reason | undefined {
  const reasons = Object.keys(table) as Reason[];
  const groups = Object.values(table).map((phrases) => `(${phrases.join("|")})`);
  const pattern = new RegExp(groups.join("|"), "g");
  return (text) => {
    // `matchAll` would copy the pattern each time, which takes longer than the search.
    let last: RegExpExecArray | undefined;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      last = match;
      if (match[0] === "") pattern.lastIndex++;
    }
    return last && reasons[last.findIndex((group, n) => n > 0 && group !== undefined) - 1];
  };
}

const specific = lastOf(SPECIFIC);
const vague = lastOf(VAGUE);
const reasons = new Memo<Reason>(1024);

/** The innermost reason in an error's text. */
export function reasonOf(error: string | undefined): Reason {
  if (error === undefined) return "unknown";
  const known = reasons.get(error);
  if (known) return known;
  const text = error.toLowerCase();
  const reason = specific(text) ?? vague(text) ?? "unknown";
  if (reasons.wants(error)) reasons.set(error, reason);
  return reason;
}

/** The connection was made, and then the two sides did not agree on TLS. */
export function isTlsReason(reason: Reason | null | undefined): boolean {
  return reason === "tls" || reason === "tls-mismatch" || reason?.startsWith("certificate-") === true;
}
