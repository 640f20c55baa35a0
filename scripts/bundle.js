// Node takes longer to find and link the program's modules one by one than to diagnose an excerpt.
import { readFile } from "node:fs/promises";
import { basename, dirname, relative } from "node:path";
import { build } from "esbuild";

/** Files that a module finds beside itself, such as named queries, stay where the compiler put that module. */
function keepPlaces(folder) {
  async function load({ path }) {
    const place = `new URL(${JSON.stringify(relative(folder, path).replaceAll("\\", "/"))}, import.meta.url).href`;
    return { contents: (await readFile(path, "utf8")).replaceAll("import.meta.url", place) };
  }
  return { name: "keep-places", setup: (build) => build.onLoad({ filter: /\.js$/ }, load) };
}

/** Replaces a compiled entry point by its bundle. What it imports lazily stays lazy, and packages stay outside. */
export async function bundle(entry) {
  await build({
    entryPoints: [entry],
    outdir: dirname(entry),
    chunkNames: `${basename(entry, ".js")}-[name]-[hash]`,
    allowOverwrite: true,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    packages: "external",
    plugins: [keepPlaces(dirname(entry))],
    logLevel: "warning",
  });
}
