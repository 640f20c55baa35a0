import type { System } from "../events.js";
import { isDistribution, systemOfProgram } from "../systems/programs.js";
import type { PasteOutput, PasteReader } from "./paste.js";

const UNIT = /^(?:\S{1,3} )?([\w-]{1,80})(?:@\S{0,80})?\.service(?: - |$)/;
const KEEPS_EXITING = /^Active: (?:activating \(auto-restart\) \(Result: |failed \(Result: start-limit)/;

export interface UnitStatusState {
  system?: System;
}

/** The head of `systemctl status`. The journal's lines below it are read like any others. */
export class UnitStatusReader implements PasteReader {
  constructor(
    private readonly out: PasteOutput,
    private readonly state: UnitStatusState,
  ) {}

  read(text: string): boolean {
    const { state } = this;
    const unit = UNIT.exec(text)?.[1];
    if (unit) state.system = isDistribution(unit) ? "kubernetes" : systemOfProgram(unit);
    if (!state.system) return false;
    const keepsExiting = KEEPS_EXITING.test(text);
    if (keepsExiting) this.out.emit(state.system, { type: "process-restarted", restarts: 1 });
    return keepsExiting || unit !== undefined;
  }
}
