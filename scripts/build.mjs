// Builds the command into dist/ and the web app into .next/. `--cli` builds the command alone.
import { spawnSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

process.chdir(join(import.meta.dirname, ".."));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["bin/countersign.ts", "bin/plan-worker.ts"],
  outdir: "dist",
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  target: "node20",
  logLevel: "warning",
});
chmodSync("dist/countersign.js", 0o755);

if (!process.argv.includes("--cli")) {
  // Turbopack's output refers to packages by paths that don't survive `npm pack`.
  const { status } = spawnSync(process.execPath, ["node_modules/next/dist/bin/next", "build", "--webpack"], {
    stdio: "inherit",
    env: { ...process.env, NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: "production" },
  });
  process.exit(status ?? 1);
}
