import { AgentInfoReader, type AgentInfoState } from "./agent-info.js";
import { CatalogReader, type CatalogState } from "./catalog.js";
import { EtcdHealthReader, type EtcdHealthState } from "./etcd-health.js";
import { HttpCaptureReader, type HttpCaptureState } from "./http-capture.js";
import { NodeStatusReader, type NodeStatusState } from "./node-status.js";
import type { PasteOutput, PasteReader } from "./paste.js";
import { TableReader, type TableState } from "./tables.js";
import { TaskEventReader, type TaskEventState } from "./task-events.js";
import { UnitStatusReader, type UnitStatusState } from "./unit-status.js";

/** Lines that say nothing by themselves, and are no sign of an unknown format. */
const SURROUNDINGS = [
  // Markdown fences, journalctl's notes, and cuts marked with dots.
  /^(?:```|~~~|░░|-- .* --$|\.{3,}$)/,
  // A Go stack trace, and the steps of the API server's trace of a request.
  /^(?:goroutine \d+ \[|created by |\S+\.go:\d+(?: \+0x|$)|\/\S+\.go:\d+|[a-z][\w./-]*\.(?:\(\*\w+\)\.)?\w+\((?:\)$|\{?0x)|Trace\[\d+\]: )/,
  // The rest of an error that has several lines.
  /^(?:"$|"? ?[a-z_]+=\S*$|\|(?: |$)|\* [Ff]ailed |\d+ errors? occurred:)/,
  // The settings in a start-up banner.
  /^(?:Log Level|(?:Go |Build )?Version(?: Sha)?|Build Date|Revision|Client|Server|Storage|Recovery Mode|Environment Variables|Gossip [Ee]ncrypt(?:ion)?|Atlas):(?: |$)/,
  /^(?:==> (?:Loaded configuration from|WARNING: |View and manage )|bootstrap(?:_expect)? = )/,
];

export interface PastesState {
  open: boolean;
  table: TableState;
  agentInfo: AgentInfoState;
  httpCapture: HttpCaptureState;
  catalog: CatalogState;
  taskEvents: TaskEventState;
  nodeStatus: NodeStatusState;
  etcdHealth: EtcdHealthState;
  unitStatus: UnitStatusState;
}

export function newPastesState(): PastesState {
  const agentInfo: AgentInfoState = { section: "", system: "consul", values: new Map() };
  return {
    open: false,
    table: {},
    agentInfo,
    httpCapture: {},
    catalog: {},
    taskEvents: {},
    nodeStatus: {},
    etcdHealth: {},
    unitStatus: {},
  };
}

export class Pastes {
  private readonly readers: PasteReader[];

  constructor(
    out: PasteOutput,
    private readonly state: PastesState,
  ) {
    this.readers = [
      new TableReader(out, state.table),
      new AgentInfoReader(out, state.agentInfo),
      new HttpCaptureReader(out, state.httpCapture),
      new CatalogReader(out, state.catalog),
      new TaskEventReader(out, state.taskEvents),
      new NodeStatusReader(out, state.nodeStatus),
      new EtcdHealthReader(out, state.etcdHealth),
      new UnitStatusReader(out, state.unitStatus),
    ];
  }

  read(text: string): boolean {
    this.state.open = true;
    return this.readers.some((reader) => reader.read(text)) || SURROUNDINGS.some((pattern) => pattern.test(text));
  }

  /** A log line or the end of the file ends any paste. */
  finish(): void {
    if (!this.state.open) return;
    this.state.open = false;
    for (const reader of this.readers) reader.finish?.();
  }
}
