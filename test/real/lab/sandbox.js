import { execFile } from "node:child_process";
import { readdirSync, readlinkSync } from "node:fs";
import { CLEAN_ENV, Daemon } from "./daemon.js";
import { Hopeless, waitFor } from "./wait.js";

/**
 * Network, hostname and mount namespaces of their own. They have no name and live only as long as their processes,
 * so even a killed test run leaves no interface, mount or firewall rule behind.
 */
export class Sandbox {
  #holder;
  #daemons = [];

  static async create() {
    const holder = new Daemon(["unshare", "--net", "--uts", "--mount", "sh", "-c", "echo ready; exec sleep infinity"]);
    // Until it says so, the holder may still be in the host's namespaces, and must not be entered.
    await waitFor("new namespaces", () => {
      if (!holder.running) throw new Hopeless(`Cannot create namespaces, which needs root: ${holder.output}`);
      return holder.output.startsWith("ready");
    });
    return new Sandbox(holder);
  }

  constructor(holder) {
    this.#holder = holder;
  }

  get pid() {
    return this.#holder.pid;
  }

  /** Runs a command to its end and returns its standard output. */
  run(argv, input = "") {
    const [program, ...args] = this.#inside(argv);
    return new Promise((resolve, reject) => {
      const child = execFile(program, args, { env: CLEAN_ENV, maxBuffer: 1 << 26 }, (error, stdout, stderr) => {
        if (error) reject(new Error(`${argv[0]} failed: ${`${stderr} ${stdout}`.trim() || error.message}`));
        else resolve(stdout);
      });
      // A command that exits without reading its input is judged by its exit status.
      child.stdin.on("error", () => {}).end(input);
    });
  }

  shell(script) {
    return this.run(["sh", "-ec", script]);
  }

  spawn(argv) {
    const daemon = new Daemon(this.#inside(argv));
    this.#daemons.push(daemon);
    return daemon;
  }

  async destroy() {
    await Promise.all(this.#daemons.map((daemon) => daemon.kill()));
    if (!this.#holder.running) return;
    this.#killDescendants();
    await this.#holder.kill();
  }

  #inside(argv) {
    if (!this.#holder.running) throw new Hopeless("The sandbox is already destroyed");
    return ["nsenter", "--target", String(this.pid), "--net", "--uts", "--mount", ...argv];
  }

  // Nomad's executors and tasks outlive their agent. Only what was started here can be in this network namespace.
  #killDescendants() {
    const namespace = readlinkSync(`/proc/${this.pid}/ns/net`);
    for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
      try {
        if (readlinkSync(`/proc/${pid}/ns/net`) === namespace) process.kill(pid, "SIGKILL");
      } catch {
        // It has exited meanwhile.
      }
    }
  }
}
