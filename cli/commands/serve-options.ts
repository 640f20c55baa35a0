import { Option, type Command } from "commander";

/** The options of every command that talks to a running server. */
export function withServerOptions(command: Command): Command {
  return command
    .option("--store <dir>", "the store, on this machine (default: quorumscope.store)")
    .addOption(new Option("--server <url>", "the server's address, in place of --store").conflicts("store"))
    .option("--token-file <file>", "a file with the token for --server, in place of QUORUMSCOPE_TOKEN");
}
