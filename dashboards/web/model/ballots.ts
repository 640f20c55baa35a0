// Who asked whom, and what came of it.
import { getOrAdd, groupBy, unique } from "../../../support/collections.js";
import type { Election, Past, TimedRow, Vote } from "../../html/data.js";
import type { NodeView } from "./beliefs.js";
import { epochOf } from "./time.js";

export interface Ballot extends TimedRow {
  term: number | null;
  won: boolean;
  /** By voter: the most telling line. */
  votes: Map<string, Vote>;
}

export interface VoteAnswer {
  tone: "good" | "bad" | "unknown";
  text: string;
  detail?: string;
  vote?: Vote;
}

const FAILED = "failed";

const REASONS: Record<string, string> = {
  "has-leader": "it has a leader",
  "shorter-log": "the candidate's log is shorter",
  "already-voted": "it has already voted",
  "not-in-configuration": "it does not list the candidate",
  "stale-term": "the term is stale",
};

const weight = ({ outcome, pre_vote, reason }: Vote): number =>
  (outcome === "asked" ? 0 : pre_vote ? 2 : 4) + Number(reason !== null);

/** A refusal may not say who asked, but often only one other node stood in that term. */
function withCandidates(votes: Vote[], elections: Election[]): Vote[] {
  const byTerm = groupBy(elections, ({ term }) => term);
  return votes.map((vote) => {
    if (vote.candidate !== null || vote.term === null) return vote;
    const [only, ...others] = unique(byTerm.get(vote.term)?.map(({ node }) => node) ?? []).filter(
      (node) => node !== vote.voter,
    );
    return only && others.length === 0 ? { ...vote, candidate: only } : vote;
  });
}

/** One for each round that a node stood in, or that only a voter's log shows. Newest first. */
export function ballotsOf({ elections, votes: answered, failures, nodes }: Past): Ballot[] {
  const failed = failures.map(({ peer, ...row }): Vote => ({
    ...row,
    term: null,
    candidate: row.node,
    voter: peer,
    outcome: "asked",
    reason: FAILED,
    pre_vote: false,
  }));
  const hasAllLogs = nodes.every(({ server, has_log }) => has_log || !server);
  const named = hasAllLogs ? withCandidates(answered, elections) : answered;
  const votes = [...named, ...failed].sort((a, b) => epochOf(a.ts) - epochOf(b.ts) || 0);
  const ballots: Ballot[] = elections.map((election) => ({ ...election, votes: new Map() }));
  const byTerm = new Map(ballots.map((ballot) => [`${ballot.term} ${ballot.node}`, ballot]));
  const latest = new Map<string | null, Ballot>();
  let next = 0;
  for (const vote of votes) {
    for (; next < elections.length && epochOf(ballots[next]!.ts) <= epochOf(vote.ts); next++)
      latest.set(ballots[next]!.node, ballots[next]!);
    const current = vote.candidate === null ? undefined : latest.get(vote.candidate);
    const ballot =
      current && (vote.term === null || current.term === null || current.term === vote.term)
        ? current
        : getOrAdd(byTerm, `${vote.term} ${vote.candidate}`, () => {
            ballots.push({ ...vote, node: vote.candidate, won: false, votes: new Map() });
            return ballots.at(-1)!;
          });
    const known = ballot.votes.get(vote.voter);
    if (!known || weight(vote) >= weight(known)) ballot.votes.set(vote.voter, vote);
  }
  return ballots.sort((a, b) => epochOf(a.ts) - epochOf(b.ts) || 0).reverse();
}

export function answerOf(vote: Vote): VoteAnswer {
  const trial = vote.pre_vote ? " (pre-vote)" : "";
  if (vote.outcome === "granted") return { tone: "good", text: `granted${trial}`, vote };
  if (vote.reason === FAILED) return { tone: "bad", text: "request failed", vote };
  if (vote.outcome === "asked") return { tone: "unknown", text: `asked${trial}`, detail: "no answer is logged", vote };
  return { tone: "bad", text: `refused${trial}`, detail: REASONS[vote.reason ?? ""], vote };
}

/** What stands between a candidate and one voter's vote, going by the lines from `since` to `at`. */
export function prospectOf(candidate: NodeView, voter: NodeView, votes: Vote[], since: number, at: number): VoteAnswer {
  if (candidate.configuration && !candidate.isOutdated && !candidate.configuration.voters.includes(voter.name))
    return { tone: "bad", text: "never asked", detail: "missing from the candidate's voters" };
  if (candidate === voter) return { tone: "good", text: "its own vote" };
  if (voter.unreachable) return { tone: "bad", text: "unreachable" };
  const theirs = votes.filter(
    (vote) =>
      vote.candidate === candidate.name &&
      vote.voter === voter.name &&
      epochOf(vote.ts) >= since &&
      epochOf(vote.ts) <= at,
  );
  const vote = theirs.findLast(({ outcome }) => outcome !== "asked") ?? theirs.at(-1);
  return vote ? answerOf(vote) : { tone: "unknown", text: "not logged" };
}
