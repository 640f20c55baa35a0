// Bundles the web app: file.js for reports, live.js for the server, and their style sheet.
import { mkdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { noticesFor } from "./notices.js";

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
