// Reads one upload, in a process of its own, so that a server goes on paging whatever the upload holds.
import { unique } from "../../support/collections.js";
import { causeOf, InputError } from "../../support/errors.js";
import { listOf } from "../../support/words.js";
import type { UploadJob, UploadResult } from "./job.js";
import { loadAndDiagnose } from "./load.js";
import { PASTED, unpackUpload } from "./unpack.js";

/** Tighter than for a user's own files, since the disk is shared with a server. */
const LIMITS = { expansionRatio: 50 };

async function read(job: UploadJob): Promise<UploadResult> {
  // Evidence then names each file as its sender did.
  process.chdir(job.files);
  const paths = unique((await unpackUpload(job)).map((path) => path.split("/")[0] ?? path));
  const name = listOf(
    paths.map((path) => (path === PASTED ? "pasted text" : path)),
    3,
  );
  const { settings, maskSecrets } = job;
  const duckdb = { memory_limit: `${job.limits.megabytes}MB` };
  const findings = await loadAndDiagnose(job.store, paths, { settings, maskSecrets, limits: LIMITS }, duckdb);
  const { lines, unrecognized, events } = findings.input;
  if (lines === 0) throw new InputError(`${name}: there are no lines in it`);
  if (lines === unrecognized && events === 0 && findings.diagnosis.clues.length === 0)
    throw new InputError(
      `${name}: this does not look like a log, since no line has a known format or tells of a failure`,
    );
  return { ...findings, name };
}

function resultOf(error: unknown): UploadResult {
  if (causeOf(error).includes("Out of Memory Error")) return { exceeded: "memory" };
  return error instanceof InputError ? { refusal: error.message } : { failure: String((error as Error).stack) };
}

process.once("disconnect", () => process.exit());
process.once("message", (job: UploadJob) => {
  void read(job)
    .catch(resultOf)
    .then((result) => process.send?.(result));
});
