// EventSource cannot send a token, so the server's events are read from a plain request.
import type { Incident } from "../../../pipelines/diagnosis/report.js";
import { delay, type ServerApi, type ApiError } from "./api.js";
import type { ActiveSilence, OpenPage } from "../model/paging.js";
import type { Overview } from "../model/source.js";
import type { SourceStatus } from "../../../pipelines/live/status.js";
import type { Cluster } from "../../html/data.js";

export interface StreamStatus {
  state: "connecting" | "live" | "lost" | "signed-out";
  cause?: string;
  overview?: Overview;
  revision: number;
}

const REFRESH_AT_MOST_EVERY = 1000;
/** The stream says nothing of deliveries, acknowledgements or silences. */
const ASK_FOR_PAGES_EVERY = 2000;
/** The server writes something every 15 s. */
const LONGEST_SILENCE = 40_000;

async function readOverview(api: ServerApi): Promise<Overview> {
  const [clusters, incidents, sources] = await Promise.all([
    api.json<Cluster[]>("GET", "clusters"),
    api.json<Incident[]>("GET", "incidents"),
    api.json<SourceStatus[]>("GET", "sources"),
  ]);
  const otherScopes = new Set(sources.map(({ scope }) => scope));
  for (const scope of ["default", ...clusters.map(({ name }) => name)]) otherScopes.delete(scope);
  return {
    clusters,
    incidents,
    lostSources: sources.filter(({ lost }) => lost !== null),
    otherScopes: [...otherScopes],
    lines: sources.reduce((sum, { lines }) => sum + lines, 0),
  };
}

async function readPaging(api: ServerApi): Promise<{ pages: OpenPage[]; silences: ActiveSilence[] }> {
  const [pages, silences] = await Promise.all([
    api.json<OpenPage[]>("GET", "pages?open=true"),
    api.json<ActiveSilence[]>("GET", "silences"),
  ]);
  return { pages, silences };
}

/** Returns, or throws, once the stream has ended. `onEvent` hears of anything but a keep-alive. */
async function listen(api: ServerApi, onEvent: () => void): Promise<void> {
  const silent = new AbortController();
  const reader = (await api.request("GET", "stream", undefined, silent.signal)).body!.getReader();
  for (;;) {
    const timer = setTimeout(() => silent.abort(), LONGEST_SILENCE);
    const { value } = await reader.read().finally(() => clearTimeout(timer));
    if (!value) return;
    if (!/^:.*\n\n$/.test(new TextDecoder().decode(value))) onEvent();
  }
}

/** Reports the present state after each change. The lists are fetched whole, since only the server can order them. */
export async function follow(api: ServerApi, report: (change: Partial<StreamStatus>) => void): Promise<void> {
  let revision = 0;
  let isStale = false;
  let isRefreshing = false;
  let isListening = false;
  let overview: Overview | undefined;
  let lastAsked = 0;

  /** Only the answer to the latest request counts, so that an action is never undone on screen. */
  async function refreshPaging(): Promise<void> {
    const asked = ++lastAsked;
    const paging = { ...(await readPaging(api)), refresh: refreshPaging };
    if (!overview || asked !== lastAsked || JSON.stringify(paging) === JSON.stringify(overview.paging)) return;
    overview = { ...overview, paging };
    report({ overview });
  }

  async function pollPaging(): Promise<void> {
    // A failure is the stream's too, which reports it.
    if (isListening && !document.hidden) await refreshPaging().catch(() => undefined);
    setTimeout(() => void pollPaging(), ASK_FOR_PAGES_EVERY);
  }

  async function refresh(): Promise<void> {
    isStale = isListening = true;
    if (isRefreshing) return;
    isRefreshing = true;
    while (isStale && isListening) {
      isStale = false;
      try {
        const lists = await readOverview(api);
        const isFirst = !overview;
        overview = { ...lists, paging: overview?.paging };
        if (isFirst) void pollPaging();
        if (isListening) report({ state: "live", cause: undefined, overview, revision: ++revision });
      } catch (error) {
        isStale = true;
        if (isListening) report({ state: "lost", cause: (error as Error).message });
      }
      await delay(REFRESH_AT_MOST_EVERY);
    }
    isRefreshing = false;
  }

  for (;;) {
    const error = await listen(api, () => void refresh()).catch((thrown: ApiError) => thrown);
    isListening = false;
    if (error?.status === 401 || error?.status === 403) return report({ state: "signed-out", cause: error.message });
    report({
      state: "lost",
      cause: error?.status === undefined ? "The connection to the server ended." : error.message,
    });
    await delay(2000);
  }
}
