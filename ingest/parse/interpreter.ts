import type { EventList } from "./event-list.js";
import type { EventType, LogEvent, System } from "../events.js";
import { scanString } from "../formats/json.js";
import type { Quote } from "../pastes/paste.js";
import { Line } from "../line.js";
import { NO_ERRORS, NO_EVENTS, readErrors, type ReportedError } from "../messages/index.js";
import type { Wording } from "../messages/matcher.js";
import { readUserMessage, type UserMeaning, type UserMessage } from "../messages/user-messages.js";
import { OwnNameFinder } from "./own-name.js";
import type { LineCounts, LoggingProcess } from "../parsed.js";
import type { Failure } from "../failures/grammar.js";
import { failureFrom, readKnownFailure, type FailureReading } from "./known-failures.js";
import { readWording, UNKNOWN_MESSAGE, type MessageReading } from "./message-reading.js";
import { isFailure, isForeign, ownerOfFailure } from "./failure-lines.js";
import { expectedSystem, hasAllErrorsRead, isRoutine, opensBlock } from "./line-kinds.js";
import { continueMessage, type OpenMessage } from "./multi-line.js";
import { advancePhase, phaseAt, uptimeAt } from "./phases.js";
import type { SourceClock } from "../time/source-clock.js";
import type { Origin, Origins } from "./origins.js";

const ETCD_CALLER = /"caller":"(?:mvcc|etcdserver|wal|rafthttp|embed|etcdmain|traceutil|v3rpc|membership)\//;
const LOCAL_MEMBER = 'local-member-id":"';
const ETCD_CLIENT = "etcd-client";
/** What their origin remembers of these bears on later lines. */
const CHANGE_ORIGIN = new Set<EventType>([
  "scratch-run",
  "process-started",
  "process-stopping",
  "process-failed",
  "process-phase",
]);
/** With a start, these show a node's own name. Each has to be read in the light of those before it. */
export const NAME_MEMBERS = new Set<EventType>(["member-status", "node-conflict"]);

type Header = Pick<Line, "text" | "program" | "format" | "level" | "logger" | "system">;

/** A line that may go on in the next ones. Its failure is read when it is whole. */
interface HeldLine extends OpenMessage {
  header: Header;
  /** Its origin's. */
  host: string;
  isFailure: boolean;
  isDated: boolean;
  /** The process had just been told to reload, and goes on if that fails. */
  isAfterReload: boolean;
  /** The types of event that it has given so far. Undefined if even those wait for its last value. */
  given: string[] | undefined;
}

export interface InterpreterState {
  held?: HeldLine;
  writer: number;
  previous: { message: string; isBare: boolean; host: string; program: string };
}

/** Told of each failure, with the whole of its text. */
export type OnFailure = (failure: Failure, text: string) => void;

export function newInterpreterState(): InterpreterState {
  return { held: undefined, writer: -1, previous: { message: "", isBare: false, host: "", program: "" } };
}

/** Decides what a line means and whose it is, and adds its events to the list. */
export class Interpreter {
  /** Where a held line is put together again. */
  private readonly whole = new Line();
  /** Spares a second look-up, if the held line turns out to be whole. */
  private heldReading: FailureReading | undefined;
  /** The user has marked the line last read as routine. */
  isWaivedByUser = false;

  constructor(
    private readonly state: InterpreterState,
    private readonly origins: Origins,
    private readonly events: EventList,
    private readonly clock: SourceClock,
    private readonly counts: LineCounts,
    private readonly quote: () => Quote,
    private readonly onFailure: OnFailure,
    private readonly userMessages: UserMessage[],
  ) {}

  /** The writer of the line last read, if it was a log line at all. */
  get writer(): LoggingProcess | undefined {
    return this.state.writer < 0 ? undefined : this.origins.writers[this.state.writer];
  }

  private set writer(writer: LoggingProcess | undefined) {
    this.state.writer = writer?.index ?? -1;
  }

  /** The next line may be that one's twin. */
  get isAfterBareLine(): boolean {
    return this.state.previous.isBare;
  }

  /** Says whether the line's message is known. */
  read(line: Line, origin: Origin, width: number): boolean {
    const { format, message } = line;
    const { previous } = this.state;
    const isBare = format === undefined;
    const isTwin = line.wrapped && isBare !== previous.isBare && message === previous.message;
    if (isTwin && origin.host === previous.host && origin.program === previous.program) {
      previous.message = "";
      // With both syslog and the journal on, an agent logs each line twice, once without its header.
      this.counts.duplicates++;
      return true;
    }
    this.heldReading = undefined;
    const before = previous.message;
    previous.message = message;
    previous.isBare = isBare;
    previous.host = origin.host;
    previous.program = origin.program;
    const meaning = this.userMessages.length > 0 ? readUserMessage(this.userMessages, line) : undefined;
    this.isWaivedByUser = meaning?.isRoutine ?? false;
    const waits = !meaning && opensBlock(line);
    if (waits) this.writer = origin.agent(line.system);
    if (meaning) this.addUserEvents(meaning, line, origin);
    const given = meaning?.events ?? (waits ? undefined : this.interpret(line, origin, undefined));
    const fails = !this.isWaivedByUser && given?.[0]?.type !== "failure" && isFailure(line, origin);
    if (waits || fails || this.isWaivedByUser) {
      const { text, program, level, logger, system, json } = line;
      const header = { text, program, format, level, logger, system };
      const at = this.quote();
      const types = waits ? undefined : (given?.map(({ type }) => type) ?? []);
      this.state.held = {
        header,
        host: origin.host,
        message,
        json,
        at,
        rows: 1,
        width,
        isFailure: fails,
        isDated: this.time !== undefined,
        isAfterReload: isBare && /reload|hangup/i.test(before),
        given: types,
      };
    }
    return waits || given !== undefined;
  }

  /** Says whether `line` continues the one before. If not, that one is complete. Call it before the clock moves on. */
  continues(line: Line, width: number): boolean {
    const { held } = this.state;
    if (!held) return false;
    const isSameProcess = !line.wrapped || line.program === "" || line.program === held.header.program;
    const isBare = line.format === undefined && line.logger === "";
    if (isBare && isSameProcess && continueMessage(held, line, width)) return true;
    this.finish();
    return false;
  }

  finish(): void {
    const { held } = this.state;
    if (!held) return;
    this.state.held = undefined;
    const { header, message, json, given } = held;
    const { current, latest } = this.clock;
    current.set(latest.time, held.isDated ? latest.clock : "none");
    const origin = this.origins.of(held.host, header.program);
    const at = held.rows > 1 ? { ...held.at, text: held.at.text.trimEnd() } : held.at;
    const line = this.whole;
    line.text = header.text;
    line.program = header.program;
    line.format = header.format;
    line.level = header.level;
    line.logger = header.logger;
    line.system = header.system;
    line.message = message;
    line.json = json;
    if (held.rows > 1) this.heldReading = undefined;
    if (!given) this.interpret(line, origin, at);
    else if (held.rows > 1 && held.isFailure) this.addErrors(readErrors(line), given, line, origin, at);
    if (held.isFailure) this.addFailure(line, origin, at, held.isAfterReload);
  }

  private addUserEvents({ system, events }: UserMeaning, line: Line, origin: Origin): void {
    const isLogLine = events.length > 0 || line.format !== undefined || line.logger !== "";
    this.writer = isLogLine ? origin.agent(system ?? line.system) : undefined;
    for (const event of events) this.add(event, origin, this.quote());
  }

  private addFailure(line: Line, origin: Origin, at: Quote, isAfterReload: boolean): void {
    const { life } = origin.state;
    const reading = this.heldReading ?? readKnownFailure(line);
    const { read } = reading.failure;
    const ends = reading.ends && !isAfterReload;
    const phase =
      read.phase ?? (ends && !line.level && !/^(?:panic|fatal error): /.test(line.message) ? "starting" : undefined);
    const failure = failureFrom(reading, {
      level: !line.level && /^(?:==> )?warn/i.test(line.text) ? "warn" : read.level,
      ends,
      program: origin.program || undefined,
      phase: phase && (ends || !life.phase) ? phase : phaseAt(life, this.time),
      uptime: uptimeAt(life, this.time),
    });
    this.onFailure(failure, at.text);
    const owner = ownerOfFailure(failure, line, origin, this.writer);
    if (!owner) return;
    // A distribution's exits are recorded with etcd's lines, and so are the errors that lead to them.
    const writer = origin.distribution && (ends || line.format === "logrus") ? origin.agent("etcd") : owner;
    // An error with no header may be all that a process ever wrote.
    if (writer.kind === "agent") writer.lines ||= 1;
    this.events.add(failure, writer, at);
    const isOwnExit = ends && writer.kind === "agent" && !line.level && failure.activity !== "optional";
    if ((isOwnExit && phase) || (ends && line.level === "error" && failure.activity !== "optional"))
      this.events.add(
        { type: "process-failed", how: "fatal", error: failure.error, program: failure.program },
        writer,
        at,
      );
  }

  get time(): number | undefined {
    const { current } = this.clock;
    return current.clock === "none" ? undefined : current.time;
  }

  /** The line's events, or undefined if its message is not known. */
  private interpret(line: Line, origin: Origin, quoted: Quote | undefined): readonly LogEvent[] | undefined {
    const { format, level } = line;
    const vouched =
      format !== undefined || line.logger !== "" || origin.programSystem !== undefined || origin.distribution;
    const expected = expectedSystem(line, origin.programSystem);
    const foreign = line.program !== "" && isForeign(line, origin);
    const reading = foreign && !vouched ? UNKNOWN_MESSAGE : readWording(line, expected, vouched);
    const { wording } = reading;
    const writer = (this.writer = vouched || wording ? this.writerFor(line, origin, wording) : undefined);

    let { events } = reading;
    if (!wording && format === "zap" && !origin.knows(writer!, "id")) {
      const id = scanString(line.json, LOCAL_MEMBER);
      if (id) events = [{ type: "identity", self: { id } }];
      if (id || (!writer!.system && ETCD_CALLER.test(line.json))) this.writer = origin.agent("etcd");
    }
    if (level === "fatal" && !foreign && !events.some(({ type }) => type === "lease" || type === "process-failed")) {
      const how = line.json.startsWith('{"level":"panic"') ? "panic" : "fatal";
      const error = scanString(line.json, 'error":"') ?? line.message.slice(0, 300);
      events = [...events, { type: "process-failed", how, error }];
    }
    const errors = this.errorsIn(line, reading);
    if (events.length === 0 && errors.length === 0) return wording && NO_EVENTS;

    const at = quoted ?? this.quote();
    for (const event of events) this.add(event, origin, at);
    if (errors.length === 0) return events;
    this.addErrors(
      errors,
      events.map(({ type }) => type),
      line,
      origin,
      at,
    );
    return [...events, ...errors.map(({ event }) => event)];
  }

  private errorsIn(line: Line, message: MessageReading): readonly ReportedError[] {
    if (isRoutine(line)) return NO_ERRORS;
    if (line.level !== "warn" && line.level !== "error") return readErrors(line);
    const reading = readKnownFailure(line);
    this.heldReading = reading;
    line.pattern = reading.pattern;
    return hasAllErrorsRead(line, message.wording) ? reading.errors : readErrors(line);
  }

  private addErrors(errors: readonly ReportedError[], given: string[], line: Line, origin: Origin, at: Quote): void {
    for (const { event, about } of errors) {
      const reporter = this.reporterOf(line, origin, event, about);
      // A call that times out for want of a leader is not slow.
      const isCovered = given.some(
        (type) => type === event.type || (type === "leader-missing" && event.type === "slow-request"),
      );
      if (reporter && !isCovered) this.events.add(event, reporter, at);
    }
  }

  private writerFor(line: Line, origin: Origin, wording: Wording | undefined): LoggingProcess {
    const systems = wording?.table.systems;
    if (systems?.length === 1) return origin.agent(systems[0]);
    // Other programs embed etcd's raft too, but not beside a system that we know.
    const isKnown = line.format === "zap" || origin.distribution || origin.isRecognised;
    if (wording?.table.givesMemberId && isKnown) return origin.agent("etcd");
    if (line.format === "zap" && line.logger !== ETCD_CLIENT && origin.has("etcd")) return origin.agent("etcd");
    return origin.agent(line.system);
  }

  private add(event: LogEvent, origin: Origin, at: Quote): void {
    const time = this.time ?? NaN;
    const { state } = origin;
    const { type } = event;
    if (CHANGE_ORIGIN.has(type)) origin.revision++;
    if (type === "scratch-run") return void (state.isScratchRun = event.running);
    if (type === "process-started" && event.stage < 0)
      Object.assign(state, { distribution: true, isScratchRun: false });
    if (state.isScratchRun && type !== "process-failed" && type !== "corruption") return;
    const phase = advancePhase(state.life, event, this.time);
    if (phase) origin.revision++;
    const owner = origin.distribution && type.startsWith("process-") ? origin.agent("etcd") : this.writer!;
    const writer = (this.writer = origin.attribute(owner, event, time));
    if (type === "process-failed" && origin.program) this.events.add({ ...event, program: origin.program }, writer, at);
    else if (type !== "process-phase") this.events.add(event, writer, at);
    if (phase === "ready" || (phase === "starting" && type === "process-phase" && state.life.wasStopped))
      this.events.add({ type: "process-phase", phase, program: origin.program || undefined }, writer, at);
    if (type !== "process-started" && !NAME_MEMBERS.has(type)) return;
    const self = new OwnNameFinder(origin.state.ownName).see(event, time);
    if (self && !origin.knows(writer, "name")) this.add({ type: "identity", self }, origin, at);
  }

  /** An error is its writer's own, or else the writer is a client of the system that returned it. */
  private reporterOf(
    line: Line,
    origin: Origin,
    event: LogEvent,
    about: System | undefined,
  ): LoggingProcess | undefined {
    const { writer } = this;
    if (event.type === "leader-missing" && !about) {
      const viaConsul =
        writer?.system === "vault" ||
        (writer?.system === "nomad" && /consul|view|template/i.test(line.logger + line.message));
      if (!writer || viaConsul || writer.system === "kubernetes") about = "consul";
    }
    if (!about || about === writer?.system) return writer;
    if (about === "consul" && writer && !writer.system && line.logger === "agent") return origin.agent("consul");
    return origin.distribution && origin.has(about) ? origin.agent(about) : origin.other("client", about);
  }
}
