import { expect, test } from "vitest";
import { someOthers } from "./refusal";
import { SOURCES, appliedByFlux, fluxKustomization, gitRepository } from "./testing/objects";
import { terraform, under, yaml, type Raw } from "./testing/objects";
import { refusal, type Scene } from "./testing/scene";

test("stacks are counted, and all else is named", () => {
  const objects = ["Terraform a/b", "Kustomization a/apps", "Terraform a/b", "Terraform a/c of Application a/x in eu"];
  expect(someOthers(objects)).toBe("2 other stacks (of Application a/x in eu) and Kustomization a/apps");
});

const apps = fluxKustomization("apps", "./prod");
const both = (spec = {}) => [terraform("infra/vault", spec), terraform("infra/payroll", spec)];
const scene = (written: Raw[], live: Raw[], others: Raw[] = []): Scene => ({
  files: { "prod/all.yaml": yaml(...written) },
  live: [...SOURCES, ...appliedByFlux(apps, live), ...others],
});
const onCode = [...both({ sourceRef: { kind: "GitRepository", name: "code" } }), gitRepository("infra/code")];
const withVariable = (stacks: Raw[], markedFor: string): Scene => {
  const filling = fluxKustomization("apps", "./prod", { postBuild: { substitute: { PLAN: "none" } } });
  const declaration = yaml(filling).replace("none", `none # {"$approvePlan": "prod/infra/${markedFor}"}`);
  return {
    files: { "prod/all.yaml": yaml(...stacks), "cluster/apps.yaml": declaration },
    live: [...SOURCES, ...under(fluxKustomization("root", "./cluster"), appliedByFlux(filling, both()))],
  };
};
const filled = both({ approvePlan: "${PLAN}" });
const renaming = fluxKustomization("more", "./prod", { targetNamespace: "payroll" });

test.each<[string, Scene, string]>([
  ["a shared source", scene(onCode, onCode), "1 other stack"],
  ["a shared manifest", scene([terraform("infra/vault")], both(), [renaming]), "1 other stack (of Kustomization"],
  ["a name with a variable", scene([terraform("infra/${NAME}")], both()), "another Terraform"],
  ["a shared variable", withVariable(filled, "vault"), "1 other stack"],
  ["another stack's marker", withVariable(filled.slice(0, 1), "payroll"), "marked for another stack"],
])("the refusal of %s names no other stack", (_, input, text) => {
  const problem = refusal(input);
  expect(problem.detail).toContain(text);
  expect(JSON.stringify(problem)).not.toContain("payroll");
});
