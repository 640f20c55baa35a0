// Node takes longer to find and link the program's modules one by one than to diagnose an excerpt.
import { readFile } from "node:fs/promises";
import { basename, dirname, relative, resolve } from "node:path";
import { build } from "esbuild";

const OPTIONS = { bundle: true, format: "esm", platform: "node", packages: "external", logLevel: "warning" };

/** The modules that are loaded before the entry point runs, and those that an `import()` loads later. */
async function modulesOf(entry) {
  const { metafile } = await build({ ...OPTIONS, entryPoints: [entry], write: false, metafile: true });
  const paths = new Set([entry]);
  for (const path of paths)
    for (const { path: next, kind, external } of metafile.inputs[path].imports)
      if (kind === "import-statement" && !external) paths.add(next);
  const lazy = Object.values(metafile.inputs)
    .flatMap(({ imports }) => imports)
    .filter(({ path, kind, external }) => kind === "dynamic-import" && !external && !paths.has(path));
  paths.delete(entry);
  return { eager: [...paths].map((path) => resolve(path)), lazy: new Set(lazy.map(({ path }) => resolve(path))) };
}

function rewriteModules(folder, { eager, lazy }) {
  // esbuild makes a chunk for each set of importers. If every lazy module imports all the eager ones, those are one file.
  const allEager = eager.map((path) => `\nimport ${JSON.stringify(path)};`).join("");
  async function load({ path }) {
    // Files that a module finds beside itself, such as named queries, stay where the compiler put that module.
    const place = `new URL(${JSON.stringify(relative(folder, path).replaceAll("\\", "/"))}, import.meta.url).href`;
    const source = (await readFile(path, "utf8")).replaceAll("import.meta.url", place);
    return { contents: lazy.has(path) ? source + allEager : source };
  }
  return { name: "rewrite-modules", setup: (build) => build.onLoad({ filter: /\.js$/ }, load) };
}

/**
 * Replaces a compiled entry point by its bundle, and returns the chunk that it shares with its lazy modules. What it
 * imports lazily stays lazy, and packages stay outside.
 */
export async function bundle(entry) {
  const { metafile } = await build({
    ...OPTIONS,
    entryPoints: [entry],
    outdir: dirname(entry),
    chunkNames: `${basename(entry, ".js")}-[name]-[hash]`,
    allowOverwrite: true,
    splitting: true,
    metafile: true,
    plugins: [rewriteModules(dirname(entry), await modulesOf(entry))],
  });
  const { path } = metafile.outputs[entry].imports.find(
    ({ kind, external }) => kind === "import-statement" && !external,
  );
  return { path, ...metafile.outputs[path] };
}
