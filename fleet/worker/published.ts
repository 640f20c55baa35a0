import { encodeChange, type OutputTable, type OutputRow } from "../changes.js";
import type { OutgoingRecord } from "../client/client.js";
import { digestOf } from "../../support/digest.js";
import { getOrAdd } from "../../support/collections.js";

/** What tells a table's rows apart. A row of any other table is known by all that it says. */
const KEYS: Partial<Record<OutputTable, string[]>> = {
  events: ["file", "line", "type"],
  clusters: ["name"],
  nodes: ["cluster", "name"],
  services: ["cluster", "node", "id"],
  sources: ["file"],
  writers: ["file", "writer"],
};

export type Unsent = Pick<OutgoingRecord, "key" | "value"> & { table: OutputTable };

/** By table, the IDs of the rows that may yet change, each with a digest of what was published. Null takes one out. */
export type SavedPublished = [table: OutputTable, rows: [id: string, digest: string | null][]][];

/** Turns one scope's evaluations into the changes that bring a reader's tables up to date. */
export class Published {
  private readonly open = new Map<OutputTable, Map<string, string>>();
  /** How `open` has changed since it was last saved. */
  private changes = new Map<OutputTable, SavedPublished[number][1]>();
  private readonly unsent: Unsent[] = [];

  constructor(private readonly scope: string) {}

  restore(saved: SavedPublished): void {
    for (const [table, rows] of saved) for (const [id, digest] of rows) this.note(table, id, digest);
    this.changes.clear();
  }

  /** Publishes these rows for the last time. */
  finalize(table: OutputTable, rows: OutputRow[]): void {
    for (const id of this.publish(table, rows)) this.note(table, id, null);
  }

  /** These are now all the table's open rows, but for those whose keys are in `staying`. */
  replace(table: OutputTable, rows: OutputRow[], staying: OutputRow[] = []): void {
    const present = this.publish(table, rows);
    for (const row of staying) present.add(this.idOf(table, row, ""));
    for (const id of this.openIn(table).keys()) {
      if (present.has(id)) continue;
      this.send(table, id, null);
      this.note(table, id, null);
    }
  }

  add(table: OutputTable, rows: OutputRow[]): void {
    this.publish(table, rows, this.openIn(table));
  }

  /** Each takes the place of the open row with its key, if there is one. */
  set(table: OutputTable, rows: OutputRow[]): void {
    this.publish(table, rows);
  }

  /** Leaves a table's open rows as they are for good. */
  freeze(table: OutputTable): void {
    for (const id of this.openIn(table).keys()) this.note(table, id, null);
  }

  removeAll(): void {
    for (const table of this.open.keys()) this.replace(table, []);
  }

  send(table: OutputTable, id: string, json: string | null): void {
    this.unsent.push({ table, ...encodeChange({ table, id, scope: this.scope }, json) });
  }

  take(): Unsent[] {
    return this.unsent.splice(0);
  }

  save(): SavedPublished {
    return [...this.open].flatMap(([table, rows]) => (rows.size > 0 ? [[table, [...rows]]] : []));
  }

  /** Since the last call. Restored after what was saved before, they give what `save` does. */
  takeChanges(): SavedPublished {
    const { changes } = this;
    this.changes = new Map();
    return [...changes];
  }

  private note(table: OutputTable, id: string, digest: string | null): void {
    if (digest === null) this.openIn(table).delete(id);
    else this.openIn(table).set(id, digest);
    getOrAdd(this.changes, table, () => []).push([id, digest]);
  }

  private openIn(table: OutputTable): Map<string, string> {
    return getOrAdd(this.open, table, () => new Map<string, string>());
  }

  private idOf(table: OutputTable, row: OutputRow, json: string): string {
    const key = KEYS[table]?.map((name) => row[name]);
    return digestOf(`${table} ${this.scope} ${key ? JSON.stringify(key) : json}`);
  }

  /** Sends those that readers do not have, and returns the IDs of all. None gets one that is `taken`. */
  private publish(table: OutputTable, rows: OutputRow[], taken?: Map<string, string>): Set<string> {
    const ids = new Set<string>();
    const open = this.openIn(table);
    for (const row of rows) {
      const json = JSON.stringify(row);
      let id = this.idOf(table, row, json);
      // One line can say the same thing twice.
      while (ids.has(id) || taken?.has(id)) id = digestOf(id);
      ids.add(id);
      const digest = KEYS[table] ? digestOf(json) : "";
      if (open.get(id) === digest) continue;
      this.send(table, id, json);
      this.note(table, id, digest);
    }
    return ids;
  }
}
