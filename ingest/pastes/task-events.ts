import { readFailure } from "../failures/grammar.js";
import { taskEvent } from "../messages/nomad.js";
import type { PasteOutput, PasteReader } from "./paste.js";

const ALLOCATION = /^ID +=\s+([0-9a-f]{8}[0-9a-f-]*)$/;
const TASK = /^Task "([^"]+)" (?:\(\w+\) )?is "/;
const EVENT =
  /(?:^| {2}|\t)(Received|Task Setup|Started|Terminated|Restarting|Not Restarting|Restart Signaled|Task hook failed|Driver Failure|Setup Failure|Failed Artifact Download|Failed Validation|Template|Killing|Killed|Driver)(?: {2}|\t)\s*(\S.*)$/;
/** Kubernetes has events called Started and Killing too. */
const POD_EVENT = /(?:^|\s)(?:Normal|Warning)\s+[A-Z]\w+\s{2}/;

export interface TaskEventState {
  allocation?: string;
  task?: string;
}

/** The events that `nomad alloc status` and Nomad's web page list for a task. */
export class TaskEventReader implements PasteReader {
  constructor(
    private readonly out: PasteOutput,
    private readonly state: TaskEventState,
  ) {}

  read(text: string): boolean {
    const allocation = ALLOCATION.exec(text)?.[1];
    const task = TASK.exec(text)?.[1];
    this.state.allocation = allocation ?? this.state.allocation;
    this.state.task = task ?? this.state.task;
    const row = text.length < 2000 && !POD_EVENT.test(text) ? EVENT.exec(text) : null;
    const event = row && taskEvent(row[1], row[2]!, this.state.allocation, this.state.task);
    if (event) this.out.emit("nomad", event);
    if (row) this.readFailure(row[1]!, row[2]!);
    return Boolean(allocation ?? task ?? row);
  }

  private readFailure(type: string, detail: string): void {
    const failure = readFailure({ level: "error", logger: "", message: `${type}: ${detail}`, json: "" });
    // Nomad lists it as a failure, so it was no stop that cancelled it.
    const reason = failure.reason === "canceled" ? "unknown" : failure.reason;
    if (failure.activity === "run-task")
      this.out.emit("nomad", { ...failure, reason, subject: this.state.allocation, task: this.state.task });
  }
}
