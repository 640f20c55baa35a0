import type { Command } from "commander";
import type { ExportOptions } from "./export-run.js";
import { withServerOptions } from "./serve-options.js";

export function addExport(program: Command): void {
  const command = program
    .command("export")
    .description("write a store's views as Parquet files, whether or not its server runs")
    .argument("<folder>", "where to write VIEW.parquet; files of those names are replaced")
    .argument("[views...]", "only these views, such as logs or incidents");
  withServerOptions(command)
    .addHelpText("after", "\nExample:\n  quorumscope export parquet/ --store /var/lib/quorumscope")
    .action(async (folder: string, views: string[], options: ExportOptions) =>
      (await import("./export-run.js")).exportViews(folder, views, options),
    );
}
