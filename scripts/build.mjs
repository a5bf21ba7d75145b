// Builds the command into dist/ and the web app into .next/. `--cli` builds the command alone.
import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress } from "node:zlib";
import { build } from "esbuild";
import { licencesOf } from "./licences.mjs";

process.chdir(join(import.meta.dirname, ".."));

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["bin/countersign.ts", "bin/plan-worker.ts"],
  outdir: "dist",
  bundle: true,
  splitting: true,
  // That leaves the Kubernetes client to be bundled. We use its credentials alone, and the whole takes 55 MB more memory.
  external: Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies),
  // Its node-fetch has this only for a Node without URL, and from Node 21 on loading it prints a warning.
  alias: { "whatwg-url": "node:url" },
  // Some of what it needs is CommonJS.
  banner: {
    js: 'import { createRequire as requireAt } from "node:module"; const require = requireAt(import.meta.url);',
  },
  metafile: true,
  platform: "node",
  format: "esm",
  target: "node20",
  logLevel: "warning",
});
writeFileSync("dist/LICENCES.txt", licencesOf(metafile));
chmodSync("dist/countersign.js", 0o755);

if (!process.argv.includes("--cli")) {
  // Turbopack's output refers to packages by paths that don't survive `npm pack`.
  const { status } = spawnSync(process.execPath, ["node_modules/next/dist/bin/next", "build", "--webpack"], {
    stdio: "inherit",
    env: { ...process.env, NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: "production" },
  });
  if (status !== 0) process.exit(status ?? 1);

  // For lib/http/packed-files.ts.
  const files = readdirSync(".next/static", { recursive: true }).filter((name) => /\.(js|css)$/.test(name));
  const pack = async (path) => writeFileSync(`${path}.br`, await promisify(brotliCompress)(readFileSync(path)));
  await Promise.all(files.map((name) => pack(join(".next/static", name))));
}
