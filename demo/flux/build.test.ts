import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Files } from "@/demo/git";
import { scratch } from "@/demo/testing/scratch";
import { missing, requireProgram } from "@/e2e/harness/programs";
import { build } from "./build";
import { documentsOf } from "./patches";

const head = "apiVersion: infra.contrib.fluxcd.io/v1alpha2, kind: Terraform";
const stack = (name: string) =>
  `{${head}, metadata: {name: ${name}, namespace: web}, spec: {approvePlan: "", path: x}}`;
const mergePatch = `{${head}, metadata: {name: a, namespace: web}, spec: {approvePlan: plan-1}}`;
const jsonPatch = "- {op: add, path: /spec/approvePlan, value: plan-1}";
const target = "target: {group: infra.contrib.fluxcd.io, version: v1alpha2, kind: Terraform, name: a}";

function tree(overlay: string): Files {
  return {
    "base/kustomization.yaml": "resources: [stacks.yaml]",
    "base/stacks.yaml": `---\n${stack("a")}\n---\n${stack("ab")}\n`,
    "extra/kustomization.yaml": `{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, patches: [{patch: '${mergePatch}'}]}`,
    "top/patch.yaml": mergePatch,
    "top/kustomization.yaml": `resources: [../base]\n${overlay}`,
  };
}

describe.each([
  { by: "an inline merge patch", overlay: `patches: [{patch: '${mergePatch}'}]` },
  { by: "a patch file, before the namespace", overlay: "namespace: other\npatches: [{path: patch.yaml}]" },
  {
    by: "a merge patch with a target",
    overlay: `patches: [{patch: '${mergePatch.replace("name: a", "name: any")}', ${target}}]`,
  },
  { by: "a JSON patch", overlay: `patches: [{patch: '${jsonPatch}', ${target}}]` },
  { by: "patchesJson6902", overlay: `patchesJson6902: [{patch: '${jsonPatch}', ${target}}]` },
  { by: "a component", overlay: "components: [../extra]" },
])("an approval by $by", ({ overlay }) => {
  test("reaches one stack", () => {
    expect(build(tree(overlay), "./top").map(({ spec }) => spec)).toEqual([
      { approvePlan: "plan-1", path: "x" },
      { approvePlan: "", path: "x" },
    ]);
  });

  test("builds as with the real kustomize", ({ skip }) => {
    const reason = missing("kustomize");
    if (reason) skip(reason);
    const dir = scratch();
    for (const [path, text] of Object.entries(tree(overlay))) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), text);
    }
    const real = execFileSync(requireProgram("kustomize"), ["build", join(dir, "top")], {
      encoding: "utf8",
      stdio: "pipe",
    });
    expect(build(tree(overlay), "./top")).toEqual(documentsOf(real, "output"));
  });
});

test("without a kustomization file, every manifest counts, and a folder with one is a unit", () => {
  const files = { ...tree(""), "base/unlisted.yaml": stack("x"), "c.yml": stack("c"), "README.md": "text" };
  const kept = Object.fromEntries(Object.entries(files).filter(([path]) => !/^(top|extra)\//.test(path)));
  expect(build(kept, "./").map(({ metadata }) => metadata.name)).toEqual(["a", "ab", "c"]);
});

test.each([
  ["namePrefix: x-", "can't build 'namePrefix'"],
  ["components: [.]", "cycle"],
  ["components: [../gone]", "no such file"],
  [`patches: [{patch: '${stack("absent")}'}]`, "failed to find unique target"],
  [`patches: [{patch: '- {op: add, path: /spec/tfstate/forceUnlock, value: x}', ${target}}]`, "missing path"],
])("refuses %s", (overlay, message) => {
  expect(() => build(tree(overlay), "./top")).toThrow(message);
});
