import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export function readFiles(folder) {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    paths.sort().map((path) => [`logs/${path.slice(folder.length + 1)}`, readFileSync(path, "utf8")]),
  );
}

function casesIn(folder) {
  if (!existsSync(join(folder, "expected.json"))) {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? casesIn(join(folder, entry.name)) : [],
    );
  }
  const expected = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"));
  return [
    {
      name: folder.split("/").at(-1),
      folder: resolve(folder, "logs"),
      files: readFiles(join(folder, "logs")),
      expected,
    },
  ];
}

/** Recordings of real servers, each with its right answer. QUORUMSCOPE_CASES names another folder of them. */
export const cases = casesIn(process.env.QUORUMSCOPE_CASES ?? "test/fixtures/recorded");

/** What must not change when the same logs are presented differently. */
export function diagnosisOf({ incidents }) {
  return incidents.map(({ kind, subjects }) => `${kind} ${subjects.join()}`.trim()).sort();
}
