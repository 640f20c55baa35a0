// A busy log is a few dozen lines, over and over. Templates are learned from a sample of those that none matches.
import { endOfLine } from "../../line.js";
import { LONGEST_QUOTE } from "../../quotes.js";
import { draftOf } from "./draft.js";
import { LineTemplate } from "./template.js";
import { TemplateTree } from "./tree.js";

/** An excerpt is read sooner without any. */
const LINES_BEFORE_LEARNING = 400;
const MOST_TEMPLATES = 1000;
const MOST_DRAFTS = 4000;
/** A draft costs as much as reading some ten lines, so lines are sampled ever more thinly until templates repay it. */
const DRAFTS_PER_STEP = 3;
const MATCHES_PER_DRAFT = 1000;
const LONGEST_STEP = 500;

export class LineTemplates {
  private tree = new TemplateTree();
  private size = 0;
  /** The sources of those that one line has suggested. Compiling is dear, so it waits for a second. */
  private readonly suggested = new Set<string>();
  /** Those that matches have not yet repaid. */
  private drafts = 0;
  private matches = 0;

  constructor(
    private untilSample = LINES_BEFORE_LEARNING,
    private readonly draftsPerStep = DRAFTS_PER_STEP,
  ) {}

  /** Of the line at `start`. Its `pattern.lastIndex` is then the start of the next. */
  match(text: string, start: number): LineTemplate | undefined {
    const template = this.tree.match(text, start);
    // A longer line is cut and searched only in part.
    if (!template || template.pattern.lastIndex - start > LONGEST_QUOTE) return undefined;
    this.matches++;
    return template;
  }

  /** Give it each plain line that had to be read. The next begins at `after`. */
  learnFrom(text: string, start: number, after: number): void {
    if (--this.untilSample > 0 || after > text.length || this.match(text, start)) return;
    this.drafts = Math.max(0, this.drafts - this.matches / MATCHES_PER_DRAFT) + 1;
    this.matches = 0;
    this.untilSample = Math.min(LONGEST_STEP, Math.ceil(this.drafts / this.draftsPerStep));
    const end = endOfLine(text, after);
    const draft = draftOf(text.slice(start, end), text.slice(end, after));
    if (!draft) return;
    if (this.suggested.delete(draft.source)) return this.add(new LineTemplate(draft));
    if (this.suggested.size >= MOST_DRAFTS) this.suggested.clear();
    this.suggested.add(draft.source);
  }

  private add(template: LineTemplate): void {
    if (++this.size % MOST_TEMPLATES === 0) this.tree = new TemplateTree();
    this.tree.add(template);
  }
}

/** They change no result, so all of a thread's parsers share them. */
export const sharedTemplates = new LineTemplates();
