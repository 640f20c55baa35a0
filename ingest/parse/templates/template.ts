// One regular expression for all the lines that differ only in their time, and in parts that change no reading.
import type { System } from "../../events.js";
import { detachAll, type Line } from "../../line.js";
import { Memo } from "../../memo.js";
import type { Wording } from "../../messages/matcher.js";
import type { Clock } from "../../time/stamps.js";
import { readWording, type MessageReading } from "../message-reading.js";
import type { Draft } from "./draft.js";
import type { StampForm } from "./stamps.js";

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
  /** How many characters follow a message in text. */
  private readonly afterMessage: number;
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
    this.afterMessage = draft.textAt + draft.example.text.length - draft.messageAt - draft.example.message.length;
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
    into.message = raw.slice(messageAt, example.json ? raw.indexOf('"', messageAt) : raw.length - this.afterMessage);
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
