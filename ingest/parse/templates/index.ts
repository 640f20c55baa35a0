// A busy log is a few dozen lines, over and over. Templates are learned from a sample of those that none matches.
import { draftOf } from "./draft.js";
import { NO_TEMPLATE, Scan } from "./scan.js";
import { MOST_TEMPLATES, Scanner } from "./scanner.js";
import type { Shape } from "./shape.js";
import { LineTemplate } from "./template.js";

/** An excerpt is read sooner without any. */
const LINES_BEFORE_LEARNING = 400;
const MOST_DRAFTS = 4000;
/** A draft costs as much as reading some ten lines, so lines are sampled ever more thinly until templates repay it. */
const DRAFTS_PER_STEP = 3;
const MATCHES_PER_DRAFT = 1000;
const LONGEST_STEP = 500;
const LINES_PER_SCAN = 4096;

export class LineTemplates {
  private readonly scanner = new Scanner();
  private readonly latestScan = new Scan(LINES_PER_SCAN);
  /** Those that the scanner has, of which the first has the number `forgotten`. */
  private readonly templates: LineTemplate[] = [];
  private forgotten = 0;
  /** The sources of those that one line has suggested. Compiling is dear, so it waits for a second. */
  private readonly suggested = new Set<string>();
  /** Those that matches have not yet repaid. */
  private drafts = 0;
  private matches = 0;

  constructor(
    private untilSample = LINES_BEFORE_LEARNING,
    private readonly draftsPerStep = DRAFTS_PER_STEP,
  ) {}

  /** It is good until the next call. */
  scan(text: string, from: number): Scan {
    const scan = this.latestScan;
    scan.source = text;
    scan.begin(from, this.scanner.learned);
    this.scanner.scan(text, from, scan);
    return scan;
  }

  /** What another scanner lacks, if it has learned that many. */
  shapesAfter(learned: number): Shape[] {
    return this.templates.slice(Math.max(0, learned - this.forgotten)).map(({ shape }) => shape);
  }

  /** The template of line `n`, which may have been learned since the scan. */
  of(scan: Scan, n: number): LineTemplate | undefined {
    if (scan.templates[n]! < this.forgotten && scan.learned < this.scanner.learned)
      this.scanner.scanLine(scan.lineWithEnding(n), 0, scan, n);
    const number = scan.templates[n]!;
    if (number === NO_TEMPLATE) return undefined;
    this.matches++;
    return this.templates[number - this.forgotten];
  }

  /** Give it each plain line that had to be read. */
  learnFrom(scan: Scan, n: number): void {
    if (--this.untilSample > 0 || this.of(scan, n)) return;
    this.drafts = Math.max(0, this.drafts - this.matches / MATCHES_PER_DRAFT) + 1;
    this.matches = 0;
    this.untilSample = Math.min(LONGEST_STEP, Math.ceil(this.drafts / this.draftsPerStep));
    const raw = scan.line(n);
    const ending = scan.lineWithEnding(n).slice(raw.length);
    const draft = ending.endsWith("\n") && draftOf(raw, ending);
    if (!draft) return;
    if (this.suggested.delete(draft.source)) return this.add(new LineTemplate(draft, this.scanner.learned));
    if (this.suggested.size >= MOST_DRAFTS) this.suggested.clear();
    this.suggested.add(draft.source);
  }

  private add(template: LineTemplate): void {
    if (this.templates.length === MOST_TEMPLATES) this.forgotten += this.templates.splice(0).length;
    this.templates.push(template);
    this.scanner.add(template.shape);
  }
}

/** They change no result, so all of a thread's parsers share them. */
export const sharedTemplates = new LineTemplates();
