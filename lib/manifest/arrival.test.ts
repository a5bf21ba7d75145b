import { expect, test } from "vitest";
import { SOURCES, appliedByFlux, extend, fluxKustomization, gitRepository, terraform, yaml } from "./testing/objects";
import { APPROVE, edited, refusal } from "./testing/scene";

const UNNAMED = "/infra/vault";
const vault = terraform("infra/vault");
const apps = fluxKustomization("apps", "./base");
const marked = (applier: unknown, cluster: string) =>
  yaml(applier).replace('PLAN: ""', `PLAN: "" # {"$approvePlan": "${cluster}/infra/vault"}`);
const variable = terraform("infra/vault", { approvePlan: "${PLAN}" });
const filling = fluxKustomization("apps", "./base", { postBuild: { substitute: { PLAN: "" } } });

test.each([
  { by: "a patch", stack: vault, applier: apps },
  { by: "a variable", stack: variable, applier: filling },
])("an approval by $by that has yet to arrive doesn't make the other cluster look like ours", ({ stack, applier }) => {
  const objects = [...SOURCES, ...appliedByFlux(applier, [vault])];
  const { files, diff } = edited({
    live: objects,
    files: {
      "base/vault.yaml": yaml(stack),
      "clusters/prod/apps.yaml": marked(applier, "prod"),
      "clusters/staging/apps.yaml": marked(applier, "staging"),
    },
  });
  expect(Object.keys(diff)).toEqual(["clusters/prod/apps.yaml"]);
  expect(refusal({ files, live: { "": objects } }, APPROVE, UNNAMED).code).toBe("refused");
});

test.each([
  ["a tag", { ref: { semver: ">=1.0.0" } }],
  ["the SSH port", { url: "ssh://git@git.example.com:2222/platform/fleet.git" }],
])("a cluster that reads the same path from %s keeps its stack as it is", (_, spec) => {
  const files = {
    "base/vault.yaml": yaml(vault),
    "clusters/prod/apps.yaml": yaml(gitRepository("flux-system/flux-system"), apps),
    "clusters/staging/apps.yaml": yaml(gitRepository("flux-system/flux-system", spec), apps),
  };
  const { diff } = edited({ files, live: [...SOURCES, ...appliedByFlux(apps, [vault])] });
  expect(Object.keys(diff)).toEqual(["clusters/prod/apps.yaml"]);
});

test("a hold is refused where the source's own applier is pinned, or unseen", () => {
  const stack = terraform("infra/vault", { sourceRef: { kind: "GitRepository", name: "code" } });
  const code = gitRepository("infra/code");
  const files = { "base/vault.yaml": yaml(stack), "sources/code.yaml": yaml(code) };
  const sources = fluxKustomization("sources", "./sources", { sourceRef: { kind: "GitRepository", name: "fixed" } });
  const fixed = gitRepository("flux-system/fixed", { ref: { branch: "main", commit: "1".repeat(40) } });
  const live = [...SOURCES, fixed, ...appliedByFlux(apps, [stack]), ...appliedByFlux(sources, [code])];
  expect(refusal({ files, live }).reason).toBe("applier-pinned");
  expect(refusal({ files, live: live.filter(({ metadata }) => metadata.name !== "sources") }).detail).toContain(
    "applied by Kustomization flux-system/sources, which we can't see",
  );
});

test("a variable that Flux is told not to fill in is refused", () => {
  const annotations = { "kustomize.toolkit.fluxcd.io/substitute": "disabled" };
  const files = {
    "base/vault.yaml": yaml(extend(variable, { metadata: { annotations } })),
    "clusters/prod/apps.yaml": marked(filling, "prod"),
  };
  expect(refusal({ files, live: [...SOURCES, ...appliedByFlux(filling, [vault])] }).reason).toBe("never-arrives");
});

test("the approval of a suspended stack warns that it waits", () => {
  const suspended = terraform("infra/vault", { suspend: true });
  const live = [...SOURCES, ...appliedByFlux(apps, [suspended])];
  expect(edited({ files: { "base/vault.yaml": yaml(suspended) }, live }).warnings).toEqual([
    "Terraform infra/vault is suspended: nothing is applied until it is resumed.",
  ]);
});
