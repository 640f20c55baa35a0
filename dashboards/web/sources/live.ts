import { maskSecretsIn } from "../../../support/secrets.js";
import {
  MOST_ROWS,
  START_EVENT,
  type LiveData,
  type Past,
  type Registration,
  type Registrations,
} from "../../html/data.js";
import type { ServerApi } from "./api.js";
import { liveLogs, type StoreSize } from "./live-logs.js";
import type { DataSource } from "../model/source.js";

/** An agent syncs the same service again and again. */
const CHANGES = "QUALIFY status IS DISTINCT FROM lag(status) OVER (PARTITION BY kind, id, node ORDER BY ts, n)";

const STARTS = `(
  SELECT ts, cluster, node, (fields->>'stage')::DOUBLE AS stage, file, line FROM events WHERE type = '${START_EVENT}')`;
const FAILURES = `(
  SELECT ts, cluster, node, peer, file, line FROM events WHERE type = 'peer-failed' AND (fields->>'via') = 'vote')`;

/** Thousands of agents must not crowd them out. */
const SERVERS_FIRST = { first: "node IN (SELECT name FROM nodes WHERE server AND cluster = $cluster) DESC," };

/** SQL for a cluster's newest rows as one list, oldest first. It has one too many if there are more. */
function newest(from: string, { time = "ts", keep = "", first = "" } = {}): string {
  return `(
    SELECT coalesce(list(r ORDER BY ${time} NULLS LAST, n), []) FROM (
      SELECT ${time}, n, struct_pack(*COLUMNS(* EXCLUDE (cluster, n))) AS r
      FROM (SELECT *, row_number() OVER () AS n FROM ${from} WHERE cluster = $cluster) ${keep}
      ORDER BY ${first} ${time} DESC NULLS FIRST, n DESC LIMIT ${MOST_ROWS + 1}))`;
}

export function liveSource(api: ServerApi, { runbooks }: LiveData, stored: StoreSize): DataSource {
  /** Opening the store takes longer than any of these, so they share a query. */
  async function readLists(lists: Record<string, string>, cluster: string) {
    const columns = Object.entries(lists).map(([name, list]) => `${list} AS ${name}`);
    const { rows } = await api.sql<Record<string, unknown[]>>(`SELECT ${columns.join(", ")}`, { cluster });
    return Object.entries(rows[0] ?? {}).map(([name, list]) => ({
      name,
      rows: maskSecretsIn(list),
      cut: list.length > MOST_ROWS,
    }));
  }

  async function past(cluster: string): Promise<Past> {
    // All in one answer could pass the server's limit on its size.
    const halves: Record<string, string>[] = [
      {
        nodes: newest("(SELECT cluster, name, server, has_log FROM nodes)", { time: "server" }),
        beliefs: newest("beliefs", SERVERS_FIRST),
        configurations: newest("(SELECT * EXCLUDE (members) FROM configurations)"),
        elections: newest("elections"),
      },
      {
        votes: newest("votes"),
        failures: newest(FAILURES),
        leaderless: newest("leaderless", { time: "started_at" }),
        starts: newest(STARTS, SERVERS_FIRST),
      },
    ];
    const loaded = (await Promise.all(halves.map((lists) => readLists(lists, cluster)))).flat();
    const cut = loaded.filter((list) => list.cut).map(({ name }) => name);
    return { ...Object.fromEntries(loaded.map(({ name, rows }) => [name, rows])), cut } as Past;
  }

  async function registrations(cluster: string): Promise<Registrations> {
    const [list] = await readLists({ changes: newest("registrations", { keep: CHANGES }) }, cluster);
    return { rows: (list?.rows.slice(-MOST_ROWS) ?? []) as Registration[], cut: list?.cut ?? false };
  }

  return {
    live: true,
    runbooks,
    past,
    registrations,
    // An upload's overview lists all that it has.
    incident: async (id) => (api.scope ? undefined : api.find(`incidents/${encodeURIComponent(id)}`)),
    async incidentsOfKind(kind) {
      const query = `SELECT id, cluster, started_at AS "start", summary FROM incidents WHERE kind = $kind ORDER BY started_at DESC LIMIT 1000`;
      return (await api.sql<never>(query, { kind })).rows;
    },
    ...liveLogs(api, stored),
  };
}
