// The live path. A line gets here from an input by way of `intake.ts`, which stores it and parses it into events.
// Five times a second, what has come since goes through the stages below.
import type { Changes } from "../../alerts/page-state.js";
import type { Context } from "./context.js";
import { applyLosses } from "./losses.js";
import type { LivePaging } from "./paging.js";
import type { ReadModel } from "./read-model.js";
import type { StoreWriter } from "./store-writer.js";
import type { WorkingState } from "./working-state.js";

/** In one transaction, so that a page is durable exactly if its incident is. */
const STAGES: ((run: Run) => void | Promise<void>)[] = [
  markLostSources,
  evaluateScopes,
  beginReplays,
  saveIncidents,
  decidePages,
];
/** Nobody hears of what is not committed. */
const AFTER_COMMIT = [tellReaders, deliverPages];

/**
 * `paced` lets a costly scope rest. `incidents` covers every acknowledged line, `clusters` also knows every node in
 * them, `views` also makes the SQL views current, and `checkpoint` also leaves nothing to read again.
 */
export type Depth = "paced" | "incidents" | "clusters" | "views" | "checkpoint";

export interface Parts {
  context: Context;
  writer: StoreWriter;
  readModel: ReadModel;
  paging: LivePaging;
}

interface Run extends Parts {
  state: WorkingState;
  depth: Depth;
  now: number;
  withdrawn: string[];
  pages?: Changes;
}

/** Within a turn at the store. `first` joins the transaction. */
export async function runPipeline(parts: Parts, depth: Depth, first?: () => Promise<void>): Promise<void> {
  const { context, writer } = parts;
  const run: Run = { ...parts, state: writer.state, depth, now: context.clock(), withdrawn: [] };
  await writer.commit(async () => {
    await first?.();
    for (const stage of STAGES) await stage(run);
  });
  for (const stage of AFTER_COMMIT) stage(run);
}

function markLostSources({ state, readModel, context, now }: Run): void {
  applyLosses(state, readModel, context.configuration.alerts, now);
}

/** Events become state, and state becomes incidents. */
async function evaluateScopes({ state, depth, now }: Run): Promise<void> {
  const scopes = [...state.scopes.values()].filter(({ pacer }) => depth !== "paced" || pacer.isDue);
  const busy = scopes.filter(({ waitingSince }) => waitingSince !== undefined).length;
  for (const scope of scopes) {
    const rest = scope.pacer.begin();
    scope.evaluate(now, { thorough: depth !== "paced", exact: depth !== "paced" && depth !== "incidents" });
    await scope.saveIfDue(now, {
      atOnce: depth === "views" || depth === "checkpoint",
      checkpoint: depth === "checkpoint",
    });
    rest(Math.max(1, busy));
  }
}

/** For late lines. `replays.ts` then runs them beside this path. */
async function beginReplays({ state, depth, now }: Run): Promise<void> {
  if (depth !== "checkpoint") for (const scope of state.scopes.values()) await scope.beginReplayIfDue(now);
}

async function saveIncidents(run: Run): Promise<void> {
  const changes = run.state.incidentTable.takeChanges();
  await run.context.store.saveIncidents(changes);
  run.withdrawn = changes.deleted;
}

async function decidePages(run: Run): Promise<void> {
  const { state, context } = run;
  run.pages = state.pager.update(state.incidentTable.incidents, context.clock());
  await context.store.saveAlerts(run.pages.rows);
}

function tellReaders({ readModel, state, withdrawn }: Run): void {
  readModel.show(state.incidentTable.incidents, state.clusters, withdrawn);
}

function deliverPages({ paging, pages }: Run): void {
  if (pages) paging.send(pages);
}
