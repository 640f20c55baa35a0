// Reads any failure, whatever its wording. A Go error is a chain: what was being done, to what, and the reason.
import { cleanAddress, hostOf, isPublic } from "../addresses.js";
import type { EventOf } from "../events.js";
import { Fields, parseDuration } from "../formats/fields.js";
import type { Line } from "../line.js";
import { activityOf, taskStepOf } from "./activities.js";
import type { FailureField } from "./call-details.js";
import { reasonOf } from "./reasons.js";
import { backendOf, targetOf } from "./targets.js";
import { isOfStarting } from "./wordings.js";
import { maskSecrets } from "../../support/secrets.js";

export type Failure = EventOf<"failure">;

export type FailedLine = Pick<Line, "level" | "logger" | "message" | "json">;

interface FailureFields {
  text(...keys: FailureField[]): string | undefined;
}

const LONGEST_OPERATION = 120;
const LONGEST_ERROR = 1200;
const LONGEST_MESSAGE = 8192;

/** An error's reason comes last, so a long one loses its middle. */
function keepEnds(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most / 2)}…${text.slice(-most / 2)}` : text;
}

/** Where a message's own words end: at its first colon, or at the quote that closes it in klog and logrus. */
const END_OF_WORDS = /: |:$|"(?= [\w.-]{1,40}=|$)/;
const FIELD = /^ ?[\w.-]{1,40}=/;
/** Words that say nothing of their own, and only carry an error. */
const WRAPPERS = /^(?:Unhandled Error|Error|error|ERROR|panic|fatal error|command failed|\[core\].*)$/;

function split(message: string): { words: string; rest: string } {
  const end = END_OF_WORDS.exec(message);
  if (!end) return { words: message, rest: "" };
  return { words: message.slice(0, end.index), rest: message.slice(end.index + end[0].length) };
}

/** Early releases did not quote a value that has spaces. */
const UNQUOTED_ERROR = /(?:^| )err(?:or)?=([^"\s<]\S{0,200}(?: [^\s=]{1,200}(?!\S)){1,100})/;

function errorOf(fields: FailureFields, rest: string): string | undefined {
  const error = UNQUOTED_ERROR.exec(rest)?.[1] ?? fields.text("error", "err", "networkReady", "reason", "msg");
  return error ?? (rest === "" || FIELD.test(rest) ? undefined : rest);
}

const MEMBERS_PORT = /peer endpoint|rpc|^(?:consul|nomad):/i;
/** The task will not be tried again. */
const FINAL =
  /failed=true|unrecoverable|code 137, signal|prerun failed|start task '|failed to (?:setup|build) alloc|oom[- ]?killed/i;
const POD = /\bpod[= ]\\?"?(?:[a-z0-9-]{1,63}\/)?([a-z0-9][a-z0-9.-]{0,252}[a-z0-9])(?=[_"\\])/;
const OLD_TASK = /task ["']([^"']{1,100})["'] for alloc ["']([\w-]{1,40})["']/i;

function workloadOf(fields: FailureFields, text: string): Pick<Failure, "subject" | "task"> {
  const [, task, allocation] = OLD_TASK.exec(text) ?? [];
  return {
    subject:
      fields.text("alloc_id") ??
      allocation ??
      fields.text("pod")?.split("/").at(-1) ??
      POD.exec(text)?.[1] ??
      fields.text("image", "volume_id"),
    task: fields.text("task") ?? task,
  };
}

function datacenterOf(fields: FailureFields, text: string): string | undefined {
  const named = fields.text("datacenter", "dc", "region");
  return (
    named ??
    /(?:\bDC|region) ["']([\w.-]{1,100})["']|[?&](?:dc|region)=([\w.-]{1,100})/.exec(text)?.slice(1).find(Boolean)
  );
}

/** Old releases of etcd do not say to which of their ports a call came. */
function callerOf(text: string, address: string | undefined): Failure["caller"] {
  if (isPublic(hostOf(address ?? ""))) return undefined;
  if (MEMBERS_PORT.test(text)) return "member";
  return /rejected connection(?! on client)/.test(text) ? "maybe-member" : undefined;
}

/** Go's x509 package gives the date that the clock is on the wrong side of. */
function validityOf(text: string): Pick<Failure, "notAfter" | "notBefore"> {
  const [, side, date] = / is (after|before) (\d{4}-\d\d-\d\dT[\d:]{8}(?:Z|[+-]\d\d:\d\d))/.exec(text) ?? [];
  return side === "before" ? { notBefore: date } : { notAfter: date };
}

/** A request fails for these whoever sends it, so a storm of them is one failure and not one for each caller. */
const WHOEVER_CALLS = new Set<Failure["reason"]>([
  "no-leader",
  "no-servers",
  "no-path",
  "sealed",
  "refused",
  "no-route",
  "blocked",
]);

function addressIn(fields: FailureFields): string | undefined {
  const value = fields.text("remote-addr", "remote_addr", "leader_addr", "server", "address", "addr", "conn", "from");
  return value && cleanAddress(value.replace(/^from=/, ""));
}

/** The caller has decided that the line is a failure. What it does not say stays undefined. */
export function readFailure({ level, logger, message: whole, json }: FailedLine): Failure {
  // Once the line is in parts, a secret may be parted from the name that gives it away.
  const message = keepEnds(maskSecrets(whole).replace(/^==> /, ""), LONGEST_MESSAGE);
  const fields: FailureFields = new Fields(message, logger, json, undefined);
  const { words, rest } = split(message);
  // In JSON, `msg` is the message itself.
  const given = errorOf(fields, rest);
  const stated = given === whole ? rest : given;
  const error = keepEnds((json && stated ? maskSecrets(stated) : stated)?.trim() || words, LONGEST_ERROR);
  const operation = WRAPPERS.test(words) ? split(error).words : words;
  const text = `${logger}: ${keepEnds(message, LONGEST_ERROR)}${json ? `: ${error}` : ""}`;
  const inError = reasonOf(error);
  const reason = inError === "unknown" ? reasonOf(words) : inError;
  const activity = activityOf(text);
  const named = (activity === "accept" && addressIn(fields)) || (targetOf(text) ?? addressIn(fields));
  const target = activity === "accept" && WHOEVER_CALLS.has(reason) ? undefined : named;
  const failure: Failure = {
    type: "failure",
    level: level === "warn" || level === "info" || level === "fatal" ? level : "error",
    operation: operation.slice(0, LONGEST_OPERATION),
    activity,
    target,
    backend: activity === "accept" ? undefined : backendOf(text, target),
    reason,
    error,
    ends: false,
    phase:
      isOfStarting(message) || isOfStarting(error) || (logger === "etcdmain" && level === "fatal")
        ? "starting"
        : undefined,
    remote: error.includes("remote error: ") || undefined,
    forwarded: /rpc error|making call|response code|API request/.test(error) || undefined,
    caller: activity === "accept" ? callerOf(text, target) : undefined,
    connecting:
      /dial(?:ing)? |connect(?:ion error|: | to)|etcd status|(?:store|etcd) connection/.test(text) || undefined,
    lasted: parseDuration(/last seen active (\S{1,40}) ago/.exec(text)?.[1]),
  };
  if (activity === "run-task")
    return { ...failure, ...workloadOf(fields, text), step: taskStepOf(`${words} ${error}`), final: FINAL.test(text) };
  if (activity === "run-node") return { ...failure, step: /network|cni/i.test(text) ? "network" : "driver" };
  if (activity === "federate") return { ...failure, subject: datacenterOf(fields, text) };
  return reason === "certificate-expired" ? { ...failure, ...validityOf(error) } : failure;
}
