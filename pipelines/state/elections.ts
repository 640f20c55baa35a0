// Each node's role, term, leader and votes.
import type { NamedEvent, NamedRef } from "../observation.js";
import { assess, complain, confirmLeader, endCampaign, installLeader, rejoin, resign } from "./leadership.js";
import { currentLeader, serverOf, serversOf, type Campaign, type NodeState } from "./model.js";
import { extend, MINUTE, SECOND } from "./run.js";
import { believe, type Tracker, type TrackerContext } from "./tracker.js";

/** A hashicorp/raft follower with no leader campaigns within this time, so one that stays quiet has found one. */
const QUIET_FOLLOWER = 30 * SECOND;

/** The writer of a raft line is a server. */
function writer({ cluster, node }: TrackerContext): NodeState | undefined {
  cluster.usesRaft = true;
  if (node) node.sealed = false;
  return node && serverOf(cluster, node.name);
}

/** Its own log covers this moment, or did until just now, so it would have told us of a win. */
function speaksForItself(node: NodeState, now: number): boolean {
  return node.roleAt !== undefined && (node.watched || now - (node.heard ?? 0) < MINUTE);
}

function stepDown(context: TrackerContext, node: NodeState): void {
  resign(context, node, node.stop ? "cleanly" : "unwillingly");
  if (node.stop) return;
  believe(context, node, { role: "follower", leader: null });
  complain(context);
}

function learnLeader(context: TrackerContext, peer: NamedRef, term: number | undefined, hearsay: boolean): void {
  const { cluster, node, mark } = context;
  const named = serverOf(cluster, peer.name);
  const known = cluster.leader;
  const contradicted = speaksForItself(named, mark.at) && named.role !== "leader";
  if (node && !(hearsay && contradicted)) {
    const role = node.server && !node.stop && node !== named && node.role !== "leader" ? "follower" : undefined;
    believe(context, node, { role, term, leader: peer.name }, hearsay);
    if (!contradicted || term !== undefined) rejoin(context, node);
  }
  // Gossip replays the last announcement to an agent that has just started.
  const justStarted =
    node?.start !== undefined && mark.at - node.start.at < 15 * SECOND && !cluster.leaderless?.campaigned;
  const isNews = node !== undefined && mark.dated === (known?.mark.dated ?? mark.dated) && !justStarted;
  if (term !== undefined) {
    if (known?.term === undefined) installLeader(context, peer.name, term, isNews);
    else if (term > known.term) installLeader(context, peer.name, term, node !== undefined);
    else if (term === known.term && !known.resigned && cluster.leaderless) confirmLeader(context, false);
  } else if (contradicted || speaksForItself(named, mark.at)) {
    return;
  } else if (!node && known) {
    // A listing of unknown age says less than any log.
    return;
  } else if (known?.node !== peer.name) {
    if (hearsay || !known || mark.at - known.mark.at > 15 * SECOND)
      installLeader(context, peer.name, undefined, isNews && (hearsay || !!known));
  } else if (hearsay && cluster.leaderless) {
    installLeader(context, peer.name, undefined, isNews);
  } else if (cluster.leaderless && node?.role === "follower" && !cluster.leaderless.campaigned) {
    confirmLeader(context, false);
  }
}

function startRound(context: TrackerContext, node: NodeState, timedOut: boolean): void {
  const { mark } = context;
  node.round = { stage: 0, at: mark.at, timedOut };
  const campaign: Campaign = (node.campaign = extend(node.campaign, mark, { apart: 0 }));
  context.record({ type: "round", node: node.name, mark });
  if (node.configuration && campaign.moments === 1 && mark.at - node.configuration.marks[0]!.at > 30 * SECOND) {
    node.configuration.outdated ||=
      !node.configuration.inferred && context.cluster.system !== "etcd" && node.role === "follower";
  }
}

const COMPLAINTS = new Set<NamedEvent["type"]>([
  "campaign",
  "leader-lost",
  "leader-missing",
  "not-a-voter",
  "bootstrap-waiting",
  "became-follower",
]);

export const elections: Tracker = {
  name: "elections",

  on: {
    "raft-started"({ fresh, term, lastIndex }, context) {
      const node = writer(context);
      if (!node) return;
      // Vault restarts raft, within one process, when it is initialised.
      if (node.role === "leader") resign(context, node, "cleanly");
      node.fresh = fresh ?? node.fresh;
      believe(context, node, { role: "follower", leader: null, term, lastIndex });
    },

    campaign({ stage, term, peer, stored }, context) {
      const { cluster, mark } = context;
      const node = writer(context);
      if (!node || node.stop) return;
      if (peer) {
        // It names the leader that it has been following.
        endCampaign(context, node);
        if (!cluster.leader && !speaksForItself(serverOf(cluster, peer.name), mark.at))
          installLeader(context, peer.name, undefined, false);
        cluster.everLed = true;
      }
      const { round, campaign: earlier } = node;
      // Excerpts from different times are one campaign only if the terms went on rising in between.
      if (
        earlier &&
        mark.at - earlier.last.at > 2 * MINUTE &&
        term !== undefined &&
        term - (earlier.lastTerm ?? term) < 3 &&
        stage === 0
      )
        node.campaign = undefined;
      if (!round || stage <= round.stage || mark.at - round.at > 30 * SECOND)
        startRound(context, node, stage === 0 || node.roleAt === undefined || !!stored);
      const campaign: Campaign = (node.campaign ??= extend(undefined, mark));
      node.round!.stage = stage;
      cluster.preVote ||=
        cluster.system !== "etcd" && (stage === 2 || (stage === 1 && term !== undefined && term === campaign.lastTerm));
      if (term !== undefined) {
        node.round!.term = campaign.lastTerm = term;
        campaign.firstTerm ??= term;
      }
      // Its followers' lines about the win can be stamped earlier than its own campaign.
      if (
        node.role === "leader" ||
        (term ?? Infinity) > (cluster.leader?.term ?? 0) ||
        mark.at - cluster.leader!.mark.at > 30 * SECOND
      ) {
        resign(context, node, "unwillingly");
      }
      // With pre-vote, hashicorp/raft prints the term that it hopes for.
      believe(context, node, {
        role: "candidate",
        leader: null,
        term: term !== undefined && !stored && cluster.preVote ? term - 1 : term,
      });
      complain(context);
      context.signal({ type: "round", campaign });
    },

    "election-won"({ term, quorum, self }, context) {
      const { cluster, mark } = context;
      const node = writer(context);
      if (!node) return;
      // One win logs up to three lines, and the last can come after the leadership is over.
      const echo = quorum === undefined && term === undefined;
      if (
        echo &&
        (node.role === "leader" ||
          (node.role === "follower" && !self && mark.at - (node.roleAt ?? -Infinity) < 5 * SECOND))
      )
        return;
      term ??= node.round?.term;
      const known = cluster.leader;
      const announced =
        known?.node === node.name &&
        !known.resigned &&
        (term === undefined
          ? !cluster.leaderless
          : known.term === term || (known.term === undefined && mark.at - known.mark.at < 5 * SECOND));
      const superseded =
        term !== undefined &&
        known?.term !== undefined &&
        term < known.term &&
        !known.resigned &&
        cluster.nodes.get(known.node)!.watched;
      believe(context, node, { role: "leader", leader: node.name, term });
      node.outages.clear();
      if (!superseded) installLeader(context, node.name, term, !announced, quorum);
      rejoin(context, node);
      node.round = undefined;
    },

    "became-follower"({ term, peer }, context) {
      const { cluster, mark } = context;
      const node = writer(context);
      if (!node) return;
      const was = node.role;
      node.round = undefined;
      const isBeforeItsWin = was !== undefined && (term ?? Infinity) < (cluster.leader?.term ?? 0);
      if (was === "leader" || (cluster.leader?.node === node.name && !cluster.leader.resigned && !isBeforeItsWin))
        stepDown(context, node);
      if (!node.stop) believe(context, node, { role: "follower", term });
      if (peer) learnLeader(context, peer, undefined, false);
      else if (cluster.system === "etcd" || !node.dissent) return;
      else if (was === "candidate" && !cluster.leaderless) rejoin(context, node);
      else context.wakeAt(mark.at + QUIET_FOLLOWER);
    },

    "term-seen"({ term }, context) {
      const node = writer(context);
      if (node) believe(context, node, { term });
    },

    "leader-seen"({ peer, term, hearsay }, context) {
      if (!hearsay) writer(context);
      learnLeader(context, peer, term, hearsay ?? false);
    },

    "leader-lost"({ peer, steppedDown }, context) {
      const { cluster } = context;
      const node = writer(context);
      if (!node || (steppedDown && node.role !== undefined && node.role !== "leader")) return;
      if (!cluster.leader && (peer ?? steppedDown)) installLeader(context, peer?.name ?? node.name, undefined, false);
      if (steppedDown) return stepDown(context, node);
      believe(context, node, { leader: null });
      if (!node.stop) complain(context);
    },

    leading(_, context) {
      const { cluster, mark } = context;
      const node = writer(context);
      // Replication errors trail on for a while after a step-down.
      if (!node || node.stop || node.role === "leader" || mark.at - (node.ledUntil ?? -Infinity) < MINUTE) return;
      const known = currentLeader(cluster);
      if (known && known.node !== node.name && known.term !== undefined && mark.at - known.mark.at < MINUTE) return;
      believe(context, node, { role: "leader", leader: node.name });
      rejoin(context, node);
      if (cluster.leader?.node !== node.name || cluster.leaderless) installLeader(context, node.name, undefined, false);
    },

    "leader-failed"(_, { cluster, mark }) {
      cluster.leaderFailedAt = mark.at;
    },

    "leadership-transfer"(_, { cluster, mark }) {
      // Its last line comes after the election that it caused.
      if (!cluster.leader || mark.at - cluster.leader.mark.at > SECOND || cluster.leader.resigned)
        cluster.transferAt = mark.at;
    },

    "leader-missing"(_, context) {
      const { cluster, node, mark } = context;
      // A call waits for seconds before it fails, so it can fail just after a leader came.
      const overtaken =
        cluster.leader &&
        !cluster.leader.resigned &&
        !cluster.leaderless &&
        mark.at - cluster.leader.mark.at < 3 * SECOND;
      if (!node?.stop && !overtaken && node?.role !== "leader") complain(context);
    },

    "not-a-voter"(_, context) {
      const node = writer(context);
      if (node && !node.stop) complain(context);
    },

    "bootstrap-waiting"(_, context) {
      const node = context.node && serverOf(context.cluster, context.node.name);
      if (!node || node.stop || node.leader) return;
      node.fresh = true;
      // A Vault node that cannot join knows nothing about the cluster that it is asking.
      if (!context.cluster.everLed && context.cluster.system !== "vault") complain(context);
    },

    configuration({ basis }, context) {
      const { cluster, node, mark } = context;
      if (basis === "bootstrap" && node?.role === "follower") node.dissent = undefined;
      if (basis !== "listed" && cluster.system !== "etcd" && node?.role === "follower")
        context.wakeAt(mark.at + QUIET_FOLLOWER);
    },

    "append-rejected"({ peer }, context) {
      // Only a leader sends entries.
      if (!peer) committed(undefined, context);
    },

    "cluster-exists"(_, { cluster }) {
      // Consul and Nomad also say so of a cluster that has a configuration and no leader yet.
      cluster.everLed ||= cluster.system === "etcd";
    },

    "write-committed": committed,
    "service-synced": committed,
    "service-deregistered": committed,
    "check-synced": committed,
    // What Nomad syncs is written to Consul, not to its own raft.
    "sync-succeeded": (event, context) => context.cluster.system !== "nomad" && committed(event, context),

    "status-listed"({ role, term, lastIndex, peer }, context) {
      const { node, cluster } = context;
      if (node) believe(context, serverOf(cluster, node.name), { role, term, lastIndex, leader: peer?.name ?? null });
      if (!peer || cluster.leaderless) return;
      if (!cluster.leader) installLeader(context, peer.name, term, false);
      else if (cluster.leader.node === peer.name && cluster.leader.term === undefined)
        installLeader(context, peer.name, term, false);
    },

    "vote-requested"({ peer, term, preVote = false, lastIndex }, context) {
      const node = writer(context);
      if (!node) return;
      believe(context, node, { lastIndex });
      if (preVote && context.cluster.system === "etcd") context.cluster.preVoteAt = context.mark.at;
      context.record({
        type: "vote",
        node: node.name,
        candidate: node.name,
        voter: peer.name,
        outcome: "asked",
        term: term ?? node.round?.term,
        preVote,
        mark: context.mark,
      });
    },

    "vote-received"({ peer, granted, term, preVote = false }, context) {
      const node = writer(context);
      const outcome = granted ? "granted" : "refused";
      if (node)
        context.record({
          type: "vote",
          node: node.name,
          candidate: node.name,
          voter: peer.name,
          outcome,
          term,
          preVote,
          mark: context.mark,
        });
    },

    "vote-cast"({ peer, granted, reason, term, preVote = false, lastIndex, candidateIndex }, context) {
      const node = writer(context);
      if (!node) return;
      const candidate = peer && serverOf(context.cluster, peer.name);
      if (preVote && context.cluster.system === "etcd") context.cluster.preVoteAt = context.mark.at;
      else if (granted) node.votedAt = context.mark.at;
      believe(context, node, { lastIndex });
      if (candidate) believe(context, candidate, { lastIndex: candidateIndex }, true);
      const outcome = granted ? "granted" : "refused";
      context.record({
        type: "vote",
        node: node.name,
        candidate: peer?.name,
        voter: node.name,
        outcome,
        reason,
        term: term ?? candidate?.round?.term,
        preVote,
        mark: context.mark,
      });
    },

    "peer-reached"({ peer }, context) {
      const { cluster, node } = context;
      const follower = serverOf(cluster, peer.name);
      if (cluster.system === "etcd" || node?.role !== "leader" || follower === node || follower.stop) return;
      // A hashicorp/raft follower takes a new term and leader in silence.
      const role = speaksForItself(follower, context.now) ? undefined : "follower";
      believe(context, follower, { role, term: node.term, leader: node.name }, true);
      rejoin(context, follower);
    },
  },

  after(event, context) {
    const { node, cluster, mark } = context;
    const run = node?.server ? node.dissent : cluster.complaints;
    assess(context, COMPLAINTS.has(event.type) && run?.last === mark ? mark : undefined);
  },

  wake(_, context) {
    const { cluster, node, mark } = context;
    if (!node?.watched || node.role !== "follower" || node.sealed || (node.dissent?.last.at ?? 0) > mark.at) return;
    const endsSpell = node.dissent && serversOf(cluster).every((server) => server === node || !server.dissent);
    rejoin(context, node);
    if (endsSpell || !cluster.everLed) confirmLeader(context, false);
  },
};

/** A write went through, so there is a leader. */
function committed(_: unknown, context: TrackerContext): void {
  const { cluster, node } = context;

  if (node?.server && node.role !== "candidate") rejoin(context, node);
  if (cluster.leaderless || cluster.complaints || !cluster.everLed) confirmLeader(context, false);
}
