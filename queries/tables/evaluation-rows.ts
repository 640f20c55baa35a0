import { outlineCluster } from "../../pipelines/diagnosis/clusters.js";
import type { ClusterReport } from "../../pipelines/diagnosis/report.js";
import type { Evaluation } from "../../pipelines/live/evaluation.js";
import type { Slice } from "../../pipelines/live/final-state.js";
import { isIndependent } from "../../pipelines/live/order.js";
import { History } from "../../pipelines/state/history.js";
import { getOrAdd, groupBy, once } from "../../support/collections.js";
import { maskSecretsIn } from "../../support/secrets.js";
import { writerRows } from "./logs.js";
import { STREAMED_TABLES } from "./streamed.js";
import type { ClusterFacts } from "./table.js";
import { rowsOf, TABLES } from "./write.js";

/** These describe the present, so none of their rows is ever final. */
const SNAPSHOTS = new Set(["clusters", "nodes"]);
/** In these, a later event shows how an earlier one turned out. */
const HINDSIGHT = new Set(["elections", "configurations"]);

type ServiceRow = { cluster: string } & ClusterReport["services"][number];

type Part = "final" | "pending" | "whole" | "added" | "present";

/** How much of an evaluation's rows a reader has been given. */
export interface RowsGiven {
  pending: Slice;
  observations: number;
  records: number;
  directory: object;
}

/** The rows that an evaluation gives each table. */
export class EvaluationRows {
  private readonly facts = new Map<Part, ClusterFacts[]>();

  constructor(
    private readonly evaluation: Evaluation,
    private readonly nameOf: (cluster: string) => string,
    private readonly before?: RowsGiven,
  ) {}

  get given(): RowsGiven {
    const { pending, directory } = this.evaluation;
    return { pending, directory, observations: pending.observations.length, records: pending.records.length };
  }

  /** Those that have just become final. */
  final(name: string): object[] {
    if (SNAPSHOTS.has(name) || this.evaluation.finalized.observations.length === 0) return [];
    const final = this.rows(name, "final");
    if (!HINDSIGHT.has(name) || final.every(({ length }) => length === 0)) return this.stored(final);
    return this.stored(this.rows(name, "whole").map((rows, n) => rows.slice(0, final[n]!.length)));
  }

  /** Those that replace the pending rows given before. */
  pending(name: string): object[] {
    if (!HINDSIGHT.has(name)) return this.stored(this.rows(name, SNAPSHOTS.has(name) ? "present" : "pending"));
    const final = this.rows(name, "final");
    return this.stored(this.rows(name, "whole").map((rows, n) => rows.slice(final[n]!.length)));
  }

  /** In place of `pending`, where the rows given before still stand. */
  added(name: string): object[] | undefined {
    if (this.before?.pending !== this.evaluation.pending) return undefined;
    if (STREAMED_TABLES.has(name)) return this.stored(this.rows(name, "added"));
    return this.addsOnlyRoutine() ? [] : undefined;
  }

  services(): ServiceRow[] {
    return this.evaluation
      .clusters()
      .flatMap(({ name, services }) => services.map((each) => ({ cluster: this.nameOf(name), ...each })));
  }

  /** In place of `services`, where the other rows given before still stand. */
  changedServices(): ServiceRow[] | undefined {
    if (this.before?.pending !== this.evaluation.pending) return undefined;
    const rows = new Map<string, ServiceRow>();
    for (const { cluster, record } of this.slicesOf("added").flatMap(({ records }) => records)) {
      if (record.type !== "registration" || record.what !== "service") continue;
      const { id, node } = record;
      const state = this.evaluation.states.get(cluster);
      // A service without a node has a row only while no node has it.
      if (node === null || state?.services.has(id)) return undefined;
      const registered = state?.nodes.get(node)?.services.get(id)?.registered;
      if (registered === undefined) continue;
      rows.set(`${cluster}\n${node}\n${id}`, { cluster: this.nameOf(cluster), id, node, registered });
    }
    return maskSecretsIn([...rows.values()]);
  }

  /** Undefined if they are those given before. */
  writers(): object[] | undefined {
    const { directory, clocks } = this.evaluation;
    if (directory === this.before?.directory) return undefined;
    // Lines of no known cluster go by their scope, which claims no name.
    const known = new Set(directory.clusters.map(({ name }) => name));
    return writerRows({ directory, inputs: [...clocks.keys()] }).map((row: { cluster?: string }) => ({
      ...row,
      cluster: row.cluster && known.has(row.cluster) ? this.nameOf(row.cluster) : row.cluster,
    }));
  }

  /** Only streamed tables show that. */
  private readonly addsOnlyRoutine = once(() =>
    this.slicesOf("added").every(
      ({ observations, records }) =>
        observations.every(isIndependent) && records.every(({ record }) => record.type === "registration"),
    ),
  );

  private stored(rows: { file?: string; line?: number }[][]): object[] {
    const { excerpted } = this.evaluation;
    const all = rows.flat();
    return excerpted.size === 0 ? all : all.filter(({ file = "", line }) => !line || line > (excerpted.get(file) ?? 0));
  }

  /** For each cluster. The final part's rows come first among the whole's. */
  private rows(name: string, part: Part): object[][] {
    return getOrAdd(this.facts, part, () => this.factsIn(part)).map((facts) => rowsOf(TABLES[name]!, facts));
  }

  private slicesOf(part: Part): Slice[] {
    const { finalized, pending } = this.evaluation;
    if (part !== "added")
      return { final: [finalized], pending: [pending], whole: [finalized, pending], present: [] }[part];
    const { observations, records } = this.before ?? {};
    return [{ observations: pending.observations.slice(observations), records: pending.records.slice(records) }];
  }

  private factsIn(part: Part): ClusterFacts[] {
    const { finalized, directory, states } = this.evaluation;
    const slices = this.slicesOf(part);
    const spans = part === "final" ? finalized.spans : this.evaluation.histories();
    const records = groupBy(
      slices.flatMap((slice) => slice.records),
      ({ cluster }) => cluster,
    );
    const observations = groupBy(
      slices.flatMap((slice) => slice.observations),
      ({ cluster }) => cluster,
    );
    return directory.clusters.map((identity) => {
      const { name } = identity;
      const { reigns = [], leaderless = [] } = spans.get(name) ?? {};
      const own = records.get(name)?.map(({ record }) => record) ?? [];
      const history = Object.assign(new History(), { reigns, leaderless, records: own });
      // Only the snapshots read more of it than the name, and no table reads its nodes or services.
      const summary = maskSecretsIn(outlineCluster(identity, part === "present" ? states.get(name) : undefined));
      const named = { ...summary, name: this.nameOf(name), nodes: [], leaders: [], services: [] };
      return { identity, state: states.get(name), history, summary: named, observations: observations.get(name) ?? [] };
    });
  }
}
