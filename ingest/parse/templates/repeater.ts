// Takes the lines that have a template, by doing again what the parser did for an earlier one.
import { MINUTE, SECOND } from "../../../support/durations.js";
import type { Line } from "../../line.js";
import type { LoggingProcess } from "../../parsed.js";
import type { Quote } from "../../pastes/paste.js";
import type { PatternCounter, TallyEntry } from "../../patterns/tally.js";
import type { SourceClock } from "../../time/source-clock.js";
import type { Clock } from "../../time/stamps.js";
import type { Coverage } from "../coverage.js";
import type { AddedEvent, EventList } from "../event-list.js";
import type { Origin } from "../origins.js";
import type { ParserState } from "../parser-state.js";
import { nextChangeAfter, uptimeAt } from "../phases.js";
import { Effects, type Outcome } from "./effects.js";
import type { LineTemplates } from "./index.js";
import type { Scan } from "./scan.js";
import { ScannedQuote } from "./scanned-quote.js";
import type { LineTemplate } from "./template.js";

const MOST_EFFECTS = 1000;
/** A program's threads swap lines that are this close, which tells the clock and the origin nothing. */
const DISORDER = SECOND;

function greatest(values: Float64Array, from: number, to: number): number {
  let most = -Infinity;
  for (let n = from; n < to; n++) if (values[n]! > most) most = values[n]!;
  return most;
}

/** The parser's parts, and its steps for the line at hand. */
export interface Parsing {
  state: ParserState;
  clock: SourceClock;
  coverage: Coverage;
  events: EventList;
  patterns: PatternCounter | null;
  /** Counts the line, and moves the clock to it. */
  begin(): void;
  origin(): Origin;
  /** Undefined if the line has changed its origin, so that the next may do something else. */
  interpret(template: LineTemplate, raw: string, origin: Origin): Outcome | undefined;
  /** Absent if nobody listens to each line. */
  report: ((raw: string, outcome: Outcome) => void) | undefined;
}

/** Lines of one writer that can be counted without a look at the clock. */
interface Run {
  writer: LoggingProcess;
  clock: Clock;
  since: number;
  until: number;
  /** Those that its lines have been counted in. */
  tallies: TallyEntry[];
}

/** For a template's first line in a run. What holds for that one holds for the rest. */
function joins(run: Run, template: LineTemplate, effects: Effects, time: number): boolean {
  const { writer, tally } = effects.outcome;
  if (template.soleClock !== run.clock || writer !== run.writer || !effects.holdAt(time)) return false;
  effects.run = run;
  if (tally) run.tallies.push(tally);
  return true;
}

export class Repeater {
  private readonly effects = new Map<LineTemplate, Effects>();

  constructor(private readonly parsing: Parsing) {}

  /** The same lines mean something else from now on. */
  forget(): void {
    this.effects.clear();
  }

  /** Returns the first line that it leaves. Only a header on the next line shows that one is whole. */
  takeLines(templates: LineTemplates, scan: Scan, from: number, line: Line): number {
    let n = from;
    while (n + 1 < scan.lines) {
      const template = templates.of(scan, n);
      if (!template || !templates.of(scan, n + 1)) break;
      const effects = this.takeLine(template, scan, n++, line);
      if (effects && this.isSteady(template, effects)) n = this.takeRun(templates, scan, n, effects, line);
    }
    return n;
  }

  /** Returns its effects, if it only repeated them. */
  private takeLine(template: LineTemplate, scan: Scan, n: number, line: Line): Effects | undefined {
    const { parsing } = this;
    const { current } = parsing.clock;
    const raw = scan.line(n);
    template.readStamps(raw, scan.times[n]!, line);
    parsing.begin();
    const effects = this.effects.get(template);
    if (!effects) template.readHeader(raw, line);
    (effects?.origin ?? parsing.origin()).notice(current);
    const added = effects?.holdAt(current.time) && this.addedBy(effects, template, scan, n, line);
    if (!effects || !added) return this.learnEffects(template, raw, line);

    const { outcome } = effects;
    const { host, level } = template.example;
    if (host !== "") parsing.state.lastHost = host;
    parsing.coverage.add(outcome.writer, parsing.state.counts.lines, current, level);
    this.repeat(effects, added, template, scan, n, current.time, current.clock);
    if (outcome.tally) parsing.patterns?.quoteLast(outcome.tally, raw);
    if (parsing.report) template.readHeader(raw, line);
    parsing.report?.(raw, outcome);
    return effects;
  }

  private learnEffects(template: LineTemplate, raw: string, line: Line): undefined {
    template.readHeader(raw, line);
    const origin = this.parsing.origin();
    const outcome = this.parsing.interpret(template, raw, origin);
    if (!outcome) return;
    if (this.effects.size >= MOST_EFFECTS) this.effects.clear();
    this.effects.set(template, new Effects(origin, outcome, this.parsing.clock.current.time));
  }

  private addedBy(
    effects: Effects,
    template: LineTemplate,
    scan: Scan,
    n: number,
    line: Line,
  ): AddedEvent[] | undefined {
    const { added, reading, system } = effects.outcome;
    if (!reading) return added;
    const own = template.read(scan, n, system, line);
    // A server drops parsers for months, and the shared readings would keep parts of them alive.
    return own.isShared && !this.parsing.report ? effects.addedForShared(own) : effects.addedFor(own);
  }

  /** All that line `n` does which depends on no line before it. */
  private repeat(
    effects: Effects,
    added: AddedEvent[],
    template: LineTemplate,
    scan: Scan,
    n: number,
    time: number,
    clock: Clock,
  ): void {
    const { state, patterns, events } = this.parsing;
    const { counts } = state;
    const { tally, isKnown, isFailure, isTransient } = effects.outcome;
    if (isFailure && !isKnown) counts.unexplained++;
    if (tally) patterns?.count(tally, counts.lines, time, clock, isFailure && isKnown, isTransient);
    let counted = 0;
    while (counted < added.length && events.countsAgain(added[counted]!, time)) counted++;
    if (counted < added.length)
      this.add(effects, added, counted, new ScannedQuote(counts.lines, scan, n, template.textAt), time, clock);
  }

  private add(effects: Effects, added: AddedEvent[], from: number, at: Quote, time: number, clock: Clock): void {
    const { events } = this.parsing;
    for (let n = from; n < added.length; n++) {
      const kept = events.addAgain(added[n]!, at, time, clock);
      if (effects.hasUptime && kept?.event.type === "failure")
        kept.event = { ...kept.event, uptime: uptimeAt(effects.origin.state.life, time) };
    }
  }

  private isSteady({ soleClock }: LineTemplate, { outcome }: Effects): boolean {
    const { clock, coverage, report } = this.parsing;
    return !report && soleClock === clock.current.clock && clock.isSteady && coverage.isSteady(outcome.writer);
  }

  /**
   * One writer's lines, within a minute and nearly in the order of time. The clock, the origin and the coverage would
   * learn nothing from any but the newest and the last two.
   */
  private takeRun(templates: LineTemplates, scan: Scan, from: number, before: Effects, line: Line): number {
    const { state, clock, patterns } = this.parsing;
    const { time: since } = clock.current;
    const until = Math.min((Math.floor(since / MINUTE) + 1) * MINUTE, nextChangeAfter(before.origin.state.life, since));
    const run: Run = { writer: before.outcome.writer, clock: clock.current.clock, since, until, tallies: [] };
    const firstLine = state.counts.lines + 1 - from;
    const to = this.repeatIn(run, templates, scan, from, line);
    for (const entry of run.tallies) {
      const place = entry.tally.last.line - firstLine;
      if (place >= from) patterns?.quoteLast(entry, scan.line(place));
    }
    this.catchUp(before, scan.times, from, to, line);
    return to;
  }

  /** Nearly every line of a busy log passes through here, and through nothing else. */
  private repeatIn(run: Run, templates: LineTemplates, scan: Scan, from: number, line: Line): number {
    const { clock, since, until } = run;
    const { counts } = this.parsing.state;
    let template = templates.of(scan, from);
    let newest = since;
    let n = from;
    for (const last = scan.lines - 1; template && n < last; n++) {
      const time = scan.times[n]!;
      const effects = this.effects.get(template);
      const earliest = template.shape.stamp.wholeSeconds ? newest : Math.max(since, newest - DISORDER);
      if (!effects || time < earliest || time >= until) break;
      if (effects.run !== run && !joins(run, template, effects, time)) break;
      const next = templates.of(scan, n + 1);
      const added = next && this.addedBy(effects, template, scan, n, line);
      if (!added) break;
      counts.lines++;
      this.repeat(effects, added, template, scan, n, time, clock);
      if (time > newest) newest = time;
      template = next;
    }
    return n;
  }

  private catchUp({ origin, outcome }: Effects, all: Float64Array, from: number, to: number, line: Line): void {
    const { state, clock, coverage } = this.parsing;
    const told = Math.min(to - from, 3);
    state.counts.lines -= told;
    outcome.writer.lines += to - from - told;
    for (let n = to - told; n < to; n++) {
      line.stamp.time = n === to - 3 ? greatest(all, from, n + 1) : all[n]!;
      this.parsing.begin();
      origin.notice(clock.current);
      coverage.add(outcome.writer, state.counts.lines, clock.current, undefined);
    }
  }
}
