import { describe, expect, test } from "vitest";
import { toLiveObject } from "./live";
import { findCode, findOrigin } from "./origin";
import { COMMIT, OTHER_URL, REVISION, SOURCES, URL } from "./testing/objects";
import { application, appliedByArgo, appliedByFlux, extend } from "./testing/objects";
import { fluxKustomization, gitRepository, object, terraform, under, yaml } from "./testing/objects";
import { VAULT, fleetOf, stackOf, type Scene } from "./testing/scene";
import { lacksOwnSource } from "./chain";

const vault = terraform("infra/vault");
const apps = fluxKustomization("apps", "./prod");
const source = { repoURL: URL, path: "prod", targetRevision: "HEAD" };
const originIn = (live: Scene["live"]) => findOrigin(stackOf(VAULT), fleetOf(live));

describe("findOrigin", () => {
  test("follows Flux's labels to the Kustomization and its repository", () => {
    expect(originIn([...SOURCES, ...appliedByFlux(apps, [vault])])).toEqual({
      ok: true,
      value: {
        applier: { kind: "Kustomization", namespace: "flux-system", name: "apps" },
        ...{ url: URL, branch: "main", path: "./prod", syncedCommit: COMMIT, alternatives: [] },
      },
    });
  });

  test("follows a HelmRelease to the Kustomization that applies it", () => {
    const live = under(apps, appliedByFlux(object("HelmRelease", "infra/stacks", {}), [vault]));
    expect(originIn([...SOURCES, ...live])).toMatchObject({ value: { applier: { name: "apps" } } });
  });

  test.each(["annotation", "label"] as const)("follows Argo CD's tracking %s", (tracking) => {
    expect(originIn(appliedByArgo(application("infra", { source }), [vault], tracking))).toMatchObject({
      value: { applier: { kind: "Application", name: "infra" }, branch: null, path: "prod", syncedCommit: COMMIT },
    });
  });

  test("finds an Application in another cluster, and passes over a namesake that applies to its own", () => {
    const remote = application("infra", { source, destination: { server: "https://prod.example:6443" } });
    const [app = remote, ...objects] = appliedByArgo(remote, [vault]);
    const staging = appliedByArgo(application("infra", { source: { ...source, path: "staging" } }), [vault]);
    expect(originIn({ hub: [app], prod: objects, staging })).toMatchObject({ value: { path: "prod" } });
    expect(originIn({ hub: [app], prod: objects, other: [app] })).toMatchObject({
      problem: { reason: "applier-ambiguous" },
    });
  });

  test("takes a commit for synced only once the parent that brings the inline values has it too", () => {
    const syncedWith = (helm: object, revision: string) => {
      const child = appliedByArgo(application("infra", { source: { ...source, helm } }), [vault]);
      const [parent = vault, ...rest] = under(application("root", { source: { ...source, path: "apps" } }), child);
      return originIn([extend(parent, { status: { sync: { revision } } }), ...rest]);
    };
    const [inline, older] = [{ valuesObject: { approvePlan: "" } }, "0".repeat(40)];
    expect(syncedWith(inline, older)).toMatchObject({ value: { syncedCommit: null } });
    expect(syncedWith(inline, COMMIT)).toMatchObject({ value: { syncedCommit: COMMIT } });
    expect(syncedWith({ valueFiles: ["prod.yaml"] }, older)).toMatchObject({ value: { syncedCommit: COMMIT } });
  });

  test("takes the repository of the values before that of the chart", () => {
    const sources = [
      { repoURL: URL, ref: "values", targetRevision: "main" },
      { repoURL: OTHER_URL, path: "chart", helm: { valueFiles: ["$values/prod.yaml"] } },
    ];
    expect(originIn(appliedByArgo(application("infra", { sources }), [vault]))).toMatchObject({
      value: { url: URL, branch: "main", alternatives: [{ url: OTHER_URL }] },
    });
  });

  const [, labelled = vault] = appliedByFlux(apps, [vault]);
  const [argo = vault, dns = vault] = appliedByArgo(application("infra", { source }), [terraform("infra/dns")]);
  const withRef = (ref: object) => [gitRepository("flux-system/flux-system", { ref }), ...appliedByFlux(apps, [vault])];
  const argoLabel = { metadata: { labels: { "app.kubernetes.io/instance": "infra" } } };
  const atCommit = application("infra", { source: { ...source, targetRevision: COMMIT } });
  const fromArtifact = fluxKustomization("apps", "./", { sourceRef: { kind: "OCIRepository", name: "all" } });
  test.each([
    ["a stack that nobody applies", [vault], "no-applier"],
    ["a label that names nothing", [labelled], "no-applier"],
    ["a label that the inventory lacks", [...SOURCES, ...appliedByFlux(apps, []), labelled], "not-in-inventory"],
    ["a tracking id copied from another stack", [argo, extend(dns, { metadata: { name: "vault" } })], "no-applier"],
    ["an Argo CD label that the Application doesn't bear out", [argo, extend(vault, argoLabel)], "not-in-inventory"],
    ["manifests from a tag", withRef({ tag: "v1" }), "applier-pinned"],
    ["manifests from a commit", withRef({ branch: "main", commit: COMMIT }), "applier-pinned"],
    ["an Application at a commit", appliedByArgo(atCommit, [vault]), "applier-pinned"],
    ["manifests from an OCI artifact", appliedByFlux(fromArtifact, [vault]), "not-from-git"],
  ])("refuses %s", (_, live, reason) => {
    expect(originIn(live)).toMatchObject({ ok: false, problem: { code: "refused", reason } });
  });
});

test("findCode knows every kind of other reader of the source", () => {
  const sourceRef = { kind: "GitRepository", name: "modules" };
  const live = [
    vault,
    extend(gitRepository("flux-system/modules", { ref: { branch: "main", commit: COMMIT } }), {
      status: { artifact: { revision: REVISION } },
    }),
    terraform("infra/unrelated", { sourceRef }),
  ];
  const readers = [
    terraform("infra/dns"),
    fluxKustomization("apps", "./", { sourceRef }),
    object("HelmRelease", "flux-system/app", { chart: { spec: { sourceRef } } }),
    object("ImageUpdateAutomation", "flux-system/images", { sourceRef }),
    gitRepository("flux-system/all", { include: [{ repository: { name: "modules" } }] }),
  ];
  expect(findCode(stackOf(VAULT), fleetOf(live))).toEqual({
    ...{ kind: "GitRepository", namespace: "flux-system", name: "modules", url: URL, branch: "main" },
    ...{ heldAt: COMMIT, revision: REVISION },
  });
  expect(lacksOwnSource(stackOf(VAULT), fleetOf(live))).toBe(false);
  for (const reader of readers) expect(lacksOwnSource(stackOf(VAULT), fleetOf([...live, reader]))).toBe(true);
});

const SECRET = "hunter2";
const vars = [{ name: "token", value: SECRET }];
const patches = [
  { patch: yaml(terraform("vault", { vars })) },
  { patch: yaml({ ...object("Secret", "token"), stringData: { token: SECRET } }) },
  {
    target: { kind: "Terraform" },
    patch: yaml([
      { op: "add", path: "/spec/vars", value: vars },
      { op: "add", path: "/spec", value: { vars } },
    ]),
  },
];
test.each([
  terraform("infra/vault", {
    vars,
    values: { a: SECRET },
    cloud: { token: SECRET },
    backendConfig: { customConfiguration: SECRET },
  }),
  fluxKustomization("apps", "./", { patches }),
  gitRepository("infra/code", { url: `https://bot:${SECRET}@git.example.com/a` }),
  object("HelmRelease", "infra/app", { values: { a: SECRET } }),
  application("infra", {
    source: {
      repoURL: `https://${SECRET}@git.example.com/a`,
      kustomize: { patches },
      helm: { values: SECRET, parameters: vars },
    },
  }),
])("toLiveObject keeps no secret of a $kind", (raw) => {
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(raw) };
  const live = toLiveObject(extend(raw, { metadata: { annotations } }));
  expect(live?.kind).toBe(raw.kind);
  expect(JSON.stringify(live)).not.toContain(SECRET);
});

test.each([null, "text", {}, object("ConfigMap", "a/b"), { ...vault, apiVersion: "tf.example.com/v1" }])(
  "toLiveObject passes over %j",
  (raw) => {
    expect(toLiveObject(raw)).toBeNull();
  },
);
