// Stores one group of writes.
import { Refusal, type LineBatch } from "../../ingest/sources/live/line-sink.js";
import { requestOf, type StoredRequest } from "../../ingest/sources/live/requests.js";
import { scopeOf } from "../../pipelines/live/incident-records.js";
import { withRepeat } from "../../pipelines/live/repeats.js";
import type { StoredSource } from "../../queries/store/sources.js";
import { unique } from "../../support/collections.js";
import type { Context } from "./context.js";
import type { WorkingState } from "./working-state.js";
import { isFromServer, OVERFLOW, STORED_PER_EVALUATED } from "../../pipelines/live/sources.js";

/** The store inserts one piece while the next is parsed. */
const CHARACTERS_PER_PIECE = 1 << 17;

function* piecesOf(text: string): Iterable<string> {
  let start = 0;
  while (start < text.length) {
    const end = text.indexOf("\n", start + CHARACTERS_PER_PIECE) + 1 || text.length;
    yield text.slice(start, end);
    start = end;
  }
}

export class Append {
  readonly touched = new Set<StoredSource>();
  lines = 0;
  private readonly added: StoredSource[] = [];
  private readonly requests: StoredRequest[] = [];

  constructor(
    private readonly context: Context,
    private readonly state: WorkingState,
    private readonly now: number,
    private readonly shortage: string | undefined,
  ) {}

  /** Takes all of one write, or none of it and returns why. */
  async take(write: LineBatch[]): Promise<Refusal | undefined> {
    const { state, now } = this;
    const batches = write.filter((batch) => !state.requests.has(requestOf(batch), now));
    if (batches.length > 0 && this.shortage) return new Refusal("full", this.shortage);
    // A sender that has only new scopes is most likely set up wrongly, and should hear of it.
    if (batches.length > 0 && batches.every((batch) => this.lacksScope(batch))) {
      const most = this.context.limits.scopes;
      return new Refusal("too-many", `the server takes at most ${most} scopes; liveLimits.scopes sets that`);
    }
    const repeated = await state.resends.find(batches, (batch) => this.sourceOf(batch));
    for (const batch of batches) await this.store(this.withinLimits(batch), repeated.get(batch) ?? 0);
    for (const request of unique(batches.flatMap((batch) => requestOf(batch) ?? []))) {
      state.requests.add({ request, storedAt: now });
      this.requests.push({ request, storedAt: now });
    }
    return undefined;
  }

  async finish(): Promise<void> {
    const { store } = this.context;
    await store.noteParsed(this.added);
    await store.saveSources([...this.touched]);
    await store.saveRequests(this.requests);
  }

  private sourceOf(batch: LineBatch): StoredSource | undefined {
    return this.state.find(batch.source, scopeOf({ override: this.state.overrideOf(batch) }));
  }

  private lacksScope(batch: LineBatch): boolean {
    const { scopes } = this.state;
    return (
      scopes.size >= this.context.limits.scopes && !scopes.has(scopeOf({ override: this.state.overrideOf(batch) }))
    );
  }

  /** What has no room of its own is stored with the other such lines. A followed file needs its own position. */
  private withinLimits(batch: LineBatch): LineBatch {
    const { state } = this;
    if (batch.position !== undefined) return batch;
    if (this.lacksScope(batch)) return { source: OVERFLOW, scope: "default", text: batch.text };
    const scope = scopeOf({ override: state.overrideOf(batch) });
    const isFull = state.sources.size >= STORED_PER_EVALUATED * this.context.limits.sources;
    if (!isFull || state.find(batch.source, scope) || isFromServer(batch.text)) return batch;
    return { source: OVERFLOW, scope, text: batch.text };
  }

  /** Its first lines may be `repeated` ones. */
  private async store(batch: LineBatch, repeated: number): Promise<void> {
    const { state } = this;
    const override = state.overrideOf(batch);
    const scope = state.scope(scopeOf({ override }));
    const known = state.find(batch.source, scope.name);
    const source = known ?? state.addSource(batch, override);
    if (!known) this.added.push(source);
    const before = source.lines;
    if (repeated > 0) source.repeats = withRepeat(source.repeats, [before + 1, before + repeated]);
    for (const piece of piecesOf(batch.text)) {
      scope.push(source, piece, this.now);
      await this.context.store.drain();
    }
    state.resends.note(source, batch.text, repeated === source.lines - before);
    this.lines += source.lines - before;
    this.touched.add(source);
    if (batch.position === undefined) return;
    // A name has one position, whichever scopes it has written to.
    for (const each of state.named(batch.source)) {
      each.position = each === source ? batch.position : undefined;
      this.touched.add(each);
    }
  }
}
