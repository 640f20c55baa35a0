import { DISK } from "./machine.js";

/** Delays each fdatasync of the machine's server, until the returned function is called. */
export function slowDownSyncs(machine, seconds) {
  const delay = `--inject=fdatasync:delay_enter=${seconds * 1e6}`;
  const attach = `--attach=${machine.server.pid}`;
  const tracer = machine.sandbox.spawn(["strace", "-f", attach, "--output=/dev/null", "--trace=fdatasync", delay]);
  return async () => {
    if (!tracer.running) throw new Error(`strace could not slow down ${machine.name}: ${tracer.output}`);
    await tracer.stop();
  };
}

/** Leaves no free block on the machine's disk. The disk shrinks first, to spare the host's memory. */
export function fillDisk(machine) {
  return machine.sandbox.shell(`
    used=$(df --output=used --block-size=1M ${DISK} | tail -n 1)
    mount -o remount,size=$((used + 1))m ${DISK}
    cat /dev/zero > ${DISK}/ballast || true`);
}

export function limitOpenFiles(machine, limit) {
  return machine.sandbox.run(["prlimit", `--pid=${machine.server.pid}`, `--nofile=${limit}`]);
}

/** Opens idle connections to a port on the machine's loopback, and keeps them until the returned function is called. */
export function leakConnections(machine, port, count) {
  const script = `for _ in $(seq ${count}); do exec {fd}<>/dev/tcp/127.0.0.1/${port}; done; exec sleep infinity`;
  const leaker = machine.sandbox.spawn(["bash", "-c", script]);
  return () => leaker.kill();
}
