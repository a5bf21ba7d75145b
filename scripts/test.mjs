// `npm test`. Plain JavaScript with no dependencies, since it runs before anything is installed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureReady } from "./ready.mjs";
import { tally } from "./test-tally.mjs";
import { ensureBrowser, ensurePrograms } from "./tools.mjs";

/** @typedef {import("./test-reporter.mjs").Result} Result */

const root = join(import.meta.dirname, "..");
const REPORTER = "./scripts/test-reporter.mjs";

/** @param {string} runner @param {string[]} args @returns {Promise<Result[]>} */
async function run(runner, args) {
  const folder = mkdtempSync(join(tmpdir(), "countersign-results-"));
  const file = join(folder, "results.json");
  const env = { ...process.env, TEST_RESULTS_FILE: file };
  const child = spawn(join(root, "node_modules", ".bin", runner), args, {
    cwd: root,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  // Through a pipe, neither runner redraws the terminal over the other's lines.
  child.stdout.pipe(process.stdout);
  const [status] = await once(child, "close");
  /** @type {Result[]} */
  const results = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : [];
  rmSync(folder, { recursive: true });

  const unexplained = status !== 0 && !results.some(({ state }) => state === "failed");
  return unexplained ? [...results, { name: `${runner} itself; its output says why`, state: "failed" }] : results;
}

/** @returns {Promise<Result[]>} */
async function browserTestsLeftOut() {
  const listed = await run("playwright", ["test", "--list", `--reporter=${REPORTER}`]);
  return listed.map((test) => ({ ...test, reason: "no Chromium" }));
}

if (process.argv.length > 2) {
  console.error("`npm test` runs everything. For a part, use `npx vitest run PATH` or `npx playwright test PATH`.");
  process.exit(2);
}

ensureReady();
const advice = ensurePrograms();
const browser = await ensureBrowser();
if (browser) process.env.CHROMIUM_PATH = browser;
else advice.push("Left out: the browser tests. Put `chromium` on PATH, or set CHROMIUM_PATH to Chromium or Chrome.");

// Side by side, since each spends much of its time waiting for servers.
const results = await Promise.all([
  run("vitest", ["run", "--reporter=default", `--reporter=${REPORTER}`]),
  browser ? run("playwright", ["test", `--reporter=list,${REPORTER}`]) : browserTestsLeftOut(),
]);
const { lines, ok } = tally(results.flat(), !["", "0", "false"].includes(process.env.CI ?? ""));
console.log(["", ...advice, ...lines].join("\n"));
process.exitCode = ok ? 0 : 1;
