import { isDistribution, systemOfProgram } from "../formats/loggers.js";
import type { Line } from "../line.js";

const DESCRIBED =
  /\b(consul|nomad|vault|etcd|kubelet|k3s|rke2)\b(?![- ]?(?:template|snapshot|agent|exporter|backup|defrag))/i;

function subjectOf({ program, logger, message }: Line): string | undefined {
  if (program === "kernel") return /Kill(?:ed)? process \d+ \(([\w-]+)\)/.exec(message)?.[1];
  if (logger.endsWith(".service")) return logger.slice(0, -".service".length).replace(/@.*/, "");
  if (!message.startsWith("Stopping ")) return undefined;
  if (message.includes("Lightweight Kubernetes")) return "k3s";
  if (message.includes("Rancher Kubernetes Engine")) return "rke2";
  return DESCRIBED.exec(message.replace(/ agent/i, ""))?.[1]?.toLowerCase();
}

/** Hands a line of systemd's or the kernel's to the program that it is about, if that is one of ours. */
export function attributeToSupervised(line: Line): void {
  if (line.program !== "systemd" && line.program !== "kernel" && !line.logger.endsWith(".service")) return;
  const subject = subjectOf(line);
  if (!subject || !(systemOfProgram(subject) || isDistribution(subject))) return;
  line.logger = line.program || "systemd";
  line.program = isDistribution(subject) ? subject.split("-")[0]! : subject;
}
