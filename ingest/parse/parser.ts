import { Continuations } from "./continuation-lines.js";
import { Coverage } from "./coverage.js";
import { attributeToSupervised } from "../envelopes/supervisors.js";
import { EventList, type AddedEvent } from "./event-list.js";
import { Interpreter, NAME_MEMBERS } from "./interpreter.js";
import { readWording } from "./message-reading.js";
import { expectedSystem } from "./line-kinds.js";
import { isPlain } from "../envelopes/plain.js";
import { readLine } from "../envelopes/read-line.js";
import { readHeading } from "../pastes/headings.js";
import { Pastes } from "../pastes/index.js";
import type { PasteOutput, Quote } from "../pastes/paste.js";
import { newParserState, type ParserState } from "./parser-state.js";
import { detach, detachAll, forEachLine, Line } from "../line.js";
import type { UserMessage } from "../messages/user-messages.js";
import type { LineCounts, LineRecord, ParsedEvent, ParsedSource, LoggingProcess } from "../parsed.js";
import { patternIdOf } from "../patterns/pattern.js";
import { PatternCounter } from "../patterns/tally.js";
import { phaseAt } from "./phases.js";
import { ownProgram } from "../systems/programs.js";
import { Restatements } from "./restatements.js";
import { Fragments } from "./records.js";
import { SourceClock } from "../time/source-clock.js";
import type { Clock } from "../time/stamps.js";
import { Origins, type Origin } from "./origins.js";
import { quotable } from "../quotes.js";
import { sharedTemplates, type LineTemplates } from "./templates/index.js";
import type { Outcome } from "./templates/effects.js";
import { Repeater } from "./templates/repeater.js";
import type { Scan } from "./templates/scan.js";
import type { LineTemplate } from "./templates/template.js";

/** Turns one source's lines into events. It does no I/O, and knows nothing of other sources. */
export class SourceParser {
  private line = new Line();
  private readonly clock: SourceClock;
  private readonly origins: Origins;
  private readonly fragments: Fragments;
  private readonly events: EventList;
  private readonly coverage: Coverage;
  private readonly counts: LineCounts;
  private readonly interpreter: Interpreter;
  private readonly continuations: Continuations;
  private readonly pastes: Pastes;
  private lastClock: Clock = "none";
  /** The line at hand came while its process was starting or stopping. */
  private isTransient = false;
  private readonly repeater: Repeater;
  /** The last line had a header, and no paste or fragment is open. */
  private isBetweenRecords = false;
  private pasteWriter: LoggingProcess | undefined;

  /** To go on where another parser stopped, drain that one and pass its `state`. */
  constructor(
    private readonly file: string,
    private readonly modified?: number,
    private readonly onLine?: (record: LineRecord) => void,
    private readonly patterns: PatternCounter | null = new PatternCounter(),
    readonly state: ParserState = newParserState(),
    userMessages: UserMessage[] = [],
    // A user's own wording may be about any part of a line.
    private readonly templates: LineTemplates | null = userMessages.length > 0 ? null : sharedTemplates,
  ) {
    this.counts = state.counts;
    this.clock = new SourceClock(state.clock);
    this.origins = new Origins(state.origins, state.writers);
    this.fragments = new Fragments(state.fragments);
    this.events = new EventList(state.openEvents, this.clock);
    this.coverage = new Coverage(state.coverage, state.writers, state.clock.wild);
    this.interpreter = new Interpreter(
      state.interpreter,
      this.origins,
      this.events,
      this.clock,
      state.counts,
      () => this.quote(),
      (failure, text) => patterns?.noteFailure(failure, text),
      userMessages,
    );
    this.continuations = new Continuations(state.continuation);
    const emit: PasteOutput["emit"] = (system, event, { own, at = this.quote(), time } = {}) => {
      const origin = this.origins.of(this.line.host || this.state.heading.host, this.line.program);
      this.pasteWriter = own ? origin.agent(system) : origin.other("paste", system);
      this.events.add(event, this.pasteWriter, at, time);
    };
    this.pastes = new Pastes({ emit, quote: () => detachAll(this.quote()) }, state.pastes);
    this.repeater = new Repeater({
      state,
      clock: this.clock,
      coverage: this.coverage,
      events: this.events,
      patterns,
      begin: () => this.beginRepeated(),
      origin: () => this.originOfLine(),
      interpret: (template, raw, origin) => this.interpretWhole(template, raw, origin),
      report: onLine && ((raw, outcome) => this.reportRepeated(raw, outcome)),
    });
  }

  /** `text` holds whole lines. */
  pushText(text: string): void {
    const { templates } = this;
    const plain = isPlain(text);
    if (!plain || !templates) {
      this.line = new Line();
      return forEachLine(text, (raw) => this.takeRaw(raw, plain));
    }
    for (let from = 0; from < text.length;) {
      const scan = templates.scan(text, from);
      from = scan.starts[scan.lines]!;
      this.pushScanned(scan, 0);
    }
  }

  /** The lines from `from` on, which are plain and have been scanned for this parser's templates. */
  pushScanned(scan: Scan, from: number): void {
    const templates = this.templates!;
    // Storing a new string in an old object costs the garbage collector a note each time.
    const line = (this.line = new Line());
    for (let n = from; n < scan.lines; n++) {
      if (this.isBetweenRecords) n = this.repeater.takeLines(templates, scan, n, line);
      this.takeRaw(scan.line(n), true);
      if (line.format !== undefined) templates.learnFrom(scan, n);
    }
  }

  private takeRaw(raw: string, plain: boolean): void {
    this.line.reset(raw, plain);
    readLine(this.line, this.fragments.incomplete);
    this.takeLine(raw);
  }

  private takeLine(raw: string): void {
    const { line, clock, counts } = this;
    const number = ++counts.lines;
    this.isBetweenRecords = false;
    if (!this.fragments.complete(line, number)) return this.record(raw, undefined, "formatted");
    const continues = this.interpreter.continues(line, raw.length);
    if (!continues) clock.read(line, number);
    if (line.text === "") return this.record(raw, undefined, "blank");
    if (continues) return this.record(raw, this.interpreter.writer, "formatted", false);
    if (line.format !== undefined) this.pastes.finish();
    if (clock.current.clock !== "none") this.noteDated();
    if (line.format === undefined && line.program === "" && this.takeHeading())
      return this.record(raw, undefined, "known");
    const origin = this.originOfLine();
    if (clock.current.clock !== "none") origin.notice(clock.current);
    this.interpret(raw, origin);
    this.isBetweenRecords =
      !this.interpreter.isAfterBareLine && line.format !== undefined && !this.fragments.incomplete;
  }

  /** For a line whose template has given its timestamps. */
  private beginRepeated(): void {
    this.interpreter.finish();
    this.clock.read(this.line, ++this.counts.lines);
    this.noteDated();
  }

  /** The next line has a header, so this one is read to its end. */
  private interpretWhole({ shape, wording }: LineTemplate, raw: string, origin: Origin): Outcome | undefined {
    const { line, events, interpreter } = this;
    const { revision, state } = origin;
    const { latest } = state;
    const added: AddedEvent[] = [];
    this.fragments.joined = undefined;
    events.noted = added;
    const isKnown = this.interpret(raw, origin);
    interpreter.finish();
    events.noted = undefined;
    const { writer } = interpreter;
    if (!writer || origin.revision !== revision || state.latest !== latest) return undefined;
    if (added.some(({ event }) => NAME_MEMBERS.has(event.type))) return undefined;
    const system = expectedSystem(line, origin.programSystem);
    const reading = readWording(line, system, true);
    return {
      writer,
      isKnown,
      isFailure: line.level === "warn" || line.level === "error",
      isTransient: this.isTransient,
      pattern: line.pattern,
      tally: this.patterns?.latest,
      added,
      system,
      reading: !shape.varies && wording === reading.wording ? undefined : reading,
    };
  }

  private reportRepeated(raw: string, { pattern, writer, isKnown }: Outcome): void {
    this.line.pattern = pattern;
    this.report(raw, raw, writer.index, isKnown ? "known" : "formatted");
  }

  private noteDated(): void {
    const { time, clock } = this.clock.current;
    if (clock !== this.lastClock) this.state.clocks[clock] ??= time;
    this.lastClock = clock;
    this.events.dated();
  }

  private originOfLine(): Origin {
    const { line, state } = this;
    if (line.host === "") line.program ||= state.heading.program;
    else if (line.host !== state.lastHost) state.lastHost = detach(line.host);
    if (line.format === undefined) attributeToSupervised(line, ownProgram);
    return this.origins.of(line.host || state.heading.host, line.program);
  }

  /** Says whether the line's message is known. */
  private interpret(raw: string, origin: Origin): boolean {
    const { line, counts } = this;
    const known = this.interpreter.read(line, origin, raw.length);
    const { writer } = this.interpreter;
    const { phase } = origin.state.life;
    this.isTransient =
      phase !== "ready" && phase !== undefined && phaseAt(origin.state.life, this.interpreter.time) !== undefined;
    if (writer) this.coverage.add(writer, counts.lines, this.clock.current, line.level);
    if (known) {
      this.record(raw, writer, "known", !this.interpreter.isWaivedByUser);
    } else if (line.format !== undefined || (writer && (line.wrapped || line.program === ""))) {
      if (line.level === "warn" || line.level === "error") counts.unexplained++;
      this.record(raw, writer, "formatted");
    } else {
      this.takePaste(raw);
    }
    return known;
  }

  private takePaste(raw: string): void {
    const { line, counts } = this;
    this.pasteWriter = undefined;
    const pasted = this.readPaste(detach(line.text));
    if (!pasted) counts.unrecognized++;
    this.record(raw, this.pasteWriter, pasted ? "known" : "no");
  }

  /** Events that can change no state are only counted, `after` that many of them. */
  dropRestatements(after: number): void {
    this.events.dropRestatements(new Restatements(after), this.counts);
  }

  /** For a source that goes on: numbers the next line `line + 1`. */
  resumeAfter(line: number): void {
    this.counts.lines = line;
  }

  /** Stops waiting for the rest of a multi-line record or paste. */
  flush(): void {
    this.interpreter.finish();
    this.pastes.finish();
  }

  /** The source so far, with only the events that are new since the last call. */
  drain(): ParsedSource {
    this.coverage.flush();
    const { file, modified, clock } = this;
    const { counts, clocks, buildLog } = this.state;
    const { writers } = this.origins;
    const events = this.events.drain(writers);
    return {
      file,
      modified,
      counts,
      events,
      writers,
      clocks,
      buildLog,
      clockHints: clock.hints,
      wildLines: [...clock.wild.keys()],
    };
  }

  /** For a source with too many events to hold: the oldest `count`, if no later line can change them. */
  takeSettled(count: number): ParsedEvent[] | undefined {
    return this.events.takeSettled(count, this.origins.writers);
  }

  finish(): ParsedSource {
    this.flush();
    this.clock.finish();
    return { ...this.drain(), patterns: this.patterns?.finish() };
  }

  private takeHeading(): boolean {
    const heading = readHeading(this.line.text, this.state.lastHost);
    if (!heading) return false;
    this.pastes.finish();
    this.repeater.forget();
    this.state.heading = detachAll({ ...heading });
    return true;
  }

  private readPaste(text: string): boolean {
    this.state.buildLog ||=
      /^(?:ci-operator version|Started by (?:user|timer)|##\[group\]|Running with gitlab-runner)/.test(text);
    return this.pastes.read(text);
  }

  private quote(): Quote {
    const { joined } = this.fragments;
    const text = joined ? joined.pieces.join("\n") : this.line.text;
    return {
      line: joined?.line ?? this.counts.lines,
      text: quotable(text),
    };
  }

  private record(
    raw: string,
    writer: LoggingProcess | undefined,
    understood: LineRecord["understood"],
    isTallied = true,
  ): void {
    const { line } = this;
    const number = this.counts.lines;
    const index = writer?.index ?? -1;
    const whole = this.fragments.joined ? line.text : raw;
    const saysSomething = understood !== "blank" && !line.partial;
    if (saysSomething) {
      if (line.pattern < 0) line.pattern = patternIdOf(line);
      if (isTallied)
        this.patterns?.add(line, whole, number, index, this.clock.latest, understood === "known", this.isTransient);
    }
    if (this.onLine) this.report(raw, whole, index, understood);
  }

  private report(raw: string, whole: string, index: number, understood: LineRecord["understood"]): void {
    const { line, continuations } = this;
    const number = this.counts.lines;
    const saysSomething = understood !== "blank" && !line.partial;
    if (saysSomething) continuations.read(line, this.clock.current, understood === "known");
    const { time, clock } = saysSomething ? continuations.state.stamp : this.clock.current;
    const level = saysSomething ? continuations.state.level : undefined;
    const { logger, message, pattern } = line;
    this.onLine?.({
      line: number,
      raw,
      whole,
      writer: index,
      time,
      clock,
      level,
      logger,
      message,
      pattern,
      understood,
    });
  }
}
