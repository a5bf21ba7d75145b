// The release workflow's steps that need no Docker. It runs where nothing is installed, so it imports only Node.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "..");
const CHART = join(ROOT, "deploy", "helm", "countersign");

/** @param {string} message @returns {never} */
function refuse(message) {
  console.error(message);
  process.exit(1);
}

/** @param {string} registry @param {string} repository @param {string} tag @returns {void} */
function printNames(registry, repository, tag) {
  const version = tag.replace(/^v/, "");
  const chart = readFileSync(join(CHART, "Chart.yaml"), "utf8");
  const stated = {
    "version in package.json": JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version,
    "version in Chart.yaml": /^version: (\S+)/m.exec(chart)?.[1],
    "appVersion in Chart.yaml": /^appVersion: (\S+)/m.exec(chart)?.[1],
  };
  for (const [where, value] of Object.entries(stated)) {
    if (value !== version) refuse(`The tag is ${tag}, but the ${where} is ${value}. Make them agree, and tag again.`);
  }
  // An owner's name may have capitals, and an image's may not.
  const owner = `${registry}/${repository.split("/")[0]}`.toLowerCase();
  console.log(`version=${version}\nimage=${owner}/countersign\ncharts=oci://${owner}/charts`);
}

/** The published chart names the published image. @param {string} image @param {string} destination @returns {void} */
function packageChart(image, destination) {
  const copy = mkdtempSync(join(tmpdir(), "chart-"));
  cpSync(CHART, copy, { recursive: true });
  const values = readFileSync(join(CHART, "values.yaml"), "utf8");
  const named = values.replace(/^(image:\n)(?: {2}#.*\n)* {2}repository: ""$/m, `$1  repository: "${image}"`);
  if (named === values) refuse("values.yaml has no empty image.repository to fill in.");
  writeFileSync(join(copy, "values.yaml"), named);
  execFileSync("helm", ["package", copy, "--destination", destination], { stdio: "inherit" });
  rmSync(copy, { recursive: true });
}

const [command, first, second, third] = process.argv.slice(2);
if (command === "names" && first && second && third) printNames(first, second, third);
else if (command === "chart" && first && second) packageChart(first, second);
else refuse("Usage: release.mjs names REGISTRY OWNER/REPOSITORY TAG, or release.mjs chart IMAGE FOLDER");
