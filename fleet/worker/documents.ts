// What the checkpoints topic holds of one scope, by kind:
//   scope       its sources and incidents, at each commit
//   engine      its engine as of some earlier commit. The lines since then are in the archive.
//   rows        which rows readers have that may yet change, as of some earlier commit
//   journal-N   how each commit since has changed that
//   earlier-ID  older engines, from which late lines are replayed
//   earlier     what is known about those
//   excerpt     the lines that another build needs
import { deflateSync, inflateSync } from "node:zlib";
import type { Checkpoint, CheckpointInfo } from "../../pipelines/live/checkpoints.js";
import { decodeExcerpt, encodeExcerpt, type Excerpt } from "../../pipelines/live/excerpt.js";
import { digestOf } from "../../support/digest.js";
import type { Published, SavedPublished } from "./published.js";

export const SCOPE_DOCUMENT = /^(?<kind>scope|engine|rows|excerpt|earlier|journal-\d+)\/(?<scope>.*)$/s;

const earlier = (info: CheckpointInfo): string => `earlier-${digestOf(JSON.stringify(info))}`;
const journal = (n: number): string => `journal-${n}`;

export const packEngine = (state: string): string => deflateSync(state, { level: 1 }).toString("base64");

export function readRows(documents: ReadonlyMap<string, string>): SavedPublished {
  const texts = [documents.get("rows") ?? "[]"];
  for (let n = 0; documents.has(journal(n)); n++) texts.push(documents.get(journal(n))!);
  return texts.flatMap((text) => JSON.parse(text) as SavedPublished);
}

export class ScopeDocuments {
  /** Those that the topic has, or is about to. The oldest first. */
  earlier: CheckpointInfo[];
  private excerpt: string | undefined;
  /** Undefined deletes one. */
  private unsent = new Map<string, string | undefined>();
  private journals = 0;
  /** Once the journals are as long as `rows`, that is saved again, which bounds what a takeover reads. */
  private journalRoom = 0;

  constructor(
    private readonly readOnDemand: (kind: string) => Promise<string | undefined>,
    saved: ReadonlyMap<string, string>,
  ) {
    this.earlier = JSON.parse(saved.get("earlier") ?? "[]") as CheckpointInfo[];
    this.excerpt = saved.get("excerpt");
    while (saved.has(journal(this.journals))) this.journals++;
  }

  saveRows(published: Published): void {
    const changes = published.takeChanges();
    const text = changes.length > 0 ? JSON.stringify(changes) : "";
    this.journalRoom -= text.length;
    if (this.journalRoom > 0) {
      if (text) this.unsent.set(journal(this.journals++), text);
      return;
    }
    const rows = published.save();
    const whole = JSON.stringify(rows);
    this.unsent.set("rows", rows.length > 0 ? whole : undefined);
    while (this.journals > 0) this.unsent.set(journal(--this.journals), undefined);
    this.journalRoom = whole.length;
  }

  saveEngine(state: string | undefined): void {
    this.unsent.set("engine", state);
  }

  readExcerpt(): Excerpt {
    return decodeExcerpt(this.excerpt);
  }

  saveExcerpt(excerpt: Excerpt): void {
    this.excerpt = encodeExcerpt(excerpt);
    this.unsent.set("excerpt", this.excerpt);
  }

  async readEarlier(info: CheckpointInfo): Promise<Checkpoint | undefined> {
    const packed = this.unsent.get(earlier(info)) ?? (await this.readOnDemand(earlier(info)));
    return packed === undefined ? undefined : { info, state: inflateSync(Buffer.from(packed, "base64")).toString() };
  }

  saveEarlier(info: CheckpointInfo, packed: string): void {
    this.earlier = [...this.earlier, info];
    this.unsent.set(earlier(info), packed).set("earlier", JSON.stringify(this.earlier));
  }

  /** What has changed, with `scope` as given. Without one, the scope has gone, and its excerpt goes too. */
  take(scope: string | undefined, checkpoints: CheckpointInfo[]): Map<string, string | undefined> {
    const { unsent } = this;
    const kept = scope === undefined ? [] : checkpoints;
    const dropped = this.earlier.filter((info) => !kept.includes(info));
    for (const info of dropped)
      if (!kept.some((each) => earlier(each) === earlier(info))) unsent.set(earlier(info), undefined);
    if (dropped.length > 0) unsent.set("earlier", kept.length > 0 ? JSON.stringify(kept) : undefined);
    if (scope === undefined) unsent.set("excerpt", undefined);
    this.earlier = kept;
    this.unsent = new Map();
    return unsent.set("scope", scope);
  }
}
