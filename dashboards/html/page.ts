import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Runbook } from "../../pipelines/detectors/detector.js";
import { detectors } from "../../pipelines/detectors/index.js";
import type { FileData, LiveData } from "./data.js";

const bundled = (name: string): string => readFileSync(new URL(`../web/${name}`, import.meta.url), "utf8");
const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

export function allRunbooks(): Record<string, Runbook> {
  return Object.fromEntries(detectors.map(({ kind, runbook }) => [kind, runbook]));
}

/** The whole app as one document. Its policy admits its own script and style, and only a live page may connect. */
export function renderPage(data: FileData | LiveData): { html: string; policy: string } {
  const script = bundled(`${data.mode}.js`);
  const style = bundled("style.css");
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "img-src data:",
    `connect-src ${data.mode === "live" ? "'self'" : "'none'"}`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>quorumscope</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript. Without it, use <code>quorumscope analyze --format markdown</code>.</noscript>
<div id="app"></div>
<script id="data" type="application/json">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</body>
</html>
`;
  return { html, policy };
}
