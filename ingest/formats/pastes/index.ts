import { AgentInfoReader } from "./agent-info.js";
import { CatalogReader } from "./catalog.js";
import { HttpCaptureReader } from "./http-capture.js";
import { NodeStatusReader } from "./node-status.js";
import type { PasteOutput, PasteReader } from "./paste.js";
import { TableReader } from "./tables.js";
import { TaskEventReader } from "./task-events.js";

/** Lines that say nothing by themselves, and are no sign of an unknown format. */
const SURROUNDINGS = [
  // Markdown fences, journalctl's notes, and cuts marked with dots.
  /^(?:```|~~~|░░|-- .* --$|\.{3,}$)/,
  // A Go stack trace, and the steps of the API server's trace of a request.
  /^(?:goroutine \d+ \[|created by |\S+\.go:\d+(?: \+0x|$)|\/\S+\.go:\d+|[a-z][\w./-]*\.(?:\(\*\w+\)\.)?\w+\((?:\)$|\{?0x)|Trace\[\d+\]: )/,
  // The rest of an error that has several lines.
  /^(?:"$|"? ?[a-z_]+=\S*$|\|(?: |$)|\* [Ff]ailed |\d+ errors? occurred:)/,
  // The settings in a start-up banner.
  /^(?:Log Level|(?:Go |Build )?Version(?: Sha)?|Build Date|Revision|Client|Server|Storage|Recovery Mode|Environment Variables|Gossip [Ee]ncrypt(?:ion)?|Atlas):(?: |$)/,
  /^(?:==> (?:Loaded configuration from|WARNING: |View and manage )|bootstrap(?:_expect)? = )/,
];

export class Pastes {
  private readonly readers: PasteReader[];
  private open = false;

  constructor(out: PasteOutput) {
    this.readers = [
      TableReader,
      AgentInfoReader,
      HttpCaptureReader,
      CatalogReader,
      TaskEventReader,
      NodeStatusReader,
    ].map((Reader) => new Reader(out));
  }

  read(text: string): boolean {
    this.open = true;
    return this.readers.some((reader) => reader.read(text)) || SURROUNDINGS.some((pattern) => pattern.test(text));
  }

  /** A log line or the end of the file ends any paste. */
  finish(): void {
    if (!this.open) return;
    this.open = false;
    for (const reader of this.readers) reader.finish?.();
  }
}
