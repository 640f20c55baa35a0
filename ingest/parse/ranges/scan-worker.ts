import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { RangeScanner } from "./scan-range.js";
import { Slots, type RangeTask, type ScanMessage } from "./slots.js";

const port = parentPort!;
const slots = new Slots(workerData as SharedArrayBuffer);
const scanner = new RangeScanner();
const tasks: RangeTask[] = [];

/** Templates go ahead of the tasks that are waiting. */
function receive(first?: ScanMessage): void {
  for (let message = first; (message ??= receiveMessageOnPort(port)?.message as ScanMessage); message = undefined) {
    if (Array.isArray(message)) for (const shape of message) scanner.add(shape);
    else tasks.push(message);
  }
}

port.on("message", (message: ScanMessage) => {
  for (receive(message); tasks.length > 0; receive()) {
    const task = tasks.shift()!;
    slots.fill(task.ticket, (into) => scanner.scan(task, into));
  }
});
slots.open();
