import { MessagePort, parentPort, workerData } from "node:worker_threads";
import { skim } from "../../ingest/large/skim.js";
import { work, type Job } from "./parse-files.js";

const task = workerData as Job | MessagePort;

if (task instanceof MessagePort) task.on("message", (text: string) => task.postMessage(skim(text)));
else parentPort!.postMessage(await work(task));
