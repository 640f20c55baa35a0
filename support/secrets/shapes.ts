// Secrets that are known by their own shape, wherever they stand.
import { matchAt, scan, type SecretSpan } from "./spans.js";
import { isRandomBase64 } from "./values.js";

/** Each shape is within a run of these characters, and none is shorter. */
const SHORTEST = 20;
const IN_RUN = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w.+/=-]/.test(String.fromCharCode(code))));

/** What their issuers put in front of tokens, so that scanners can find them. */
const PREFIXES =
  String.raw`hv[sbr]\. gh[pousr]_ github_pat_ gl(?:pat|rt|dt|ptt|cbt)- gl(?:c|sa)_ xox[a-z]- xapp- npm_ pypi-
  [sr]k_(?:live|test)_ whsec_ sk-(?:proj|ant|svcacct|admin)- SG\. shp(?:at|ca|pa|ss)_ dckr_pat_ do[opr]_v1_ AIza ya29\.
  GOCSPX- hf_ gsk_ lin_api_ ntn_ ops_ey figd_ vc[piark]_ tskey- AGE-SECRET-KEY-`.split(/\s+/);

const TOKENS = [
  String.raw`(?:${PREFIXES.join("|")})(?=[\w.-]{0,200}[A-Z\d]|[a-z]{20})[\w.+/=-]{16,}`,
  // Vault before 1.10, with the namespace.
  String.raw`[sbr]\.(?:[A-Za-z\d]{24}(?:\.[A-Za-z\d]{5})?(?![\w(])|AAAA[\w-]{20,})`,
  String.raw`eyJ[\w-]{8,2000}\.[\w-]{8,}(?:\.[\w-]*)?`,
  String.raw`(?:AKIA|ASIA)[A-Z\d]{16}`,
  String.raw`sk-[A-Za-z\d]{20,}|dapi[a-f\d]{32}`,
  // HCP Terraform, and k3s.
  String.raw`[A-Za-z\d]{14}\.atlasv1\.[\w=-]+|K10[a-f\d]{64}`,
  // What kubeadm joins a node with.
  String.raw`(?<!\.)(?=[a-z.]{0,22}\d)(?![\d.]{7})[a-z\d]{6}\.[a-z\d]{16}(?![\w.-])`,
];
const TOKEN = new RegExp(String.raw`(?:(?<![A-Za-z\d])|(?<=^[nrt]|^u00..|^[23][\dA-F]))(?:${TOKENS.join("|")})`, "g");

/** Routes whose last part is all that a caller needs. */
const ROUTES = [
  String.raw`/v1/(?:acl/(?:token|info|destroy|clone)|auth/token/(?:lookup|renew|revoke))/(?=[\da-f-]{36})`,
  String.raw`/(?:services|workflows|triggers)/T[A-Z\d]{1,20}/[A-Z\d]{1,20}/`,
  String.raw`pagerduty\.com/integration/`,
  String.raw`/api/webhooks/\d{1,30}/`,
  String.raw`/IncomingWebhook/`,
  String.raw`hc-ping\.com/`,
  String.raw`/hooks/(?=[a-z\d]{26})`,
];
const IN_ROUTE = new RegExp(String.raw`(${ROUTES.join("|")})[\w/-]+`, "g");
const AFTER_RUN = /(?<=\/bot\d{5,15}):[\w-]{20,}|(?<=K10[a-f\d]{64})::\w{1,20}:[^\s"\\]+/y;

const BASE64 = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{20,}={0,2}/g;
/** A gossip key has 16 or 32 bytes. */
const GOSSIP_KEY = /^(?:.{22}==|.{42}[^=]=)$/;
const UNSEAL_KEY_LENGTH = 44;
const PEM_WIDTH = 64;
/** The others are AWS's secret keys, a line of OpenSSH or MIME, and Azure's keys. Other base64 is mostly data. */
const KEY_LENGTHS = new Set([UNSEAL_KEY_LENGTH, PEM_WIDTH, 40, 70, 76, 88]);
/** DER, and PEM in base64 as a kubeconfig has it. */
const ENCODED_KEY = /^(?:MI[IG].{100}|LS0tLS1CRUdJTi)/;
/** Most runs are paths, loggers and IDs. These tell that far sooner than the patterns above do. */
const MAY_HOLD_TOKEN = new RegExp([...PREFIXES, "AAAA", "eyJ", String.raw`(?<![A-Za-z\d])[A-Za-z\d]{14}`].join("|"));
const MAY_HOLD_KEY = /[A-Z]|=(?<=[a-z\d+/]{20}=)/;

function findInRun(text: string, start: number, end: number, found: SecretSpan[]): void {
  const run = text.slice(start, end);
  const add = (from: number, to: number): undefined => void found.push({ start: start + from, end: start + to });
  if (MAY_HOLD_TOKEN.test(run)) scan(TOKEN, run, add);
  for (let match = run.includes("/") && matchAt(IN_ROUTE, run, 0); match; match = IN_ROUTE.exec(run))
    add(match.index + (match[1] ?? "").length, match.index + match[0].length);
  const rest = text[end] === ":" ? matchAt(AFTER_RUN, text, end)?.[0] : undefined;
  if (rest) add(run.length + 1, run.length + rest.length);
  if (!MAY_HOLD_KEY.test(run)) return;
  const isWholeLine = (text[start - 1] ?? "\n") === "\n" && /^[\r\n]?$/.test(text.charAt(end));
  scan(BASE64, run, (from, to) => {
    const digits = run.slice(from === 0 && text[start - 1] === "\\" ? 1 : from, to);
    // Alone on a line, base64 is part of a block. The last line of a private key is short, and mostly padded.
    const isShortLine = isWholeLine && digits === run && run.length < PEM_WIDTH;
    const fits = isShortLine ? run.endsWith("=") || run.length === UNSEAL_KEY_LENGTH : KEY_LENGTHS.has(digits.length);
    const isKey = GOSSIP_KEY.test(digits) || ENCODED_KEY.test(digits) || (fits && isRandomBase64(digits));
    return isKey ? add(from, to) : undefined;
  });
}

/** It reads backwards from where a run would have to reach, and so skips most characters of a line. */
export function findByShape(text: string, found: SecretSpan[]): void {
  for (let start = 0; start + SHORTEST <= text.length;) {
    let at = start + SHORTEST - 1;
    while (at >= start && IN_RUN[text.charCodeAt(at)] === 1) at--;
    if (at < start) {
      at = start + SHORTEST;
      while (at < text.length && IN_RUN[text.charCodeAt(at)] === 1) at++;
      findInRun(text, start, at, found);
    }
    start = at + 1;
  }
}

const KEY_HEADING = /PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_END = /-----END|(?<!\\)\\*"|[\r\n]|$/g;

/** A private key on one line. One that is printed over several is found by the shape of each. */
export function findPrivateKeys(text: string, found: SecretSpan[]): void {
  if (!text.includes("PRIVATE KEY")) return;
  scan(KEY_HEADING, text, (heading, start) => {
    if (/END [A-Z ]*$/.test(text.slice(Math.max(0, heading - 20), heading))) return undefined;
    const end = matchAt(KEY_END, text, start)?.index ?? text.length;
    if (/[A-Za-z\d]{4}/.test(text.slice(start, end))) found.push({ start, end });
    return end;
  });
}
