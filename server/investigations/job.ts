// What passes between a server and the process that reads an upload.
import type { Settings } from "../../pipelines/detectors/settings.js";
import { MINUTE } from "../../support/durations.js";
import type { Findings } from "./load.js";

export interface UploadJob {
  /** The file that holds the request's body. */
  body: string;
  contentType: string;
  /** For a body that is one file, and no form. */
  fileName: string | undefined;
  /** An empty folder, for the files. */
  files: string;
  store: string;
  /** Subjects that are ignored in the live clusters are not in an upload, which may be from anywhere. */
  settings: Pick<Settings, "kinds" | "messages">;
  maskSecrets: boolean | undefined;
  /** The heap may take `megabytes`, and so may the database. */
  limits: { time: number; megabytes: number };
}

export type UploadResult =
  (Findings & { name: string }) | { refusal: string } | { exceeded: "time" | "memory" } | { failure: string };

export const UPLOAD_LIMITS: UploadJob["limits"] = { time: 5 * MINUTE, megabytes: 1024 };
