import { causeOf } from "../../support/errors.js";
import type { SqlRule } from "../../alerts/config.js";
import { applyRule, RULE_TIMEOUT } from "../../alerts/rules.js";
import { ruleOwner } from "../../pipelines/live/incident-records.js";
import type { Context } from "./context.js";
import type { StoreWriter } from "./store-writer.js";
import { SECOND } from "../../support/durations.js";
import { duration } from "../../support/words.js";
import type { SilenceWatch } from "./silent-clusters.js";

/** Runs users' SQL rules and the watch for silent clusters, one at a time and beside the writer. */
export class RuleRunner {
  private readonly lastRuns = new WeakMap<SqlRule, { at: number; failure?: string }>();
  private running: Promise<void> | undefined;
  private query: AbortController | undefined;
  private stopped = false;

  constructor(
    private readonly context: Context,
    private readonly writer: StoreWriter,
    private readonly silence: SilenceWatch,
    private readonly catchUp: () => Promise<void>,
  ) {}

  /** Starts those that are due, unless some are still running. */
  startDue(now: number): void {
    if (this.running) return;
    const due = this.context.configuration.alerts.rules.filter(
      (rule) => Math.abs(now - (this.lastRuns.get(rule)?.at ?? -Infinity)) >= rule.intervalSeconds * SECOND,
    );
    if (due.length > 0 || this.silence.isDue(now))
      this.running = this.runAll(due, now).finally(() => (this.running = undefined));
  }

  /** Each rule, with why its last run failed if it did. */
  statuses(): { rule: string; failure: string | null }[] {
    return this.context.configuration.alerts.rules.map((rule) => ({
      rule: rule.name,
      failure: this.lastRuns.get(rule)?.failure ?? null,
    }));
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.query?.abort();
    await this.running;
  }

  private async runAll(rules: SqlRule[], at: number): Promise<void> {
    // While the store cannot be written, the writer has logged why.
    if (this.silence.isDue(at)) await this.silence.check(at, this.catchUp).catch(() => undefined);
    // It fails only at a stop.
    if (rules.length > 0) await this.catchUp().catch(() => undefined);
    for (const rule of rules) {
      if (this.stopped) return;
      const failure = await this.run(rule).then(() => undefined, causeOf);
      if (failure && failure !== this.lastRuns.get(rule)?.failure && !this.stopped)
        this.context.logger.error({ rule: rule.name }, `a rule failed, and its incidents stay as they are: ${failure}`);
      this.lastRuns.set(rule, { at, failure });
    }
  }

  private async run(rule: SqlRule): Promise<void> {
    const { context } = this;
    const query = (this.query = new AbortController());
    const timer = setTimeout(() => query.abort(), RULE_TIMEOUT);
    const rows = await context.store
      .query(rule.sql, query.signal)
      .catch((error: unknown) => {
        throw query.signal.aborted ? new Error(`it took over ${duration(RULE_TIMEOUT)}`) : error;
      })
      .finally(() => clearTimeout(timer));
    await this.writer.turn(async ({ incidentTable }) => {
      if (!context.configuration.alerts.rules.includes(rule)) return;
      const [owner, now] = [ruleOwner(rule.name), context.clock()];
      incidentTable.replace(owner, applyRule(rule, rows, incidentTable.of(owner), now), now, () => true);
    });
  }
}
