// In a storm one error is logged for call after call. The details of the call are no part of the failure.

/** The fields that the grammar may read. Of a JSON line it sees no others. */
const FAILURE_FIELDS = [
  ...["error", "err", "networkReady", "reason", "msg"],
  ...["alloc_id", "pod", "image", "volume_id", "task", "datacenter", "dc", "region"],
  ...["remote-addr", "remote_addr", "leader_addr", "server", "address", "addr", "conn", "from"],
] as const;

export type FailureField = (typeof FAILURE_FIELDS)[number];

export function isFailureField(key: string): boolean {
  return FAILURE_FIELDS.some((field) => field === key);
}

const JSON_VALUE = String.raw`"(?:[^"\\]+|\\.){0,2000}"?|\{[^{}]{0,2000}\}`;
const JSON_FIELDS = new RegExp(`"(?:${FAILURE_FIELDS.join("|")})": ?(?:${JSON_VALUE})`, "g");

/** A part of a message: what it looks like, what stands around it, and what takes its place. */
interface Detail {
  fits: string;
  found: RegExp;
  standIn: string;
}

/** `lead` comes right before it, and is rare enough to search for. */
function detail(fits: string, standIn: string, { lead = "", before = "", after = "" }): Detail {
  return {
    fits,
    found: new RegExp(`${lead}(?<=${before}${lead})(${fits})(?=${after})`, "dg"),
    standIn: lead + standIn,
  };
}

const ANY_PORT = "00000";
/** From the range that is kept for documentation. */
export const ANY_HOST = "192.0.2.255";

const IPV4 = String.raw`[\d.]{7,15}`;
const HOST = String.raw`(?:${IPV4}|\[[\da-f:.%]{2,60}\])`;
const CALLER_KEY = String.raw`\b(?:from|client|remote[-_]addr)`;
const CALLER = String.raw`(?:${CALLER_KEY}(?:[= ]"?|": ?")|\b(?:read|write) (?:tcp|udp)[46]? )${HOST}`;
/** Any letter of a path but `d`, `?` and `&`, after which more has to be looked at. */
const IN_PATH = String.raw`[\dA-Z_a-ce-z/=.%:+-]*`;

const CALLER_PORT = detail(String.raw`\d{5}`, ANY_PORT, { lead: ":", before: CALLER, after: String.raw`\b` });
const CALLER_HOST = detail(IPV4, ANY_HOST, {
  before: String.raw`${CALLER_KEY}(?:="?|":")`,
  after: String.raw`:\d{5}\b`,
});
/** What was asked for says nothing about why it failed, unless it names a datacenter or a deregistration. */
const SERVED_PATH = detail(String.raw`${IN_PATH}(?:(?:d(?!eregister)|[?&](?!dc=|region=))${IN_PATH})*(?<=\w)`, "", {
  lead: "=/v1/",
  before: "method=[A-Z]{3,7} (?:url|path)",
  after: " |$",
});
const TIMING = detail(String.raw`\d[\d.]{0,20}(?:n|µ|m)?s`, "0s", {
  lead: "=",
  before: " (?:backoff|backoff time|duration|latency|retry|time|took)",
  after: " |$",
});

const without = (text: string, { found, standIn }: Detail): string => text.replace(found, standIn);

export function messageWithoutCall(message: string): string {
  const text = without(message, CALLER_PORT);
  return text.includes("=") ? without(without(text, SERVED_PATH), TIMING) : text;
}

export function jsonWithoutCall(json: string): string {
  return `{${without(json.match(JSON_FIELDS)?.join() ?? "", CALLER_PORT)}}`;
}

/** For a text that is without its call's details already. */
export function withoutCaller(text: string): string {
  return text.includes(ANY_PORT) ? without(text, CALLER_HOST) : text;
}

/** Where the details are in a message or a JSON object, and what else could stand there. */
export function callDetailsIn(
  text: string,
  kind: "text" | "json",
  withCaller: boolean,
): { from: number; to: number; fits: string }[] {
  const details = [
    CALLER_PORT,
    ...(withCaller ? [CALLER_HOST] : []),
    ...(kind === "text" ? [SERVED_PATH, TIMING] : []),
  ];
  return details.flatMap(({ found, fits }) =>
    [...text.matchAll(found)].map(({ indices }) => {
      const [from, to] = indices?.[1] ?? [0, 0];
      return { from, to, fits };
    }),
  );
}

export function withoutAnyPort(text: string): string {
  return text.replaceAll(`:${ANY_PORT}`, "");
}
