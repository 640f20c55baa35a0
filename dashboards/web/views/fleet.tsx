import { useEffect, useState } from "preact/hooks";
import { counted, duration, listOf } from "../../../pipelines/words.js";
import type { Cluster } from "../../html/data.js";
import { useShared } from "../context.js";
import { healthOf, urgencyOf, type Health } from "../model/health.js";
import { Badge, Empty, Panel, Prose, Sentences } from "../parts/basics.js";
import { Headlines } from "../parts/incidents.js";
import { href } from "../route.js";

function Card({ cluster, health, now }: { cluster: Cluster; health: Health; now?: number }) {
  const { clock, overview } = useShared();
  const { name, system, nodes, leader, term, voters, lastLineAt } = cluster;
  const open = overview.incidents.filter((each) => each.cluster === name && each.open);
  const isLeaderless = open.some(({ kind }) => ["no-leader", "quorum-loss", "election-deadlock"].includes(kind));
  const age =
    now && lastLineAt && `${duration(Math.max(1000, Math.round((now - Date.parse(lastLineAt)) / 1000) * 1000))} ago`;
  const facts = {
    ...(system !== "kubernetes" && {
      Leader: leader ?? (isLeaderless ? "none" : "unknown"),
      Term: term ?? "unknown",
      Voters: voters ? listOf(voters, 5) : "unknown",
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
            {system} · {counted(nodes.length, "node")}
          </span>
        </h2>
        <Badge tone={health.tone}>{health.label}</Badge>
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

export function NoClusters() {
  return useShared().source.live ? (
    <Empty title="No cluster has been heard from">
      <Prose text="Start the server with `--follow '/var/log/consul/*.log'`, or post lines to `/api/v1/logs`. This page updates by itself." />
    </Empty>
  ) : (
    <Empty title="No cluster was recognised">
      Check that these are logs of Consul, Nomad, Vault, etcd or Kubernetes. <a href={href("logs")}>Read the lines</a>.
    </Empty>
  );
}

export function Fleet() {
  const { overview, source, report } = useShared();
  const { clusters, incidents, lostSources } = overview;
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = source.live ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, []);
  const now = source.live ? Date.now() : undefined;
  const cards = clusters.map((cluster) => ({ cluster, health: healthOf(cluster, incidents, now) }));
  return (
    <>
      {report && (
        <p class="verdict">
          <Prose text={report.verdict} />
        </p>
      )}
      {lostSources.slice(0, 10).map(({ source, lost }) => (
        <p class="notice warning">
          Lines from {source} are not arriving: {lost}
        </p>
      ))}
      {clusters.length === 0 && <NoClusters />}
      <div class="cards">
        {cards
          .sort((a, b) => urgencyOf(a.health) - urgencyOf(b.health))
          .map((card) => (
            <Card {...card} now={now} />
          ))}
      </div>
      {incidents.length > 0 && <h2 class="section">Incidents</h2>}
      <Headlines incidents={incidents} />
      {report && (
        <Panel title="What these logs could not show">
          <Sentences of={[...report.leftOut, ...report.blindSpots]} />
        </Panel>
      )}
    </>
  );
}
