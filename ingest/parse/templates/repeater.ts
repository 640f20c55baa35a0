// Takes the lines that have a template, by doing again what the parser did for an earlier one.
import { MINUTE } from "../../../support/durations.js";
import { detach, endOfLine, startOfNextLine, type Line } from "../../line.js";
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
import type { LineTemplate } from "./template.js";

const MOST_EFFECTS = 1000;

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

export class Repeater {
  private readonly effects = new Map<LineTemplate, Effects>();
  private runs = 0;

  constructor(private readonly parsing: Parsing) {}

  /** The same lines mean something else from now on. */
  forget(): void {
    this.effects.clear();
  }

  /** Returns the start of the first line that it leaves. Only a header on the next line shows that one is whole. */
  takeLines(templates: LineTemplates, text: string, from: number, line: Line): number {
    let start = from;
    let template = templates.match(text, start);
    let after = template?.pattern.lastIndex ?? start;
    while (template) {
      const next = templates.match(text, after);
      if (!next) break;
      const afterNext = next.pattern.lastIndex;
      const effects = this.takeLine(template, text, start, endOfLine(text, after), line);
      if (effects && this.isSteady(template, effects)) {
        start = this.takeRun(templates, next, text, after, effects, line);
        template = templates.match(text, start);
        after = template?.pattern.lastIndex ?? start;
      } else {
        template = next;
        start = after;
        after = afterNext;
      }
    }
    return start;
  }

  /** Returns its effects, if it only repeated them. */
  private takeLine(template: LineTemplate, text: string, start: number, end: number, line: Line): Effects | undefined {
    const { parsing } = this;
    const { current } = parsing.clock;
    const raw = text.slice(start, end);
    template.readStamps(text, start, line);
    parsing.begin();
    const effects = this.effects.get(template);
    if (!effects) template.readHeader(raw, line);
    (effects?.origin ?? parsing.origin()).notice(current);
    const added = effects?.holdAt(current.time) && this.addedBy(effects, template, text, start, end, line);
    if (!effects || !added) return this.learnEffects(template, raw, line);

    const { outcome } = effects;
    const { host, level } = template.example;
    if (host !== "") parsing.state.lastHost = host;
    parsing.coverage.add(outcome.writer, parsing.state.counts.lines, current, level);
    this.repeat(effects, added, text, start + template.textAt, end, current.time, current.clock);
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
    text: string,
    start: number,
    end: number,
    line: Line,
  ): AddedEvent[] | undefined {
    const { added, reading, system } = effects.outcome;
    if (!reading) return added;
    const own = template.read(text, start, end, system, line);
    // A server has many parsers for months, and each would remember every check that it ever heard of.
    return own.isShared && !this.parsing.report ? effects.addedForShared(own) : effects.addedFor(own);
  }

  /** All that a line does which depends on no line before it. */
  private repeat(
    effects: Effects,
    added: AddedEvent[],
    text: string,
    from: number,
    to: number,
    time: number,
    clock: Clock,
  ): void {
    const { state, patterns, events } = this.parsing;
    const { counts } = state;
    const { tally, isKnown, isFailure, isTransient } = effects.outcome;
    if (isFailure && !isKnown) counts.unexplained++;
    if (tally) patterns?.count(tally, counts.lines, time, clock, isFailure && isKnown, isTransient);
    for (let n = 0; n < added.length; n++) {
      const each = added[n]!;
      if (events.countsAgain(each, time)) continue;
      // A slice would keep the whole text alive, and the garbage collector would have to copy it.
      const kept = events.addAgain(each, counts.lines, detach(text.slice(from, to)), time, clock);
      if (effects.hasUptime && kept?.event.type === "failure")
        kept.event = { ...kept.event, uptime: uptimeAt(effects.origin.state.life, time) };
    }
  }

  private isSteady({ soleClock }: LineTemplate, { outcome }: Effects): boolean {
    const { clock, coverage, report } = this.parsing;
    return !report && soleClock === clock.current.clock && clock.isSteady && coverage.isSteady(outcome.writer);
  }

  /**
   * One writer's lines, in the order of time and within a minute. The clock, the origin and the coverage would learn
   * nothing from any but the last two. `first` has just matched at `from`.
   */
  private takeRun(
    templates: LineTemplates,
    first: LineTemplate,
    text: string,
    from: number,
    before: Effects,
    line: Line,
  ): number {
    const { parsing } = this;
    const { counts } = parsing.state;
    const { clock, time: since } = parsing.clock.current;
    const until = Math.min((Math.floor(since / MINUTE) + 1) * MINUTE, nextChangeAfter(before.origin.state.life, since));
    const run = ++this.runs;
    const tallies: TallyEntry[] = [];
    const linesBefore = counts.lines;
    let template = first;
    let start = from;
    let earlier = since;
    let latest = since;
    for (;;) {
      const after = template.pattern.lastIndex;
      const time = template.soleClock === clock ? template.timeAt(text, start) : NaN;
      const effects = this.effects.get(template);
      if (!effects || !(time >= latest && time < until)) break;
      const { writer, tally } = effects.outcome;
      if (effects.run !== run) {
        if (writer !== before.outcome.writer || !effects.holdAt(time)) break;
        effects.run = run;
        if (tally) tallies.push(tally);
      }
      const end = endOfLine(text, after);
      const next = templates.match(text, after);
      const added = next && this.addedBy(effects, template, text, start, end, line);
      if (!next || !added) break;
      counts.lines++;
      this.repeat(effects, added, text, start + template.textAt, end, time, clock);
      if (tally) tally.lastAt = start;
      template = next;
      start = after;
      earlier = latest;
      latest = time;
    }
    this.quoteLastLines(tallies, text, linesBefore);
    this.catchUp(before, counts.lines - linesBefore, earlier, latest, line);
    return start;
  }

  private quoteLastLines(tallies: TallyEntry[], text: string, afterLine: number): void {
    for (const entry of tallies) {
      if (entry.tally.last.line <= afterLine) continue;
      const end = endOfLine(text, startOfNextLine(text, entry.lastAt));
      this.parsing.patterns?.quoteLast(entry, text.slice(entry.lastAt, end));
    }
  }

  private catchUp({ origin, outcome }: Effects, lines: number, earlier: number, latest: number, line: Line): void {
    const { state, clock, coverage } = this.parsing;
    const times = [earlier, latest].slice(2 - Math.min(lines, 2));
    state.counts.lines -= times.length;
    outcome.writer.lines += lines - times.length;
    for (const time of times) {
      line.stamp.time = time;
      this.parsing.begin();
      origin.notice(clock.current);
      coverage.add(outcome.writer, state.counts.lines, clock.current, undefined);
    }
  }
}
