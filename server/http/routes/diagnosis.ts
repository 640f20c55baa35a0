import { streamSSE } from "hono/streaming";
import { z } from "zod";
import type { Incident } from "../../../pipelines/diagnosis/report.js";
import type { DashboardHost } from "../../app.js";
import { streamUpdates } from "../event-stream.js";
import { asJson, asMedia, byId, endpoint, newRoutes } from "../endpoint.js";
import { HttpError, onlyKeys, tooMany } from "../errors.js";
import { clusterShape, incidentShape, severity, sourceShape } from "../shapes.js";
import { presentIdOf } from "../../../alerts/page-state.js";

const moment = z.iso.datetime({ offset: true, error: "write it like 2024-05-13T14:02:44Z" });

const filters = onlyKeys("parameter", {
  cluster: z.string(),
  kind: z.string(),
  subject: z.string(),
  chain: z.string(),
  severity: severity.describe("This severity and above."),
  open: z.enum(["true", "false"]),
  since: moment.describe("Not over before this time."),
  until: moment.describe("Begun by this time."),
  limit: z.string().regex(/^\d+$/, "not a whole number"),
}).partial();

function passes(incident: Incident, wanted: z.infer<typeof filters>): boolean {
  const { subject, open, since, until } = wanted;
  return (
    (["cluster", "kind", "chain"] as const).every((key) => (wanted[key] ?? incident[key]) === incident[key]) &&
    severity.options.indexOf(incident.severity) >= severity.options.indexOf(wanted.severity ?? "info") &&
    (subject === undefined || incident.subjects.includes(subject)) &&
    (open === undefined || String(incident.open) === open) &&
    (since === undefined || incident.end === null || Date.parse(incident.end) >= Date.parse(since)) &&
    (until === undefined || incident.start === null || Date.parse(incident.start) <= Date.parse(until))
  );
}

const common = { method: "get", role: "read" } as const;

export const stateRoutes = newRoutes<DashboardHost>();

stateRoutes.openapi(
  endpoint({
    ...common,
    path: "/api/v1/incidents",
    summary: "List open and recent incidents",
    request: { query: filters },
    responses: { 200: asJson(z.array(incidentShape)) },
  }),
  async (c) => {
    const { service } = c.env.app;
    const wanted = c.req.valid("query");
    await service.catchUp("incidents");
    const incidents = service.incidents().filter((incident) => passes(incident, wanted));
    return c.json(incidents.slice(0, Number(wanted.limit ?? Infinity)));
  },
);

stateRoutes.openapi(
  endpoint({
    ...common,
    path: "/api/v1/incidents/{id}",
    summary: "Show one incident, however old",
    request: byId,
    responses: { 200: asJson(incidentShape) },
  }),
  async (c) => {
    const { service } = c.env.app;
    const { id } = c.req.valid("param");
    await service.catchUp("incidents");
    // A page's link outlives its incident's ID, which changes when later lines rename the incident.
    const page = service.paging.find(id);
    const incident = (page && (await service.incident(presentIdOf(page, id)))) ?? (await service.incident(id));
    if (!incident) throw new HttpError(404, `no incident has the ID "${id}"`);
    return c.json(incident);
  },
);

stateRoutes.openapi(
  endpoint({
    ...common,
    path: "/api/v1/clusters",
    summary: "List clusters, with their nodes, term and leader",
    responses: { 200: asJson(z.array(clusterShape)) },
  }),
  async (c) => {
    await c.env.app.service.catchUp("clusters");
    return c.json(c.env.app.service.clusters());
  },
);

stateRoutes.openapi(
  endpoint({
    ...common,
    path: "/api/v1/sources",
    summary: "List the sources of lines, and which are lost",
    responses: { 200: asJson(z.array(sourceShape)) },
  }),
  async (c) => {
    await c.env.app.service.catchUp("incidents");
    return c.json(c.env.app.service.sources());
  },
);

stateRoutes.openapi(
  endpoint({
    ...common,
    path: "/api/v1/stream",
    summary: "Follow incidents, clusters and sources as server-sent events",
    responses: { 200: asMedia("text/event-stream") },
    failures: [429],
  }),
  (c) => {
    const { app, outgoing } = c.env;
    const { streams } = app.config.server;
    if (app.streams.size >= streams) throw tooMany(`the stream already has its limit of ${streams} readers`);
    c.header("x-accel-buffering", "no");
    return streamSSE(c, async (events) => {
      app.streams.add(outgoing);
      await streamUpdates(app.service, events, { gone: c.var.gone, disconnect: () => outgoing.destroy() });
      app.streams.delete(outgoing);
    });
  },
);
