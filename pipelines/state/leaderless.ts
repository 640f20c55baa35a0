// When a period without a leader begins and ends.
import { MINUTE, SECOND } from "../../support/durations.js";
import { LEADERLESS_RULES, weighReports } from "./leader-evidence.js";
import { confirmLeader } from "./leadership.js";
import { serversOf } from "./model.js";
import type { Mark } from "./observation.js";
import { extend, LONGEST_STEP, MOST_MOMENTS } from "./run.js";
import type { Moment, TrackerContext } from "./tracker.js";

/** Reports this far apart are separate outages, unless somebody keeps campaigning. */
const REPORTS_LAPSE = 5 * MINUTE;

/** In a storm that has gone on for so long, a flood's line is weighed only if it begins a new moment. */
export function isAmidStorm({ cluster: { leaderless }, mark }: Moment): boolean {
  if (!leaderless || leaderless.moments <= MOST_MOMENTS) return false;
  // A storm is sampled only while nothing changes.
  return mark.at - (leaderless.recent.at(-1)?.at ?? -Infinity) < (mark.spared ? LONGEST_STEP / 2 : SECOND);
}

/** Call after each event. `report` is the line, if it says that there is no leader. */
export function assessLeaderless(context: TrackerContext, report: Mark | undefined): void {
  const { cluster, node } = context;
  const previous = cluster.leaderless;
  if (!report && !previous) return;
  if (!LEADERLESS_RULES[weighReports(cluster)]) {
    if (previous && (cluster.noLeaderErrors || serversOf(cluster).some((server) => server.noLeader)))
      confirmLeader(context, false);
    return;
  }
  if (!report) return;
  // A round's first line has no term, which alone shows whether it carries on the campaign before a gap.
  const isAfterGap = previous !== undefined && report.at - previous.last.at > REPORTS_LAPSE;
  if (isAfterGap && node?.role === "candidate" && node.round?.term === undefined) return;
  const goesOn = previous?.majorityDown || (previous?.campaigned && node?.campaign?.moments !== 1);
  const forgetAfter = goesOn ? Infinity : REPORTS_LAPSE;
  const campaigned = previous?.campaigned === true || node?.role === "candidate";
  const period = { ...extend(previous, report, { forgetAfter }), campaigned };
  cluster.leaderless = period;
  if (!previous) context.record({ type: "leaderless", mark: report });
  context.signal({ type: "leaderless", period });
}

export function reportNoLeader({ cluster, node, mark }: TrackerContext): void {
  if (node?.server)
    node.noLeader = extend(node.noLeader, mark, { forgetAfter: node.campaign ? Infinity : REPORTS_LAPSE });
  else cluster.noLeaderErrors = extend(cluster.noLeaderErrors, mark, { forgetAfter: REPORTS_LAPSE });
}
