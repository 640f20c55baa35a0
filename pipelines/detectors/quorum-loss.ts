import { profileOf } from "../../ingest/systems/index.js";
import { unique } from "../../support/collections.js";
import { counted, listOf } from "../../support/words.js";
import { absenceOf } from "../state/availability.js";
import { downtimeOf, majorityDownSince, presumedVotersOf } from "../state/downtime.js";
import { blockingCountOf, isBootstrapping, majorityOf, nodeOf, serversOf, votersOf } from "../state/model.js";
import { isAmidStorm } from "../state/leaderless.js";
import type { Leaderless } from "../state/model.js";
import type { Mark } from "../state/observation.js";
import { hasGivenWay } from "../state/raft-lines.js";
import { downSince, votersBeyondQuorum } from "../state/reachability.js";
import { REPEATED_MOMENTS } from "../state/run.js";
import { describeMissing, fixesFor, type MissingVoter } from "./absences.js";
import { sentences } from "./advice/commands.js";
import { forceQuorum } from "./advice/recovery.js";
import { defineDetector, threshold, type DetectorContext, type Explanation, type Story } from "./detector.js";
import { unansweredVoters } from "./unanswered-voters.js";
import { statusCommand } from "./advice/commands.js";
import { findPartition } from "../state/partitions.js";

interface Facts {
  voters: string[];
  needed: number;
  /** Whether a configuration shows the voters, as opposed to their merely being mentioned. */
  votersKnown: boolean;
  /** False where only probes are known of a system that may keep its data elsewhere. */
  usesRaft: boolean;
  /** Those missing now, or just before it ended. */
  missing: MissingVoter[];
  /** Those that were missing by their own word or a probe's, at any time. */
  wentDown: string[];
}

interface Memory {
  /** When each server last answered a request for its vote. */
  answeredAt: Map<string, number>;
  /** A leader has stepped down for want of a quorum, and none has been seen since. */
  steppedDown?: Mark;
}

type Context = DetectorContext<Memory, Facts, { afterSeconds: number; downSeconds: number }>;

interface Loss {
  voters: string[];
  missing: string[];
  since: Mark;
}

/** Servers miss their leader only some way into the outage. */
const NOTICED_SHARE = 0.7;

/** A server that is left says that there is no leader, and cannot reach a majority. */
function reportedLoss({ cluster, now, limits }: Context, period: Leaderless): Loss | undefined {
  if (!serversOf(cluster).some((server) => server.noLeader)) return undefined;
  // A rival has reached that server and may have won, which its next seconds will show.
  if (serversOf(cluster).some((server) => hasGivenWay(server, now))) return undefined;
  const voters = votersOf(cluster);
  // The far side of a split is out of reach, and yet may be a majority.
  if ((findPartition(cluster, now)?.majority.length ?? 0) >= majorityOf(voters)) return undefined;
  const missing = votersBeyondQuorum(cluster, voters, now);
  // Two known servers are usually two of three, unless losing one made the leader step down.
  const { leader } = cluster;
  const steppedDown =
    leader?.resigned === "unwillingly" && (nodeOf(cluster, leader.node).campaign?.moments ?? 0) >= REPEATED_MOMENTS;
  if (!missing || (!cluster.configuration && missing.length < 2 && !(steppedDown && voters.length === 2)))
    return undefined;
  // The quorum went with the voter that took the missing past a minority.
  const times = missing.map((name) => downSince(cluster, name, now) ?? period.first.at).sort((a, b) => a - b);
  const lostAt = times[blockingCountOf(voters) - 1] ?? period.first.at;
  if (now - lostAt < limits.afterSeconds || now - period.first.at < limits.afterSeconds * NOTICED_SHARE)
    return undefined;
  const starts = missing.flatMap((name) => absenceOf(cluster, name, now)?.since ?? []);
  const since = starts.filter(({ at }) => at >= lostAt && at < period.first.at).sort((a, b) => a.at - b.at)[0];
  return { voters, missing, since: since ?? period.first };
}

/** A majority is stopped, sealed or dead, which takes nobody's report. */
function silentLoss(context: Context): Loss | undefined {
  const { cluster, now, limits } = context;
  const since = majorityDownSince(cluster);
  if (!since) return undefined;
  if (now - since.at < limits.downSeconds && !context.open("")) {
    context.wakeAt(since.at + limits.downSeconds);
    return undefined;
  }
  const voters = presumedVotersOf(cluster);
  return { voters, missing: voters.filter((name) => absenceOf(cluster, name, now)), since };
}

function assess(_: unknown, context: Context): void {
  const { cluster, now } = context;
  const period = cluster.leaderless;
  if (!period || isBootstrapping(cluster)) return;
  const loss = reportedLoss(context, period) ?? silentLoss(context);
  if (!loss) return;
  const absences = loss.missing.map((node) => ({ node, absence: absenceOf(cluster, node, now) }));
  const proofs = absences.flatMap(({ absence }) => absence?.proof ?? []);
  const down = loss.missing.filter((name) => downtimeOf(cluster, nodeOf(cluster, name)));
  const facts: Facts = {
    voters: loss.voters.toSorted(),
    needed: majorityOf(loss.voters),
    votersKnown: cluster.configuration !== undefined,
    usesRaft: cluster.usesRaft || cluster.configuration !== undefined,
    missing: absences.map(({ node, absence }) => ({ node, why: absence?.why ?? "unreachable" })),
    wentDown: unique([...(context.open("")?.wentDown ?? []), ...down]),
  };
  const subjects = unique([...loss.missing, ...facts.wentDown]);
  const evidence = [...proofs, period.first, period.last];
  context.raise("", { subjects, since: loss.since, evidence, milestones: proofs, facts });
}

function suspect(context: Context, isExcerpt: boolean): void {
  const found = isExcerpt && unansweredVoters(context.cluster, context.memory.answeredAt, context.memory.steppedDown);
  if (!found) return;
  const { voters, missing, evidence } = found;
  const facts: Facts = {
    voters: voters.toSorted(),
    needed: majorityOf(voters),
    votersKnown: true,
    usesRaft: true,
    missing: missing.map((node) => ({ node, why: "unreachable" })),
    wentDown: [],
  };
  context.suspect("", { subjects: missing, since: evidence[1] ?? evidence[0], evidence, facts });
}

function explain(story: Story<Facts>): Explanation {
  const { facts, subjects, lasting, ended } = story;
  const { voters, needed, missing } = facts;
  const total = counted(voters.length, facts.votersKnown ? "voter" : "known server");
  const left = voters.length - missing.length;
  if (ended) {
    const were = subjects.length === 1 ? "was" : "were";
    const summary = `The quorum was lost${lasting}: ${listOf(subjects)} ${were} out of reach, and ${needed} of ${total} are needed`;
    return {
      summary,
      remedy: `The quorum is back. Find out why ${listOf(subjects)} went missing, and check that every voter has returned.`,
    };
  }
  if (missing.length === 0) {
    return {
      summary:
        "The leader could not reach a majority of the voters and stepped down, and no other is seen to follow it",
      remedy: `See which servers are up, and whether they have a leader: ${statusCommand(story)}.`,
    };
  }
  const enough = missing.length > needed - left && `Any ${needed - left} of the missing voters will do.`;
  // While enough of them are known to run, forcing a quorum would only lose writes.
  const gone = missing.filter(({ why }) => why !== "sealed" && why !== "cut-off").map(({ node }) => node);
  const lastResort = !story.likely && left > 0 && voters.length - gone.length < needed && forceQuorum(story, { gone });
  const remedy = sentences(...fixesFor(missing, story), facts.usesRaft && enough, facts.usesRaft && lastResort);
  const outage = facts.usesRaft ? `The quorum of ${needed} has been lost` : "No server has been active";
  const blind = {
    cause: "The servers run, and quorumscope is cut off from them all",
    test: "The cluster would answer from another machine.",
  };
  return {
    // Servers that are down log nothing, so their last lines do not say how long it has lasted.
    summary: `${profileOf(story).title} is down, with ${left} of ${total}: ${describeMissing(missing)}. ${outage}${facts.wentDown.length > 0 ? "" : lasting}`,
    remedy,
    alternatives: left === 0 && missing.every(({ why }) => why === "not-answering") ? [blind] : [],
  };
}

export const quorumLoss = defineDetector<Facts>()({
  kind: "quorum-loss",
  severity: "critical",
  ending: "state",
  thresholds: {
    afterSeconds: threshold(10, "how long no majority of voters can reach each other"),
    downSeconds: threshold(30, "the same where a majority is stopped or sealed, and nobody is left to say so"),
  },
  inExcerpt: { thresholds: { afterSeconds: 0 } },
  toConfirm: "The other voters' logs, or their absence from a list of running servers, would confirm it.",
  causes: {
    "network-partition": "cluster",
    "peer-unreachable": "node",
    "stale-peer": "node",
    "crash-loop": "node",
    "vault-sealed": "node",
    "auth-failure": "cluster",
    "split-brain": "cluster",
    "slow-disk": "cluster",
  },
  memory: (): Memory => ({ answeredAt: new Map() }),
  on: {
    leaderless: assess,
    "peer-failing": (event, context) => !isAmidStorm(context) && assess(event, context),
    "server-changed": assess,
    "vote-received": ({ peer }, { memory, mark }) => memory.answeredAt.set(peer.name, mark.at),
    failure({ activity, phase }, { memory, mark }) {
      if (activity === "keep-quorum" && phase !== "stopping") memory.steppedDown = mark;
    },
    "leader-back"(_, context) {
      context.memory.steppedDown = undefined;
      context.resolve("");
    },
  },
  wake: assess,
  finish: (context) => assess(undefined, context),
  atEnd: suspect,
  explain,

  runbook: {
    title: "A majority of voters is gone",
    meaning:
      "No majority of the voters can reach each other, so no leader can be elected. The cluster cannot repair this itself, since even removing a dead voter needs a quorum.",
    notToBeConfusedWith: "A minority that is cut off while the majority works.",
    confirm: [
      "List the voters on a survivor, with `-stale` for Consul and Nomad.",
      "From the survivor, try each missing voter's raft port.",
    ],
    steps: [
      "Bring missing voters back with their data, or repair the network. One more voter may be enough.",
      "Only if they are gone for good, force a new quorum. First stop every server, see that the lost ones cannot start again, and copy each data directory.",
      "Consul, Nomad and Vault: put the same `peers.json` on every remaining server, and start them. It lists the `id`, `address` and `non_voter` of each of them, and goes in `raft/` in the data directory, or `server/raft/` for Nomad. Before raft protocol 3 it lists only the addresses.",
      "etcd: restore a snapshot on every member, with `etcdutl snapshot restore --bump-revision=1000000000 --mark-compacted`. Or start the member with the highest raft index once with `--force-new-cluster`, which panics if another is still alive, and add the others anew.",
    ],
    dataLoss:
      "`peers.json`, `--force-new-cluster` and a restore lose whatever only the missing voters had, and can commit writes that had been reported as failed.",
  },
});
