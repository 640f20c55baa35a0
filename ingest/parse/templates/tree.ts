// Finds a line's template by a few of its letters, so the cost does not grow with their number.
import { ANY, type Shape } from "./shape.js";

interface Matcher {
  shape: Shape;
  pattern: RegExp;
}

/** Templates that begin alike are tried in turn. */
const MOST_IN_A_LEAF = 8;
const MATCHES_PER_MOVE = 16;
const LETTERS = 128;
const ANY_CODE = ANY.charCodeAt(0);

/** -1 if the template allows several there. */
function letterAt({ shape: { opening } }: Matcher, at: number): number {
  const code = at < opening.length ? opening.charCodeAt(at) : LETTERS;
  return code < LETTERS && code !== ANY_CODE ? code : -1;
}

function placeOfDifference(a: Matcher, b: Matcher): number | undefined {
  for (let at = 0; at < a.shape.opening.length; at++) {
    const own = letterAt(a, at);
    const other = letterAt(b, at);
    if (own !== other && own >= 0 && other >= 0) return at;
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
  private templates: Matcher[] = [];

  /** The template's `pattern.lastIndex` is then the start of the next line. */
  match(text: string, start: number): Matcher | undefined {
    if (this.at < 0) return this.matchInLeaf(text, start);
    let tree = this.branchAt(text, start);
    while (tree && tree.at >= 0 && !tree.others) tree = tree.branchAt(text, start);
    const found = tree && (tree.at < 0 ? tree.matchInLeaf(text, start) : tree.match(text, start));
    return found ?? this.others?.match(text, start);
  }

  private branchAt(text: string, start: number): TemplateTree | undefined {
    const at = start + this.at;
    return at < text.length ? this.branches[text.charCodeAt(at) & (LETTERS - 1)] : undefined;
  }

  private matchInLeaf(text: string, start: number): Matcher | undefined {
    const { templates } = this;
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

  add(template: Matcher): void {
    if (this.at >= 0) return this.branchFor(template).add(template);
    const at = this.templates.map((other) => placeOfDifference(template, other)).find((place) => place !== undefined);
    if (at === undefined) return void (this.templates = [...this.templates.slice(0, MOST_IN_A_LEAF - 1), template]);
    this.at = at;
    this.branches = new Array<undefined>(LETTERS).fill(undefined);
    for (const each of [...this.templates.splice(0), template]) this.add(each);
  }

  private branchFor(template: Matcher): TemplateTree {
    const letter = letterAt(template, this.at);
    return letter < 0 ? (this.others ??= new TemplateTree()) : (this.branches[letter] ??= new TemplateTree());
  }
}
