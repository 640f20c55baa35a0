import { useMemo, useState } from "preact/hooks";
import type { Incident } from "../../../pipelines/diagnosis/report.js";
import { unique } from "../../../support/collections.js";
import { counted } from "../../../support/words.js";
import type { Cluster, Past } from "../../html/data.js";
import { useShared } from "../context.js";
import { byName, serverNamesOf, viewsAt } from "../model/beliefs.js";
import { extentOf } from "../model/extent.js";
import { padded, epochOf } from "../model/time.js";
import { Empty, Panel } from "../parts/basics.js";
import { BeliefMatrix, Prospects } from "../parts/belief-tables.js";
import { useFilter } from "../parts/filter.js";
import { Headlines } from "../parts/incidents.js";
import { LANE, Lanes, lanesTop } from "../parts/lanes.js";
import { Key, Plot } from "../parts/plot.js";
import { amend, href, iso, timeIn, useInUrl, type Parameters } from "../route.js";

export interface PastProps {
  cluster: Cluster;
  past: Past;
  parameters: Parameters;
}

const FEW_NODES = 8;
const MOST_NODES = 40;

const LEGEND = (
  <>
    {["leader", "follower", "candidate", "stopped", "unreachable"].map((role) => (
      <Key kind={role}>{role}</Key>
    ))}
    <Key kind="leaderless">no leader</Key>
    <span>◇ stood</span>
    <span>★ won</span>
    <span>⚑ started</span>
  </>
);

/** Every time at which something changed, in order. */
export function momentsOf({ beliefs, configurations, elections, votes, starts }: Past): number[] {
  const times = [beliefs, configurations, elections, votes, starts].flat().map(({ ts }) => epochOf(ts));
  return unique(times.filter(Number.isFinite)).sort((a, b) => a - b);
}

/** The pinned moment. */
export function useMoment({ at }: Parameters): [number | undefined, (at?: number) => void] {
  return useInUrl(timeIn(at), (moment) => ({ at: iso(moment) }));
}

export function useMomentName(at: number | undefined): string {
  const { clock, source } = useShared();
  return at !== undefined ? `at ${clock.exact(at)} ${clock.zone}` : source.live ? "now" : "at the end of the logs";
}

/** The nodes that are no servers, those with an incident first. */
function othersOf({ nodes }: Past, servers: string[], incidents: Incident[]): string[] {
  const troubled = new Set(incidents.flatMap(({ subjects, nodes: where }) => [...subjects, ...where]));
  return nodes
    .map(({ name }) => name)
    .filter((name) => !servers.includes(name))
    .sort((a, b) => Number(troubled.has(b)) - Number(troubled.has(a)) || byName(a, b));
}

export function TimelineView({ cluster, past, parameters }: PastProps) {
  const { overview } = useShared();
  const [pinned, pin] = useMoment(parameters);
  const [pointed, point] = useState<number>();
  const cursor = pinned ?? pointed;
  const incidents = useMemo(
    () => overview.incidents.filter((each) => each.cluster === cluster.name),
    [overview.incidents, cluster.name],
  );
  const moments = useMemo(() => momentsOf(past), [past]);
  const servers = useMemo(() => serverNamesOf(past), [past]);
  const others = useMemo(() => othersOf(past, servers, incidents), [past, incidents]);
  const filter = useFilter(parameters, "Node");
  const matching = useMemo(() => others.filter((name) => filter.admits(name)), [others, filter.wanted]);
  const showsAll = parameters.agents === "all" || (servers.length === 0 && others.length <= FEW_NODES);
  const nodes = useMemo(
    () => (showsAll ? [...servers, ...matching.slice(0, MOST_NODES)] : servers),
    [matching, showsAll],
  );
  const extent = extentOf(cluster, [moments[0] ?? Infinity, moments.at(-1) ?? Infinity], incidents);
  const views = viewsAt(past, nodes, incidents, cursor ?? Infinity);
  const top = lanesTop(incidents);
  const linesAt = (at?: number, node?: string): string => href("logs", { cluster: cluster.name, node, at: iso(at) });
  const logOf = (node?: string): string | undefined =>
    past.nodes.find(({ name, has_log }) => has_log && name === node)?.name;
  const when = useMomentName(cursor);
  const toggle = others.length > 0 && (servers.length > 0 || others.length > FEW_NODES) && (
    <button onClick={() => amend({ agents: showsAll ? undefined : "all" })}>
      {showsAll ? "Hide" : "Show"} {counted(others.length, "other node")}
    </button>
  );
  return (
    <>
      <Headlines incidents={incidents} most={1} />
      <Panel title="Timeline" aside={toggle}>
        {showsAll && (others.length > MOST_NODES || filter.isSet) && (
          <div class="row filters">
            {filter.box}
            <span class="muted" role="status">
              {Math.min(matching.length, MOST_NODES)} of {counted(others.length, "other node")}, those with an incident
              first.
            </span>
          </div>
        )}
        {extent ? (
          <Plot
            name="Timeline"
            bounds={padded(extent)}
            height={top + nodes.length * LANE + 4}
            gutter={160}
            legend={LEGEND}
            onPoint={point}
            onPin={pin}
            onPick={(at, y) => (location.hash = linesAt(at, logOf(nodes[Math.floor((y - top) / LANE)])))}
            {...{ parameters, cursor, moments }}
          >
            {(scale) => <Lanes {...{ past, incidents, nodes, scale }} end={extent.to} />}
          </Plot>
        ) : (
          <Empty title="Nothing to draw">
            No dated line shows a role, an election or an incident. Add the servers' logs, or{" "}
            <a href={linesAt()}>read the lines</a>.
          </Empty>
        )}
      </Panel>
      {servers.length === 0 && extent && (
        <p class="notice">
          No raft server is seen in these logs, so there are no roles or terms. Add the servers' logs to see them.
        </p>
      )}
      {servers.length > 0 && (
        <Panel
          title={`What each node believes ${when}`}
          aside={
            <span class="row">
              <span class="muted">{pinned === undefined ? "Click the plot to pin a moment." : "Pinned."}</span>
              {parameters.from && parameters.to && (
                <a href={href("changes", { cluster: cluster.name, from: parameters.from, to: parameters.to })}>
                  What changed in this time?
                </a>
              )}
              <a href={linesAt(cursor ?? extent?.to)}>Lines at this moment</a>
              <button disabled={pinned === undefined} onClick={() => pin()}>
                Go to the end
              </button>
            </span>
          }
        >
          <BeliefMatrix views={views.filter(({ name, leader }) => leader || servers.includes(name))} />
        </Panel>
      )}
      <Prospects past={past} views={views.slice(0, servers.length)} at={cursor ?? Infinity} />
    </>
  );
}
