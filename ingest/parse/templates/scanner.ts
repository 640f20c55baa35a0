// Finds each line's template and time. That needs no parser, so another thread can do it ahead of one.
import { startOfNextLine } from "../../line.js";
import { LONGEST_QUOTE } from "../../quotes.js";
import { NO_TEMPLATE, NOT_HASHED, type Scan } from "./scan.js";
import { timeOfLine, type Shape } from "./shape.js";
import { TemplateTree } from "./tree.js";

/** After this many, all are forgotten and learned anew. */
export const MOST_TEMPLATES = 1000;

export class Scanner {
  learned = 0;
  private tree = new TemplateTree();

  /** A thread of its own hashes lines beforehand, though the parser may not ask. */
  constructor(private readonly hashes = false) {}

  add(shape: Shape): void {
    if (shape.number % MOST_TEMPLATES === 0) this.tree = new TemplateTree();
    this.tree.add({ shape, pattern: new RegExp(shape.source, "y") });
    this.learned = shape.number + 1;
  }

  /** Adds the lines from `from` on, as far as there is room. `text` begins at `offset` in the scan's source. */
  scan(text: string, from: number, into: Scan, offset = 0): void {
    const { starts, mostLines } = into;
    let n = into.lines;
    for (let at = from; at < text.length && n < mostLines; starts[++n] = offset + at)
      at = this.scanLine(text, at, into, n);
    into.lines = n;
  }

  /** Notes it as line `n`, and returns where the next begins. */
  scanLine(text: string, start: number, into: Scan, n: number): number {
    const found = this.tree.match(text, start);
    const after = found ? found.pattern.lastIndex : startOfNextLine(text, start);
    // A longer line is cut and searched only in part.
    if (!found || after - start > LONGEST_QUOTE) {
      into.templates[n] = NO_TEMPLATE;
      return after;
    }
    const { shape } = found;
    into.templates[n] = shape.number;
    into.times[n] = timeOfLine(shape, text, start);
    if (this.hashes && shape.varies) into.hash(n, text, start + shape.opening.length, after);
    else into.keys[n] = NOT_HASHED;
    return after;
  }
}
