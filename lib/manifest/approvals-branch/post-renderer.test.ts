import { describe, expect, test } from "vitest";
import { listAt, textAt } from "@/lib/syntax/data";
import { worldAt } from "../edit";
import { waitWarning } from "../release-wait";
import { appliers, overlays, top } from "../testing/layouts";
import { SOURCES, URL, application, appliedByArgo, appliedByFlux, extend, fluxKustomization } from "../testing/objects";
import { object, terraform, under, yaml, type Raw } from "../testing/objects";
import { changesBetween, fluxCluster, kustomizeBuild, testWith } from "../testing/real";
import { VAULT, edited, fleetOf, refusal, stackOf, treeOf, type Files, type Scene } from "../testing/scene";
import { JOIN, LEAVE, variableIn } from "../testing/set-up";
import { findVariable } from "./variable";

const flux = testWith("flux");
const DNS = "prod/infra/dns";
const [vault, dns] = [terraform("infra/vault"), terraform("infra/dns")];
const LEGACY = { waitStrategy: { name: "legacy" } };
const release = (spec: object = {}) => object("HelmRelease", "infra/stacks", { values: { size: 1 }, ...spec });
const region = { postBuild: { substitute: { region: "north" } } };
const theirs = { kustomize: { patches: [{ target: { kind: "Service" }, patch: "[]" }] } };

/** What helm-controller makes of a chart that leaves its namespace out, and whose defaults are the worst. */
function installed(cluster: Raw[]): (string | undefined)[][] {
  const chart = [terraform("vault"), terraform("dns"), terraform("other/vault")];
  const renderers = listAt(
    cluster.find(({ kind }) => kind === "HelmRelease"),
    ...["spec", "postRenderers"],
  );
  const patches = renderers.flatMap((one) => listAt(one, "kustomize", "patches"));
  const files = {
    "chart.yaml": yaml(...chart.map((one) => extend(one, { spec: { approvePlan: "auto" } }))),
    "kustomization.yaml": yaml({ resources: ["chart.yaml"], patches, sortOptions: { order: "fifo" } }),
  };
  return kustomizeBuild(files, ".").map((one) => [
    textAt(one, "spec", "approvePlan"),
    ...Object.values(one.metadata.annotations ?? {}),
  ]);
}

const withStacks = (cluster: Raw[], stacks = [vault, dns]) =>
  cluster.flatMap((one) => (one.kind === "HelmRelease" ? appliedByFlux(one, stacks) : one));

function sceneOf(written: Raw, { stacks = [vault, dns], status }: { stacks?: Raw[]; status?: object } = {}): Scene {
  const [live = written, ...made] = appliedByFlux(written, stacks);
  return {
    files: { "prod/all.yaml": yaml(written), "prod/top.yaml": yaml(top("prod")) },
    live: [...SOURCES, ...under(top("prod"), [{ ...live, status: status ?? live.status }, ...made])],
  };
}

function variableOf({ files, live }: Scene, stack: string) {
  const world = worldAt({ fleet: fleetOf(live), tree: treeOf(files), urls: [URL], branch: "main" });
  return findVariable(world, stackOf(stack));
}

describe("a chart's stack, as the real flux and kustomize build it", () => {
  const child = (spec: object, manifest: string): Files => ({
    "prod/apps.yaml": yaml(fluxKustomization("apps", "./stacks", { ...spec })),
    "stacks/all.yaml": manifest,
  });
  const leftAlone = { metadata: { annotations: { "kustomize.toolkit.fluxcd.io/substitute": "disabled" } } };
  flux.for<[string, Files]>([
    ["a release with a post-renderer of its own", child({}, yaml(release({ ...LEGACY, postRenderers: [theirs] })))],
    [
      "a release that has a `${`, and substitution turned off",
      child(region, yaml(extend(release({ ...LEGACY, values: { run: "echo ${HOME} $$" } }), leftAlone))),
    ],
    [
      "a base that two clusters list",
      {
        ...overlays(yaml(release(LEGACY))),
        "prod/kustomization.yaml": yaml({ resources: ["../base", "top.yaml"] }),
        "prod/top.yaml": yaml(top("prod")),
      },
    ],
    ["a folder that two clusters apply", appliers(yaml(release(LEGACY)))],
  ])("%s joins and leaves", ([, files]) => {
    const isShared = Object.keys(files).some((file) => file.startsWith("staging/"));
    const staging = (of: Files) => (isShared ? fluxCluster(of, top("staging")) : []);
    const before = { prod: fluxCluster(files, top("prod")), staging: staging(files) };
    const liveWith = (prod: Raw[]) => ({
      prod: [...SOURCES, ...withStacks(prod)],
      staging: [...SOURCES, ...withStacks(before.staging)],
    });
    const joined = edited({ files, live: liveWith(before.prod) }, JOIN);
    const built = fluxCluster(joined.files, top("prod"));
    expect(installed(built)).toEqual([["plan-none", "branch", "none"], ["auto"], ["auto"]]);
    expect(changesBetween(before.prod, built).filter((change) => change.includes(" spec.values"))).toEqual([]);
    expect(changesBetween(before.staging, staging(joined.files))).toEqual([]);

    const synced = { files: joined.files, live: liveWith(built) };
    const variable = variableIn(JSON.stringify(joined.files), "vault");
    expect(variableOf(synced, VAULT)).toEqual({ ok: true, value: variable });
    const pushed = { [variable]: "auto", [`${variable}_seal`]: "v1-5e" };
    expect(installed(fluxCluster(joined.files, top("prod"), () => pushed))).toEqual([
      ["plan-auto", "branch", "v1-5e"],
      ["auto"],
      ["auto"],
    ]);
    expect(edited(synced, JOIN).diff).toEqual({});
    expect(changesBetween(before.prod, fluxCluster(edited(synced, LEAVE).files, top("prod")))).toEqual([]);
  });
});

test("two stacks of a release have a variable each, and the shared lines go with the last", () => {
  const start = sceneOf(release(LEGACY));
  const both = edited(start, JOIN, VAULT, DNS);
  expect([VAULT, DNS].map((stack) => variableOf(both, stack))).toMatchObject([
    { value: expect.stringMatching(/^cs_infra_vault_/) },
    { value: expect.stringMatching(/^cs_infra_dns_/) },
  ]);
  const one = edited(both, LEAVE);
  expect(one.files).toEqual(edited(start, JOIN, DNS).files);
  expect(variableOf(one, VAULT)).toMatchObject({ problem: { reason: "not-set-up" } });
  expect(edited(one, LEAVE, DNS).files).toEqual(start.files);
});

test("a release's own post-renderers keep their comments", () => {
  const start = sceneOf(release({ ...LEGACY, postRenderers: [theirs] }));
  start.files["prod/all.yaml"] = String(start.files["prod/all.yaml"]).replace("kind: Service", "$& # ours");
  const joined = edited(start, JOIN);
  expect(joined.diff["prod/all.yaml"]?.filter((line) => line.startsWith("-"))).toEqual([]);
  expect(joined.diff["prod/all.yaml"]).toContain("+path: /spec/approvePlan");
  expect(edited(joined, LEAVE).files).toEqual(start.files);
});

test("a patch whose target was widened is no longer the stack's", () => {
  const joined = edited(sceneOf(release(LEGACY)), JOIN);
  const widened = String(joined.files["prod/all.yaml"]).replace("name: vault", "name: vault|dns");
  expect(variableOf({ ...joined, files: { ...joined.files, "prod/all.yaml": widened } }, VAULT)).toMatchObject({
    problem: { reason: "not-set-up" },
  });
});

test.each<[string, Scene, string, string]>([
  [
    "it is on auto",
    sceneOf(release(), { stacks: [terraform("infra/vault", { approvePlan: "auto" })] }),
    "not-manual",
    "auto",
  ],
  [
    "its patch would reach a namesake",
    sceneOf(release(), { stacks: [vault, terraform("default/vault")] }),
    "variable-shared",
    "namespace default",
  ],
  [
    "escaped values could be installed before Flux substitutes",
    sceneOf(release({ values: { run: "echo ${HOME}" } })),
    "cannot-prove",
    "Merge the lines for the Kustomization first",
  ],
  [
    "Argo CD applies its release",
    {
      files: { "prod/all.yaml": yaml(release()) },
      live: under(application("a", { source: { repoURL: URL, path: "prod" } }), appliedByFlux(release(), [vault])),
    },
    "never-arrives",
    "could then set any value of a chart",
  ],
  [
    "Argo CD renders its chart",
    {
      files: { "chart/Chart.yaml": "name: stacks\n", "chart/values.yaml": "size: 1\n" },
      live: appliedByArgo(application("a", { source: { repoURL: URL, path: "chart" } }), [vault]),
    },
    "never-arrives",
    "could then set any value of a chart",
  ],
])("a chart's stack can't join where %s", (_, scene, reason, cause) => {
  expect(refusal(scene, JOIN)).toMatchObject({ reason, detail: expect.stringContaining(cause) });
});

test("the lines for doing it by hand have the patch, and none of the release's values", () => {
  const { snippet } = refusal(sceneOf(release({ values: { password: "CANARY$$" } })), JOIN);
  expect(snippet?.lines).toMatch(/# In HelmRelease infra\/stacks[^]*value: plan-\$\{cs_infra_vault_\w+:=none\}/);
  expect(snippet?.lines).not.toContain("CANARY");
});

describe("a release's wait", () => {
  const unwaited = { install: { disableWait: true }, upgrade: { disableWait: true } };
  const history = [{ version: 1 }];
  const inventory = { entries: [{ id: "infra_vault_infra.contrib.fluxcd.io_Terraform" }] };
  test.each<[string, object, object, string[]]>([
    ["from helm-controller 1.5", {}, { history, inventory }, ["spec.waitStrategy.name: legacy"]],
    [
      "during its first install, on a controller of any age",
      {},
      { conditions: [] },
      ["install", "upgrade", "rollback"].map((action) => `spec.${action}.disableWait: true`),
    ],
    [
      "that is off for the install alone",
      { install: unwaited.install },
      { history, inventory },
      ["spec.waitStrategy.name: legacy"],
    ],
    ["before 1.5", {}, { history }, []],
    ["that is off", unwaited, { history, inventory }, []],
    ["that is Helm 3's", LEGACY, { history, inventory }, []],
    ["with a check of its own for stacks", { healthCheckExprs: [{ kind: "Terraform" }] }, { history, inventory }, []],
  ])("%s", (_, spec, status, fields) => {
    const scene = sceneOf(release(spec), { status });
    const warning = waitWarning(stackOf(VAULT), fleetOf(scene.live));
    expect(warning?.split("Set ")[1] ?? ".").toBe(`${fields.join(", ")}.`);
    const added = edited(scene, JOIN).diff["prod/all.yaml"]?.filter((line) =>
      /^\+(disableWait|name: legacy)/.test(line),
    );
    expect(added).toEqual(fields.map((field) => `+${field.split(".").at(-1)}`));
  });
});
