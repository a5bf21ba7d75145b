// Finds or installs the programs that the tests run.
import { spawnSync } from "node:child_process";
import { appendFileSync, copyFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const TOOLS = join(import.meta.dirname, "..", ".tools");
const DEBIAN_POSTGRES = "/usr/lib/postgresql";
const CONDA_CLIENTS = ["micromamba", "mamba", "conda"];
/** The headless shell is Chromium without its own windows and services, and takes far less CPU. */
const BROWSERS = ["chromium-headless-shell", "chromium", "google-chrome", "chromium-browser"];

/** Each program, and the conda-forge package that has it. */
const PACKAGES = {
  etcd: "etcd=3.4.16",
  "kube-apiserver": "kubernetes-server=1.34.3",
  kubectl: "kubernetes-client=1.34.3",
  gitea: "gitea=1.25.5",
  tofu: "opentofu=1.11.5",
  kustomize: "kustomize=5.8.1",
  flux: "flux=2.8.8",
  opa: "opa=1.17.0",
  conftest: "conftest=0.68.0",
  helm: "kubernetes-helm=4.2.0",
  actionlint: "actionlint=1.7.12",
  initdb: "postgresql=17",
};

const GITHUB_API = { package: "@octokit/openapi@24.0.0", files: ["api.github.com.json", "ghes-3.17.json"] };

/** @param {string} name @returns {string | undefined} */
function onPath(name) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** @param {string} command @param {string[]} args @param {string} [cwd] @returns {boolean} */
function succeeds(command, args, cwd) {
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  return spawnSync(command, args, { cwd, env, stdio: ["ignore", "inherit", "inherit"] }).status === 0;
}

/** @returns {boolean} */
function hasDebianPostgres() {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  return versions.some((version) => existsSync(join(DEBIAN_POSTGRES, version, "bin", "initdb")));
}

/** @returns {[program: string, condaPackage: string][]} */
function absent() {
  return Object.entries(PACKAGES).filter(
    ([program]) => onPath(program) === undefined && !(program === "initdb" && hasDebianPostgres()),
  );
}

/** @param {string} client @param {string[]} packages @returns {boolean} */
function condaInstall(client, packages) {
  const verb = existsSync(join(TOOLS, "conda-meta")) ? "install" : "create";
  const options = ["--yes", "--quiet", "--prefix", TOOLS, "--override-channels", "--channel", "conda-forge"];
  return succeeds(client, [verb, ...options, ...packages]);
}

/** @param {string} name @returns {void} */
function makeFolder(name) {
  for (const one of [name, "conda-meta"]) mkdirSync(join(TOOLS, one), { recursive: true });
  // Without this file, conda would later refuse the folder.
  appendFileSync(join(TOOLS, "conda-meta", "history"), "");
}

/** conda-forge lacks it. Debian's package is unpacked, since installing it would start Prometheus. @returns {void} */
function unpackPromtool() {
  console.log("Unpacking Debian's promtool into .tools/.");
  const folder = mkdtempSync(join(tmpdir(), "countersign-promtool-"));
  // From Debian 13 on it has a package of its own.
  const download = () =>
    ["promtool", "prometheus"].some((name) => spawnSync("apt-get", ["download", name], { cwd: folder }).status === 0);
  const isHere = download() || (process.getuid?.() === 0 && succeeds("apt-get", ["update", "-qq"]) && download());
  if (isHere && succeeds("dpkg-deb", ["--extract", ...readdirSync(folder), "."], folder)) {
    makeFolder("bin");
    copyFileSync(join(folder, "usr", "bin", "promtool"), join(TOOLS, "bin", "promtool"));
  }
  rmSync(folder, { recursive: true });
}

/** The package unpacks to over 400 MB, of which we need two files. So it is no dependency. @returns {void} */
function unpackGitHubApi() {
  console.log("Unpacking GitHub's API descriptions into .tools/.");
  const folder = mkdtempSync(join(tmpdir(), "countersign-openapi-"));
  const files = GITHUB_API.files.map((name) => `package/generated/${name}`);
  const isHere = spawnSync("npm", ["pack", GITHUB_API.package], { cwd: folder }).status === 0;
  if (isHere && succeeds("tar", ["-xzf", ...readdirSync(folder), "--strip-components=2", ...files], folder)) {
    makeFolder("github-api");
    for (const name of GITHUB_API.files) copyFileSync(join(folder, name), join(TOOLS, "github-api", name));
  }
  rmSync(folder, { recursive: true });
}

/**
 * Installs what is missing into .tools/, and adds that to PATH.
 * @returns {string[]} What is still missing, and how to get it.
 */
export function ensurePrograms() {
  // Last, since it brings a git of its own.
  process.env.PATH = [process.env.PATH, join(TOOLS, "bin")].join(delimiter);
  const client = CONDA_CLIENTS.map(onPath).find(Boolean);
  const wanted = absent().map(([, name]) => name);
  if (client && wanted.length > 0) {
    console.log(`Installing ${wanted.join(", ")} from conda-forge into .tools/.`);
    // One package that this platform lacks must not keep the others away.
    if (!condaInstall(client, wanted) && wanted.length > 1) wanted.forEach((name) => condaInstall(client, [name]));
  }

  if (!GITHUB_API.files.every((name) => existsSync(join(TOOLS, "github-api", name)))) unpackGitHubApi();
  if (!onPath("promtool") && onPath("apt-get")) unpackPromtool();
  const advice = onPath("promtool") ? [] : ["Left out: the tests that need promtool. Put it on PATH."];

  const programs = absent().map(([program]) => program);
  if (programs.length === 0) return advice;
  const way = client
    ? "conda-forge did not deliver them (see above), so put them on PATH yourself"
    : "Put them on PATH, or install micromamba, mamba or conda";
  return [...advice, `Left out: the tests that need ${programs.join(", ")}. ${way}, and run \`npm test\` again.`];
}

/** @returns {Promise<string | undefined>} */
async function findBrowser() {
  const { chromium } = await import("@playwright/test");
  return BROWSERS.map(onPath).find(Boolean) ?? [chromium.executablePath()].find((path) => existsSync(path));
}

/** @returns {Promise<string | undefined>} The path of a Chromium, installed if need be. */
export async function ensureBrowser() {
  const found = process.env.CHROMIUM_PATH || (await findBrowser());
  if (found) return found;

  console.log("Installing Chromium.");
  const byApt =
    process.getuid?.() === 0 &&
    onPath("apt-get") !== undefined &&
    succeeds("apt-get", ["update", "-qq"]) &&
    succeeds("apt-get", ["install", "-qq", "--no-install-recommends", BROWSERS[0], "fonts-dejavu-core"]);
  if (!byApt) succeeds("npx", ["playwright", "install", "--no-shell", "chromium"]);
  return findBrowser();
}
