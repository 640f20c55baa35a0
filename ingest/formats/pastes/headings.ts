/** What `head` and `tail` print between files. */
const FILE_HEADING = /^==> (\S+) <==$/;
const PROMPT = /^(?:\S{0,80} ?|\[[^\]]{1,80}\])?[$#] (?:sudo )?(\S.{0,400})$/;
const TAKES_VALUE = /^(?:-n|-c|-l|--namespace|--container|--context|--tail|--since|--kubeconfig)$/;

/** Whose lines follow: a name, "" if the line only ends the last one's, or undefined if it is no heading. */
export function readHeading(text: string): string | undefined {
  const command = PROMPT.exec(text)?.[1];
  if (command === undefined) return FILE_HEADING.exec(text)?.[1];
  const words = command.split(/[|>]/)[0]!.trimEnd().split(/ +/);
  const [tool, verb, target = ""] = words.filter(
    (word, n) => !word.startsWith("-") && !TAKES_VALUE.test(words[n - 1] ?? ""),
  );
  if (
    !/^(?:kubectl|oc|k|docker|podman)$/.test(tool ?? "") ||
    verb !== "logs" ||
    !/^(?:pods?\/)?[a-z][\w.-]*$/i.test(target)
  )
    return "";
  const name = target.replace(/^pods?\//, "");
  // A static pod is named after its machine.
  return /kube-system|openshift-etcd/.test(command) ? name.replace(/^etcd-/, "") : name;
}
