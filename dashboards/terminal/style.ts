import picocolors from "picocolors";

export type Style = ReturnType<typeof picocolors.createColors> & { width: number };

const WIDEST = 120;

export function createStyle(colour: boolean, width = WIDEST): Style {
  return { ...picocolors.createColors(colour), width };
}

/** Colour on a terminal, unless NO_COLOR is set; FORCE_COLOR turns it on for a pipe. */
export function styleFor(stream: { isTTY?: boolean; columns?: number }, env = process.env): Style {
  const forced = Boolean(env.FORCE_COLOR) && env.FORCE_COLOR !== "0";
  const colour = !env.NO_COLOR && (forced || (stream.isTTY === true && env.TERM !== "dumb"));
  return createStyle(colour, Math.max(40, Math.min(stream.columns || WIDEST, WIDEST)));
}

// eslint-disable-next-line no-control-regex -- these are what it removes
const CONTROLS = /[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Log text must not move the cursor, change colours or reverse the line. */
export function plain(text: string): string {
  return text.replace(CONTROLS, (control) =>
    /\s/.test(control) ? " " : `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Breaks at spaces, but never inside a `command`, which has to survive being copied. */
export function wrap(text: string, width: number, indent = ""): string[] {
  const lines: string[] = [];
  for (const [word] of plain(text).matchAll(/(?:`[^`]*`|\S)+/g)) {
    if (lines.length > 0 && lines.at(-1)!.length + 1 + word.length <= width) lines[lines.length - 1] += ` ${word}`;
    else lines.push(indent + word);
  }
  return lines;
}

export function alignColumns(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(plain));
  const widths = cells[0]!.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]!))
      .join("  ")
      .trimEnd(),
  );
}
