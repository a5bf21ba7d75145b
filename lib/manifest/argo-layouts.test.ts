import { expect, test } from "vitest";
import { COMMIT, OTHER_URL, PLAN, SOURCES, URL, application, appliedByArgo, extend } from "./testing/objects";
import { object, terraform, under, yaml, withOwnCode } from "./testing/objects";
import { changesBetween, kustomizeBuild, testWith } from "./testing/real";
import { approvesIn, edited, filesEdited, refusal, type Files } from "./testing/scene";

const vault = terraform("infra/vault");
const at = (path: string, more = {}) => ({ repoURL: URL, targetRevision: "main", path, ...more });
const scene = (files: Files, spec: Record<string, unknown>) => ({
  files,
  live: [...SOURCES, ...appliedByArgo(application("infra", spec), [vault])],
});
const MARKED = 'approvePlan: "" # {"$approvePlan": "prod/infra/vault"}\n';
const base = {
  "base/kustomization.yaml": yaml({ resources: ["vault.yaml"] }),
  "base/vault.yaml": yaml(terraform("vault")),
};

test("a plain directory takes JSON, gets the destination's namespace, and isn't recursive", () => {
  const files = { "prod/vault.json": JSON.stringify(terraform("vault"), null, 2), "prod/old/vault.yaml": yaml(vault) };
  expect(edited(scene(files, { source: at("prod") })).diff).toEqual({
    "prod/vault.json": ['-"approvePlan": "",', `+"approvePlan": "${PLAN}",`],
  });
});

test("recurse, include and exclude decide among twins", () => {
  const files = {
    "prod/a/b/vault.yaml": yaml(vault),
    "prod/old/deep/vault.yaml": yaml(vault),
    "prod/z.yml": yaml(vault),
  };
  const directory = { recurse: true, include: "*.yaml", exclude: "{old/*,tmp/*}" };
  expect(edited(scene(files, { source: at("prod", { directory }) })).diff).toEqual(approvesIn("prod/a/b/vault.yaml"));
});

test("options for a directory or for Helm decide the tool, whatever files the folder has", () => {
  const patches = [{ patch: yaml(terraform("infra/vault", { approvePlan: "local" })) }];
  const files = {
    "prod/vault.yaml": yaml(vault),
    "prod/kustomization.yaml": yaml({ resources: ["vault.yaml"], patches }),
    "prod/Chart.yaml": "name: stacks\n",
    "prod/values.yaml": MARKED,
  };
  const editedWith = (options: object) => filesEdited(scene(files, { source: at("prod", options) }));
  expect(editedWith({ directory: { recurse: false }, helm: { valueFiles: [] } })).toEqual(["prod/kustomization.yaml"]);
  expect(editedWith({ directory: { include: "vault.yaml" } })).toEqual(["prod/vault.yaml"]);
  expect(editedWith({ helm: { releaseName: "stacks" } })).toEqual(["prod/values.yaml"]);
});

test.each([
  ["Force=true, Replace=true", [], true],
  ["Force=true", ["Replace=true"], true],
  ["Force=true", [], false],
  ["Replace=true", ["Force=true"], false],
])("a stack with %s in an Application with %j is deleted by an edit: %s", (options, syncOptions, isDeleted) => {
  const stack = extend(vault, { metadata: { annotations: { "argocd.argoproj.io/sync-options": options } } });
  const app = application("infra", { source: at("prod"), syncPolicy: { automated: {}, syncOptions } });
  const chart = { "prod/Chart.yaml": "name: stacks\n", "prod/values.yaml": MARKED };
  for (const files of [{ "prod/vault.yaml": yaml(stack) }, chart]) {
    const one = { files, live: [...SOURCES, ...appliedByArgo(app, [stack])] };
    if (isDeleted) expect(refusal(one).detail).toContain("would delete the stack");
    else expect(filesEdited(one)).toEqual([Object.keys(files).at(-1)]);
  }
});

test("of several sources, the last that has the stack wins", () => {
  const files = { "a/vault.yaml": yaml(vault), "b/vault.yaml": yaml(vault), "c/dns.yaml": yaml(terraform("dns")) };
  expect(edited(scene(files, { sources: [at("a"), at("b"), at("c")] })).diff).toEqual(approvesIn("b/vault.yaml"));
});

test("a later source in another repository may override the edit, and the warning says so", () => {
  const result = edited(
    scene({ "a/vault.yaml": yaml(vault) }, { sources: [at("a"), at("b", { repoURL: OTHER_URL })] }),
  );
  expect(result.warnings).toEqual([expect.stringContaining(OTHER_URL)]);
});

test("the Application's own prefix names the stack", () => {
  const files = { ...base, "base/vault.yaml": yaml(terraform("ault")) };
  expect(edited(scene(files, { source: at("base", { kustomize: { namePrefix: "v" } }) })).diff).toEqual(
    approvesIn("base/vault.yaml"),
  );
});

test("two Applications on one path: the patch goes into the one, in its app of apps", () => {
  const prod = application("infra", { source: at("base") });
  const staging = application("staging", { source: at("base"), destination: { name: "staging", namespace: "infra" } });
  const files = { ...base, "apps/prod.yaml": yaml(prod), "apps/staging.yaml": yaml(staging) };
  const live = [...SOURCES, ...under(application("root", { source: at("apps") }), appliedByArgo(prod, [vault]))];
  const result = edited({ files, live });
  expect(Object.keys(result.diff)).toEqual(["apps/prod.yaml"]);
  expect(result.diff["apps/prod.yaml"]).toEqual(
    expect.arrayContaining(["+kustomize:", "+patches:", `+approvePlan: ${PLAN}`]),
  );
  expect(edited(result).diff).toEqual({});
});

function generated(path: string, generators: object[], files: Files) {
  const destination = { name: "{{cluster}}", namespace: "infra" };
  const template = { metadata: { name: "infra-{{cluster}}" }, spec: { source: at(path), destination } };
  const set = object("ApplicationSet", "argocd/infra", { generators, template });
  const app = application("infra-prod", {
    source: at(path.replace("{{cluster}}", "prod")),
    destination: { ...destination, name: "prod" },
  });
  const owned = extend(app, { metadata: { ownerReferences: [{ kind: "ApplicationSet", name: "infra" }] } });
  return { files: { ...files, "sets/infra.yaml": yaml(set) }, live: [...SOURCES, ...appliedByArgo(owned, [vault])] };
}
const list = (...clusters: string[]) => [{ list: { elements: clusters.map((cluster) => ({ cluster })) } }];

testWith("kustomize").for([list("prod", "staging"), [{ clusters: {} }]].map((generators) => ({ generators })))(
  "an ApplicationSet with an overlay for each cluster changes one real build: $generators",
  ({ generators }) => {
    const overlay = yaml({ resources: ["../../base"], namespace: "infra" });
    const before = generated("envs/{{cluster}}", generators, {
      ...base,
      "envs/prod/kustomization.yaml": overlay,
      "envs/staging/kustomization.yaml": overlay,
    });
    const { files } = edited(before);
    const changes = (path: string) => changesBetween(kustomizeBuild(before.files, path), kustomizeBuild(files, path));
    expect(changes("envs/prod")).toEqual([`Terraform infra/vault spec.approvePlan=${PLAN}`]);
    expect(changes("envs/staging")).toEqual([]);
  },
);

test("an ApplicationSet with one path is edited only while it makes one Application", () => {
  expect(edited(generated("base", list("prod"), base)).diff).toEqual(approvesIn("base/vault.yaml"));
  expect(refusal(generated("base", list("prod", "staging"), base))).toMatchObject({
    reason: "manifest-shared",
    detail: expect.stringContaining("infra-staging"),
  });
  const byCluster = generated("base", [{ clusters: {} }], base);
  expect(edited(byCluster).diff).toEqual(approvesIn("base/vault.yaml"));
  expect(refusal({ ...byCluster, context: { isPartial: true } }).reason).toBe("manifest-shared");
});

test("the hold goes by the default branch's name when the Application follows HEAD", () => {
  const objects = withOwnCode("vault", "code", { ref: { branch: "develop" } });
  const live = appliedByArgo(application("infra", { source: at("prod", { targetRevision: "HEAD" }) }), objects);
  const files = { "prod/all.yaml": yaml(...objects) };
  expect(edited({ files, live, context: { branch: "develop" } }).held).toBe(COMMIT);
  expect(edited({ files, live, context: { branch: "main" } }).held).toBeNull();
});

test("a manual sync is a warning, and a respected ignore rule a refusal", () => {
  const files = { "prod/vault.yaml": yaml(vault) };
  expect(edited(scene(files, { source: at("prod"), syncPolicy: {} })).warnings).toEqual([
    expect.stringContaining("doesn't sync by itself"),
  ]);
  const ignoreDifferences = [{ group: "*", kind: "Terraform", jqPathExpressions: [".spec.approvePlan"] }];
  expect(edited(scene(files, { source: at("prod"), ignoreDifferences })).warnings).toEqual([
    expect.stringContaining("ignores differences"),
  ]);
  const syncPolicy = { automated: {}, syncOptions: ["RespectIgnoreDifferences=true"] };
  expect(refusal(scene(files, { source: at("prod"), ignoreDifferences, syncPolicy })).reason).toBe("never-arrives");
});

test("a matrix sends each directory to several clusters, also to those whose Application we weren't given", () => {
  const directories = { git: { repoURL: URL, directories: [{ path: "*" }, { path: "sets", exclude: true }] } };
  const matrix = (clusters: object[], path = "{{path}}") => {
    const { files } = generated(path, [{ matrix: { generators: [...clusters, directories] } }], base);
    return { ...generated("base", [], base), files, context: { isPartial: true } };
  };
  expect(edited(matrix(list("prod"))).diff).toEqual(approvesIn("base/vault.yaml"));
  expect(refusal(matrix(list("prod", "staging"))).detail).toContain("infra-staging");
  expect(refusal(matrix([{ clusters: {} }], "{{ .path.path }}")).reason).toBe("manifest-shared");
  expect(edited({ ...matrix([{ clusters: {} }]), context: {} }).diff).toEqual(approvesIn("base/vault.yaml"));
});

test.each([
  { parameters: [{ name: "vault.approvePlan", value: "" }] },
  { valuesObject: { vault: { approvePlan: "" } } },
  { values: "vault:\n  approvePlan: ''" },
])("a marked value that the live Application overrides is refused: %j", (helm) => {
  const files = {
    "chart/Chart.yaml": "name: stacks\n",
    "chart/values.yaml": 'vault:\n  approvePlan: "" # {"$approvePlan": "prod/infra/vault"}\n',
  };
  expect(refusal(scene(files, { source: at("chart", { helm }) })).detail).toContain("later values override it");
  const beside = { valuesObject: { vault: { interval: "1h" } } };
  expect(filesEdited(scene(files, { source: at("chart", { helm: beside }) }))).toEqual(["chart/values.yaml"]);
});
