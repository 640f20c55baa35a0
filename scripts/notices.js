import { readdirSync, readFileSync } from "node:fs";

/** For the libraries among a bundle's files, as comments. Their licences say that these must travel with them. */
export function noticesFor(inputs) {
  const packages = inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const notices = [...new Set(packages)].sort().map((folder) => {
    const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    if (!licence) throw new Error(`${folder} has no licence file`);
    return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8").trim()}`;
  });
  return notices.map((notice) => `/*! ${notice.replaceAll("*/", "* /").replaceAll("\r", "")}\n*/\n`).join("");
}
