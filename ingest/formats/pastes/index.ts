import { AgentInfoReader } from "./agent-info.js";
import { CatalogReader } from "./catalog.js";
import { HttpCaptureReader } from "./http-capture.js";
import { NodeStatusReader } from "./node-status.js";
import type { PasteOutput, PasteReader } from "./paste.js";
import { TableReader } from "./tables.js";
import { TaskEventReader } from "./task-events.js";

/** Markdown fences, journalctl's notes, cuts marked with dots, and the frames of a Go stack trace. */
const SURROUNDINGS = /^(?:```|~~~|░░|-- .* --$|\.{3,}$|goroutine \d+ \[|created by |\/\S+\.go:\d+)/;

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
    return this.readers.some((reader) => reader.read(text)) || SURROUNDINGS.test(text);
  }

  /** A log line or the end of the file ends any paste. */
  finish(): void {
    if (!this.open) return;
    this.open = false;
    for (const reader of this.readers) reader.finish?.();
  }
}
