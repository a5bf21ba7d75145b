import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * The licence of each package that a bundle has taken code from.
 * @param {import("esbuild").Metafile} metafile @returns {string}
 */
export function licencesOf({ outputs }) {
  const files = Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return [...folders].sort().map(noticeOf).join("\n\n");
}

/** @param {string} folder @returns {string} */
function noticeOf(folder) {
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (texts.length === 0) throw new Error(`${name} has no licence file, so it can't be bundled.`);
  return [`==== ${name} ${version} (${license})`, ...texts.map(read)].join("\n\n");
}
