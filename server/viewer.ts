// The server of `quorumscope open`: the dashboard and the routes that read, on one investigation.
import type { ServerResponse } from "node:http";
import type { Logger } from "pino";
import type { DashboardHost } from "./app.js";
import { newApi, requestListener } from "./http/api.js";
import { dashboard, isBrowser } from "./http/dashboard.js";
import { asMedia, endpoint, listRoutes, ROOT_ENDPOINT } from "./http/endpoint.js";
import { Listener } from "./http/listener.js";
import { queryRoutes } from "./http/routes/sql.js";
import { stateRoutes } from "./http/routes/diagnosis.js";
import { uploadRoutes } from "./http/routes/uploads.js";
import type { Prepared } from "./prepare.js";
import type { Investigation } from "./investigations/investigation.js";
import { Uploads } from "./investigations/uploads.js";

interface Viewer extends DashboardHost {
  name: string;
  investigation: Investigation;
}

const viewerApi = newApi<Viewer>();

viewerApi.openapi(ROOT_ENDPOINT, (c) =>
  isBrowser(c) ? dashboard(c, "open") : c.json({ name: "quorumscope", routes: listRoutes(viewerApi) }),
);

viewerApi.openapi(
  endpoint({
    method: "get",
    path: "/api/v1/diagnosis",
    role: "read",
    summary: "Show the verdict, clusters, incidents and clues",
    responses: { 200: asMedia("application/json") },
  }),
  (c) => c.json({ name: c.env.app.name, ...c.env.app.investigation.diagnosis }),
);

for (const routes of [stateRoutes, queryRoutes, uploadRoutes]) viewerApi.route("/", routes);

async function serviceOf({ database, diagnosis }: Investigation): Promise<DashboardHost["service"]> {
  const { incidents, clusters } = diagnosis;
  const stored = await database.all<{ name: string; scope: string }>("SELECT name, scope FROM derived.clusters");
  const scopes = new Map(stored.map(({ name, scope }) => [name, scope]));
  const openIn = (name: string): number => incidents.filter(({ cluster, open }) => open && cluster === name).length;
  return {
    database,
    incidents: () => incidents,
    incident: (id) => Promise.resolve(incidents.find((incident) => incident.id === id)),
    clusters: () =>
      clusters.map((cluster) => ({
        ...cluster,
        scope: scopes.get(cluster.name) ?? "default",
        openIncidents: openIn(cluster.name),
      })),
    sources: () => [],
    subscribe: () => () => undefined,
    catchUp: () => Promise.resolve(),
    paging: { find: () => undefined },
  };
}

export interface RunningViewer {
  url: string;
  stop(): Promise<void>;
}

/** The port is taken before `load` is called, so that a bad address is told at once. Requests wait meanwhile. */
export async function startViewer(
  { config, tokens, certificate }: Prepared<DashboardHost["config"]>,
  name: string,
  load: () => Promise<Investigation>,
  logger: Logger,
): Promise<RunningViewer> {
  let ready!: (viewer: Viewer) => void;
  const started = new Promise<Viewer>((resolve) => (ready = resolve));
  const handler = requestListener(async (request, bindings) =>
    viewerApi.fetch(request, { ...bindings, app: await started, tokens }),
  );
  const listener = await Listener.open(config.server, handler, certificate);
  const investigation = await load().catch(async (error: unknown) => {
    await listener.close();
    throw error;
  });
  const viewer = {
    name,
    config,
    logger,
    investigation,
    service: await serviceOf(investigation),
    sandbox: investigation.sandbox,
    uploads: new Uploads(),
    streams: new Set<ServerResponse>(),
    stopping: false,
  };
  ready(viewer);
  async function stop(): Promise<void> {
    viewer.stopping = true;
    for (const stream of viewer.streams) stream.destroy();
    await Promise.all([listener.close(), viewer.uploads.stop(), investigation.close()]);
  }
  return { url: listener.linkUrl, stop };
}
