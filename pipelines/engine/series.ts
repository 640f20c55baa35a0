// Follows one stream's events, and picks those that stand for a long storm: one every few seconds of each series.
import type { LogEvent } from "../../ingest/events.js";
import { traitsOf } from "../../ingest/events/index.js";
import { subjectOf } from "../../ingest/parse/folding.js";
import { MINUTE, SECOND } from "../../support/durations.js";
import { LONGEST_STEP } from "../state/run.js";

/** A storm that pauses for longer has ended. */
const OVER_AFTER = 30 * SECOND;
/** After this long, the same event is news again. */
const FORGOTTEN_AFTER = 2 * MINUTE;
/** In one stream. Further ones are always news. */
const MOST_SERIES = 50_000;

/** For each event of a block: the number of its series, made negative if it can be spared; or 0 if it has none. */
export type Picks = Int32Array;

/** For events that are not in columns, and so are never spared. */
export const NOWHERE: Picks = new Int32Array(1);

/** Something began, changed or ended. `isOwn`: it bears on no other node. */
export type OnNews = (time: number, isOwn: boolean) => void;

/** Events that say the same. */
class Series {
  /** Of the newest, which is at `place` in `picks`. */
  time = -Infinity;
  status: string | undefined = undefined;
  private picks = NOWHERE;
  private place = 0;
  private pickedAt = -Infinity;
  private hasSpared = false;

  constructor(
    private readonly number: number,
    private readonly isOwn: boolean,
  ) {}

  add(picks: Picks, place: number, time: number, isSparable: boolean, onNews: OnNews): void {
    if (time - this.time > OVER_AFTER) this.end(onNews);
    // One with the same time may be a copy, which is told by comparing the two.
    const followsOn = isSparable && time > this.time && time - this.time <= LONGEST_STEP;
    if (!followsOn || time - this.pickedAt > LONGEST_STEP) this.pickNewest();
    else this.hasSpared ||= this.time > this.pickedAt;
    picks[place] = followsOn ? -this.number : this.number;
    if (!followsOn) this.pickedAt = time;
    this.picks = picks;
    this.place = place;
    this.time = time;
  }

  /** Rules read something into the end of a storm too. */
  end(onNews: OnNews): void {
    this.pickNewest();
    if (this.hasSpared) onNews(this.time, this.isOwn);
    this.hasSpared = false;
  }

  private pickNewest(): void {
    this.picks[this.place] = this.number;
    this.pickedAt = this.time;
  }
}

/** What has been looked up for one event object, which many lines share. */
export interface KnownEvent {
  finder: SeriesFinder;
  status: string | undefined;
  series: Series | undefined;
  isSparable: boolean;
  isOwn: boolean;
}

/** All that it says, but for its numbers and its status. So an error in other words is always news. */
function gistOf(event: LogEvent): string {
  const fields: Record<string, unknown> = event;
  let gist = subjectOf(event);
  for (const name in fields) {
    const value = fields[name];
    if (value === true) gist += ` ${name}`;
    else if (typeof value === "string" && name !== "status")
      gist += ` ${name === "error" ? value.replace(/\d+/g, "") : value}`;
  }
  return gist;
}

export class SeriesFinder {
  private readonly all = new Map<string, Series>();

  constructor(private readonly onNews: OnNews) {}

  lookUp(event: LogEvent): KnownEvent {
    const traits = traitsOf(event);
    const isOwn = traits.ownNodeOnly === true || event.type === "failure";
    const series = (traits.recurs ?? traits.fold) && this.seriesOf(event, isOwn);
    const { status } = event as { status?: string };
    return { finder: this, status, series, isSparable: traits.isSparable?.(event) === true, isOwn };
  }

  /** Sets the event's pick, and may change those of earlier ones. */
  add({ status, series, isSparable, isOwn }: KnownEvent, picks: Picks, n: number, time: number): void {
    const goesOn = series !== undefined && Math.abs(time - series.time) < FORGOTTEN_AFTER && series.status === status;
    if (!goesOn) this.onNews(time, isOwn);
    if (!series) return;
    series.status = status;
    series.add(picks, n, time, goesOn && isSparable, this.onNews);
  }

  finish(): void {
    for (const series of this.all.values()) series.end(this.onNews);
  }

  private seriesOf(event: LogEvent, isOwn: boolean): Series | undefined {
    const { all } = this;
    const gist = gistOf(event);
    if (!all.has(gist) && all.size < MOST_SERIES) all.set(gist, new Series(all.size + 1, isOwn));
    return all.get(gist);
  }
}
