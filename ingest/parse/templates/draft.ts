// Works out, from one line, which others would be read as it is.
import { unwrap } from "../../envelopes/index.js";
import { readLine } from "../../envelopes/read-line.js";
import { soundsFailedAtInfo } from "../../failures/wordings.js";
import { detach, Line, literally } from "../../line.js";
import { readErrors } from "../../messages/index.js";
import type { Wording } from "../../messages/matcher.js";
import { LONGEST_QUOTE } from "../../quotes.js";
import { readKnownFailure } from "../known-failures.js";
import { expectedSystem, hasAllErrorsRead, isRoutine, opensBlock } from "../line-kinds.js";
import { digitsIn, gapsInFailure, gapsInRoutine, shifted, type Gap } from "./gaps.js";
import { ANY } from "./shape.js";
import { stampFormOf, type StampForm } from "./stamps.js";
import { wordingOf } from "./wording.js";

/** What a template is made from. Places count from the start of the raw line. */
export interface Draft {
  source: string;
  opening: string;
  example: Line;
  textAt: number;
  messageAt: number;
  stamp: StampForm;
  wrapperStamp: StampForm | undefined;
  wording: Wording | undefined;
  isConstant: boolean;
}

const LOGRUS_TIME = 'time="';
/** In a journal's tag, and in klog's header. */
const PROCESS_ID = /(?<=\[)\d{1,10}(?=\]: )|(?<=\.\d{6} {1,7})\d{1,10}(?= \S{1,200}\] )/g;

const byPlace = (a: Gap, b: Gap): number => a.from - b.from || a.to - b.to;

function gapsIn(line: Line, messageAt: number): Gap[] {
  if (line.level === "warn" || line.level === "error") {
    const toCaller = readKnownFailure(line).isForAnyCaller;
    const { wording } = wordingOf(line, messageAt, [], expectedSystem(line, undefined));
    return gapsInFailure(line, messageAt, { toCaller, toOtherFields: hasAllErrorsRead(line, wording) });
  }
  const sounds = line.level === "info" && soundsFailedAtInfo(line.message);
  const isSearched = !isRoutine(line) && (line.format !== "klog" || readErrors(line).length > 0);
  return sounds || isSearched ? [] : gapsInRoutine(line, messageAt);
}

/** Where the text is in the raw line, if at most one envelope comes before it and nothing after. */
function textAtIn(raw: string, { text, wrapped }: Line): number | undefined {
  const outer = new Line();
  outer.reset(raw);
  if (wrapped) unwrap(outer);
  // Consul indents its lines on standard output.
  return outer.text.trimStart() === text && raw.endsWith(text) ? raw.length - text.length : undefined;
}

function messageAtIn({ text, message, json, format }: Line): number | undefined {
  if (json === "") {
    // logrus leaves the closing quote out of its message.
    const end = text.length - Number(format === "logrus" && text.endsWith('"'));
    return text.endsWith(message, end) ? end - message.length : undefined;
  }
  const at = text.indexOf(`${message}"`, text.indexOf(format === "zap" ? '"msg":"' : '"@message":"'));
  return json === text && at > 0 && /^[^"\\ ][^"\\]*$/.test(message) ? at : undefined;
}

function sourceOf(raw: string, gaps: Gap[]): string {
  const parts = gaps.map(({ from, fits }, n) => literally(raw.slice(gaps[n - 1]?.to ?? 0, from)) + fits);
  return parts.join("") + literally(raw.slice(gaps.at(-1)?.to ?? 0));
}

/** `ending` is the line's own. Undefined if the line is too unusual to stand for others. */
export function draftOf(borrowed: string, ending: string): Draft | undefined {
  if (borrowed.length > LONGEST_QUOTE) return undefined;
  const raw = detach(borrowed);
  const example = new Line();
  example.reset(raw, true);
  readLine(example);
  const { level, partial, format } = example;
  if (format === undefined || level === undefined || level === "fatal" || partial || opensBlock(example))
    return undefined;
  const [textAt, inText] = [textAtIn(raw, example), messageAtIn(example)];
  if (textAt === undefined || inText === undefined) return undefined;
  const stamp = stampFormOf(raw, example.stamp, textAt + (format === "logrus" ? LOGRUS_TIME.length : 0));
  const wrapperStamp = stampFormOf(raw, example.wrapperStamp, 0);
  if (!stamp || (!wrapperStamp && example.wrapperStamp.clock !== "none")) return undefined;

  const inside = gapsIn(example, inText).sort(byPlace);
  const { wording, isConstant, conditions } = wordingOf(example, inText, inside, expectedSystem(example, undefined));
  const digits = [...stamp.gaps, ...(wrapperStamp?.gaps ?? []), ...digitsIn(raw.slice(0, textAt + inText), PROCESS_ID)];
  const gaps = [...digits, ...shifted([...inside, ...conditions], textAt)].sort(byPlace);
  let opening = raw + ending;
  for (const { from, to } of digits) opening = opening.slice(0, from) + ANY.repeat(to - from) + opening.slice(to);
  if (inside[0]) opening = opening.slice(0, textAt + inside[0].from);
  const source = sourceOf(raw, gaps) + ending;
  return { source, opening, example, textAt, messageAt: textAt + inText, stamp, wrapperStamp, wording, isConstant };
}
