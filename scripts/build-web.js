// Bundles the web app: file.js for reports, live.js for the server, and their style sheet.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

/** Minifying drops the libraries' notices, which their licences say must travel with them. */
function noticesFor(inputs) {
  const packages = inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const notices = [...new Set(packages)].sort().map((folder) => {
    const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    if (!licence) throw new Error(`${folder} has no licence file`);
    return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8").trim()}`;
  });
  return notices.map((notice) => `/*! ${notice.replaceAll("*/", "* /").replaceAll("\r", "")}\n*/\n`).join("");
}

async function bundle(entry, target) {
  const { outputFiles, metafile } = await build({
    entryPoints: [`dashboards/web/${entry}`],
    bundle: true,
    minify: true,
    metafile: true,
    write: false,
    target: "es2022",
  });
  const text = outputFiles[0].text + noticesFor(Object.keys(metafile.inputs));
  if (/<!--|<\/(?:script|style)/i.test(text)) throw new Error(`${entry} cannot be put inside a page`);
  writeFileSync(target, text);
}

export async function buildWeb(folder) {
  mkdirSync(folder, { recursive: true });
  await Promise.all([
    bundle("file.tsx", `${folder}/file.js`),
    bundle("live.tsx", `${folder}/live.js`),
    bundle("styles/index.css", `${folder}/style.css`),
  ]);
}
