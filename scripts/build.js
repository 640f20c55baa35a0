// Compiles the source into dist/, and copies the files that it reads at run time. It checks no types.
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { buildWeb } from "./build-web.js";
import { bundle } from "./bundle.js";
import { precompile } from "./precompile.js";

/** Every command loads these, which takes them a third of its start if they stay outside the bundle. */
const NEEDED_AT_ONCE = ["commander", "encoding-sniffer", "picocolors", "shlex"];

const { include, exclude } = JSON.parse(readFileSync("tsconfig.json", "utf8"));
const sources = include
  .flatMap((path) => (path.endsWith(".ts") ? path : readdirSync(path, { recursive: true }).map((n) => `${path}/${n}`)))
  .filter((path) => /(?<!\.d)\.ts$/.test(path) && !exclude.some((folder) => path.startsWith(folder)));

rmSync("dist", { recursive: true, force: true });
await build({ entryPoints: sources, outdir: "dist", outbase: ".", target: "node20", logLevel: "warning" });
cpSync("queries/named", "dist/queries/named", { recursive: true });
const command = await bundle("dist/cli/main.js", NEEDED_AT_ONCE);
await precompile("dist/cli/main.js", command, ["analyze", "examples/quorum-loss"]);
await bundle("dist/ingest/parse/parse-worker.js");
await bundle("dist/ingest/parse/ranges/scan-worker.js");
await buildWeb("dist/dashboards/web");
chmodSync("dist/cli/main.js", 0o755);
