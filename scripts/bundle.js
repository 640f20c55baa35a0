// Node takes longer to find and link the program's modules one by one than to diagnose an excerpt.
import { readFile, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, relative, resolve } from "node:path";
import { build } from "esbuild";
import { noticesFor } from "./notices.js";

const OPTIONS = { bundle: true, format: "esm", platform: "node", logLevel: "warning" };

const isOwn = (path) => !path.includes("node_modules");

/** Packages stay outside, but for these and what they import. */
function takingIn(packages) {
  const place = ({ path, importer, kind }) =>
    kind !== "entry-point" && !isAbsolute(path) && isOwn(relative(".", importer)) && !packages.includes(path)
      ? { external: true }
      : undefined;
  return { name: "take-in", setup: (build) => build.onResolve({ filter: /^[^.]/ }, place) };
}

/** The modules that are loaded before the entry point runs, and those that an `import()` loads later. */
async function modulesOf(entry, plugin) {
  const { metafile } = await build({
    ...OPTIONS,
    entryPoints: [entry],
    write: false,
    metafile: true,
    plugins: [plugin],
  });
  const paths = new Set([entry]);
  for (const path of paths)
    for (const { path: next, kind, external } of metafile.inputs[path].imports)
      if (kind === "import-statement" && !external && isOwn(next)) paths.add(next);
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
    if (!isOwn(relative(".", path))) return undefined;
    // Files that a module finds beside itself, such as named queries, stay where the compiler put that module.
    const place = `new URL(${JSON.stringify(relative(folder, path).replaceAll("\\", "/"))}, import.meta.url).href`;
    const source = (await readFile(path, "utf8")).replaceAll("import.meta.url", place);
    return { contents: lazy.has(path) ? source + allEager : source };
  }
  return { name: "rewrite-modules", setup: (build) => build.onLoad({ filter: /\.js$/ }, load) };
}

/**
 * Replaces a compiled entry point by its bundle, and returns any chunk that it shares with its lazy modules. What it
 * imports lazily stays lazy.
 */
export async function bundle(entry, packages = []) {
  const plugin = takingIn(packages);
  const { metafile } = await build({
    ...OPTIONS,
    entryPoints: [entry],
    outdir: dirname(entry),
    chunkNames: `${basename(entry, ".js")}-[name]-[hash]`,
    allowOverwrite: true,
    splitting: true,
    metafile: true,
    plugins: [plugin, rewriteModules(dirname(entry), await modulesOf(entry, plugin))],
  });
  if (packages.length > 0) await writeFile(`${entry}.LICENSES.txt`, noticesFor(Object.keys(metafile.inputs)));
  const shared = metafile.outputs[entry].imports.find(({ kind, external }) => kind === "import-statement" && !external);
  return shared && { path: shared.path, ...metafile.outputs[shared.path] };
}
