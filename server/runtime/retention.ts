import { scopeOf, scopeOwner } from "../../pipelines/live/incident-records.js";
import type { StoredSource } from "../../queries/store/sources.js";
import { groupBy, unique } from "../../support/collections.js";
import { DAY } from "../../support/durations.js";
import type { Parts } from "./pipeline.js";
import { storedSourceKey } from "./stored-scope.js";

/** Within a turn at the store. */
export async function applyRetention(parts: Parts): Promise<void> {
  const { context, writer, readModel } = parts;
  const { store, logger, counters } = context;
  const { state } = writer;
  const now = context.clock();
  const incidentsBefore = now - context.configuration.retention.incidentDays * DAY;
  const { lines, spent, shortened } = await writer.commit(async () => {
    await removeEmptyScopes(parts, now);
    await store.expireRecords({ requests: state.requests.prune(now), incidents: incidentsBefore });
    // A replay needs its lines to stay.
    const isReplaying = [...state.scopes.values()].some(({ replay }) => replay);
    return isReplaying ? { lines: 0, spent: [], shortened: [] } : expireLines(parts, now);
  });
  state.incidentTable.prune(incidentsBefore);
  readModel.showSources(shortened);
  for (const source of spent) readModel.hideSource(source);
  await writer.guard(async () => {
    await store.reclaim();
    counters.storeBytes = await store.usedBytes();
  });
  if (lines > 0) logger.info({ lines, storeBytes: counters.storeBytes }, "old lines have expired");
}

async function expireLines(
  parts: Parts,
  now: number,
): Promise<{ lines: number; shortened: StoredSource[]; spent: StoredSource[] }> {
  const { store, configuration } = parts.context;
  const { state } = parts.writer;
  let lines = 0;
  const shortened = [...(await store.linesToExpire(configuration.retention, now))].map(([id, last]) => {
    const source = state.sources.get(id)!;
    lines += last - source.expired;
    return Object.assign(source, { expired: last });
  });
  await store.saveSources(shortened);
  // A restore must never need a line that is gone.
  for (const scope of unique(shortened.map(scopeOf)).map((name) => state.scope(name))) {
    scope.runner.dropUnusableCheckpoints();
    await store.checkpoints.keepOnly(scope.name, scope.runner.checkpoints);
    scope.evaluate(now, { thorough: true });
    await scope.saveIfDue(now, { checkpoint: scope.runner.checkpoints.length === 0 });
  }
  const spent = spentSources(parts, now - configuration.retention.lineDays * DAY);
  for (const source of spent) state.removeSource(source);
  await store.expireLines(shortened);
  await store.removeSources(spent);
  return { lines, spent, shortened };
}

/** Nothing of them is stored, no input would resume them, and their scope can do without them. */
function spentSources({ writer: { state }, readModel }: Parts, before: number): StoredSource[] {
  const empty = [...state.sources.values()].filter(
    ({ file, expired, lines, arrivedAt = 0, position }) =>
      expired >= lines && arrivedAt < before && (position === undefined || readModel.lost.has(file)),
  );
  return [...groupBy(empty, scopeOf)].flatMap(([name, own]) => {
    const needed = state.scope(name).runner.needed(own.map(storedSourceKey));
    return own.filter((source) => !needed.has(storedSourceKey(source)));
  });
}

/** Since their last source went, the pipeline has closed their incidents and told the pager. */
async function removeEmptyScopes({ context, writer: { state } }: Parts, now: number): Promise<void> {
  const { scopes, incidentTable } = state;
  for (const [name, { runner }] of scopes) {
    if (runner.sources.size > 0 || runner.replay || (runner.scope.sources.byKey.size > 0 && !runner.fault)) continue;
    scopes.delete(name);
    await context.store.clearScope(name);
  }
  const owners = new Set([...scopes.keys()].map(scopeOwner));
  for (const owner of incidentTable.owners) {
    if (!owner.startsWith(scopeOwner("")) || owners.has(owner)) continue;
    incidentTable.closeKept(owner, now, () => "gone");
    incidentTable.replace(owner, [], now, () => true);
  }
}
