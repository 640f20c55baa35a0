import { z } from "zod";
import type { App } from "../../app.js";
import { newApi } from "../api.js";
import { dashboard, isBrowser } from "../dashboard.js";
import { asJson, endpoint, listRoutes, ROOT_ENDPOINT } from "../endpoint.js";
import { statusShape } from "../shapes.js";
import { ingestRoutes } from "./ingest.js";
import { operationRoutes } from "./operation.js";
import { pagingRoutes } from "./paging.js";
import { exportRoutes, queryRoutes } from "./sql.js";
import { stateRoutes } from "./diagnosis.js";
import { uploadRoutes } from "./uploads.js";

const ABOUT = "Streams the logs of Consul, Nomad, Vault, etcd and Kubernetes, and pages once with the cause.";

/** Anyone may ask for the health, so these name no cause: an error can quote a line. */
function warningsOf({ service }: App): string[] {
  const { rules, unreachedPages } = service.statistics();
  const failing = rules.flatMap(({ rule, failure }) =>
    failure ? `the rule ${rule} is failing; the log says why` : [],
  );
  return unreachedPages > 0 ? [...failing, "an open page has reached no receiver"] : failing;
}

export const serverApi = newApi<App>();

serverApi.openAPIRegistry.registerComponent("securitySchemes", "bearer", { type: "http", scheme: "bearer" });
serverApi.openAPIRegistry.registerComponent("securitySchemes", "basic", {
  type: "http",
  scheme: "basic",
  description: "Any user name, with the token as the password.",
});

export function openApiDocument(version: string): { openapi: string } {
  return serverApi.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "quorumscope", version } });
}

serverApi.openapi(ROOT_ENDPOINT, (c) => {
  if (isBrowser(c)) return dashboard(c, "serve");
  const about = {
    name: "quorumscope",
    version: c.env.app.version,
    description: ABOUT,
    routes: listRoutes(serverApi),
  };
  return c.body(`${JSON.stringify(about, null, 2)}\n`, 200, { "content-type": "application/json" });
});

serverApi.route("/", ingestRoutes);
serverApi.route("/", stateRoutes);
serverApi.route("/", queryRoutes);
serverApi.route("/", exportRoutes);
serverApi.route("/", uploadRoutes);
serverApi.route("/", pagingRoutes);

serverApi.openapi(
  endpoint({
    method: "post",
    path: "/api/v1/reload",
    role: "admin",
    summary: "Read the configuration again; a bad one changes nothing",
    responses: { 200: asJson(statusShape) },
    failures: [400],
  }),
  async (c) => {
    await c.env.app.reload();
    return c.json({ status: "reloaded" });
  },
);

serverApi.openapi(
  endpoint({
    method: "get",
    path: "/api/v1/openapi.json",
    role: null,
    summary: "Describe these routes in OpenAPI 3.1",
    responses: { 200: asJson(z.object({ openapi: z.string() })) },
  }),
  (c) => c.json(openApiDocument(c.env.app.version)),
);

serverApi.route(
  "/",
  operationRoutes<App>(({ service }) => service.statistics().unhealthy, warningsOf),
);
