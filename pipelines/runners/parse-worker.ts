import { parentPort, workerData } from "node:worker_threads";
import { work, type Job } from "./parse-files.js";

parentPort!.postMessage(await work(workerData as Job));
