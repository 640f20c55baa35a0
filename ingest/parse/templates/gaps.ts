// Which parts of a line may differ in other lines, with no change to its pattern or to what the grammar reads.
import { callDetailsIn, isFailureField } from "../../failures/call-details.js";
import type { Line } from "../../line.js";
import { statementOf } from "../../patterns/statement.js";
import { mayBeTerm, variablePartsOf } from "../../patterns/words.js";

/** A stretch of a text, and the source of a regular expression for what may stand there. */
export interface Gap {
  from: number;
  to: number;
  fits: string;
}

export function shifted(gaps: Gap[], by: number): Gap[] {
  return gaps.map(({ from, to, fits }) => ({ from: from + by, to: to + by, fits }));
}

/** As many digits in place of each match, so that what follows stays where it is. */
export function digitsIn(text: string, number: RegExp): Gap[] {
  return [...text.matchAll(number)].map(({ index, 0: { length } }) => ({
    from: index,
    to: index + length,
    fits: String.raw`\d`.repeat(length),
  }));
}

// Every wording and error has a space in it, so a single word can bring in none.
const WORD = String.raw`[^ "\\\r\n]*`;
/** With no `=`, it can hold no other field. */
const WORDS = String.raw`[^="\\\r\n]*`;
const JSON_STRING = String.raw`[^"\\\r\n]*(?:\\[^\r\n][^"\\\r\n]*)*`;
const JSON_STRINGS = String.raw`(?:"${JSON_STRING}",?)*`;
const NUMBER = String.raw`\d+(?:\.\d+)?`;
const PATH = String.raw`/\w[\w/.?&%+-]*(?<=\w)`;
const UUID = String.raw`(?=[a-f-]*\d)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`;

const wholly = (source: string): RegExp => new RegExp(`^(?:${source})$`);
const [IS_WORD, IS_WORDS, IS_PATH, IS_UUID] = [wholly(WORD), wholly(WORDS), wholly(PATH), wholly(UUID)];

/** In the words of a message: paths, IDs and numbers. */
function variablesIn(statement: string): Gap[] {
  return variablePartsOf(statement).flatMap(({ from, to }): Gap[] => {
    const part = statement.slice(from, to);
    if (IS_PATH.test(part)) return [{ from, to, fits: PATH }];
    // At the very start, a letter in place of a digit could make it a logger's name.
    if (from > 0 && IS_UUID.test(part)) return [{ from, to, fits: UUID }];
    const numbers = mayBeTerm(part) ? [] : [...part.matchAll(/\d+/g)];
    return numbers.map(({ index, 0: digits }) => ({
      from: from + index,
      to: from + index + digits.length,
      fits: String.raw`\d+`,
    }));
  });
}

const TEXT_FIELD = / +([\w.@/-]+)=(?:"([^"\\]*)"|([^ "[\\][^ "\\]*))(?= |$)/dy;
/** These can make a line at the info level a failure, or tell its pattern. */
const TELLING_KEYS = new Set(["failed", "err", "error"]);

/** The values of `key=value` fields from `at` on, up to the first that is not plain. */
function textValuesIn(message: string, at: number, isSearched: boolean): Gap[] {
  const gaps: Gap[] = [];
  TEXT_FIELD.lastIndex = at;
  for (let field = TEXT_FIELD.exec(message); field?.indices; field = TEXT_FIELD.exec(message)) {
    const [, key = "", quoted] = field;
    const [from, to] = field.indices[2] ?? field.indices[3] ?? [0, 0];
    if (isSearched && TELLING_KEYS.has(key)) continue;
    // A bracket would begin a list, and a colon at the end a block.
    if (quoted === undefined) gaps.push({ from, to, fits: String.raw`[^ "[\\\r\n]${WORD}(?<!:)` });
    else if (IS_WORD.test(quoted)) gaps.push({ from, to, fits: WORD });
    else if (!isSearched && IS_WORDS.test(quoted)) gaps.push({ from, to, fits: WORDS });
  }
  return gaps;
}

const JSON_MEMBER = new RegExp(
  String.raw`[{,]"([^"\\]+)":(?:"(${JSON_STRING})"|(${NUMBER})|\[(${JSON_STRINGS})\]|true|false|null|\{[^{}]*\})(?=[,}])`,
  "dy",
);
/** They make the header, or say whose line it is. */
const HEADER_KEYS = /^(?:@.*|level|ts|logger|caller|msg|local-member-id)$/;

/** With `anyText`, a value may have spaces in it. */
function jsonValuesIn(json: string, mayDiffer: (key: string) => boolean, anyText: boolean): Gap[] {
  const gaps: Gap[] = [];
  JSON_MEMBER.lastIndex = 0;
  for (let member = JSON_MEMBER.exec(json); member?.indices; member = JSON_MEMBER.exec(json)) {
    const [, key = "", string, number, list] = member;
    const [from, to] = member.indices[2] ?? member.indices[3] ?? member.indices[4] ?? [0, 0];
    if (HEADER_KEYS.test(key) || !mayDiffer(key)) continue;
    if (number !== undefined) gaps.push({ from, to, fits: NUMBER });
    else if (anyText && to > 0) gaps.push({ from, to, fits: list === undefined ? JSON_STRING : JSON_STRINGS });
    else if (string !== undefined && IS_WORD.test(string)) gaps.push({ from, to, fits: WORD });
  }
  return gaps;
}

/** For a line that tells of no failure. Places are in `line.text`, where its message is at `messageAt`. */
export function gapsInRoutine(line: Line, messageAt: number): Gap[] {
  const { message, json, level } = line;
  const statement = statementOf(line);
  const fields = json
    ? jsonValuesIn(json, () => true, true)
    : shifted(textValuesIn(message, statement.length + 1, level === "info"), messageAt);
  return [...shifted(variablesIn(statement), messageAt), ...fields];
}

export interface Indifference {
  /** What is read of the failure does not name its caller. */
  toCaller: boolean;
  /** Only the fields that the grammar reads are searched for errors. */
  toOtherFields: boolean;
}

/** For a warning or an error. Places are in `line.text`. */
export function gapsInFailure({ message, json }: Line, messageAt: number, indifferent: Indifference): Gap[] {
  if (!json) return shifted(callDetailsIn(message, "text", indifferent.toCaller), messageAt);
  const values = jsonValuesIn(json, (key) => !isFailureField(key), indifferent.toOtherFields);
  const details = callDetailsIn(json, "json", indifferent.toCaller);
  return [
    ...values,
    ...details.filter((detail) => !values.some((gap) => gap.from < detail.to && detail.from < gap.to)),
  ];
}
