import { z } from "zod";
import { SERVER_KINDS } from "../../../alerts/config.js";
import { explainPage, PAGING_REASONS, stateOf, type Page, type Silence } from "../../../alerts/index.js";
import { fits } from "../../../alerts/matching.js";
import { silencedOn } from "../../../alerts/silences.js";
import { entryIdOf } from "../../../alerts/page-state.js";
import { detectorsByKind } from "../../../pipelines/detectors/index.js";
import { isoTime } from "../../../pipelines/diagnosis/times.js";
import { SECOND } from "../../../support/durations.js";
import { groupBy } from "../../../support/collections.js";
import { didYouMean } from "../../../support/suggest.js";
import type { App } from "../../app.js";
import { asJson, byId, endpoint, jsonBody, newRoutes } from "../endpoint.js";
import { HttpError, onlyKeys } from "../errors.js";
import { pageShape, silenceShape, statusShape, type PublicPage, type PublicSilence } from "../shapes.js";

const timeOrNull = (at: number | null): string | null => (at === null ? null : isoTime(at));

/** Returns a function, so that a list of pages reads the outbox once. */
function publisherOf({ service }: App): (page: Page) => PublicPage {
  const entries = new Map(service.paging.deliveries().map((entry) => [entry.id, entry]));
  const failing = groupBy(
    [...entries.values()].filter(({ state, lastError }) => state === "pending" && lastError !== null),
    ({ key }) => key,
  );
  const silences = service.paging.silences();
  const incidents = new Map(service.incidents().map((incident) => [incident.id, incident]));
  function heldOn(page: Page): PublicPage["held"] {
    const own = page.members.flatMap(({ id }) => incidents.get(id) ?? []);
    return [...silencedOn(page, own, silences)].map(([{ id }, silence]) => ({ incident: id, silence: silence.id }));
  }
  function deliveryOf(id: string | null): PublicPage["decisions"][number]["delivery"] {
    const entry = entries.get(id ?? "");
    return entry ? { state: entry.state, attempts: entry.attempts, lastError: entry.lastError } : null;
  }
  /** A notice that waits behind one that keeps failing shares its fate. */
  function latestOf({ key, receiver, sequence }: Page["threads"][number]): string {
    const ahead = failing.get(key)?.find((entry) => entry.receiver === receiver);
    return ahead?.id ?? entryIdOf(key, receiver, sequence);
  }
  return (page) => ({
    key: page.key,
    status: stateOf(page),
    severity: page.severity,
    cluster: page.headline.cluster,
    kind: page.headline.kind,
    summary: page.headline.summary,
    remedy: page.headline.remedy ?? "",
    incident: page.headline.id,
    lead: page.headline.lead ?? page.headline.id,
    incidents: page.members.map(({ id }) => id),
    mergedInto: page.mergedInto,
    createdAt: isoTime(page.createdAt),
    firstSentAt: timeOrNull(page.firstSentAt),
    closedAt: timeOrNull(page.closedAt),
    acknowledged: page.acknowledged && { at: isoTime(page.acknowledged.at), by: page.acknowledged.by },
    silences: silences.filter((silence) => silence.page === page.key).map(({ id }) => id),
    held: heldOn(page),
    receivers: page.threads.map((thread) => ({
      receiver: thread.receiver,
      status: thread.status,
      at: isoTime(thread.sentAt),
      delivery: deliveryOf(latestOf(thread)),
    })),
    decisions: page.decisions.map(({ at, receiver, reason, sent, detail }) => ({
      at: isoTime(at),
      receiver,
      sent,
      reason,
      meaning: PAGING_REASONS[reason],
      detail,
      delivery: deliveryOf(detail),
    })),
  });
}

function publicSilence(silence: Silence): PublicSilence {
  return { ...silence, createdAt: isoTime(silence.createdAt), until: isoTime(silence.until) };
}

async function pageFor({ service }: App, id: string): Promise<Page> {
  await service.catchUp("incidents");
  const page = service.paging.find(id);
  if (!page) throw new HttpError(404, `no page, and no incident of a page, has the ID "${id}"`);
  return page;
}

/** A misspelt kind would hold nothing, and whoever set it would not know. */
function checkKind({ config }: App, kind = "*"): void {
  const kinds = [...detectorsByKind.keys(), ...SERVER_KINDS, ...config.alerts.rules.map(({ name }) => name)];
  if (!kinds.some((known) => fits(kind, known)))
    throw new HttpError(400, `"${kind}" is not a kind or a rule.${didYouMean(kind.slice(0, 100), kinds)}`);
}

const silenceRequest = onlyKeys("field", {
  ...silenceShape.omit({ id: true, createdAt: true, until: true }).shape,
  seconds: z.number().positive().describe("How long it lasts."),
});

export const pagingRoutes = newRoutes();

pagingRoutes.openapi(
  endpoint({
    method: "get",
    path: "/api/v1/pages",
    role: "read",
    summary: "List pages, with why each was or wasn't sent",
    request: { query: z.object({ open: z.enum(["true", "false"]).optional() }) },
    responses: { 200: asJson(z.array(pageShape)) },
  }),
  async (c) => {
    const { app } = c.env;
    await app.service.catchUp("incidents");
    const { open } = c.req.valid("query");
    const pages = app.service.paging.pages().filter(({ status }) => !open || String(status === "open") === open);
    return c.json(pages.map(publisherOf(app)));
  },
);

pagingRoutes.openapi(
  endpoint({
    method: "get",
    path: "/api/v1/pages/{id}",
    role: "read",
    summary: "Show one page, by its key or the ID of one of its incidents",
    request: byId,
    responses: {
      200: asJson(pageShape.extend({ explanation: z.array(z.string()).describe("What `alerts why` prints.") })),
    },
  }),
  async (c) => {
    const { app } = c.env;
    const page = await pageFor(app, c.req.valid("param").id);
    const explanation = explainPage(page, app.service.paging.deliveries());
    return c.json({ ...publisherOf(app)(page), explanation });
  },
);

pagingRoutes.openapi(
  endpoint({
    method: "post",
    path: "/api/v1/pages/{id}/acknowledge",
    role: "admin",
    summary: "Acknowledge a page",
    request: { ...byId, body: jsonBody(onlyKeys("field", { by: z.string().optional() })) },
    responses: { 200: asJson(pageShape) },
  }),
  async (c) => {
    const { app } = c.env;
    const { key } = await pageFor(app, c.req.valid("param").id);
    const page = await app.service.paging.acknowledge(key, c.req.valid("json").by);
    return c.json(publisherOf(app)(page));
  },
);

pagingRoutes.openapi(
  endpoint({
    method: "get",
    path: "/api/v1/silences",
    role: "read",
    summary: "List the silences in force",
    responses: { 200: asJson(z.array(silenceShape)) },
  }),
  (c) => c.json(c.env.app.service.paging.silences().map(publicSilence)),
);

pagingRoutes.openapi(
  endpoint({
    method: "post",
    path: "/api/v1/silences",
    role: "admin",
    summary: "Hold one page, or all that match, for a while",
    request: { body: jsonBody(silenceRequest) },
    responses: { 201: asJson(silenceShape) },
  }),
  async (c) => {
    const { app } = c.env;
    const { seconds, ...request } = c.req.valid("json");
    checkKind(app, request.kind);
    if (request.page !== undefined) await pageFor(app, request.page);
    const until = Date.now() + Math.ceil(seconds * SECOND);
    return c.json(publicSilence(await app.service.paging.silence({ ...request, until })), 201);
  },
);

pagingRoutes.openapi(
  endpoint({
    method: "delete",
    path: "/api/v1/silences/{id}",
    role: "admin",
    summary: "Lift a silence",
    request: byId,
    responses: { 200: asJson(statusShape) },
  }),
  async (c) => {
    const { paging } = c.env.app.service;
    const { id } = c.req.valid("param");
    if (!paging.silences().some((silence) => silence.id === id))
      throw new HttpError(404, `no silence in force has the ID "${id}"`);
    await paging.unsilence(id);
    return c.json({ status: "lifted" });
  },
);
