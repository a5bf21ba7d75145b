import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { makeFolder, removeFolder } from "@/e2e/harness/processes";
import { PROJECT_ROOT } from "@/e2e/harness/programs";

let folder: string;

beforeAll(async () => {
  folder = await makeFolder("shutdown");
  await symlink(join(PROJECT_ROOT, "node_modules"), join(folder, "node_modules"));
  const entryPoints = [join(import.meta.dirname, "testing", "stoppable.ts")];
  await build({
    entryPoints,
    outfile: join(folder, "main.mjs"),
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
  });
});
afterAll(() => removeFolder(folder));

async function start(how: string) {
  const child = spawn(process.execPath, [join(folder, "main.mjs"), how]);
  onTestFinished(() => void child.kill("SIGKILL"));
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (printed += chunk));
  const lines = () =>
    printed
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const until = (msg: string) => expect.poll(() => printed, { timeout: 30_000 }).toContain(`"msg":"${msg}"`);
  // "close" waits for the children too, since they hold its output.
  const status = once(child, "close").then(([code]) => code);
  await until("up");
  return { child, lines, until, status };
}

test("a clean stop exits with 0 and leaves no child, and all that was printed is JSON", async () => {
  const { child, lines, status } = await start("clean");
  child.kill("SIGTERM");
  expect(await status).toBe(0);
  expect(lines().map(({ level, msg, err }) => [level, msg, err?.message])).toEqual([
    ["info", "Ready in 5ms", undefined],
    ["error", "a page\nfailed", "a page\nfailed"],
    ["warn", "this is old", undefined],
    ["error", "an error was not caught", "nobody waits"],
    ["error", "an error was not caught", "nobody catches"],
    ["info", "up", undefined],
    ["info", "stopping", undefined],
    ["info", "stopped", undefined],
  ]);
});

test("a stop that fails exits with 1", async () => {
  const { child, lines, status } = await start("fails");
  child.kill("SIGINT");
  expect(await status).toBe(1);
  expect(lines().at(-1)).toMatchObject({ msg: "stopping failed", err: { message: "it broke" } });
});

test("a second signal ends a stop that hangs", async () => {
  const { child, until, status } = await start("hangs");
  child.kill("SIGTERM");
  await until("stopping");
  // One that comes right after the first is taken for its echo.
  const again = setInterval(() => child.kill("SIGINT"), 100);
  expect(await status.finally(() => clearInterval(again))).toBe(130);
});
