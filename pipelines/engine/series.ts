// Follows one stream's events, and picks those that stand for a long storm: one every few seconds of each series.
import type { LogEvent } from "../../ingest/events.js";
import type { EventTraits } from "../../ingest/events/declare.js";
import { traitsOf } from "../../ingest/events/index.js";
import { agree, subjectOf } from "../../ingest/parse/folding.js";
import { getOrAdd } from "../../support/collections.js";
import { MINUTE, SECOND } from "../../support/durations.js";

/** No rule takes a pause of this length for the end of anything. */
const LONGEST_STEP = 10 * SECOND;
/** A storm that pauses for longer has ended. */
const OVER_AFTER = 30 * SECOND;
/** After this long, the same event is news again. */
const FORGOTTEN_AFTER = 2 * MINUTE;
/** Of one subject. Further ones are always news. */
const MOST_SERIES = 32;
const MOST_SUBJECTS = 50_000;

/**
 * For each event of a block: `SPARED`, or `PICKED` with bit n set if a spared moment of its series was n whole
 * seconds before it.
 */
export type Picks = Uint16Array;
export const SPARED = 0;
export const PICKED = 1;

/** Something began, changed or ended. `isOwn`: it bears on no other node. */
export type OnNews = (time: number, isOwn: boolean) => void;

/** An event, by its place in a block. */
class Place {
  picks: Picks = new Uint16Array(1);
  n = 0;
  time = -Infinity;

  set(picks: Picks, n: number, time: number): void {
    this.picks = picks;
    this.n = n;
    this.time = time;
  }
}

/** Events that say the same. As in a `Run`, those within a second of each other are one moment. */
class Series {
  readonly last = new Place();
  /** Where the newest moment began, and the times of those that have been spared before it. */
  private readonly moment = new Place();
  private readonly spared: number[] = [];
  private pickedAt = -Infinity;
  private hasSpared = false;

  constructor(
    public event: LogEvent,
    readonly isOwn: boolean,
  ) {}

  add(picks: Picks, n: number, time: number, isSparable: boolean, onNews: OnNews): void {
    const { last, moment } = this;
    const isNewMoment = Math.abs(time - moment.time) >= SECOND;
    if (isNewMoment && time - this.pickedAt > LONGEST_STEP) this.pickMoment();
    const isAfterPause = isNewMoment && time - this.pickedAt > LONGEST_STEP;
    // One with the same time may be a copy, which is told by comparing the two.
    const isSpared = isSparable && !isAfterPause && time > last.time;
    if (isSpared) picks[n] = SPARED;
    else if (time - last.time > OVER_AFTER) this.end(onNews);
    else this.pickLast();
    this.hasSpared ||= isSpared;
    last.set(picks, n, time);
    if (!isNewMoment) return;
    if (moment.time > this.pickedAt) this.spared.push(moment.time);
    moment.set(picks, n, time);
    if (!isSpared) this.pickedAt = time;
  }

  /** Rules read something into the end of a storm too. */
  end(onNews: OnNews): void {
    this.pickLast();
    if (this.hasSpared) onNews(this.last.time, this.isOwn);
    this.hasSpared = false;
  }

  private pickLast(): void {
    const { picks, n } = this.last;
    this.pickMoment();
    picks[n]! |= PICKED;
  }

  private pickMoment(): void {
    const { picks, n, time } = this.moment;
    picks[n]! |= PICKED;
    for (let at = this.spared.pop(); at !== undefined; at = this.spared.pop())
      picks[n]! |= 1 << Math.floor((time - at) / SECOND);
    this.pickedAt = time;
  }
}

/** What has been looked up for one event object, which many lines share. */
export interface KnownEvent {
  finder: SeriesFinder;
  event: LogEvent;
  series: Series | undefined;
  isSparable: boolean;
  isOwn: boolean;
}

const statusOf = (event: LogEvent): unknown => (event as { status?: string }).status;

export class SeriesFinder {
  private readonly bySubject = new Map<string, Series[]>();

  constructor(private readonly onNews: OnNews) {}

  lookUp(event: LogEvent): KnownEvent {
    const traits = traitsOf(event);
    const isOwn = traits.ownNodeOnly === true || event.type === "failure";
    const series = (traits.recurs ?? traits.fold) && this.seriesOf(event, traits, isOwn);
    return { finder: this, event, series, isSparable: traits.isSparable?.(event) === true, isOwn };
  }

  /** Sets the event's pick, and may change those of earlier ones. */
  add({ event, series, isSparable, isOwn }: KnownEvent, picks: Picks, n: number, time: number): void {
    const goesOn =
      series !== undefined &&
      Math.abs(time - series.last.time) < FORGOTTEN_AFTER &&
      (series.event === event || statusOf(series.event) === statusOf(event));
    if (!goesOn) this.onNews(time, isOwn);
    if (!series) return;
    series.event = event;
    series.add(picks, n, time, goesOn && isSparable, this.onNews);
  }

  finish(): void {
    for (const all of this.bySubject.values()) for (const series of all) series.end(this.onNews);
  }

  private seriesOf(event: LogEvent, { fold }: EventTraits, isOwn: boolean): Series | undefined {
    const subject = subjectOf(event);
    if (this.bySubject.size >= MOST_SUBJECTS && !this.bySubject.has(subject)) return undefined;
    const all = getOrAdd(this.bySubject, subject, () => []);
    for (const series of all)
      if (series.event.type === event.type && (!fold?.by || agree(series.event, event, fold.by))) return series;
    return all.length < MOST_SERIES ? all[all.push(new Series(event, isOwn)) - 1] : undefined;
  }
}
