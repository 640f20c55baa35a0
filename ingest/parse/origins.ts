import { getOrAdd } from "../../support/collections.js";
import type { LogEvent, System } from "../events.js";
import { traitsOf } from "../events/index.js";
import { detach } from "../line.js";
import type { LoggingProcess, WrittenTime } from "../parsed.js";
import { continuesStart, type Start } from "../starts.js";
import { isDistribution, systemOfProgram } from "../systems/programs.js";
import type { Clock } from "../time/stamps.js";
import type { OwnNameState } from "./own-name.js";
import type { Life } from "./phases.js";

const JUMP = 3000;

/** What a writer has said about itself, to notice when the lines become another node's. */
interface Claims {
  id?: string;
  name?: string;
  address?: string;
  start?: Start;
}

/** Writers are given by their indexes. */
export interface OriginState {
  /** One process runs etcd and Kubernetes, so its starts and exits are recorded once, with etcd's lines. */
  distribution: boolean;
  latest: number | undefined;
  clock: Clock;
  newest: number;
  beforeNewest: number;
  earlierExcerpt: Map<System, number>;
  agents: Map<System, number>;
  others: Map<string, number>;
  claims: Map<number, Claims>;
  ownName: OwnNameState;
  life: Life;
  /** It is running a throwaway copy of its store, whose elections and members are not the cluster's. */
  isScratchRun: boolean;
}

function newOriginState(program: string): OriginState {
  return {
    distribution: isDistribution(program),
    latest: undefined,
    clock: "none",
    newest: 0,
    beforeNewest: 0,
    earlierExcerpt: new Map(),
    agents: new Map(),
    others: new Map(),
    claims: new Map(),
    ownName: {},
    life: {},
    isScratchRun: false,
  };
}

/** The lines that share a host and program in one source. They can still come from several systems and nodes. */
export class Origin {
  readonly programSystem: System | undefined;
  /** Goes up whenever the same line might be read differently from now on, except when only the latest writer changes. */
  revision = 0;

  constructor(
    readonly host: string,
    readonly program: string,
    readonly state: OriginState,
    private readonly writers: LoggingProcess[],
  ) {
    this.programSystem = systemOfProgram(program);
  }

  get distribution(): boolean {
    return this.state.distribution;
  }

  /** Its program's name or its lines so far show which system it is. */
  get isRecognised(): boolean {
    return this.programSystem !== undefined || this.state.agents.size > 0;
  }

  /** Time that jumps back starts another excerpt, which may be another node's. */
  notice({ time, clock }: WrittenTime): void {
    const { state } = this;
    if (
      clock === state.clock &&
      time < state.newest - JUMP &&
      time < state.beforeNewest - JUMP &&
      this.writerAt(state.latest)?.first.clock !== "none"
    ) {
      for (const [system, writer] of state.agents) state.earlierExcerpt.set(system, writer);
      state.agents.clear();
      this.revision++;
      state.latest = undefined;
      state.newest = time;
    }
    state.beforeNewest = clock === state.clock ? state.newest : time;
    state.newest = time;
    state.clock = clock;
  }

  has(system: System): boolean {
    return this.state.agents.has(system);
  }

  /** A line that does not reveal its system belongs with the line before. */
  agent(system: System | undefined): LoggingProcess {
    const latest = this.writerAt(this.state.latest);
    if (latest && (system === undefined || latest.system === system)) return latest;
    system ??= this.programSystem;
    const known = system && this.writerAt(this.state.agents.get(system));
    const writer = known ?? (latest && !latest.system ? latest : this.create("agent", system));
    writer.system = system;
    if (system && !known) writer.follows ??= this.state.earlierExcerpt.get(system);
    return this.use(writer);
  }

  other(kind: "client" | "paste", system: System): LoggingProcess {
    const key = `${kind} ${system}`;
    const writer = this.writerAt(this.state.others.get(key)) ?? this.create(kind, system);
    this.state.others.set(key, writer.index);
    return writer;
  }

  /** The system that its client errors or pasted output were last about. */
  lastMentioned(): System | undefined {
    return this.writerAt([...this.state.others.values()].at(-1))?.system;
  }

  /** The writer of `event`: a new one after a start, and another one if it names a different self. */
  attribute(writer: LoggingProcess, event: LogEvent, time: number): LoggingProcess {
    if (event.type === "process-started") return this.start(writer, event.stage, time);
    const { self } = event;
    if (!self) return writer;
    // Other addresses come from error texts, and a machine can have several.
    const address = traitsOf(event).ownAddress ? self.address : undefined;
    const differs = ({ id, name, address: known }: Claims): boolean =>
      conflicts(id, self.id) || conflicts(name, self.name) || conflicts(known, address);
    if (differs(this.claimsOf(writer))) {
      const match = [...this.state.claims].findLast(
        ([other, claims]) => this.writerAt(other)?.system === writer.system && !differs(claims),
      );
      writer = this.use(this.writerAt(match?.[0]) ?? this.create("agent", writer.system));
    }
    const claims = this.claimsOf(writer);
    if ((self.id && !claims.id) || (self.name && !claims.name) || (address && !claims.address)) this.revision++;
    claims.id ??= self.id && detach(self.id);
    claims.name ??= self.name && detach(self.name);
    claims.address ??= address && detach(address);
    return writer;
  }

  knows(writer: LoggingProcess, what: "id" | "name"): boolean {
    return this.state.claims.get(writer.index)?.[what] !== undefined;
  }

  private start(writer: LoggingProcess, stage: number, time: number): LoggingProcess {
    let claims = this.claimsOf(writer);
    if (continuesStart(claims.start, stage, time)) return writer;
    if (writer.lines > 0) {
      const follows = writer.index;
      writer = this.use(this.create("agent", writer.system));
      writer.follows = follows;
      claims = this.claimsOf(writer);
    }
    claims.start = { stages: [stage], at: time };
    return writer;
  }

  private claimsOf(writer: LoggingProcess): Claims {
    return getOrAdd(this.state.claims, writer.index, () => ({}));
  }

  private writerAt(index: number | undefined): LoggingProcess | undefined {
    return index === undefined ? undefined : this.writers[index];
  }

  private use(writer: LoggingProcess): LoggingProcess {
    if (writer.system && this.state.agents.get(writer.system) !== writer.index) this.revision++;
    if (writer.system) this.state.agents.set(writer.system, writer.index);
    this.state.latest = writer.index;
    return writer;
  }

  private create(kind: LoggingProcess["kind"], system: System | undefined): LoggingProcess {
    const { host, program, writers } = this;
    const writer: LoggingProcess = {
      index: writers.length,
      kind,
      host,
      program,
      system,
      follows: undefined,
      lines: 0,
      lowestLevel: undefined,
      first: { time: 0, clock: "none" },
      last: { time: 0, clock: "none" },
      gap: undefined,
    };
    writers.push(writer);
    this.revision++;
    return writer;
  }
}

function conflicts(known: string | undefined, claimed: string | undefined): boolean {
  return known !== undefined && claimed !== undefined && known !== claimed;
}

export class Origins {
  private readonly all = new Map<string, Origin>();
  private latest: Origin | undefined;

  constructor(
    private readonly states: Map<string, OriginState>,
    readonly writers: LoggingProcess[],
  ) {}

  of(host: string, program: string): Origin {
    if (this.latest?.host === host && this.latest.program === program) return this.latest;
    const key = `${host} ${program}`;
    this.latest = this.all.get(key) ?? this.open(detach(key), detach(host), detach(program));
    return this.latest;
  }

  private open(key: string, host: string, program: string): Origin {
    const state = getOrAdd(this.states, key, () => newOriginState(program));
    const origin = new Origin(host, program, state, this.writers);
    this.all.set(key, origin);
    return origin;
  }
}
