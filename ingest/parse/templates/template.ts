// One regular expression for all the lines that differ only in their time, and in parts that change no reading.
import type { System } from "../../events.js";
import { detachAll, type Line } from "../../line.js";
import { Memo } from "../../memo.js";
import type { Wording } from "../../messages/matcher.js";
import type { Clock } from "../../time/stamps.js";
import type { AddedEvent } from "../event-list.js";
import { readWording, type MessageReading } from "../message-reading.js";
import type { Draft } from "./draft.js";
import { NOT_HASHED, type Scan } from "./scan.js";
import { timeAt, type Shape } from "./shape.js";
import type { StampForm } from "./stamps.js";

export interface KnownReading extends MessageReading {
  /** Other lines have been given the same object. */
  isShared: boolean;
  /** A second hash of the same text. */
  check: number;
  system: System | undefined;
  /** The effects that last asked for its events, and what they made of them. */
  addedBy: object | undefined;
  added: AddedEvent[] | undefined;
}

const MOST_READINGS = 16_384;

export class LineTemplate {
  readonly shape: Shape;
  /** Its header is that of every line. */
  readonly example: Line;
  readonly wording: Wording | undefined;
  readonly textAt: number;
  /** The kind of its timestamp, unless it has two. */
  readonly soleClock: Clock | undefined;
  private readonly messageAt: number;
  /** How many characters follow a message in text. */
  private readonly afterMessage: number;
  private readonly clock: Clock;
  private readonly wrapperStamp: StampForm | undefined;
  /** By a hash of all from the first gap on. Busy logs say the same of each check and service again and again. */
  private readonly readings = new Memo<KnownReading, number>(MOST_READINGS);

  constructor(draft: Draft, number: number) {
    const { source, opening, stamp } = draft;
    this.shape = { number, source, opening, stamp: stamp.digits, varies: !draft.isConstant };
    this.example = draft.example;
    this.wording = draft.wording;
    this.textAt = draft.textAt;
    this.soleClock = draft.wrapperStamp ? undefined : stamp.clock;
    this.messageAt = draft.messageAt;
    this.afterMessage = draft.textAt + draft.example.text.length - draft.messageAt - draft.example.message.length;
    this.clock = stamp.clock;
    this.wrapperStamp = draft.wrapperStamp;
  }

  /** `time` is what the scan has for the line. */
  readStamps(raw: string, time: number, into: Line): void {
    into.stamp.set(time, this.clock, this.shape.stamp.wholeSeconds);
    if (!this.wrapperStamp) return void (into.wrapperStamp.clock = "none");
    const { digits, clock } = this.wrapperStamp;
    into.wrapperStamp.set(timeAt(digits, raw, digits.at), clock, digits.wholeSeconds);
  }

  /** What its wording makes of line `n`. `line` is only for taking that apart. */
  read(scan: Scan, n: number, system: System | undefined, line: Line): KnownReading {
    const { readings } = this;
    const isHashed = !readings.isResting;
    if (isHashed && scan.keys[n] === NOT_HASHED) scan.hashLine(n, this.shape.opening.length);
    const key = scan.keys[n]!;
    const check = scan.checks[n]!;
    const known = readings.get(key);
    if (known?.check === check && known.system === system) return known;
    this.readHeader(scan.line(n), line);
    const { wording, events } = readWording(line, system, true);
    const reading = { wording, events, isShared: false, check, system, addedBy: undefined, added: undefined };
    if (isHashed && !readings.isResting) readings.set(key, { ...reading, events: detachAll(events), isShared: true });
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
