import { unique } from "../../../support/collections.js";
import { listOf } from "../../../support/words.js";
import type { BeliefRow, Past } from "../../html/data.js";
import { prospectOf, type VoteAnswer } from "../model/ballots.js";
import { byName, disputedVoters, type NodeView } from "../model/beliefs.js";
import { epochOf } from "../model/time.js";
import { lineHref } from "../route.js";
import { Badge, Name, Panel, ScrollingTable } from "./basics.js";

const UNKNOWN = <span class="muted">unknown</span>;

function Believed({ belief }: { belief?: BeliefRow }) {
  if (!belief || (belief.value === null && belief.about !== "leader")) return UNKNOWN;
  return (
    <a class="quiet" href={lineHref(belief)}>
      {belief.about === "role" && <i class={`swatch ${belief.value}`} />} {belief.value ?? "none"}
      {belief.inferred && <abbr title="Inferred: no line says so outright">*</abbr>}
    </a>
  );
}

/** Each node's beliefs, and a column for each voter that anyone lists. */
export function BeliefMatrix({ views }: { views: NodeView[] }) {
  const voters = unique(views.flatMap(({ configuration }) => configuration?.voters ?? [])).sort(byName);
  const disputed = disputedVoters(views);
  const heading = (voter: string) => (
    <>
      <small>counts as a voter</small>
      {voter}
    </>
  );
  return (
    <>
      <ScrollingTable name="Beliefs" head={["Node", "Role", "Term", "Leader", "Last index", ...voters.map(heading)]}>
        {views.map(({ name, hasLog, unreachable, role, term, leader, last_index, configuration, isOutdated }) => (
          <tr>
            <th scope="row">
              <Name>{name}</Name> {!hasLog && <span class="tag">no log</span>}{" "}
              {unreachable && <span class="tag">unreachable</span>}
            </th>
            {[role, term, leader, last_index].map((belief) => (
              <td>
                <Believed belief={belief} />
              </td>
            ))}
            {voters.map((voter) => {
              if (!configuration) return <td>{UNKNOWN}</td>;
              const isListed = configuration.voters.includes(voter);
              const isAtOdds = disputed.includes(voter) && !isOutdated && role?.value !== "stopped";
              return (
                <td class={isAtOdds ? (isListed ? "disputed" : "disputed bad") : ""}>
                  <a class="quiet" href={lineHref(configuration)}>
                    {isListed ? "✔ yes" : isAtOdds ? "✖ NO" : "no"}
                    {isOutdated ? "†" : configuration.inferred && "*"}
                  </a>
                </td>
              );
            })}
          </tr>
        ))}
      </ScrollingTable>
      <p class="footnote">
        {disputed.length > 0 && <strong>The last known voter lists disagree about {listOf(disputed)}. </strong>}
        Each value is the last that the logs show, and leads to its line. * marks what is inferred.
        {views.some(({ isOutdated }) => isOutdated) &&
          " † marks an older list: followers take changes without logging them."}
      </p>
    </>
  );
}

export function AnswerCell({ answer: { tone, text, detail, vote } }: { answer: VoteAnswer }) {
  const badge = <Badge tone={tone}>{text}</Badge>;
  return (
    <td>
      {vote ? (
        <a class="quiet" href={lineHref(vote)}>
          {badge}
        </a>
      ) : (
        badge
      )}
      {detail && <small>{detail}</small>}
    </td>
  );
}

/** While there is no leader: what stands between each candidate and a quorum. */
export function Prospects({ past, views, at }: { past: Past; views: NodeView[]; at: number }) {
  const stretch = past.leaderless.findLast(
    ({ started_at, ended_at }) => epochOf(started_at) <= at && (ended_at === null || at < epochOf(ended_at)),
  );
  if (!stretch) return null;
  const since = epochOf(stretch.started_at);
  const stood = new Set(
    past.elections.flatMap(({ ts, node }) => (epochOf(ts) >= since && epochOf(ts) <= at ? node : [])),
  );
  const candidates = views.filter(
    ({ name, role }) => role?.value === "candidate" || (stood.has(name) && role?.value !== "stopped"),
  );
  if (candidates.length === 0) return null;
  const heading = ({ name }: NodeView) => (
    <>
      <small>vote of</small>
      {name}
    </>
  );
  return (
    <Panel title="Why there is no leader">
      <ScrollingTable name="Votes for each candidate" head={["Candidate", ...views.map(heading), "Votes"]}>
        {candidates.map((candidate) => {
          const answers = views.map((voter) => prospectOf(candidate, voter, past.votes, since, at));
          const voters = candidate.isOutdated ? undefined : candidate.configuration?.voters.length;
          return (
            <tr>
              <th scope="row">
                <Name>{candidate.name}</Name>
              </th>
              {answers.map((answer) => (
                <AnswerCell answer={answer} />
              ))}
              <td>
                <strong>{answers.filter(({ tone }) => tone === "good").length} seen</strong>
                {voters !== undefined && `, needs ${Math.floor(voters / 2) + 1} of ${voters}`}
              </td>
            </tr>
          );
        })}
      </ScrollingTable>
    </Panel>
  );
}
