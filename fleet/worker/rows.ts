// The rows that a worker publishes for an evaluation.
import type { Evaluation } from "../../pipelines/live/evaluation.js";
import { EvaluationRows, type RowsGiven } from "../../queries/tables/evaluation-rows.js";
import { TABLES } from "../../queries/tables/write.js";
import type { OutputTable, OutputRow } from "../changes.js";
import { FLEET_COLUMNS } from "../schema.js";
import type { Published } from "./published.js";

const NAMES = Object.keys(TABLES) as OutputTable[];

/** Every column and no other field, in one order, so that equal rows read alike. */
function whole(table: string, rows: object[]): OutputRow[] {
  const columns = Object.keys(FLEET_COLUMNS[table]!);
  return (rows as OutputRow[]).map((row) => {
    const all: OutputRow = {};
    for (const column of columns) all[column] = row[column] ?? null;
    return all;
  });
}

export class ScopeRows {
  private given: RowsGiven | undefined;

  constructor(
    private readonly published: Published,
    private readonly nameOf: (cluster: string) => string,
  ) {}

  publishFinal(evaluation: Evaluation): void {
    if (evaluation.finalized.observations.length === 0) return;
    const rows = new EvaluationRows(evaluation, this.nameOf);
    for (const table of NAMES) this.published.finalize(table, whole(table, rows.final(table)));
  }

  /** `forgotten` names the `writers` rows that the archive still needs, of sources that the engine has let go. */
  publishPending(evaluation: Evaluation, firstWriter: (file: string) => number, forgotten: () => OutputRow[]): void {
    const { published, nameOf } = this;
    const rows = new EvaluationRows(evaluation, nameOf, this.given);
    for (const table of NAMES) {
      const added = rows.added(table);
      if (added) published.add(table, whole(table, added));
      else published.replace(table, whole(table, rows.pending(table)));
    }
    const changed = rows.changedServices();
    if (changed) published.set("services", changed);
    else published.replace("services", rows.services());
    const writers = rows.writers();
    const renumbered = (row: OutputRow): OutputRow => ({
      ...row,
      writer: Number(row.writer) + firstWriter(String(row.file)),
    });
    if (writers) published.replace("writers", whole("writers", writers).map(renumbered), forgotten());
    this.given = rows.given;
  }
}
