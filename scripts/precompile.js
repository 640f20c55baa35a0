// Compiling the program takes V8 longer than diagnosing an excerpt does. It can load code that it compiled before,
// but Node 20 offers that only for scripts, so the program's main chunk becomes one.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { transform } from "esbuild";

/** Stands where the chunk stood. Another version of V8 ignores the cache, and compiles as usual. */
function loader(name, packages, exports) {
  return `import { createRequire } from "node:module";
import { Script } from "node:vm";
${packages.map((path, n) => `import * as package${n} from "${path}";`).join("\n")}

const require = createRequire(import.meta.url);
const read = (name) => require("node:fs").readFileSync(new URL(name, import.meta.url));
const packages = { ${packages.map((path, n) => `"${path}": { ...package${n}, __esModule: true }`).join(", ")} };
const module = {};
const filename = new URL("${name}.script", import.meta.url).href;
export const script = new Script(read("${name}.script").toString(), { filename, cachedData: read("${name}.cache") });
script.runInThisContext()(module, (path) => packages[path] ?? require(path), (path) => import(path), import.meta.url);
export const { ${exports.join(", ")} } = module.exports;
`;
}

/** `chunk` is its path and what esbuild says of it. The cache holds all that running `entry` with `args` compiles. */
export async function precompile(entry, { path, imports, exports }, args) {
  const source = readFileSync(path, "utf8").replaceAll('import("', 'importLater("');
  const { code } = await transform(source, { format: "cjs", define: { "import.meta.url": "moduleUrl" } });
  const needed = imports.filter(({ kind, path }) => kind === "import-statement" && !isBuiltin(path));
  writeFileSync(`${path}.script`, `(function (module, require, importLater, moduleUrl) { "use strict";${code}})`);
  writeFileSync(`${path}.cache`, "");
  writeFileSync(path, loader(basename(path), [...new Set(needed.map(({ path }) => path))], exports));

  const warmUp = `
    const { script } = await import(${JSON.stringify(pathToFileURL(path))});
    process.argv.splice(1, Infinity, ...${JSON.stringify([entry, ...args])});
    await import(${JSON.stringify(pathToFileURL(entry))});
    (await import("node:fs")).writeFileSync(${JSON.stringify(`${path}.cache`)}, script.createCachedData());`;
  execFileSync(process.execPath, ["--input-type=module"], { input: warmUp, stdio: ["pipe", "ignore", "inherit"] });
}
