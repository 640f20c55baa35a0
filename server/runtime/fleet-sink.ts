import { unique } from "../../support/collections.js";
import type { Incident } from "../../pipelines/diagnosis/report.js";
import { withCertainty } from "../../pipelines/live/incident-records.js";
import type { ReadModel } from "./read-model.js";
import type { Context } from "./context.js";
import type { StoreWriter } from "./store-writer.js";
import type { OutputTable, OutputRow } from "../../fleet/changes.js";
import type { Position } from "../../fleet/client/client.js";
import type { FleetSink, TimedChange } from "../../fleet/follow/consumer.js";
import type { FleetStore } from "../../fleet/follow/store.js";

const IN_PICTURE = new Set(["clusters", "nodes", "services", "leaders", "sources", "writers"]);

/** Puts what workers publish where a server's own lines would put it, so that pages, routes and SQL cover both. */
export class LiveFleetSink implements FleetSink {
  constructor(
    private readonly context: Context,
    private readonly writer: StoreWriter,
    private readonly readModel: ReadModel,
    private readonly store: FleetStore,
  ) {}

  /** Shows what is stored, whether or not a broker answers. */
  start(): Promise<void> {
    const { writer, readModel, store } = this;
    return writer.turn(async (state) => {
      await writer.commit(() => store.attach());
      readModel.setFleet(await store.picture());
      readModel.show(state.incidentTable.incidents, state.clusters);
    });
  }

  async stop(): Promise<void> {
    const { writer, store } = this;
    await writer.turn(() => writer.commit(() => store.detachArchive())).catch(() => undefined);
  }

  check(table: OutputTable, row: OutputRow): string | undefined {
    return this.store.check(table, row);
  }

  positions(): Promise<Position[]> {
    return this.writer.turn(() => this.store.positions());
  }

  setLost(why: string | undefined): void {
    this.readModel.setLost("kafka", why);
  }

  apply(changes: TimedChange[], positions: Position[]): Promise<void> {
    const { context, writer, readModel, store } = this;
    const rows = changes.filter(({ table }) => table !== "incidents");
    const scopes = unique(rows.flatMap(({ table, scope }) => (IN_PICTURE.has(table) ? scope : [])));
    return writer.turn(async (state) => {
      const { deleted, picture } = await writer.commit(async () => {
        for (const { table, scope, id, row, at } of changes) {
          if (table !== "incidents") continue;
          const owner = `fleet:${scope}`;
          const { past, ...incident } = (row ?? {}) as unknown as Incident & { past: boolean };
          state.incidentTable.set(
            owner,
            id,
            row && { owner, status: past ? "past" : "current", changedAt: at, incident: withCertainty(incident) },
          );
        }
        const incidents = state.incidentTable.takeChanges();
        await context.store.saveIncidents(incidents);
        await store.save(rows, positions);
        await store.expire(context.configuration.retention, context.clock());
        return { deleted: incidents.deleted, picture: await store.picture(scopes) };
      });
      readModel.setFleet(picture, scopes);
      readModel.show(state.incidentTable.incidents, state.clusters, deleted);
    });
  }
}
