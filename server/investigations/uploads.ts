import { randomUUID } from "node:crypto";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Upload } from "../../dashboards/html/data.js";
import { makeTemporaryFolder, removeAbandonedFolders } from "../../support/temporary-folders.js";
import { Investigation } from "./investigation.js";
import { UPLOAD_LIMITS, type UploadJob } from "./job.js";
import { readUpload } from "./reader.js";

export interface UploadRequest extends Omit<UploadJob, "body" | "files" | "store" | "limits"> {
  saveBody: (file: string) => Promise<void>;
  /** Aborted when nobody waits for the answer any more. */
  signal: AbortSignal;
}

interface Entry {
  upload: Upload;
  investigation: Investigation;
  folder: string;
}

const erase = (path: string): Promise<void> => rm(path, { recursive: true, force: true });

/** Each is an investigation in a temporary folder, until it is deleted or the server stops. */
export class Uploads {
  private readonly entries = new Map<string, Entry>();
  private readonly stopping = new AbortController();
  private adding: Promise<Upload> | undefined;

  constructor() {
    // Those of a server that was killed may hold credentials that were not yet masked.
    removeAbandonedFolders();
  }

  get isBusy(): boolean {
    return this.adding !== undefined;
  }

  /** Newest first. */
  list(): Upload[] {
    return [...this.entries.values()].map(({ upload }) => upload).reverse();
  }

  find(id: string): Entry | undefined {
    return this.entries.get(id);
  }

  /** Not while it is busy. */
  add(request: UploadRequest): Promise<Upload> {
    this.adding = this.read(request).finally(() => (this.adding = undefined));
    return this.adding;
  }

  async remove(id: string): Promise<void> {
    const entry = this.entries.get(id);
    if (!entry) return;
    this.entries.delete(id);
    try {
      await entry.investigation.close();
    } finally {
      await erase(entry.folder);
    }
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.adding?.catch(() => undefined);
    await Promise.all([...this.entries.keys()].map((id) => this.remove(id)));
  }

  private async read({ saveBody, signal, ...described }: UploadRequest): Promise<Upload> {
    const folder = makeTemporaryFolder();
    const job = {
      ...described,
      body: join(folder, "body"),
      files: join(folder, "files"),
      store: join(folder, "store"),
      limits: UPLOAD_LIMITS,
    };
    try {
      await mkdir(job.files);
      await saveBody(job.body);
      const { name, input, diagnosis } = await readUpload(job, AbortSignal.any([signal, this.stopping.signal]));
      // Only the store has had its credentials masked.
      await Promise.all([erase(job.body), erase(job.files)]);
      const upload = {
        id: randomUUID(),
        name,
        createdAt: new Date().toISOString(),
        lines: input.lines,
        verdict: diagnosis.verdict,
      };
      this.entries.set(upload.id, { upload, folder, investigation: await Investigation.open(job.store, diagnosis) });
      return upload;
    } catch (error) {
      await erase(folder);
      throw error;
    }
  }
}
