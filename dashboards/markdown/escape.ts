// Whatever came from a log stays text: it makes no HTML, link, mention, heading, table cell or fence.
import { plain } from "../terminal/style.js";

const oneLine = (text: string): string => plain(text).replace(/[\u2028\u2029]/g, " ");

/** Renderers link these even when they are escaped, but never inside code. */
const SELF_LINKING = /:\/\/|www\.|@|#\d|mailto:/i;
const ENTITIES: Record<string, string> = { "<": "&lt;", ">": "&gt;", "&": "&amp;", "`": "&#96;", "|": "&#124;" };

function word(text: string): string {
  if (SELF_LINKING.test(text)) return `\`${text.replaceAll("`", "'")}\``;
  return text
    .replace(/[\\*[\]~$#{}]|(?<![a-z0-9])_|_(?![a-z0-9])/gi, "\\$&")
    .replace(/[<>&`|]/g, (character) => ENTITIES[character]!);
}

/** A sentence, in which `commands` stay code. */
export function inline(text: string): string {
  return oneLine(text)
    .trim()
    .split(/(`[^`]+`)/)
    .map((part, n) => (n % 2 === 1 ? part : part.replace(/\S+/g, word)))
    .join("")
    .replace(/^(?=[-+=])|^\d+(?=[.)](?: |$))/, "$&\\");
}

export function table([headings, ...rows]: string[][]): string {
  // A pipe ends a cell even inside code, where renderers differ on how to escape it.
  const line = (cells: string[]): string => `| ${cells.map((cell) => inline(cell).replaceAll("|", "¦")).join(" | ")} |`;
  return [line(headings!), `|${" --- |".repeat(headings!.length)}`, ...rows.map(line)].join("\n");
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${inline(item)}`).join("\n");
}

export function fenced(lines: string[]): string {
  const body = lines.map(oneLine).join("\n");
  const longest = (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${body}\n${fence}`;
}
