// Bytes to blocks of whole lines.
import { decodeBuffer, DecodeStream, getEncoding } from "encoding-sniffer";
import { causeOf } from "../../../support/errors.js";
import type { Bytes, FileOnDisk, Text } from "./source.js";

/** UTF-8, unless a byte order mark says otherwise, as those of PowerShell do. */
const ENCODING = { defaultEncoding: "utf-8", maxBytes: 3 };

export function decode(bytes: Buffer): string {
  return decodeBuffer(bytes, ENCODING);
}

export function isUtf8(head: Buffer): boolean {
  return getEncoding(head, ENCODING) === "UTF-8";
}

/** V8 keeps a string of this size among its young objects. A larger one costs fresh pages, and seven times as much. */
export const BLOCK_BYTES = 120 << 10;

/** A log that was truncated under its writer begins with zeros, and a crash can leave them anywhere. */
export function withoutZeros(text: string): string {
  return text.includes("\0") ? text.replace(/\0+/g, "") : text;
}

export async function* decodeStream(bytes: Bytes): Text {
  const decoder = new DecodeStream(ENCODING);
  for await (const chunk of bytes) {
    for (let from = 0; from < chunk.length; from += BLOCK_BYTES) {
      decoder.write(chunk.subarray(from, from + BLOCK_BYTES));
      const text = withoutZeros((decoder.read() as string | null) ?? "");
      if (text !== "") yield text;
    }
  }
  for await (const text of decoder.end()) yield withoutZeros(text as string);
}

// eslint-disable-next-line no-control-regex -- all but zero, white space and the escape of colour codes
const CONTROL_CODES = /[\x01-\x08\x0e-\x1a\x1c-\x1f]/g;

/** Data folders and bundles hold databases and programs beside the logs. */
export function isBinary(head: string): boolean {
  const sample = head.slice(0, 2048);
  return (sample.match(CONTROL_CODES)?.length ?? 0) > 2 + sample.length / 50;
}

/** Some terminal captures end their lines with a carriage return alone. */
export function usesCarriageReturns(head: string): boolean {
  return !head.includes("\n") && head.indexOf("\r") !== head.lastIndexOf("\r");
}

export async function* withNewlines(text: Text): Text {
  for await (const chunk of text) yield chunk.replaceAll("\r", "\n");
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Cuts text into blocks of whole lines. Whatever goes wrong, the lines before it are still delivered. */
export async function* wholeLines(
  text: Text,
  longestLine: number,
  complain: (cause: string) => void,
  onDisk?: FileOnDisk,
): Text {
  let held = "";
  let heldLength = 0;
  let linesCut = 0;
  const line = (): number => 1 + linesCut + (onDisk?.taken ?? 0);
  let wasCut = false;
  let wasInvalid = false;

  function counted(block: string): string {
    const invalidAt = wasInvalid ? -1 : block.indexOf("\uFFFD");
    if (invalidAt >= 0) {
      wasInvalid = true;
      const at = line() + countLines(block.slice(0, invalidAt));
      complain(`line ${at} is not valid UTF-8; such bytes were read as \uFFFD`);
    }
    linesCut += countLines(block);
    return block;
  }

  function hold(part: string): void {
    if (heldLength < longestLine) held += part.slice(0, longestLine - heldLength);
    heldLength += part.length;
  }

  function heldLine(): string {
    if (heldLength > longestLine && !wasCut) {
      wasCut = true;
      complain(`line ${line()} has ${heldLength} characters; such lines were cut to the limit of ${longestLine}`);
    }
    const whole = `${held}\n`;
    held = "";
    heldLength = 0;
    return counted(whole);
  }

  try {
    for await (const whole of text) {
      // No slice is longer than the limit, so only a line that spans slices can exceed it.
      for (let from = 0; from < whole.length; from += longestLine) {
        const chunk = whole.slice(from, from + longestLine);
        if (heldLength === 0 && chunk.endsWith("\n")) {
          yield counted(chunk);
          continue;
        }
        const first = chunk.indexOf("\n");
        hold(first < 0 ? chunk : chunk.slice(0, first));
        if (first < 0) continue;
        const last = chunk.lastIndexOf("\n");
        // Joining makes a string of its own, which is quicker to read by letter than a slice of another.
        yield [heldLine(), counted(chunk.slice(first + 1, last + 1))].join("");
        hold(chunk.slice(last + 1));
      }
    }
  } catch (error) {
    if ((error as Error).name === "LimitError") throw error;
    complain(`${causeOf(error)}; reading stopped at line ${line()}`);
  }
  if (heldLength > 0) yield heldLine();
}
