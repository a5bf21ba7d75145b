import { chmodSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { COMMIT, OTHER_URL, PLAN, REVISION, SOURCES, appliedByFlux, extend } from "@/lib/manifest/testing/objects";
import {
  fluxKustomization,
  gitRepository,
  object,
  terraform,
  under,
  yaml,
  type Raw,
} from "@/lib/manifest/testing/objects";
import { writeFiles } from "@/lib/manifest/testing/real";
import type { Files } from "@/lib/manifest/testing/scene";
import { edit } from "./edit";

const apps = fluxKustomization("apps", "./prod");
const vault = terraform("infra/vault");
const waiting = (stack: Raw, status = {}) =>
  extend(stack, {
    metadata: { generation: 2 },
    status: { plan: { pending: PLAN }, lastPlannedRevision: REVISION, lastPlannedGeneration: 2, ...status },
  });
const liveWith = (...objects: Raw[]) => [...SOURCES, ...appliedByFlux(apps, objects)];
const LIVE = liveWith(waiting(vault));
const APPROVED = yaml(vault).replace('""', `"${PLAN}"`);

let folder: string;
let said: string[];
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "countersign-edit-"));
  said = [];
  for (const stream of ["log", "error"] as const)
    vi.spyOn(console, stream).mockImplementation((line) => said.push(line));
});
afterEach(() => {
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

function prepare(objects: string | Buffer, files: Files = { "prod/vault.yaml": yaml(vault) }) {
  writeFiles(join(folder, "repo"), files);
  writeFileSync(join(folder, "objects"), objects);
  return { objects: join(folder, "objects"), repo: join(folder, "repo") };
}
const read = (path: string) => readFileSync(join(folder, "repo", path), "utf8");

const list = { apiVersion: "v1", kind: "List", items: LIVE };
test.each<[string, string | Buffer]>([
  ["YAML documents", `---\n${yaml(...LIVE)}---\n`],
  ["a List", yaml(list)],
  ["a JSON List", JSON.stringify(list, null, 4)],
  ["a JSON array", JSON.stringify(LIVE)],
  ["JSON from several calls", LIVE.map((item) => JSON.stringify(item, null, 2)).join("\n")],
  ["YAML from several calls", LIVE.map((item) => yaml(item)).join("")],
  [
    "typed lists",
    yaml(...LIVE.map(({ apiVersion, kind, ...item }) => ({ apiVersion, kind: `${kind}List`, items: [item] }))),
  ],
  ["CRLF and a byte order mark", `\uFEFF${yaml(list).replaceAll("\n", "\r\n")}`],
  ["UTF-16, as PowerShell writes", Buffer.from(`\uFEFF${yaml(list)}`, "utf16le")],
])("reads the objects as %s", async (_, objects) => {
  await edit("infra/vault", prepare(objects));
  expect(read("prod/vault.yaml")).toBe(APPROVED);
});

test("holds the source, keeps a file's mode and byte order mark, and does nothing the second time", async () => {
  const objects = [
    terraform("infra/vault", { sourceRef: { kind: "GitRepository", name: "code" } }),
    gitRepository("infra/code"),
  ] as const;
  const before = `\uFEFF${yaml(...objects)}`;
  const options = prepare(yaml(...liveWith(waiting(objects[0]), objects[1])), { "prod/all.yaml": before });
  chmodSync(join(options.repo, "prod/all.yaml"), 0o640);

  await edit("infra/vault", options);
  await edit("infra/vault", options);

  expect(read("prod/all.yaml")).toBe(`${before.replace('""', `"${PLAN}"`)}    commit: ${COMMIT}\n`);
  expect(statSync(join(options.repo, "prod/all.yaml")).mode & 0o777).toBe(0o640);
  expect(readdirSync(join(options.repo, "prod"))).toEqual(["all.yaml"]);
  expect(said.slice(-2)).toEqual([
    expect.stringContaining(`held at ${COMMIT}`),
    expect.stringContaining("Nothing changed"),
  ]);
});

test("a marker fits the cluster that is named, or any if none is", async () => {
  const release = object("HelmRelease", "infra/stacks", { values: { plan: "" } });
  const live = [...SOURCES, ...under(apps, appliedByFlux(release, [waiting(vault)]))];
  const options = prepare(yaml(...live), {
    "prod/a.yaml": yaml(release).replace('""', '"" # {"$approvePlan": "prod/infra/vault"}'),
  });
  await expect(edit("infra/vault", { ...options, cluster: "staging" })).rejects.toThrow(
    '# {"$approvePlan": "staging/infra/vault"}',
  );
  await edit("infra/vault", options);
  expect(read("prod/a.yaml")).toContain(PLAN);
});

test("warns that a guard would stop the approval", async () => {
  const webhooks = [{ stage: "post-planning", url: "https://guard.example.com/countersign/guard" }];
  const guarded = terraform("infra/vault", { webhooks });
  await edit("infra/vault", prepare(yaml(...liveWith(waiting(guarded))), { "prod/vault.yaml": yaml(guarded) }));
  expect(said[0]).toContain("countersign approve");
});

test("warns if the checkout is of another repository", async () => {
  await edit(
    "infra/vault",
    prepare(yaml(...LIVE), {
      "prod/vault.yaml": yaml(vault),
      ".git/config": `[remote "origin"]\n\turl = ${OTHER_URL}\n`,
    }),
  );
  expect(said[0]).toContain("not among the remotes");
});

test.each<[string, Files]>([
  ["file", { "prod/vault.yaml": { link: "../../outside/vault.yaml" } }],
  ["folder", { prod: { link: "../outside" } }],
])("never writes through a symlink to a %s outside", async (_, files) => {
  writeFiles(join(folder, "outside"), { "vault.yaml": yaml(vault) });
  await expect(edit("infra/vault", prepare(yaml(...LIVE), files))).rejects.toMatchObject({
    code: "refused",
    // Flux sees no symlink.
    message: expect.stringContaining("is not among"),
  });
  expect(read("../outside/vault.yaml")).toBe(yaml(vault));
});

const onFluxSystem = terraform("infra/vault", {
  sourceRef: { kind: "GitRepository", name: "flux-system", namespace: "flux-system" },
});
test.each([
  { name: "vault", cause: "namespace/name" },
  { name: "infra/dns", cause: "It has infra/vault" },
  { objects: "", cause: "has no Terraform object" },
  { objects: "a: b\nhunter2: [\n", cause: /^(?!.*hunter2).*from line 3 on/ },
  { objects: yaml(...liveWith(vault)), cause: "no pending plan" },
  { objects: yaml(...liveWith(waiting(vault, { lastPlannedGeneration: 1 }))), cause: "stale" },
  { objects: yaml(...LIVE, vault), cause: "twice" },
  { objects: yaml(...LIVE.slice(-1)), cause: "Kustomization flux-system/apps" },
  {
    objects: yaml(...liveWith(waiting(onFluxSystem))),
    stack: onFluxSystem,
    cause: /would also freeze[^]*kind: GitRepository/,
  },
  { options: { objects: "no-such-file" }, cause: "doesn't exist" },
  { options: { repo: "no-such-folder" }, cause: "doesn't exist" },
])(
  "refuses, and changes nothing: $cause",
  async ({ name = "infra/vault", objects = yaml(...LIVE), stack = vault, options, cause }) => {
    const result = edit(name, { ...prepare(objects, { "prod/vault.yaml": yaml(stack) }), ...options });
    await expect(result).rejects.toThrow(cause);
    await expect(result).rejects.toMatchObject({ code: "refused" });
    expect(read("prod/vault.yaml")).toBe(yaml(stack));
  },
);

test("a manifest in a submodule is left alone, since no commit here would carry the edit", async () => {
  const options = prepare(yaml(...LIVE), {
    "prod/kustomization.yaml": yaml({ resources: ["../vendor/vault.yaml"] }),
    "vendor/.git": "gitdir: ../.git/modules/vendor\n",
    "vendor/vault.yaml": yaml(vault),
  });
  await expect(edit("infra/vault", options)).rejects.toThrow("in a submodule");
  expect(read("vendor/vault.yaml")).toBe(yaml(vault));
});
