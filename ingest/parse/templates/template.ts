// One regular expression for all the lines that differ only in their time, and in parts that change no reading.
import type { System } from "../../events.js";
import { unwrap } from "../../envelopes/index.js";
import { readLine } from "../../envelopes/read-line.js";
import { soundsFailedAtInfo } from "../../failures/wordings.js";
import { detach, detachAll, Line, literally } from "../../line.js";
import { Memo } from "../../memo.js";
import { readErrors } from "../../messages/index.js";
import type { Wording } from "../../messages/matcher.js";
import { LONGEST_QUOTE } from "../../quotes.js";
import type { Clock } from "../../time/stamps.js";
import { expectedSystem, hasAllErrorsRead, isRoutine, opensBlock } from "../line-kinds.js";
import { readKnownFailure } from "../known-failures.js";
import { readWording, type MessageReading } from "../known-messages.js";
import { gapsInFailure, gapsInRoutine, shifted, type Gap } from "./gaps.js";
import { StampForm } from "./stamps.js";
import { wordingOf } from "./wording.js";

/** Stands in `opening` for a digit of a timestamp. */
export const ANY = "\n";

/** What a template is made from. Places count from the start of the raw line. */
export interface Draft {
  source: string;
  /** The text before the first gap of no fixed width. */
  opening: string;
  example: Line;
  textAt: number;
  messageAt: number;
  stamp: StampForm;
  wrapperStamp: StampForm | undefined;
  wording: Wording | undefined;
  isConstant: boolean;
}

const byPlace = (a: Gap, b: Gap): number => a.from - b.from || a.to - b.to;

function gapsIn(line: Line, messageAt: number): Gap[] {
  if (line.level === "warn" || line.level === "error") {
    const toCaller = readKnownFailure(line).isForAnyCaller;
    const { wording } = wordingOf(line, messageAt, [], expectedSystem(line, undefined));
    return gapsInFailure(line, messageAt, { toCaller, toOtherFields: hasAllErrorsRead(line, wording) });
  }
  const sounds = line.level === "info" && soundsFailedAtInfo(line.message);
  const isSearched = !isRoutine(line) && (line.format !== "klog" || readErrors(line).length > 0);
  return sounds || isSearched ? [] : gapsInRoutine(line, messageAt);
}

/** Where the text is in the raw line, if at most one envelope comes before it and nothing after. */
function textAtIn(raw: string, { text, wrapped }: Line): number | undefined {
  const outer = new Line();
  outer.reset(raw);
  if (wrapped) unwrap(outer);
  // Consul indents its lines on standard output.
  return outer.text.trimStart() === text && raw.endsWith(text) ? raw.length - text.length : undefined;
}

function messageAtIn({ text, message, json, format }: Line): number | undefined {
  if (json === "") return text.endsWith(message) && format !== "logrus" ? text.length - message.length : undefined;
  const at = text.indexOf(`${message}"`, text.indexOf(format === "zap" ? '"msg":"' : '"@message":"'));
  return json === text && at > 0 && /^[^"\\ ][^"\\]*$/.test(message) ? at : undefined;
}

function sourceOf(raw: string, gaps: Gap[]): string {
  const parts = gaps.map(({ from, fits }, n) => literally(raw.slice(gaps[n - 1]?.to ?? 0, from)) + fits);
  return parts.join("") + literally(raw.slice(gaps.at(-1)?.to ?? 0));
}

/** `ending` is the line's own. Undefined if the line is too unusual to stand for others. */
export function draftOf(borrowed: string, ending: string): Draft | undefined {
  if (borrowed.length > LONGEST_QUOTE) return undefined;
  const raw = detach(borrowed);
  const example = new Line();
  example.reset(raw, true);
  readLine(example);
  const { level, partial, format } = example;
  if (format === undefined || level === undefined || level === "fatal" || partial || opensBlock(example))
    return undefined;
  const [textAt, inText] = [textAtIn(raw, example), messageAtIn(example)];
  if (textAt === undefined || inText === undefined) return undefined;
  const stamp = StampForm.of(raw, example.stamp, textAt);
  const wrapperStamp = StampForm.of(raw, example.wrapperStamp, 0);
  if (!stamp || (!wrapperStamp && example.wrapperStamp.clock !== "none")) return undefined;

  const inside = gapsIn(example, inText).sort(byPlace);
  const { wording, isConstant, conditions } = wordingOf(example, inText, inside, expectedSystem(example, undefined));
  const digits = [...stamp.gaps, ...(wrapperStamp?.gaps ?? [])];
  const gaps = [...digits, ...shifted([...inside, ...conditions], textAt)].sort(byPlace);
  let opening = raw + ending;
  for (const { from, to } of digits) opening = opening.slice(0, from) + ANY.repeat(to - from) + opening.slice(to);
  if (inside[0]) opening = opening.slice(0, textAt + inside[0].from);
  const source = sourceOf(raw, gaps) + ending;
  return { source, opening, example, textAt, messageAt: textAt + inText, stamp, wrapperStamp, wording, isConstant };
}

export interface KnownReading extends MessageReading {
  /** Other lines have been given the same object. */
  isShared: boolean;
  /** A second hash of the same text. */
  check: number;
  system: System | undefined;
}

const MOST_READINGS = 16_384;
const HCLOG_TIME = '@timestamp":"';

export class LineTemplate {
  readonly pattern: RegExp;
  readonly opening: string;
  /** Its header is that of every line. */
  readonly example: Line;
  readonly wording: Wording | undefined;
  /** Every line with that wording gives the same events. */
  readonly isConstant: boolean;
  readonly textAt: number;
  /** The kind of its timestamp, unless it has two. */
  readonly soleClock: Clock | undefined;
  private readonly messageAt: number;
  private readonly stamp: StampForm;
  private readonly wrapperStamp: StampForm | undefined;
  /** hclog's JSON has the message before the time. */
  private readonly isStampAfterGap: boolean;
  /** By a hash of all from the first gap on. Busy logs say the same of each check and service again and again. */
  private readonly readings = new Memo<KnownReading, number>(MOST_READINGS);

  constructor(draft: Draft) {
    this.pattern = new RegExp(draft.source, "y");
    this.opening = draft.opening;
    this.example = draft.example;
    this.wording = draft.wording;
    this.isConstant = draft.isConstant;
    this.textAt = draft.textAt;
    this.soleClock = draft.wrapperStamp ? undefined : draft.stamp.clock;
    this.messageAt = draft.messageAt;
    this.stamp = draft.stamp;
    this.wrapperStamp = draft.wrapperStamp;
    this.isStampAfterGap = draft.stamp.at > draft.opening.length;
  }

  /** Of the line that matched at `start`. */
  readStamps(text: string, start: number, into: Line): void {
    const { stamp, wrapperStamp } = this;
    if (wrapperStamp) wrapperStamp.read(text, start + wrapperStamp.at, into.wrapperStamp);
    else into.wrapperStamp.clock = "none";
    stamp.read(text, this.placeOfStamp(text, start), into.stamp);
  }

  timeAt(text: string, start: number): number {
    return this.stamp.timeAt(text, this.placeOfStamp(text, start));
  }

  private placeOfStamp(text: string, start: number): number {
    if (!this.isStampAfterGap) return start + this.stamp.at;
    return text.indexOf(HCLOG_TIME, start + this.opening.length) + HCLOG_TIME.length + "2024-05-".length;
  }

  /** What its wording makes of the line from `start` to `end`. `line` is only for taking that apart. */
  read(text: string, start: number, end: number, system: System | undefined, line: Line): KnownReading {
    const { readings } = this;
    const isHashed = !readings.isResting;
    let key = 0;
    let check = 0;
    for (let at = isHashed ? start + this.opening.length : end; at < end; at++) {
      const code = text.charCodeAt(at);
      key = Math.imul(key ^ code, 0x01000193);
      check = (Math.imul(check, 0x2c1b3c6d) + code) | 0;
    }
    // V8 holds a number of this size without boxing it.
    key >>= 2;
    const known = readings.get(key);
    if (known?.check === check && known.system === system) return known;
    this.readHeader(text.slice(start, end), line);
    const { wording, events } = readWording(line, system, true);
    const reading = { wording, events, isShared: false, check, system };
    if (isHashed && !readings.isResting)
      readings.set(key, { wording, events: detachAll(events), isShared: true, check, system });
    return reading;
  }

  /** Fills in all else that `readLine` would. */
  readHeader(raw: string, into: Line): void {
    const { example, messageAt } = this;
    into.text = raw.slice(this.textAt);
    into.json = example.json && into.text;
    into.message = raw.slice(messageAt, example.json ? raw.indexOf('"', messageAt) : raw.length);
    into.plain = true;
    into.partial = false;
    into.wrapped = example.wrapped;
    into.host = example.host;
    into.program = example.program;
    into.stream = example.stream;
    into.format = example.format;
    into.level = example.level;
    into.logger = example.logger;
    into.system = example.system;
    into.pattern = -1;
  }
}
