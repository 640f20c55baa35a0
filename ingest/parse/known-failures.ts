// Reading a failure takes some fifty patterns, so each distinct one is read once.
import {
  ANY_HOST,
  jsonWithoutCall,
  messageWithoutCall,
  withoutAnyPort,
  withoutCaller,
} from "../failures/call-details.js";
import { readFailure, type Failure } from "../failures/grammar.js";
import { detach, Line } from "../line.js";
import { Memo } from "../memo.js";
import { readErrors, type ReportedError } from "../messages/index.js";
import { patternIdOf } from "../patterns/pattern.js";
import { endsProcess } from "./failure-lines.js";

/** Lines that differ only in what the grammar does not read share one, so their events fold without a comparison. */
interface SharedFailure {
  read: Failure;
  /** The last event made of it. The next is mostly the same, and can then be the same object. */
  latest: Failure;
}

/** All that follows from a failed line, whichever call it was about and whoever logged it. */
export interface FailureReading {
  failure: SharedFailure;
  ends: boolean;
  pattern: number;
  /** Of JSON, only those in the fields that the grammar reads. */
  errors: readonly ReportedError[];
  /** It was read with a stand-in for the caller's host, which shows nowhere in it. */
  isForAnyCaller: boolean;
}

type Known = FailureReading & Pick<Line, "format" | "level" | "logger">;

/** They take about a kilobyte each. */
const MOST_KNOWN = 32_768;

const known = new Memo<Known>(MOST_KNOWN);
const sharedByContent = new Memo<SharedFailure>(MOST_KNOWN);

function shared(failure: Failure): SharedFailure {
  const key = JSON.stringify(failure);
  const found = sharedByContent.get(key) ?? { read: failure, latest: failure };
  if (sharedByContent.wants(key)) sharedByContent.set(key, found);
  return found;
}

function read(line: Line, hasStandIn: boolean): Known {
  const { format, level, logger } = line;
  const found = readFailure(line);
  const failure: Failure = {
    ...found,
    target: found.target && withoutAnyPort(found.target),
    error: withoutAnyPort(found.error),
    operation: withoutAnyPort(found.operation),
    // With every key in place, a copy is quick to make.
    program: undefined,
    uptime: undefined,
  };
  const errors = readErrors(line);
  return {
    format,
    level,
    logger,
    failure: shared(failure),
    ends: endsProcess(line),
    pattern: patternIdOf(line),
    errors,
    isForAnyCaller: hasStandIn && !JSON.stringify([failure, errors]).includes(ANY_HOST),
  };
}

function hasHeader(line: Line, { format, level, logger }: Known): boolean {
  return line.format === format && line.level === level && line.logger === logger;
}

function lookUp(line: Line, message: string, json: string, hasStandIn: boolean): Known {
  const { format, level, logger } = line;
  // Without a header, what stands before the message counts too.
  const key = format === undefined ? `${line.text.slice(0, 4)}${message}` : message + json;
  const found = known.get(key);
  if (found && hasHeader(line, found)) return found;
  const parts = { text: detach(line.text), logger: detach(logger), message: detach(message), json: detach(json) };
  const reading = read(Object.assign(new Line(), { format, level }, parts), hasStandIn);
  if (known.wants(key)) known.set(key, reading);
  return reading;
}

export function readKnownFailure(line: Line): FailureReading {
  const message = messageWithoutCall(line.message);
  const json = line.json && jsonWithoutCall(line.json);
  const [anyMessage, anyJson] = [withoutCaller(message), withoutCaller(json)];
  const forAnyone = anyMessage === message && anyJson === json ? undefined : lookUp(line, anyMessage, anyJson, true);
  return forAnyone?.isForAnyCaller ? forAnyone : lookUp(line, message, json, false);
}

/** What the process that logged a failure adds to it. */
type Circumstances = Pick<Failure, "level" | "ends" | "program" | "phase" | "uptime">;

export function failureFrom({ failure }: FailureReading, now: Circumstances): Failure {
  const { level, ends, program, phase, uptime } = failure.latest;
  const isSame =
    level === now.level && ends === now.ends && program === now.program && phase === now.phase && uptime === now.uptime;
  if (!isSame) failure.latest = Object.assign({ ...failure.read }, now);
  return failure.latest;
}
