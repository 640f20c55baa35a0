// What the checkpoints topic holds of one scope, by kind:
//   scope       its sources and incidents, at each commit
//   engine      its engine as of some earlier commit. The lines since then are in the archive.
//   rows        which rows readers have that may yet change, as of some earlier commit
//   journal-N   how each commit since has changed that
//   earlier-N   older engines, from which late lines are replayed
//   excerpt     the lines that another build needs
import { deflateSync, inflateSync } from "node:zlib";
import type { Checkpoint, CheckpointInfo } from "../../pipelines/live/checkpoints.js";
import { decodeExcerpt, encodeExcerpt, type Excerpt } from "../../pipelines/live/excerpt.js";
import type { Published, SavedPublished } from "./published.js";

export const SCOPE_DOCUMENT = /^(?<kind>scope|engine|rows|excerpt|(?:journal|earlier)-\d+)\/(?<scope>.*)$/s;

const earlier = ({ number }: CheckpointInfo): string => `earlier-${number}`;
const journal = (n: number): string => `journal-${n}`;

export function checkpointDocument({ info, state }: Checkpoint): string {
  return JSON.stringify({ info, state: deflateSync(state, { level: 1 }).toString("base64") });
}

export function readRows(documents: ReadonlyMap<string, string>): SavedPublished {
  const texts = [documents.get("rows") ?? "[]"];
  for (let n = 0; documents.has(journal(n)); n++) texts.push(documents.get(journal(n))!);
  return texts.flatMap((text) => JSON.parse(text) as SavedPublished);
}

export class ScopeDocuments {
  /** The excerpt and the earlier engines. */
  private readonly kept = new Map<string, string>();
  /** Undefined deletes one. */
  private unsent = new Map<string, string | undefined>();
  private journals = 0;
  /** Once the journals are as long as `rows`, that is saved again, which bounds what a takeover reads. */
  private journalRoom = 0;

  constructor(saved: ReadonlyMap<string, string> = new Map()) {
    for (const [kind, document] of saved) {
      if (kind === "excerpt" || kind.startsWith("earlier-")) this.kept.set(kind, document);
      if (kind.startsWith("journal-")) this.journals++;
    }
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
    return decodeExcerpt(this.kept.get("excerpt"));
  }

  saveExcerpt(excerpt: Excerpt): void {
    this.keep("excerpt", encodeExcerpt(excerpt));
  }

  /** The oldest first. */
  listEarlier(): CheckpointInfo[] {
    const all = [...this.kept].flatMap(([kind, text]) =>
      kind === "excerpt" ? [] : (JSON.parse(text) as Checkpoint).info,
    );
    return all.sort((a, b) => a.number - b.number);
  }

  readEarlier(info: CheckpointInfo): Checkpoint | undefined {
    const document = this.kept.get(earlier(info));
    if (!document) return undefined;
    return { info, state: inflateSync(Buffer.from((JSON.parse(document) as Checkpoint).state, "base64")).toString() };
  }

  saveEarlier(info: CheckpointInfo, packed: string): void {
    this.keep(earlier(info), packed);
  }

  /** What has changed, with `scope` as given. Without one, the scope has gone, and its excerpt goes too. */
  take(scope: string | undefined, checkpoints: CheckpointInfo[]): Map<string, string | undefined> {
    const wanted = new Set(scope === undefined ? [] : ["excerpt", ...checkpoints.map(earlier)]);
    for (const kind of this.kept.keys())
      if (!wanted.has(kind) && this.kept.delete(kind)) this.unsent.set(kind, undefined);
    const { unsent } = this;
    this.unsent = new Map();
    return unsent.set("scope", scope);
  }

  private keep(kind: string, document: string): void {
    this.kept.set(kind, document);
    this.unsent.set(kind, document);
  }
}
