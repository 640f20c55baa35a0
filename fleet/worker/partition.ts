import { getOrAdd } from "../../support/collections.js";
import { Pacer } from "../../pipelines/live/pacing.js";
import { MINUTE } from "../../support/durations.js";
import { TOPIC_OF_TABLE } from "../changes.js";
import { boundsOfOne } from "../client/client.js";
import type { Fetched, OutgoingRecord, Position, Transactions } from "../client/client.js";
import { OrderCheck } from "../ordering.js";
import { maskSecrets } from "../../support/secrets.js";
import { deadLetter, decodeShipped, type HeldRecord } from "../records.js";
import { topicOf, workersGroup } from "../topics.js";
import { Archive } from "./archive.js";
import { Checkpoints } from "./checkpoints.js";
import type { WorkerContext } from "./context.js";
import { SCOPE_DOCUMENT, ScopeDocuments } from "./documents.js";
import type { Unsent } from "./published.js";
import { Router } from "./router.js";
import { partitionSchema, scopeSchema, type SavedPartition, type SavedScope } from "./saved.js";
import { WorkerScope } from "./scope.js";

const PARTITION = "partition";
const LARGEST_ROW = 900_000;
/** A busy worker spaces out the commits that nobody is paged by, up to this many times `commitSeconds`. */
const MOST_STRETCH = 6;
/** In a backlog there is nobody to page at once, so a scope is evaluated only to bound what it holds. */
const LINES_PER_EVALUATION = 200_000;
const FORWARD_EVERY = 250;
const EXPIRE_EVERY = 60 * MINUTE;

/** One partition of the `lines` topic. It runs ahead of its last commit, so after any failure it is taken over anew. */
export class Partition {
  /** Records that the broker has and this has not read. */
  lag = 0;
  readonly position: Position;
  readonly archive: Archive;
  readonly scopes = new Map<string, WorkerScope>();
  private readonly order = new OrderCheck();
  private deadLetters: OutgoingRecord[] = [];
  private committed: { offset: number; at: number };
  private readonly evaluations = new Pacer(() => performance.now());
  private readonly commits = new Pacer(() => performance.now(), Infinity);
  /** How many partitions share this worker's time. */
  private held = 1;
  private rounds = 0;
  private expiredAt = -Infinity;

  private constructor(
    private readonly context: WorkerContext,
    private readonly transactions: Transactions,
    private readonly checkpoints: Checkpoints,
    private readonly router: Router,
    private readonly epoch: number,
    position: Position,
    archive: Archive,
  ) {
    this.position = position;
    this.archive = archive;
    this.committed = { offset: position.offset, at: performance.now() };
  }

  /** Fences whoever had the partition, and goes on from their last commit. */
  static async takeOver(context: WorkerContext, partition: number): Promise<Partition> {
    const { client, config } = context;
    const transactions = await client.transactions(`${workersGroup(config)}.${partition}`);
    let archive: Archive | undefined;
    try {
      const checkpoints = new Checkpoints(topicOf(config, "checkpoints"), partition);
      const documents = await checkpoints.read(client);
      const own = documents.get(PARTITION);
      const saved = own === undefined ? undefined : checkpoints.parse(PARTITION, own, partitionSchema);
      const topic = topicOf(config, "lines");
      const { start, end } = await boundsOfOne(client, topic, partition);
      // An offset past the end belongs to a topic that was deleted and made again.
      const offset = saved && saved.offset <= end ? saved.offset : start;
      const epoch = (saved?.epoch ?? 0) + 1;
      archive = new Archive(await context.openArchive(partition), config, epoch, saved?.archive);
      const router = await Router.open(context, partition, checkpoints, documents);
      const taken = new Partition(
        context,
        transactions,
        checkpoints,
        router,
        epoch,
        { topic, partition, offset },
        archive,
      );
      await taken.restoreScopes(documents);
      await taken.commit();
      await archive.removeAbandoned();
      return taken;
    } catch (error) {
      await Promise.allSettled([transactions.close(), archive?.close()]);
      throw error;
    }
  }

  take(
    { records, unreadable, next, stable, missed }: Omit<Fetched, "records"> & { records: HeldRecord[] },
    held = 1,
  ): void {
    const { counters, logger } = this.context;
    if (missed > 0) logger.error({ ...this.position, missed }, "the broker deleted records before they were read");
    counters.missedRecords += missed;
    for (const { offset, lastOffset, reason } of unreadable)
      this.refuse({ offset }, `the batch up to offset ${lastOffset} cannot be read: ${reason}`);
    for (const record of records) {
      const refusal = this.takeRecord(record);
      if (refusal) this.refuse(record, refusal);
    }
    this.position.offset = next;
    this.lag = Math.max(0, stable - next);
    this.held = held;
    if (this.lag > 0 || !this.evaluations.isDue) return;
    const rest = this.evaluations.begin();
    // Scopes that began together come to make events final together, which would hold up every page for seconds.
    const turn = this.rounds++ % this.scopes.size;
    for (const [n, scope] of [...this.scopes.values()].entries()) scope.evaluate({ patient: n !== turn });
    rest(held);
    this.archive.fileIfDue(this.scopes.keys(), Date.now());
  }

  /** A commit costs much the same however few lines it covers, so a worker that is busy or behind makes fewer. */
  needsCommit(): boolean {
    const scopes = [...this.scopes.values()];
    if (scopes.some(({ incidents }) => incidents.isUrgent) || this.archive.needsCommit(Date.now())) return true;
    if (this.lag === 0 && scopes.some(({ wantsReplay }) => wantsReplay)) return true;
    if (this.router.hasUnsent && performance.now() - this.committed.at > FORWARD_EVERY) return true;
    const least = this.context.config.commitSeconds * 1000;
    const interval = this.lag === 0 && this.commits.isDue ? least : least * MOST_STRETCH;
    if (performance.now() - this.committed.at < interval) return false;
    return this.position.offset !== this.committed.offset || scopes.some(({ isChanged }) => isChanged);
  }

  /** Output, checkpoints and the offset, in one transaction. */
  async commit(): Promise<void> {
    const { archive, checkpoints, position, epoch, context } = this;
    const now = Date.now();
    await this.expireIfDue(now);
    const scopes = [...this.scopes.values()];
    for (const scope of scopes) scope.evaluate({ patient: scopes.length > 1 });
    const buffered = scopes.flatMap((scope) => scope.takeBuffered());
    const changes = [await archive.prepare(buffered, now)];
    if (this.lag === 0) await this.nextToReplay()?.replaySome();
    const rest = this.commits.begin();
    const saved: SavedPartition = { epoch, offset: position.offset, archive: archive.saved };
    const documents = [checkpoints.write(PARTITION, JSON.stringify(saved))];
    for (const scope of scopes.filter(({ isChanged }) => isChanged)) {
      const published = scope.publish();
      changes.push(published.changes);
      for (const [kind, text] of published.documents) documents.push(checkpoints.write(`${kind}/${scope.name}`, text));
      if (scope.isEmpty) this.scopes.delete(scope.name);
    }
    const output = changes.flat().flatMap((change) => this.addressed(change));
    const deadLetters = this.deadLetters.splice(0);
    const consumed = { group: workersGroup(context.config), positions: [position] };
    rest(this.held);
    await checkpoints.locate(context.client);
    await this.transactions.commit(
      [...output, ...deadLetters, ...documents.flat(), ...this.router.takeUnsent()],
      consumed,
    );
    this.committed = { offset: position.offset, at: performance.now() };
    context.counters.commits++;
    context.counters.timings.emit("commit", Math.max(0, Date.now() - now));
    context.counters.published += output.length;
    context.counters.deadLetters += deadLetters.length;
    if (deadLetters[0]) {
      const { topic, headers } = deadLetters[0];
      context.logger.warn({ topic, records: deadLetters.length }, `dead letters: ${headers!["dead-letter.reason"]}`);
    }
    archive.fileIfDue(this.scopes.keys(), now);
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.transactions.close(), this.archive.close()]);
  }

  private async restoreScopes(documents: Map<string, string>): Promise<void> {
    const byScope = new Map<string, Map<string, string>>();
    for (const [name, document] of documents) {
      const { kind, scope } = SCOPE_DOCUMENT.exec(name)?.groups ?? {};
      if (kind && scope !== undefined) getOrAdd(byScope, scope, () => new Map<string, string>()).set(kind, document);
    }
    for (const [name, own] of byScope) {
      const document = own.get("scope");
      if (document === undefined) continue;
      const saved = this.checkpoints.parse(`scope/${name}`, document, scopeSchema);
      const scope = this.newScope(name, own, saved);
      this.scopes.set(name, scope);
      await scope.restore(saved, own);
    }
  }

  private newScope(name: string, documents = new Map<string, string>(), saved?: SavedScope): WorkerScope {
    const { context, archive, checkpoints } = this;
    const read = (kind: string): Promise<string | undefined> =>
      checkpoints.readOnDemand(context.client, `${kind}/${name}`);
    return new WorkerScope(name, context, archive, new ScopeDocuments(read, documents), saved);
  }

  /** The shortest, so that a late line never waits for another scope's long replay. */
  private nextToReplay(): WorkerScope | undefined {
    const left = ({ runner }: WorkerScope): number => runner.replay?.linesLeft ?? 0;
    return [...this.scopes.values()].filter(({ wantsReplay }) => wantsReplay).sort((a, b) => left(a) - left(b))[0];
  }

  private takeRecord(record: HeldRecord): string | undefined {
    const { context, scopes } = this;
    const shipped = decodeShipped(record);
    if (typeof shipped === "string") return shipped;
    if (context.maskSecrets) shipped.text &&= maskSecrets(shipped.text);
    if (!scopes.has(shipped.scope)) {
      if (!this.router.isHomeOf(shipped.scope)) return void this.router.forward(shipped, record.headers.via);
      if (shipped.type === "tick" || shipped.type === "connected") return undefined;
      if (scopes.size >= context.limits.scopes)
        return `a partition has at most ${context.limits.scopes} scopes; liveLimits.scopes sets that`;
    }
    const scope = getOrAdd(scopes, shipped.scope, () => this.newScope(shipped.scope));
    const order = shipped.type === "lines" ? this.order.check(shipped, record.headers.via, record.timestamp) : {};
    if (order.notice) scope.take(order.notice, record.timestamp);
    const refusal = order.refusal ?? scope.take(shipped, record.timestamp);
    if (scope.unevaluatedLines >= LINES_PER_EVALUATION) scope.evaluate();
    return refusal;
  }

  private refuse(record: Parameters<typeof deadLetter>[2], reason: string): void {
    this.deadLetters.push(deadLetter(topicOf(this.context.config, "dead-letters"), this.position, record, reason));
  }

  /** A row that no broker would take must not block its partition. */
  private addressed({ table, key, value }: Unsent): OutgoingRecord[] {
    const topic = topicOf(this.context.config, TOPIC_OF_TABLE[table]);
    const isTooLarge = value !== null && value.length > LARGEST_ROW / 3 && Buffer.byteLength(value) > LARGEST_ROW;
    if (!isTooLarge) return [{ topic, partition: this.position.partition, key, value }];
    this.refuse({ offset: this.position.offset, key: Buffer.from(key!) }, `a row for ${topic} is too large`);
    return [];
  }

  private async expireIfDue(now: number): Promise<void> {
    if (now - this.expiredAt < EXPIRE_EVERY) return;
    this.expiredAt = now;
    for (const scope of this.scopes.values()) {
      await this.archive.expire(scope.name, now);
      scope.expire(now);
    }
  }
}
