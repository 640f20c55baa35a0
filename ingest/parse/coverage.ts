import { severityOf, type Level } from "../line.js";
import type { LoggingProcess, WrittenTime } from "../parsed.js";

const NOTABLE_GAP = 10 * 60_000;
const FIRST_LINES = 3;

export function isLower(level: Level, than: Level | undefined): boolean {
  return than === undefined || severityOf(level) < severityOf(than);
}

/** The newest dated line, which does not count yet. */
export interface CoverageState extends WrittenTime {
  writer: number;
  line: number;
}

/** Tracks which times and levels each writer's lines cover. A time counts only once it is known not to be wild. */
export class Coverage {
  constructor(
    private readonly state: CoverageState,
    private readonly writers: LoggingProcess[],
    private readonly wild: ReadonlyMap<number, number>,
  ) {}

  add(writer: LoggingProcess, line: number, stamp: WrittenTime, level: Level | undefined): void {
    writer.lines++;
    if (level !== undefined && level !== writer.lowestLevel && isLower(level, writer.lowestLevel))
      writer.lowestLevel = level;
    if (stamp.clock === "none") return;
    this.flush();
    this.state.writer = writer.index;
    this.state.line = line;
    this.state.time = stamp.time;
    this.state.clock = stamp.clock;
  }

  /** Its later times only move its last one. */
  isSteady({ lines, first, last }: LoggingProcess): boolean {
    return (
      lines > FIRST_LINES && first.clock !== "none" && last.clock === this.state.clock && this.state.time >= first.time
    );
  }

  flush(): void {
    const { wild } = this;
    const { time, clock } = this.state;
    const writer = clock === "none" ? undefined : this.writers[this.state.writer];
    if (!writer || (wild.size > 0 && wild.has(this.state.line))) return;
    const { first, last } = writer;
    if (first.clock === "none" || (wild.size > 0 && writer.lines <= FIRST_LINES && [...wild.values()].includes(time))) {
      writer.first = { time, clock };
      writer.last = { time, clock };
    } else if (clock !== last.clock || time >= last.time) {
      const longest = writer.gap ? writer.gap.to - writer.gap.from : NOTABLE_GAP;
      if (clock === last.clock && time - last.time > longest) writer.gap = { from: last.time, to: time, clock };
      last.time = time;
      last.clock = clock;
    } else if (clock === first.clock && time < first.time) {
      first.time = time;
    }
  }
}
