/** Terminals put in colour codes, and web pages and chat programs no-break spaces, curly quotes and HTML's escapes. */
export const DECORATIONS = ["\x1b", "\u00a0", "&gt;", "&quot;", "“"];

export function isPlain(text: string, decorations = DECORATIONS): boolean {
  for (const decoration of decorations) if (text.includes(decoration)) return false;
  return true;
}
