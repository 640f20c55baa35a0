import { useEffect, useState } from "preact/hooks";
import { isOutage } from "../../../alerts/headline.js";
import { groupBy } from "../../../support/collections.js";
import { counted, duration, listOf } from "../../../support/words.js";
import { useShared } from "../context.js";
import { healthOf, worstClusterFirst, type Standing } from "../model/health.js";
import { Badge, Empty, Name, Panel, Prose, Sentences } from "../parts/basics.js";
import { Clues } from "../parts/clues.js";
import { useFilter } from "../parts/filter.js";
import { Headlines, Marks } from "../parts/incidents.js";
import { href, type Parameters } from "../route.js";
import { profileOf } from "../../../ingest/systems/index.js";

/** More would push the incidents out of sight. */
const FEW_CARDS = 12;
const FEW_LOST = 3;

function marginOf({ cluster: { tolerance }, open }: Omit<Standing, "health">): string {
  if (open.some(({ kind }) => kind === "quorum-loss")) return "none: the quorum is lost";
  if (tolerance === null) return "unknown";
  return tolerance === 0 ? "none: no voter can fail" : `${counted(tolerance, "voter")} can fail`;
}

function Card({ cluster, health, open, now }: Standing & { now?: number }) {
  const { clock } = useShared();
  const { name, system, nodes, leader, term, voters, lastLineAt } = cluster;
  const isLeaderless = open.some(isOutage);
  const age =
    now && lastLineAt && `${duration(Math.max(1000, Math.round((now - Date.parse(lastLineAt)) / 1000) * 1000))} ago`;
  const facts = {
    ...(!profileOf({ system }).traits.hasNoRaft && {
      Leader: leader ?? (isLeaderless ? "none" : "unknown"),
      Term: term ?? "unknown",
      Voters: voters
        ? listOf(voters, 5)
            .split(/( )/)
            .map((word) => (word === " " ? word : <Name>{word}</Name>))
        : "unknown",
      Margin: marginOf({ cluster, open }),
    }),
    "Open incidents": open.length,
    "Last line": age || (lastLineAt ? clock.full(lastLineAt) : now ? "none since the server started" : "undated"),
  };
  return (
    <article class={`card ${health.tone}`}>
      <div class="panel-head">
        <h2>
          <a href={href("timeline", { cluster: name })}>{name}</a>{" "}
          <span class="muted">
            {[name !== system && system, nodes.length > 0 && counted(nodes.length, "node")].filter(Boolean).join(" · ")}
          </span>
        </h2>
        <span class="row">
          <Marks incidents={open} />
          <Badge tone={health.tone}>{health.label}</Badge>
        </span>
      </div>
      <dl>
        {Object.entries(facts).map(([label, value]) => (
          <>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </>
        ))}
      </dl>
    </article>
  );
}

/** The most urgent first. A large fleet gets a tally and a filter. */
function Cards({ entries, now, parameters }: { entries: Standing[]; now?: number; parameters: Parameters }) {
  const [most, setMost] = useState(FEW_CARDS);
  const filter = useFilter(parameters, "Name, system or state");
  const matching = entries.filter(({ cluster, health }) =>
    filter.admits(`${cluster.name} ${cluster.system} ${health.label}`),
  );
  return (
    <>
      {(entries.length > FEW_CARDS || filter.isSet) && (
        <div class="row filters">
          <strong>{counted(entries.length, "cluster")}</strong>
          {[...groupBy(entries, ({ health }) => health.label)].map(([label, same]) => (
            <Badge tone={same[0]!.health.tone}>
              {label}: {same.length.toLocaleString("en-US")}
            </Badge>
          ))}
          {filter.box}
        </div>
      )}
      {matching.length === 0 && <Empty title="Nothing matches">Shorten or clear the filter.</Empty>}
      <div class="cards">
        {matching.slice(0, most).map((entry) => (
          <Card key={entry.cluster.name} {...entry} now={now} />
        ))}
      </div>
      {matching.length > most && (
        <p class="more">
          <button onClick={() => setMost(most + 120)}>{counted(matching.length - most, "more cluster")}</button>
        </p>
      )}
    </>
  );
}

export function NoClusters() {
  const { source, overview } = useShared();
  if (source.live && overview.lines)
    return (
      <Empty title="No cluster has been recognised yet">
        The server has taken <a href={href("logs")}>{counted(overview.lines, "line")}</a>. After an upgrade it first
        reads them again. This page updates by itself.
      </Empty>
    );
  return source.live ? (
    <Empty title="No cluster has been heard from">
      <Prose text="Start the server with `--follow '/var/log/consul/*.log'`, or post lines to `/api/v1/logs`. This page updates by itself." />
    </Empty>
  ) : (
    <Empty title="No cluster was recognised">
      Check that these are logs of Consul, Nomad, Vault, etcd or Kubernetes. <a href={href("logs")}>Read the lines</a>.
    </Empty>
  );
}

export function FleetView({ parameters }: { parameters: Parameters }) {
  const { overview, source, report } = useShared();
  const { clusters, incidents, lostSources } = overview;
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = source.live ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, []);
  const now = source.live ? Date.now() : undefined;
  const openIn = groupBy(
    incidents.filter(({ open }) => open),
    ({ cluster }) => cluster,
  );
  const entries = clusters
    .map((cluster) => {
      const open = openIn.get(cluster.name) ?? [];
      return { cluster, open, health: healthOf(cluster, open, now) };
    })
    .sort(worstClusterFirst);
  return (
    <>
      {report && (
        <p class="verdict prewrap">
          <Prose text={report.verdict} />
        </p>
      )}
      {lostSources.slice(0, FEW_LOST).map(({ source, lost }) => (
        <p class="notice warning">
          Lines from {source} are not arriving: {lost}
        </p>
      ))}
      {lostSources.length > FEW_LOST && (
        <p class="notice warning">
          Lines from {counted(lostSources.length - FEW_LOST, "more source")} are not arriving.
        </p>
      )}
      {clusters.length === 0 ? <NoClusters /> : <Cards {...{ entries, now, parameters }} />}
      {incidents.length > 0 && <h2 class="section">Incidents</h2>}
      <Headlines incidents={incidents} />
      <Clues />
      {report && (
        <Panel title="What these logs could not show">
          <Sentences of={[...report.leftOut, ...report.blindSpots]} />
        </Panel>
      )}
    </>
  );
}
