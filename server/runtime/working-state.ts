import { isDeepStrictEqual } from "node:util";
import type { SourceOverride } from "../../ingest/input.js";
import { Pager } from "../../alerts/pager.js";
import { getOrAdd, groupBy } from "../../support/collections.js";
import type { LineBatch } from "../../ingest/sources/live/line-sink.js";
import { ruleOwner, scopeOf } from "../../pipelines/live/incident-records.js";
import { IncidentTable } from "../../pipelines/live/incident-table.js";
import { rulesInForce } from "./losses.js";
import { ClusterNames } from "../../pipelines/live/names.js";
import type { Context } from "./context.js";
import { RecentRequests } from "../../ingest/sources/live/requests.js";
import type { ScopedCluster } from "../../pipelines/live/status.js";
import { Resends } from "./resends.js";
import { storedSourceKey, StoredScope } from "./stored-scope.js";
import type { StoredSource } from "../../queries/store/sources.js";
import type { CommittedState } from "../../queries/live/store.js";

/** Without the keys that have no value, which storing would drop. */
const tidy = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value)) as Value;

/** All that the runner holds in memory. It runs ahead of the store in a transaction, so a failure discards it. */
export class WorkingState {
  readonly scopes = new Map<string, StoredScope>();
  readonly sources = new Map<number, StoredSource>();
  readonly requests: RecentRequests;
  readonly resends: Resends;
  readonly incidentTable: IncidentTable;
  readonly pager: Pager;
  /** The live sources of each name: one for each scope that it has written to. */
  private readonly streams = new Map<string, StoredSource[]>();
  private readonly names = new ClusterNames();
  private lastId = 0;

  constructor(
    private readonly context: Context,
    { sources, requests, incidents, alerts }: CommittedState,
  ) {
    this.requests = new RecentRequests(context.limits.retryWindowSeconds * 1000, requests);
    this.resends = new Resends(context.store);
    this.incidentTable = new IncidentTable(incidents);
    this.pager = new Pager(context.configuration.alerts, alerts, context.publicUrl);
    for (const source of sources) this.register(source);
  }

  /** In a transaction: brings every scope up to its last stored line, under the present configuration. */
  async restore(now: number): Promise<void> {
    const { store, configuration } = this.context;
    const checkpoints = await store.prepare(configuration.settings.messages ?? []);
    // A checkpoint may still hold a source that has gone, whose ID must not be given to another.
    for (const { positions } of [...checkpoints.values()].flat())
      for (const key of Object.keys(positions)) this.lastId = Math.max(this.lastId, Number(key));
    for (const [name, sources] of groupBy(this.sources.values(), scopeOf)) {
      const changed = sources.filter((source) => this.updateOverride(source));
      await store.saveSources(changed);
      const scope = this.scope(name);
      for (const source of sources) scope.runner.sources.set(storedSourceKey(source), source);
      await scope.restore(changed.length > 0 ? [] : (checkpoints.get(name) ?? []), now);
    }
    await store.noteRebuilding(this.isRebuilding);
    const rules = rulesInForce(configuration.alerts).map(({ name }) => ruleOwner(name));
    for (const owner of this.incidentTable.owners)
      if (owner.startsWith(ruleOwner("")) && !rules.includes(owner))
        this.incidentTable.replace(owner, [], now, () => true);
    await store.saveIncidents(this.incidentTable.takeChanges());
  }

  /** It costs as much as the scopes are large. */
  readonly clusters = (): ScopedCluster[] => [...this.scopes.values()].flatMap((scope) => scope.clusters());

  get isRebuilding(): boolean {
    return [...this.scopes.values()].some(({ runner }) => runner.isProvisional);
  }

  scope(name: string): StoredScope {
    return getOrAdd(this.scopes, name, () => new StoredScope(name, this.context, this.incidentTable, this.names));
  }

  named(name: string): StoredSource[] {
    return this.streams.get(name) ?? [];
  }

  /** What a shipper declares outranks the configuration. */
  overrideOf({ source, scope, node }: Pick<LineBatch, "source" | "scope" | "node">): SourceOverride {
    const override = { ...this.context.configuration.overrideFor(source), ...tidy({ scope, node }) };
    return tidy({ ...override, scope: override.scope === "default" ? undefined : override.scope });
  }

  find(name: string, scope: string): StoredSource | undefined {
    return this.named(name).find((source) => scopeOf(source) === scope);
  }

  addSource({ source: file, scope, node }: LineBatch, override: SourceOverride): StoredSource {
    const declared = tidy({ scope, node });
    const source = { id: this.lastId + 1, file, origin: "live", override, declared, lines: 0, expired: 0, head: "" };
    this.register(source);
    this.scope(scopeOf(source)).runner.sources.set(storedSourceKey(source), source);
    return source;
  }

  removeSource(source: StoredSource): void {
    const others = this.named(source.file).filter((other) => other !== source);
    if (others.length > 0) this.streams.set(source.file, others);
    else this.streams.delete(source.file);
    this.sources.delete(source.id);
    this.scope(scopeOf(source)).runner.remove(storedSourceKey(source));
  }

  private register(source: StoredSource): void {
    this.sources.set(source.id, source);
    this.lastId = Math.max(this.lastId, source.id);
    if (source.declared) getOrAdd(this.streams, source.file, () => []).push(source);
  }

  /** Stored lines stay in their scope. Returns whether anything else about the source is now configured otherwise. */
  private updateOverride(source: StoredSource): boolean {
    if (!source.declared) return false;
    const override = tidy({
      ...this.overrideOf({ source: source.file, ...source.declared }),
      scope: source.override.scope,
    });
    if (isDeepStrictEqual(override, source.override)) return false;
    source.override = override;
    return true;
  }
}
