import { AS_FOR_THE_CAUSE } from "../../../alerts/headline.js";
import { LAST_RESORT } from "../../../pipelines/detectors/advice/last-resort.js";
import { Prose } from "./basics.js";

const LONG_COMMAND = 60;
/** The space after a full stop, outside backticks. */
const BETWEEN_SENTENCES = /(?<=\.) (?=[A-Z])(?=[^`]*(?:`[^`]*`[^`]*)*$)/;

/** A long command that ends it gets a line of its own, which a click selects. */
function Sentence({ text }: { text: string }) {
  const [, words = "", command = ""] = /^([^]*)`([^`]*)`\.$/.exec(text) ?? [];
  if (command.length < LONG_COMMAND) return <Prose text={`${text} `} />;
  return (
    <>
      <Prose text={words} />
      <code class="command">{command}</code>
    </>
  );
}

const sentencesOf = (text: string) =>
  text
    .trim()
    .split(BETWEEN_SENTENCES)
    .map((sentence) => <Sentence text={sentence} />);

/** Steps that can lose data must not read as the next things to do. */
function Part({ title, text }: { title: string; text: string }) {
  const [safe = "", ...drastic] = text.split(LAST_RESORT);
  return (
    <>
      <p>
        <strong>{title}</strong> {sentencesOf(safe)}
      </p>
      {drastic.map((steps) => (
        <div class="notice warning">
          <strong>{LAST_RESORT}</strong>
          <ol>
            {sentencesOf(steps).map((step) => (
              <li>{step}</li>
            ))}
          </ol>
        </div>
      ))}
    </>
  );
}

export function Advice({ title, text }: { title: string; text: string }) {
  return (
    <div class="advice">
      {text.split(AS_FOR_THE_CAUSE).map((part, n) => (
        <Part title={n === 0 ? `${title}.` : AS_FOR_THE_CAUSE} text={part} />
      ))}
    </div>
  );
}
