import type { Quote } from "../../pastes/paste.js";
import type { Scan } from "./scan.js";

/** Line `n` of a scan, as evidence. Most events fold, and so never need it decoded. */
export class ScannedQuote implements Quote {
  private known: string | undefined = undefined;

  constructor(
    readonly line: number,
    private readonly scan: Scan,
    private readonly n: number,
    private readonly textAt: number,
  ) {}

  get text(): string {
    return (this.known ??= this.scan.copyOfLine(this.n).slice(this.textAt));
  }
}
