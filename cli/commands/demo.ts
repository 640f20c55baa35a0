import type { Command } from "commander";

const ABOUT = `
Three Consul servers are well for a few seconds. Then two are killed, and the third loses its quorum.
The store is temporary, and nobody is paged. Ctrl+C ends it.`;

export function addDemo(program: Command): void {
  program
    .command("demo")
    .description("replay a recorded outage into a live dashboard")
    .option("--listen <host:port>", "the dashboard's address; port 0 picks a free one", "127.0.0.1:0")
    .option("--to <url>", "post it to a running serve or ship, with QUORUMSCOPE_INGEST_TOKEN, and exit; this does page")
    .addHelpText("after", ABOUT)
    .action(async ({ listen, to }: { listen: string; to?: string }) => {
      const { demo, postDemo } = await import("./demo-run.js");
      await (to === undefined ? demo(listen, program.version()!) : postDemo(to));
    });
}
