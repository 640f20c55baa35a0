import { DISK, Machine } from "./machine.js";
import { Sandbox } from "./sandbox.js";

const dropRules = (match) => `table ip partition {
  chain input {
    type filter hook input priority 0
    ${match} drop
  }
}
`;

/** Machines on one bridge. Nothing has a default route or a link to the host, so no packet leaves the lab. */
export class Lab {
  machines = [];
  clusters = [];
  #switch;
  #sandboxes = [];

  /** Runs `action` in a new lab, which is destroyed however that ends. */
  static async use(action) {
    const lab = new Lab();
    try {
      lab.#switch = await lab.newSandbox();
      await lab.#switch.shell("ip link add bridge0 type bridge; ip link set bridge0 up");
      return await action(lab);
    } finally {
      await lab.#destroy();
    }
  }

  async addMachines(names) {
    const added = [];
    for (const name of names) added.push(await this.#addMachine(name));
    return added;
  }

  /** Drops every packet between `machine` and the rest, until the returned function is called. */
  async isolate(machine) {
    // Dropped on arrival, so that senders see timeouts and not a local error.
    const drop = (at, match) => at.sandbox.run(["nft", "--file", "-"], dropRules(match));
    const others = this.machines.filter((other) => other !== machine);
    await Promise.all([drop(machine, "iifname eth0"), ...others.map((at) => drop(at, `ip saddr ${machine.address}`))]);
    return () => Promise.all(this.machines.map((at) => at.sandbox.shell("nft delete table ip partition")));
  }

  async #addMachine(name) {
    const machine = new Machine(name, `10.77.0.${11 + this.machines.length}`, await this.newSandbox());
    this.machines.push(machine);
    const port = `port${this.machines.length}`;
    await this.#switch.shell(`
      ip link add ${port} type veth peer name eth0 netns ${machine.sandbox.pid}
      ip link set ${port} master bridge0 up`);
    // A fresh /sys shows this machine's interfaces, and keeps Nomad away from the host's cgroups.
    await machine.sandbox.shell(`
      hostname ${name}
      umount --lazy /sys
      mount -t sysfs -o ro sysfs /sys
      mount -t tmpfs -o size=2g tmpfs ${DISK}
      ip address add ${machine.address}/24 dev eth0
      ip link set eth0 up
      ip link set lo up`);
    return machine;
  }

  async newSandbox() {
    const sandbox = await Sandbox.create();
    this.#sandboxes.push(sandbox);
    return sandbox;
  }

  async #destroy() {
    for (const cluster of this.clusters) cluster.stopWatching();
    await Promise.all(this.#sandboxes.map((sandbox) => sandbox.destroy()));
  }
}
