import { DEFAULT_LIMITS } from "../files/source.js";

export const LONGEST_LINE = DEFAULT_LIMITS.lineLength;

/** Cuts between characters, to at most `bytes` of UTF-8. */
export function cutLine(line: string, bytes: number): string {
  if (line.length * 3 <= bytes || Buffer.byteLength(line) <= bytes) return line;
  return decodeCut(Buffer.from(line).subarray(0, bytes));
}

/** Decodes the start of a longer text, leaving out a character that was cut in two. */
export function decodeCut(start: Buffer): string {
  return new TextDecoder().decode(start, { stream: true });
}

/** Joins chunks into whole lines, holding at most one line's worth. */
export class LineSplitter {
  private held: Buffer[] = [];
  private heldBytes = 0;

  /** The lines that `chunk` completes, each with its newline. */
  push(chunk: Buffer): string {
    let text = "";
    // No slice is longer than the limit, so only a line that spans slices can exceed it.
    for (let from = 0; from < chunk.length; from += LONGEST_LINE) {
      const slice = chunk.subarray(from, from + LONGEST_LINE);
      const first = slice.indexOf(10);
      const end = slice.lastIndexOf(10) + 1;
      if (first >= 0) {
        this.hold(slice.subarray(0, first));
        text += this.release() + slice.toString("utf8", first, end);
      }
      this.hold(slice.subarray(end));
    }
    return text;
  }

  /** A last line that had no newline. */
  end(): string {
    return this.heldBytes > 0 ? `${this.release()}\n` : "";
  }

  private hold(part: Buffer): void {
    const kept = part.subarray(0, LONGEST_LINE - this.heldBytes);
    if (kept.length > 0) this.held.push(kept);
    this.heldBytes += kept.length;
  }

  private release(): string {
    const bytes = Buffer.concat(this.held);
    this.held = [];
    this.heldBytes = 0;
    return bytes.length < LONGEST_LINE ? bytes.toString() : decodeCut(bytes);
  }
}
