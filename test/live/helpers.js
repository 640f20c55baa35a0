import { SourceParser } from "../../ingest/parse/parser.ts";

export function push(scope, file, text, arrivedAt, override = {}) {
  scope.sources.push(file, { file, override }, { text, arrivedAt });
}

/** All files' lines by time, each file's in its own order. */
export function inTimeOrder(files) {
  const lines = Object.entries(files).flatMap(([file, text]) => {
    const own = [];
    let newest = 0;
    const parser = new SourceParser(file, undefined, ({ raw, time, clock }) =>
      own.push({ file, raw, time: (newest = Math.max(newest, clock === "none" ? 0 : time)) }),
    );
    parser.pushText(text);
    const first = own.find(({ time }) => time > 0)?.time ?? 0;
    return own.map((line) => ({ ...line, time: line.time || first }));
  });
  return lines.sort((a, b) => a.time - b.time);
}
