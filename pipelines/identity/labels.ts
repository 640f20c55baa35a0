// Paths and hostnames suggest what a node is called. They only fill in for what its lines do not say.
import { hostOf, isIp, isLoopback } from "../../ingest/addresses.js";
import { PROFILES } from "../../ingest/systems/index.js";

const ENDINGS =
  /(?:[.-](?:gz|zst|zstd|tgz|tar|zip|log|txt|json|jsonl|ndjson|out|err|bak)|\.old|\.\d{1,3}|[._-]\d{8,}(?:-\d{6})?|[._-]\d{4}-\d\d-\d\d[\dT:._-]*)$/i;
/** Machines are often called kube-1, so Kubernetes' words say nothing about a file. */
const SERVER_WORDS = PROFILES.flatMap(({ traits, recognition }) => (traits.runsPods ? [] : recognition.words)).join(
  "|",
);
const GENERIC_WORDS = new Set([
  "",
  ...SERVER_WORDS.split("|"),
  "kubelet",
  ..."k3s rke2 agent server client monitor members task events docker kubectl talosctl pods containers".split(" "),
  ..."log logs var syslog messages daemon journal system debug current previous insecure all".split(" "),
  ..."out output stdin stdout stderr paste terminal".split(" "),
]);
const SYSTEM_BEFORE_HOST = new RegExp(String.raw`^kubelet-|^(?:${SERVER_WORDS})[-_](?=ip-|[^.]*\..*[a-z])`);
const SYSTEM_BEFORE_NAME = new RegExp(String.raw`^(?:etcd-member|${SERVER_WORDS})[-_.](?=.*[a-z]|\d+\.)`);
const CONTENTS_AFTER_NAME = new RegExp(`[-_.](?:${SERVER_WORDS}|info|members|agent|previous)$`);
const GENERIC_NAME = /^(?:journalctl.*|.*\.std(?:out|err)|[0-9a-f]{8,}|[\dTZ:+_-]+)$/;
const POD_FOLDER = /^([a-z0-9-]+)_([a-z0-9.-]+)_[0-9a-f-]{32,}$/;
const CONTAINER_LINK = /^([a-z0-9.-]+)_([a-z0-9-]+)_[a-z0-9-]+-[0-9a-f]{64}$/;
/** Where `nomad operator debug` and `consul debug` keep each agent's log. */
const BUNDLED_AGENT = /(?:server|client)\/([^/]+)\/monitor\.log$|(?:^|\/)(consul-debug-[^/]+)\//;
/** How `ship` names a source: its host, and then its path or input. */
export const ON_HOST = /^\/\/([^/]+)(\/.*)$/s;
const STATIC_POD = /^(?:etcd(?:-member)?|kubelet)-(?=.*[a-z])/;

function stem(name: string): string {
  while (!isIp(name) && ENDINGS.test(name)) name = name.replace(ENDINGS, "");
  return name;
}

function isGeneric(name: string): boolean {
  return GENERIC_NAME.test(name) || name.split(/[-_.]/).every((word) => GENERIC_WORDS.has(word));
}

export interface Label {
  text: string;
  /** It says what the file is, not whose. */
  generic: boolean;
}

/** A static pod is named after its machine. */
function podLabel(namespace: string, pod: string): string {
  return /^(?:kube-system|openshift-etcd)$/.test(namespace) ? pod.replace(STATIC_POD, "") : pod;
}

/** `root` is the folder that all inputs share, whose name tells no node from another. */
export function labelOfPath(file: string, root: string): Label {
  const parts = file.split("/");
  const name = stem(parts.at(-1)!);
  const link = CONTAINER_LINK.exec(name);
  if (link) return { text: podLabel(link[2]!, link[1]!), generic: false };
  for (const [n, part] of parts.entries()) {
    const pod = POD_FOLDER.exec(part);
    if (pod) return { text: podLabel(pod[1]!, pod[2]!), generic: false };
    if (part === "namespaces" && parts[n + 2] === "pods" && parts[n + 4])
      return { text: podLabel(parts[n + 1]!, parts[n + 3]!), generic: false };
  }
  const [, host, path] = ON_HOST.exec(file) ?? [];
  const probed = /^probe:(.+)/.exec(parts.at(-1)!)?.[1];
  // A shipper that probes loopback asks about its own host.
  if (probed)
    return host && isLoopback(hostOf(probed)) ? { text: host, generic: false } : { text: probed, generic: true };
  if (host) {
    // Many hosts have the same path, and one host may collect the logs of many.
    const { text, generic } = labelOfPath(path!, "");
    return { text: generic || path!.startsWith("/journald") ? host : `${text}@${host}`, generic: false };
  }
  if (!isGeneric(name))
    return {
      text: name.replace(SYSTEM_BEFORE_HOST, ""),
      generic: false,
    };
  const bundled = BUNDLED_AGENT.exec(file)?.slice(1).find(Boolean);
  if (bundled) return { text: stem(bundled), generic: false };
  const folders = file.slice(root.length).split("/").slice(0, -1).map(stem);
  const folder = folders.findLast((each) => !isGeneric(each));
  return folder
    ? { text: folder, generic: false }
    : { text: [...folders, name].filter(Boolean).join("/"), generic: true };
}

/** Other spellings under which the lines might know a node with this label. */
export function spellings(label: string): string[] {
  if (label.includes("@")) return [label, ...label.split("@").filter(Boolean).flatMap(spellings)];
  const short = isIp(label) ? label : label.split(".")[0]!;
  const unsuffixed = label.replace(CONTENTS_AFTER_NAME, "");
  const bare = unsuffixed.replace(SYSTEM_BEFORE_NAME, "");
  const ip = /^ip-(\d+)-(\d+)-(\d+)-(\d+)\b/.exec(bare)?.slice(1).join(".");
  return [...new Set([label, unsuffixed, bare, short, ip ?? label])];
}

export function folderOf(file: string): string {
  return file.slice(0, file.lastIndexOf("/") + 1);
}

export function commonFolder(files: string[]): string {
  let common = folderOf(files[0] ?? "");
  for (const file of files) while (!file.startsWith(common)) common = folderOf(common.slice(0, -1));
  return common;
}
