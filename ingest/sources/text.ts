import { isAscii, isUtf8 } from "node:buffer";
import { causeOf } from "../errors.js";
import type { Bytes } from "./source.js";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** Undefined means that the bytes are not text. */
export function detectEncoding(head: Buffer): Encoding | undefined {
  if (head[0] === 0xff && head[1] === 0xfe) return "utf-16le";
  if (head[0] === 0xfe && head[1] === 0xff) return "utf-16be";
  // Rotation by truncation leaves a run of zeros before the text.
  const start = Math.max(0, head.findIndex((byte) => byte !== 0) - 1) & ~1;
  const sample = head.subarray(start, start + 2048);
  const zeros = [0, 0];
  let controls = 0;
  sample.forEach((byte, n) => {
    if (byte === 0) zeros[n % 2]!++;
    else if (byte < 9 || (byte > 13 && byte < 27) || (byte > 27 && byte < 32)) controls++;
  });
  const [even, odd] = zeros as [number, number];
  if (controls > 2 + sample.length / 50) return undefined;
  if (odd > sample.length * 0.4 && even === 0) return "utf-16le";
  if (even > sample.length * 0.4 && odd === 0) return "utf-16be";
  return even + odd > 2 + sample.length / 10 && !sample.includes(10) ? undefined : "utf-8";
}

async function* toUtf8(bytes: Bytes, encoding: Encoding): Bytes {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

/** Some terminal captures end their lines with a carriage return alone. */
export function usesCarriageReturns(head: Buffer): boolean {
  return !head.includes(10) && head.indexOf(13) !== head.lastIndexOf(13);
}

export async function* withNewlines(bytes: Bytes): Bytes {
  for await (const chunk of bytes) yield Buffer.from(chunk.map((byte) => (byte === 13 ? 10 : byte)));
}

function lineCount(block: Buffer): number {
  let count = 0;
  for (let at = block.indexOf(10); at >= 0; at = block.indexOf(10, at + 1)) count++;
  return count;
}

/** Decodes bytes into blocks of whole lines. Whatever goes wrong, the lines before it are still delivered. */
export async function* readText(
  bytes: Bytes,
  encoding: Encoding,
  longestLine: number,
  complain: (cause: string) => void,
): AsyncIterable<string> {
  let rest: Buffer[] = [];
  let restLength = 0;
  let line = 1;
  let longLines = 0;
  let invalid = false;

  function decode(block: Buffer): string {
    const ascii = isAscii(block);
    if (!ascii && !invalid && !isUtf8(block)) {
      invalid = true;
      const text = block.toString();
      const at = line + text.slice(0, text.indexOf("\uFFFD")).split("\n").length - 1;
      complain(`line ${at} is not valid UTF-8; such bytes were read as \uFFFD`);
    }
    line += lineCount(block);
    const text = ascii ? block.toString("latin1") : block.toString();
    return block.includes(0) ? text.replaceAll("\0", "") : text;
  }

  function hold(part: Buffer): void {
    if (restLength <= longestLine) rest.push(part.subarray(0, longestLine + 1 - restLength));
    restLength += part.length;
  }

  function heldLine(): Buffer {
    let held: Buffer = Buffer.concat(rest);
    if (restLength > longestLine) {
      if (++longLines === 1)
        complain(`line ${line} has ${restLength} bytes; such lines were cut to the limit of ${longestLine}`);
      held = Buffer.from(new TextDecoder().decode(held.subarray(0, longestLine), { stream: true }));
    }
    rest = [];
    restLength = 0;
    return Buffer.concat([held, Buffer.from("\n")]);
  }

  try {
    for await (const whole of encoding === "utf-8" ? bytes : toUtf8(bytes, encoding)) {
      // No slice is longer than the limit, so only a line that spans slices can exceed it.
      for (let from = 0; from < whole.length; from += longestLine) {
        const chunk = whole.subarray(from, from + longestLine);
        const first = chunk.indexOf(10);
        hold(first < 0 ? chunk : chunk.subarray(0, first));
        if (first < 0) continue;
        const last = chunk.lastIndexOf(10);
        yield decode(heldLine());
        if (last > first) yield decode(chunk.subarray(first + 1, last + 1));
        hold(chunk.subarray(last + 1));
      }
    }
  } catch (error) {
    if ((error as Error).name === "LimitError") throw error;
    complain(`${causeOf(error)}; reading stopped at line ${line}`);
  }
  if (restLength > 0) yield decode(heldLine());
}
