import { analyze } from "../../index.ts";

/** The example's incidents as they stood at each second from the kill onwards. */
export async function quorumLossTimeline(seconds = 30) {
  const paths = ["examples/quorum-loss"];
  const killed = Date.parse((await analyze(paths)).incidents[0].start);
  const timeline = [];
  for (let now = killed; now <= killed + seconds * 1000; now += 1000)
    timeline.push({ now, incidents: (await analyze(paths, { until: now })).incidents });
  return timeline;
}
