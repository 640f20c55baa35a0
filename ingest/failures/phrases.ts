export interface PhraseTest {
  test(text: string): boolean;
}

/** One case-blind test for a list of short patterns in lower case. The `i` flag would take twice as long to compile. */
export function anyOf(...phrases: string[]): PhraseTest {
  const pattern = new RegExp(phrases.join("|"));
  return { test: (text) => pattern.test(text.toLowerCase()) };
}
