import type { PasteOutput, PasteReader } from "./paste.js";

const KEY = /"(Node|ServiceID)": ?"([^"]+)"/g;
const JSON_LINE = /^(?:[[\]{}],?$|"[^"]{1,200}"(?::|,?$))/;

/** A reply from Consul's catalog or health API, on one line or indented over many. */
export class CatalogReader implements PasteReader {
  private node: string | undefined;

  constructor(private readonly out: PasteOutput) {}

  read(text: string): boolean {
    if (!/^["[\]{}]/.test(text)) return false;
    let found = false;
    for (const [, key, value] of text.matchAll(KEY)) {
      found = true;
      if (key === "Node") this.node = value;
      else if (this.node)
        this.out.emit("consul", { type: "service-listed", service: value!, peer: { name: this.node } });
    }
    return found || JSON_LINE.test(text);
  }
}
