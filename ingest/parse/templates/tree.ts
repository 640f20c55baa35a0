// Finds a line's template by a few of its letters, so the cost does not grow with their number.
import { ANY, type LineTemplate } from "./template.js";

/** Templates that begin alike are tried in turn. */
const MOST_IN_A_LEAF = 8;
const MATCHES_PER_MOVE = 16;
const LETTERS = 128;

/** Undefined if the template allows several there. */
function letterAt({ opening }: LineTemplate, at: number): number | undefined {
  const code = opening.charCodeAt(at);
  return code < LETTERS && opening[at] !== ANY ? code : undefined;
}

function placeOfDifference(a: LineTemplate, b: LineTemplate): number | undefined {
  for (let at = 0; at < a.opening.length; at++) {
    const [own, other] = [letterAt(a, at), letterAt(b, at)];
    if (own !== other && own !== undefined && other !== undefined) return at;
  }
  return undefined;
}

export class TemplateTree {
  /** The place in the line whose letter chooses a branch, or -1 in a leaf. */
  private at = -1;
  private branches: (TemplateTree | undefined)[] = [];
  /** Those that no branch has, and that are tried after it. */
  private others: TemplateTree | undefined = undefined;
  private lateMatches = 0;
  private templates: LineTemplate[] = [];

  /** The template's `pattern.lastIndex` is then the start of the next line. */
  match(text: string, start: number): LineTemplate | undefined {
    const { at, templates } = this;
    if (at >= 0) {
      const code = start + at < text.length ? text.charCodeAt(start + at) : 0;
      return this.branches[code % LETTERS]?.match(text, start) ?? this.others?.match(text, start);
    }
    for (let n = 0; n < templates.length; n++) {
      const template = templates[n]!;
      template.pattern.lastIndex = start;
      if (!template.pattern.test(text)) continue;
      // The commonest drift to the front.
      if (n > 0 && ++this.lateMatches % MATCHES_PER_MOVE === 0) templates.splice(n - 1, 2, template, templates[n - 1]!);
      return template;
    }
    return undefined;
  }

  add(template: LineTemplate): void {
    if (this.at >= 0) return this.branchFor(template).add(template);
    const at = this.templates.map((other) => placeOfDifference(template, other)).find((place) => place !== undefined);
    if (at === undefined) return void (this.templates = [...this.templates.slice(0, MOST_IN_A_LEAF - 1), template]);
    this.at = at;
    this.branches = Array.from({ length: LETTERS }, () => undefined);
    for (const each of [...this.templates.splice(0), template]) this.add(each);
  }

  private branchFor(template: LineTemplate): TemplateTree {
    const letter = letterAt(template, this.at);
    return letter === undefined ? (this.others ??= new TemplateTree()) : (this.branches[letter] ??= new TemplateTree());
  }
}
