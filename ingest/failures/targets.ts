// What a failed operation was aimed at: an address, a name or a path, and the kind of backend behind it.
import { portOf } from "../addresses.js";
import { anyOf, type PhraseTest } from "./phrases.js";

const ADDRESS = String.raw`(?:\[[\da-f:.%]{2,60}\]|[\w.<>*-]{0,253}):\d{1,5}`;

/** Innermost first: Go's own errors say where the call really went. */
const TARGETS = [
  /\blookup ([\w.-]{1,253})(?: on |: )/,
  new RegExp(String.raw`(?:dial|listen) (?:tcp|udp)[46]? (?:(?:${ADDRESS}|<nil>)->)?(${ADDRESS})`),
  /(?:dial|listen) unix (\S{1,300}?):? /,
  new RegExp(`->(${ADDRESS})`),
  /\b(?:open|mkdir|write|read|l?stat|sync|rename|remove|ch(?:mod|own)|truncate|exec) (\/[^\s:"\\]{1,300})/,
  new RegExp(String.raw`connect to \{ ?(?:\\?"?Addr\\?"?: ?\\?")?(?:https?://)?(?:[\w-]{1,60}-(?=\d+\.))?(${ADDRESS})`),
  /host='([\w.-]{1,253})', port=(\d+)/,
  /\bhttps?:\/\/(?:[^\s/@"]{1,200}@)?([\w.:[\]<>-]{1,260})/,
  new RegExp(`(?:server|from|to|:///?) ?(${ADDRESS})`),
];

export function targetOf(text: string): string | undefined {
  for (const pattern of TARGETS) {
    const [, target, port] = pattern.exec(text) ?? [];
    if (target) return port ? `${target}:${port}` : target;
  }
  return undefined;
}

interface Signs {
  /** Default ports. */
  ports?: string[];
  /** Its API's paths, its client library's words, or the logger that calls it. */
  words: PhraseTest;
}

/** A backend that is called by way of another comes first: a webhook's error is the API server's too. */
const BACKENDS = {
  webhook: { words: anyOf("calling webhook|call webhook|conversion webhook") },
  dns: { words: anyOf("recurs(?:e|or|ion)s? failed|all resolvers failed") },
  etcd: {
    ports: ["2379", "4001"],
    words: anyOf(
      "etcd-endpoints://|local etcd|(?:data store|etcd) connection|etcd cluster is unavailable|storage (?:backend|factory)|/v3(?:beta|alpha)?/(?:kv|lease)",
      "/v2/keys|(?:connect|request) to etcd|etcd(?:connectionfailed|error|exception)|machines in the cluster",
    ),
  },
  runtime: { words: anyOf("(?:containerd|crio|docker|dockershim|cri-dockerd|podman)\\.sock|docker daemon") },
  "api-server": {
    ports: ["6443", "16443", "6444", "9345"],
    words: anyOf(
      "/api/v1/|/apis/[\\w.]{1,80}/v\\d|^kubelet\\w{0,20}\\.go: .{0,400} not found|with api server|connect(?:ion)? to the server|contact api server|api group|failed to (?:list|watch) \\*",
    ),
  },
  consul: {
    ports: ["8500", "8501", "8502"],
    words: anyOf(
      "/v1/(?:kv|catalog|session|txn|health/service|agent/(?:service|check))|^(?:storage|service_registration)\\.consul",
    ),
  },
  vault: { ports: ["8200"], words: anyOf("/v1/(?:sys|auth|secret|transit|pki)/|vault api|^(?:nomad|client)\\.vault") },
  storage: {
    ports: ["5432", "3306", "6379", "2181", "26257"],
    words: anyOf(
      "storage migration|^(?:storage|physical)[./](?!raft)|kine\\.sock|\\bdcs\\b|dynamodb|datastore|failed to acquire lock",
    ),
  },
} satisfies Record<string, Signs>;

export type Backend = keyof typeof BACKENDS;

export const BACKEND_NAMES = Object.keys(BACKENDS) as Backend[];

/** `text` is the logger, a colon, and the message with its error. */
export function backendOf(text: string, target: string | undefined): Backend | undefined {
  const port = portOf(target ?? "") ?? "";
  return BACKEND_NAMES.find((name) => {
    const { ports, words }: Signs = BACKENDS[name];
    return ports?.includes(port) || words.test(text);
  });
}
