import { nodeOf, serversOf, type ClusterState, type Leaderless, type NodeState } from "../state/model.js";
import { sortedUnion } from "../../support/collections.js";
import { MINUTE } from "../../support/durations.js";
import { lengthOf, proofOf } from "../state/run.js";
import { listOf } from "../../support/words.js";
import { statusCommand } from "./advice/commands.js";
import { defineDetector, REPEATED, threshold, type DetectorContext, type Finding } from "./detector.js";
import { profileOf } from "../../ingest/systems/index.js";
import { majorityDownSince } from "../state/downtime.js";

interface Facts {
  lastLeader: string | null;
  /** The servers whose own logs say that they have no leader. */
  witnesses: string[];
}

type Context = DetectorContext<unknown, Facts, { afterSeconds: number; slowFailoverSeconds: number }>;

/** A win this soon after the last round ends that campaign. After a longer gap, the logs have missed its end. */
const STILL_CAMPAIGNING = MINUTE;

/** A young cluster's restarts reach this term without any election failing. */
const FEW_TERMS = 5;

function finding(cluster: ClusterState, period: Leaderless, known: Facts | undefined): Finding<Facts> {
  const witnesses = cluster.servers.filter((name) => nodeOf(cluster, name).noLeader);
  const facts = {
    lastLeader: known ? known.lastLeader : (cluster.leader?.node ?? null),
    witnesses: sortedUnion(known?.witnesses, witnesses),
  };
  return { subjects: [], since: period.first, evidence: proofOf(period), facts };
}

/** Every start has a first round of an election, in which no call has failed yet. */
function mayHaveJustStarted({ outages, start, configuration, campaign, noLeader }: NodeState): boolean {
  if (campaign && noLeader && noLeader.first.at < campaign.first.at) return false;
  return (
    outages.size === 0 &&
    (start !== undefined || configuration?.inferred === false || (campaign?.lastTerm ?? 0) <= FEW_TERMS)
  );
}

function patienceFor({ cluster, limits }: Context, period: Leaderless, hadLeader: boolean): number {
  const isSlow = profileOf(cluster).traits.slowRaftTiming || !hadLeader || period.majorityDown;
  return isSlow ? limits.slowFailoverSeconds : limits.afterSeconds;
}

export const noLeader = defineDetector<Facts>()({
  kind: "no-leader",
  severity: "critical",
  ending: "state",
  thresholds: {
    afterSeconds: threshold(15, "how long a cluster may be without a leader"),
    slowFailoverSeconds: threshold(
      30,
      "the same for a first election, a restart of the whole cluster, and for Consul and Vault, whose failovers are slower",
    ),
    moments: REPEATED.moments,
  },
  inExcerpt: { thresholds: { afterSeconds: 1, slowFailoverSeconds: 1, moments: 2 }, alone: { moments: 1 } },
  toConfirm: "Thirty seconds of the same, or the same in another server's log, would confirm it.",
  causes: {
    "network-partition": "cluster",
    "quorum-loss": "cluster",
    "election-deadlock": "cluster",
    "config-divergence": "cluster",
    "bootstrap-stalled": "cluster",
    "split-brain": "cluster",
    "peer-unreachable": "cluster",
    "stale-peer": "cluster",
    "auth-failure": "cluster",
    "slow-disk": "cluster",
    "storage-full": "cluster",
    "resource-exhausted": "cluster",
    "crash-loop": "cluster",
    "vault-sealed": "cluster",
    "leader-churn": "cluster",
    "task-restart-loop": "node",
  },
  memory: () => ({ facts: undefined as Facts | undefined }),

  on: {
    leaderless({ period }, context) {
      const { cluster, limits, memory } = context;
      const found = finding(cluster, period, period.moments === 1 ? undefined : memory.facts);
      memory.facts = found.facts;
      const patience = patienceFor(context, period, cluster.everLed);
      if (lengthOf(period) >= patience && (period.campaigned || period.moments >= limits.moments))
        context.raise("", found);
      else if (period.majorityDown && context.now >= period.first.at + patience) context.raise("", found);
      else if (period.majorityDown) context.wakeAt(period.first.at + patience);
    },

    "leader-back"({ period, elected }, context) {
      const { cluster, limits, memory, mark } = context;
      const patience = patienceFor(context, period, Boolean(memory.facts?.lastLeader));
      const lasted =
        elected &&
        period.campaigned &&
        mark.at - period.last.at < STILL_CAMPAIGNING &&
        mark.at - period.first.at >= patience;
      // With only clients' logs, the election that ended it cannot be timed.
      const reported =
        !elected && !period.campaigned && period.moments >= limits.moments && lengthOf(period) >= limits.afterSeconds;
      if (lasted || reported) context.raise("", finding(cluster, period, memory.facts));
      context.resolve("");
    },
  },

  wake(_, context) {
    const { cluster, memory } = context;
    if (cluster.leaderless && majorityDownSince(cluster))
      context.raise("", finding(cluster, cluster.leaderless, memory.facts));
  },

  finish(context) {
    const { cluster, limits, memory } = context;
    const period = cluster.leaderless;
    if (!period) return;
    const isFirstRound = period.campaigned && !cluster.everLed && serversOf(cluster).every(mayHaveJustStarted);
    const needed = Math.max(limits.moments, isFirstRound ? 2 : 1);
    const reported = period.moments >= needed && (!period.campaigned || !period.first.dated || !cluster.leader);
    if (reported || (period.campaigned && lengthOf(period) >= limits.afterSeconds))
      context.raise("", finding(cluster, period, memory.facts));
  },

  explain(story) {
    const { facts, lasting, ended } = story;
    return {
      summary: `${ended ? `The cluster had no leader${lasting}, so it could not` : `The cluster has had no leader${lasting}, so it cannot`} commit writes${
        facts.lastLeader ? `. Its last leader was ${facts.lastLeader}` : ""
      }`,
      remedy: ended
        ? "It has a leader again. Read the servers' logs from that time for why a majority could not agree."
        : `Find out which voters are up and can reach each other: ${statusCommand(story)}. A leader needs a majority of them.`,
      alternatives: [
        {
          cause: "Most servers are down or cannot reach each other",
          test: "The other servers' logs would show failed calls, or would have ended.",
        },
        {
          cause: `Only ${listOf(facts.witnesses) || "the server that these clients use"} was cut off`,
          test: "Another server's log would show a leader at that time.",
        },
      ].slice(0, facts.witnesses.length > 1 ? 0 : 2),
    };
  },

  runbook: {
    title: "The cluster has no leader",
    meaning:
      "Without a leader nothing can be written, and consistent reads fail. This is nearly always a symptom: something keeps a majority of voters from agreeing.",
    notToBeConfusedWith:
      "One cut-off member's view while the others have a leader, or an ordinary failover, which takes Consul and Vault up to 30 seconds.",
    confirm: [
      "Ask each server for its own view: `consul info`, `nomad agent-info`, `vault status` or `etcdctl endpoint status --endpoints=A,B,C`.",
      "Count the voters that answer. A leader needs more than half.",
    ],
    steps: [
      "Start stopped servers with their data, unseal Vault, and repair the network between servers.",
      "If a majority is gone for good, follow `quorum-loss`.",
    ],
  },
});
