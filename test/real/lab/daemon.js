import { spawn } from "node:child_process";

// No proxy setting or credential of the caller's reaches a server, or its log.
export const CLEAN_ENV = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin", TZ: "UTC", HOME: "/var/opt" };

// Each wrapper execs the next, so the child's PID is the program's own. The kernel kills it if this process dies.
const DIE_WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"];

/** One long-running process, signalled only by its PID. */
export class Daemon {
  output = "";
  running = true;
  paused = false;
  #child;

  constructor(argv) {
    this.#child = spawn("sh", ["-c", 'exec "$@" 2>&1', "sh", ...DIE_WITH_PARENT, ...argv], {
      env: CLEAN_ENV,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.#child.stdout.setEncoding("utf8").on("data", (text) => (this.output += text));
    this.exited = new Promise((resolve) => {
      const finish = () => {
        this.running = false;
        resolve();
      };
      this.#child.once("exit", finish).once("error", finish);
    });
  }

  get pid() {
    return this.#child.pid;
  }

  /** A clean shutdown. */
  stop() {
    this.#child.kill("SIGTERM");
    return this.exited;
  }

  /** A crash. */
  kill() {
    this.#child.kill("SIGKILL");
    return this.exited;
  }

  pause() {
    this.paused = true;
    this.#child.kill("SIGSTOP");
  }

  resume() {
    this.#child.kill("SIGCONT");
    this.paused = false;
  }
}
