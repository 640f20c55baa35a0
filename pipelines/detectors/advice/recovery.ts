// The last resorts, which can lose committed writes. The drills in test/real run what these print.
import { hostOf, isLoopback } from "../../../ingest/addresses.js";
import { profileOf } from "../../../ingest/systems/index.js";
import { code, sh } from "../../../support/shell.js";
import { listOf } from "../../../support/words.js";
import type { Story } from "../detector.js";
import { sentences, statusCommand } from "./commands.js";
import { LAST_RESORT } from "./last-resort.js";
import { joinAnew, recoveryAdvice } from "./membership.js";
import type { Server } from "./servers.js";

export interface Recovery {
  /** The servers to go on without, beside those that the logs show to be down. */
  gone?: string[];
  /** The server with the longest log, where the logs show it. */
  longest?: string;
}

/** No name is left out for brevity: each is a server to act on. */
const allOf = (servers: Server[]): string =>
  listOf(
    servers.map(({ name }) => name),
    Infinity,
  );

function peersOf(survivors: Server[]): { id?: string; address?: string }[] {
  // Among servers on other machines, a loopback address is the fault and not the cure.
  const isLocal = ({ address }: Server): boolean => isLoopback(hostOf(address ?? ""));
  const isOneMachine = survivors.every(isLocal);
  return survivors.map((server) => ({
    id: server.id,
    address: isLocal(server) && !isOneMachine ? undefined : server.address,
  }));
}

/** The command is given only if the logs show every survivor's ID and address. Otherwise there is a form to fill in. */
function byPeersFile(story: Story, path: string, survivors: Server[]): string {
  const peers = peersOf(survivors);
  const content = JSON.stringify(
    peers.map(({ id = "RAFT_ID", address = "HOST:PORT" }) => ({ id, address, non_voter: false })),
  );
  const write = peers.every(({ id, address }) => id && address)
    ? `run ${code(sh`echo ${content}`, path)}`
    : `write \`${path}\` as ${content}, and fill in the RAFT_ID or HOST:PORT that these logs lack`;
  const start = profileOf(story).traits.startsSealed ? "start and unseal" : "start";
  return `In the data directory of ${allOf(survivors)}, ${write}. Check that it lists every remaining server, and ${start} them.`;
}

function byFlag(story: Story, flag: string, survivors: Server[], longest: string | undefined): string {
  const [only] = story.present().votersKnown && survivors.length === 1 ? survivors : [];
  const chosen = longest ?? only?.name ?? "the one that showed the highest raft index";
  return sentences(
    `Start ${chosen} alone, once with \`${flag}\`, and from then on without.`,
    `For each other server in turn, ${joinAnew(story)}.`,
  );
}

/** Makes the remaining servers a cluster of their own. Empty while the logs show that there is no need. */
export function forceQuorum(story: Story, { gone = [], longest }: Recovery = {}): string {
  const { servers, leader } = story.present();
  if (story.ended || leader === "present") return "";
  const isGone = ({ name, status }: Server): boolean => status === "down" || gone.includes(name);
  const lost = servers.filter(isGone);
  // They would go on as a second cluster.
  if (lost.some(({ status }) => status === "running")) return "";
  const survivors = servers.filter((server) => !isGone(server));
  const way = recoveryAdvice(story).forceQuorum;
  if (!way) return `${LAST_RESORT} Follow the program's own manual for that.`;
  if (survivors.length === 0) return `If no server's data is left, ${restoreSnapshot(story)}.`;
  const stayOff = lost.length > 0 ? `, see that ${allOf(lost)} cannot start again,` : "";
  return sentences(
    LAST_RESORT,
    `Confirm with ${statusCommand(story)} that there is no leader, and which servers remain.`,
    `Then stop every server${stayOff} and copy each data directory.`,
    "flag" in way ? byFlag(story, way.flag, survivors, longest) : byPeersFile(story, way.peersFile, survivors),
  );
}

/** A clause. */
export function restoreSnapshot(story: Story): string {
  const restore = story.present().isEmbedded ? undefined : profileOf(story).commands.restoreSnapshot;
  return `rebuild the cluster from its newest snapshot${restore ? ` with ${code(restore)}` : ""}, which loses all later writes`;
}
