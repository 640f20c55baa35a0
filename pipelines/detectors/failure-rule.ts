// Kinds of incident that are rules over what was being done and why it failed, and so hold for any wording.
import { isVague, type Reason } from "../../ingest/failures/reasons.js";
import type { Backend } from "../../ingest/failures/targets.js";
import { MINUTE, SECOND } from "../../support/durations.js";
import type { Mark, NamedEvent } from "../state/observation.js";
import { extend, lengthOf, proofOf, type Run } from "../state/run.js";
import type { Handlers, Happening } from "../state/tracker.js";
import { defineDetector, REPEATED, threshold, type Detector, type DetectorContext, type Finding } from "./detector.js";
import { isGoingOn } from "./likely.js";

export type NamedFailure = Extract<NamedEvent, { type: "failure" }>;

/** Failures of one thing on one node, with no long pause between them. */
export interface Episode {
  run: Run;
  /** The failure that says most about the cause, and its line. */
  telling: NamedFailure;
  mark: Mark;
  node: string | undefined;
  concern: Concern;
  raised: boolean;
  /** It opened its incident, whose facts and first line are therefore its own. */
  isFirst?: boolean;
}

/** What a failure means to one kind of incident. */
export interface Concern {
  /** Episodes with the same key are one incident, on however many nodes. */
  key: string;
  subjects: string[];
  /** Which of the incident's victims this is, if each has to fail repeatedly by itself. */
  victim?: string;
  /** This one line proves it. */
  decisive?: boolean;
  /** How long it must last, where that is longer than the kind's threshold. */
  patience?: number;
  /** It proves nothing however long it lasts, and is told only of an excerpt that shows nothing else. */
  isHint?: boolean;
  /** A healthy process says it once. */
  mustRepeat?: boolean;
}

export interface FailureFacts {
  operation: string;
  target: string | null;
  backend: Backend | null;
  reason: Reason;
  error: string;
  /** The process ended on it. */
  ends: boolean;
  moments: number;
}

export type FailureLimits = Record<"moments" | "afterSeconds", number>;
export type FailureContext<Facts, Memory = unknown> = DetectorContext<Memory, Facts, FailureLimits>;

export interface FailureRule<Facts, Memory> {
  concern(failure: NamedFailure, context: FailureContext<Facts, Memory>): Concern | undefined;
  facts(common: FailureFacts, telling: NamedFailure): Facts;
  /** A pause of this length ends an episode. */
  pause?: number;
}

/** The effects of any failure that keeps a server from running. */
export const OF_A_DEAD_SERVER: Detector["effects"] = {
  "crash-loop": "node",
  "peer-unreachable": "node",
  "quorum-loss": "node",
  "quorum-at-risk": "node",
  "no-leader": "cluster",
};

const USUAL_PAUSE = 90 * SECOND;
const RETRIED_WITHIN = 45 * SECOND;
const MOST_SUBJECTS = 50;

/** Kubernetes' processes start together, and fail against each other until all are up. */
const SETTLING = 3 * MINUTE;

export function patienceAtStart({ uptime }: NamedFailure): number {
  return uptime !== undefined && uptime < SETTLING ? SETTLING : 0;
}

function weightOf({ reason, ends, target, error, operation }: NamedFailure): number {
  const ofReason = reason === "unknown" ? 0 : isVague(reason) || reason === "no-servers" ? 4 : 8;
  return ofReason + (ends ? 16 : 0) + (target ? 2 : 0) + (error === operation ? 0 : 1);
}

export function failureFactsOf(
  { operation, target, backend, reason, error, ends }: NamedFailure,
  moments: number,
): FailureFacts {
  return { operation, target: target ?? null, backend: backend ?? null, reason, error, ends, moments };
}

/** For a state that a pasted listing shows, with no error behind it. */
export function listedFacts(error: string): FailureFacts {
  return { operation: "", target: null, backend: null, reason: "unknown", error, ends: false, moments: 1 };
}

/** What follows a request to stop opens nothing. */
function isPartOfStopping({ phase, reason }: NamedFailure): boolean {
  return phase === "stopping" || reason === "canceled";
}

/** The node has shown that it works again: ends its episodes, or those that `only` picks. */
export function recover(
  { node, episodes, resolve }: Pick<FailureContext<unknown>, "node" | "episodes" | "resolve">,
  only?: (episode: Episode) => boolean,
): void {
  for (const [holder, episode] of episodes) {
    if (episode.node !== node?.name || only?.(episode) === false) continue;
    episodes.delete(holder);
    if (episode.raised) resolve(episode.concern.key, { holder });
  }
}

/** A call that failed once, and not again while the log went on, has probably worked since. */
function isOnlyHint({ concern, run, telling }: Episode, now: number): boolean {
  const isOver =
    telling.connecting === true && run.moments === 1 && run.last.dated && now - run.last.at >= RETRIED_WITHIN;
  return concern.isHint === true || isOver;
}

interface FailureHandlers<Context> {
  on: Required<Pick<Handlers<Context>, "failure" | "process-phase">>;
  atEnd: (context: Context, isExcerpt: boolean) => void;
  asLastResort: (context: Context) => void;
}

/** The parts of a detector that follow a rule's episodes. A kind with other sources can add them to its own. */
export function followFailures<Facts, Memory = unknown>(
  rule: FailureRule<Facts, Memory>,
): FailureHandlers<FailureContext<Facts, Memory>> {
  type Context = FailureContext<Facts, Memory>;

  function findingOf(holder: string, episode: Episode, context: Context): Finding<Facts> {
    const { run, telling, mark, node, concern } = episode;
    const earlier = context.subjectsOf(concern.key);
    const known = context.open(concern.key);
    episode.isFirst ||= known === undefined;
    return {
      subjects: [...new Set([...earlier, ...concern.subjects])].slice(0, MOST_SUBJECTS),
      nodes: node ? [node] : [],
      holder,
      since: run.first,
      evidence: [mark, ...proofOf(run, 1)],
      facts: known && !episode.isFirst ? known : rule.facts(failureFactsOf(telling, run.moments), telling),
    };
  }

  function failure(event: NamedFailure, context: Context): void {
    const concern = isPartOfStopping(event) ? undefined : rule.concern(event, context);
    if (!concern) return;
    const { episodes, mark, limits } = context;
    const node = context.node?.name;
    const holder = `${node} ${concern.key} ${concern.victim}`;
    const earlier = episodes.get(holder);
    const run = extend(earlier?.run, mark, { forgetAfter: rule.pause ?? USUAL_PAUSE });
    const episode = run === earlier?.run ? earlier : { run, telling: event, mark, node, concern, raised: false };
    episodes.set(holder, episode);
    if (weightOf(event) > weightOf(episode.telling)) {
      Object.assign(episode, { telling: event, mark, concern: { ...concern, patience: episode.concern.patience } });
    }
    const patience = Math.max(limits.afterSeconds, episode.concern.patience ?? 0);
    const repeated = run.moments >= limits.moments && lengthOf(run) >= patience;
    episode.raised ||= !concern.isHint && (concern.decisive === true || repeated || (event.lasted ?? 0) >= patience);
    if (episode.raised) context.raise(concern.key, findingOf(holder, episode, context));
  }

  /** Errors that cease once a process is ready open nothing. */
  function phase(event: Extract<Happening, { type: "process-phase" }>, context: Context): void {
    if (event.phase === "ready")
      recover(context, ({ raised, telling }) => !raised && telling.program === event.program);
  }

  function atEnd(context: Context, isExcerpt: boolean): void {
    for (const [holder, episode] of context.episodes) {
      const { run, concern, raised } = episode;
      const patience = Math.max(context.limits.afterSeconds, concern.patience ?? 0);
      const isUnderWay = run.moments >= context.limits.moments && lengthOf(run) >= patience / 3;
      if (raised || isOnlyHint(episode, context.now) || (concern.mustRepeat && run.moments < 2)) continue;
      if (isExcerpt || (isUnderWay && isGoingOn(run, context.now)))
        context.suspect(concern.key, findingOf(holder, episode, context));
    }
  }

  function asLastResort(context: Context): void {
    for (const [holder, episode] of context.episodes)
      if (!episode.raised && isOnlyHint(episode, context.now))
        context.suspect(episode.concern.key, findingOf(holder, episode, context));
  }

  return { on: { failure, "process-phase": phase }, atEnd, asLastResort };
}

type Described<Facts, Memory> = Omit<
  Detector<Memory, Facts, keyof FailureLimits>,
  "thresholds" | "on" | "memory" | "ending"
>;

interface FailureKind<Facts, Memory> extends FailureRule<Facts, Memory>, Described<Facts, Memory> {
  afterSeconds: number;
  memory?(): Memory;
  /** Other events, such as those that show a recovery. */
  on?: Detector<Memory, Facts, keyof FailureLimits>["on"];
}

export function defineFailureKind<Facts, Memory = undefined>(kind: FailureKind<Facts, Memory>): Detector {
  const { on, atEnd, asLastResort } = followFailures(kind);
  return defineDetector<Facts>()({
    memory: () => undefined as Memory,
    ending: "repetition",
    thresholds: {
      moments: REPEATED.moments,
      afterSeconds: threshold(kind.afterSeconds, "how long the failures must go on, unless one line proves it"),
    },
    toConfirm: `The same failure for ${kind.afterSeconds}s, with no success in between, would confirm it.`,
    atEnd,
    ...kind,
    asLastResort(context) {
      asLastResort(context);
      kind.asLastResort?.(context);
    },
    on: { ...on, ...kind.on },
  });
}
