/** One start logs several lines, each with a stage of its own. */
export interface Start {
  stages: number[];
  at: number;
}

const ONE_START = 60_000;
/** A banner and the first log lines go to different streams, and so can swap places. */
const OUT_OF_ORDER = 1000;

/** Adds the line to `start` if it belongs to it. Without timestamps, `at` is NaN. */
export function continuesStart(start: Start | undefined, stage: number, at: number): boolean {
  if (!start || start.stages.includes(stage)) return false;
  const belongs = stage > Math.max(...start.stages) ? !(at - start.at > ONE_START) : at - start.at <= OUT_OF_ORDER;
  if (belongs) start.stages.push(stage);
  return belongs;
}
