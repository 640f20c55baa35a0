import { createHash } from "node:crypto";
import { getOrAdd } from "../../pipelines/collections.js";
import type { Slice } from "../../pipelines/live/checkpoint.js";
import type { ScopeView } from "../../pipelines/live/scope.js";
import { History } from "../../pipelines/state/history.js";
import { LOG_LOOKUPS, writerRows } from "../derived/logs.js";
import type { ClusterFacts } from "../derived/table.js";
import { factsOf, rowsOf, scoped, TABLES } from "../derived/write.js";
import { toJson, type Columns, type Database } from "../store/database.js";

/** These describe the present, so none of their rows is ever final. */
const SNAPSHOTS = new Set(["clusters", "nodes"]);
/** In these, a later event shows how an earlier one turned out. */
const HINDSIGHT = new Set(["elections", "configurations"]);

const digestOf = (rows: object[]): string => createHash("sha1").update(JSON.stringify(rows)).digest("hex");
const EMPTY = digestOf([]);

type Part = "final" | "provisional" | "whole";

/** The final part's rows come first among the whole's. A span is final only once it has left the engine's history. */
function factsIn(view: ScopeView, nameOf: (cluster: string) => string): Record<Part, ClusterFacts[]> {
  const { absorbed, pending, directory, states } = view;
  function facts(slices: Slice[], spans: ScopeView["retired"]): ClusterFacts[] {
    const histories = new Map<string, History>();
    for (const [cluster, { reigns, leaderless }] of spans)
      histories.set(cluster, Object.assign(new History(), { reigns, leaderless }));
    for (const { cluster, record } of slices.flatMap(({ records }) => records))
      getOrAdd(histories, cluster, () => new History()).records.push(record);
    const observations = slices.flatMap((slice) => slice.observations);
    const all = factsOf(directory.clusters, states, histories, observations);
    for (const { summary } of all) summary.name = nameOf(summary.name);
    return all;
  }
  return {
    final: facts([absorbed], view.retired),
    provisional: facts([pending], view.histories),
    whole: facts([absorbed, pending], view.histories),
  };
}

/** Writes a scope's views into the tables that a load fills, touching only those that have changed. */
export class ViewTables {
  /** By scope and table, a digest of the provisional rows that it holds. */
  private readonly digests = new Map<string, Map<string, string>>();

  constructor(private readonly database: Database) {}

  /** After a rollback. */
  reset(): void {
    this.digests.clear();
  }

  async write(scope: string, view: ScopeView, nameOf: (cluster: string) => string): Promise<void> {
    const writers = writerRows({ directory: view.directory, inputs: [...view.clocks.keys()] }).map(
      (row: { cluster?: string }) => ({ ...row, cluster: row.cluster && nameOf(row.cluster) }),
    );
    await this.replace(scope, "derived.writers", LOG_LOOKUPS.writers, writers);
    const { final, provisional, whole } = factsIn(view, nameOf);
    for (const [name, table] of Object.entries(TABLES)) {
      const parts = whole.map((facts, n) => {
        if (SNAPSHOTS.has(name)) return { settled: [], recent: rowsOf(table, facts) };
        const settled = rowsOf(table, final[n]!);
        if (!HINDSIGHT.has(name)) return { settled, recent: rowsOf(table, provisional[n]!) };
        const recent = rowsOf(table, facts);
        return { settled: recent.splice(0, settled.length), recent };
      });
      const [settled, recent] = [parts.flatMap((part) => part.settled), parts.flatMap((part) => part.recent)];
      if (name === "configurations") await this.supersede(scope, [...settled, ...recent]);
      await this.database.insert(`derived.${name}`, scoped(table.columns), settled);
      await this.replace(scope, `recent.${name}`, table.columns, recent);
    }
  }

  async clear(scope: string): Promise<void> {
    const tables = Object.keys(TABLES).flatMap((name) => [`derived.${name}`, `recent.${name}`]);
    for (const table of [...tables, "derived.writers", "derived.shifts"])
      await this.database.deleteWhere(table, "scope", [scope]);
    this.digests.set(scope, new Map(tables.map((table) => [table, EMPTY])));
  }

  private async supersede(scope: string, configurations: object[]): Promise<void> {
    if (configurations.length === 0) return;
    await this.database.run(
      `UPDATE derived.configurations old SET latest = false
       FROM (SELECT DISTINCT unnest(from_json($2, '[{"cluster":"VARCHAR","node":"VARCHAR"}]'), recursive := true)) newer
       WHERE old.latest AND old.scope = $1 AND old.cluster = newer.cluster AND old.node IS NOT DISTINCT FROM newer.node`,
      [scope, toJson(configurations)],
    );
  }

  private async replace(scope: string, table: string, columns: Columns, rows: object[]): Promise<void> {
    const digests = getOrAdd(this.digests, scope, () => new Map<string, string>());
    const digest = digestOf(rows);
    if (digests.get(table) === digest) return;
    if (digests.get(table) !== EMPTY) await this.database.deleteWhere(table, "scope", [scope]);
    await this.database.insert(table, scoped(columns), rows);
    digests.set(table, digest);
  }
}
