// A route is declared once. Its guard, its validation, `GET /` and the OpenAPI document all follow from that.
import type { HttpBindings } from "@hono/node-server";
import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { z } from "zod";
import type { App } from "../app.js";
import type { HttpHost } from "../reception.js";
import { bodyAsJson } from "./body.js";
import { HttpError, invalid } from "./errors.js";
import type { TokenRole, Tokens } from "./tokens.js";

export interface Env<Host extends HttpHost = App> {
  Bindings: HttpBindings & { app: Host; tokens: Tokens };
  /** `route` is the declared path, for metrics and logs. `gone` is aborted when the client goes away. */
  Variables: { route?: string; gone: AbortSignal };
}

const FAILURES = {
  400: "The request is wrong, and will be wrong if it is sent again.",
  401: "The token is missing or not known.",
  403: "The token is for something else, or the request came from a page on another origin.",
  404: "There is no such thing.",
  413: "The body is too large.",
  415: "The body's type or encoding is not read.",
  429: "The server is at a limit. Try again after Retry-After.",
  503: "The server is stopping, or cannot store lines.",
  507: "The store or its disk is full.",
};

type Failure = keyof typeof FAILURES;

interface Endpoint extends RouteConfig {
  summary: string;
  /** The token that it needs, if any. */
  role: TokenRole | null;
  /** Besides those that follow from its token and its request. */
  failures?: readonly Failure[];
  /** It has an error format of its own. */
  foreignErrors?: boolean;
}

export function newRoutes<Host extends HttpHost = App>(): OpenAPIHono<Env<Host>> {
  return new OpenAPIHono<Env<Host>>({
    defaultHook(result) {
      if (!result.success) throw invalid(result.error);
    },
  });
}

interface Json<Schema> {
  content: { "application/json": { schema: Schema } };
}

interface Media {
  content: Record<string, object>;
}

type Answer<Content> = Content & { description: string };

export function jsonBody<Schema extends z.ZodType>(schema: Schema): Json<Schema> {
  return { content: { "application/json": { schema } } };
}

/** For a body whose shape is not ours to describe. */
export function mediaTypes(...types: string[]): Media {
  return { content: Object.fromEntries(types.map((type) => [type, {}])) };
}

export function asJson<Schema extends z.ZodType>(schema: Schema): Answer<Json<Schema>> {
  return { description: "Done.", ...jsonBody(schema) };
}

export function asMedia(...types: string[]): Answer<Media> {
  return { description: "Done.", ...mediaTypes(...types) };
}

export const byId = { params: z.object({ id: z.string() }) };

const errorShape = z.object({ error: z.string() }).meta({ id: "Error" });

function admit(path: string, role: TokenRole | null): MiddlewareHandler<Env<HttpHost>> {
  return async (c, next) => {
    c.set("route", path);
    if (role) c.env.tokens.check(c.req.header("authorization"), role);
    if (c.env.app.stopping) throw new HttpError(503, "the server is stopping", { "retry-after": "5" });
    await next();
  };
}

export function endpoint<const Declared extends Endpoint>(declared: Declared): Declared {
  const { role, failures = [], foreignErrors, ...route } = declared;
  const { query, params, body } = declared.request ?? {};
  const json = body?.content["application/json"];
  const takesJson = json !== undefined && "schema" in json;
  const statuses: Failure[] = [403, ...failures];
  if (query || body) statuses.push(400);
  if (role) statuses.push(401);
  if (params) statuses.push(404);
  const content = foreignErrors ? undefined : asJson(errorShape).content;
  const failed = statuses.map((status) => [status, { description: FAILURES[status], content }] as const);
  return {
    ...route,
    "x-token": role,
    description: role ? `Needs the ${role} token, if the server has tokens.` : "Needs no token.",
    security: role ? [{ bearer: [] }, { basic: [] }] : [],
    responses: { ...declared.responses, ...Object.fromEntries(failed) },
    middleware: [admit(declared.path, role), ...(takesJson ? [bodyAsJson] : [])],
  } as RouteConfig as Declared;
}

export interface RouteSummary {
  method: string;
  path: string;
  token: TokenRole | null;
  summary: string;
}

export function listRoutes({ openAPIRegistry }: Pick<OpenAPIHono, "openAPIRegistry">): RouteSummary[] {
  return openAPIRegistry.definitions.flatMap((definition) => {
    if (definition.type !== "route") return [];
    const { method, path, summary = "", "x-token": token } = definition.route;
    return { method: method.toUpperCase(), path, token: token as TokenRole | null, summary };
  });
}

export const ROOT_ENDPOINT = endpoint({
  method: "get",
  path: "/",
  role: null,
  summary: "List the routes; a browser gets the dashboard",
  responses: { 200: asMedia("application/json") },
});
