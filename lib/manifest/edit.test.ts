import { describe, expect, test } from "vitest";
import type { Intent } from "./intent";
import { COMMIT, OTHER_URL, PLAN, SOURCES, appliedByFlux, extend, fluxKustomization } from "./testing/objects";
import { gitRepository, object, terraform, yaml, type Raw } from "./testing/objects";
import { APPROVE, VAULT, edited, refusal, setsPlan, type Files, type Scene } from "./testing/scene";

const vault = terraform("infra/vault");
const scene = (files: Files, objects: Raw[] = [vault], spec = {}): Scene => ({
  files,
  live: [...SOURCES, ...appliedByFlux(fluxKustomization("apps", "./prod", spec), objects)],
});
const withSpec = (spec: Record<string, unknown>, liveSpec = spec) =>
  scene({ "prod/vault.yaml": yaml(terraform("infra/vault", spec)) }, [terraform("infra/vault", liveSpec)]);
const plain = { "prod/vault.yaml": yaml(vault) };
const listing = (...resources: string[]) => ({ "prod/kustomization.yaml": yaml({ resources }) });

test.each<[Intent, Scene, string[]]>([
  [{ kind: "replan", token: "t1" }, withSpec({}), setsPlan('""', '"replan-t1"')],
  [{ kind: "suspend" }, withSpec({}), ["+suspend: true"]],
  [{ kind: "resume" }, withSpec({ suspend: true }), ["-suspend: true", "+suspend: false"]],
  [{ kind: "resume" }, withSpec({}, { suspend: true }), ["+suspend: false"]],
  [{ kind: "resume" }, withSpec({}), []],
  [
    { kind: "unlock", lockId: "1700000000" },
    withSpec({}),
    ["+tfstate:", '+lockIdentifier: "1700000000"', '+forceUnlock: "yes"'],
  ],
  [
    { kind: "unlock", lockId: "b" },
    withSpec({ tfstate: { forceUnlock: "yes", lockIdentifier: "a" } }),
    ["-lockIdentifier: a", "+lockIdentifier: b"],
  ],
  [
    { kind: "store-readable-plan" },
    withSpec({ storeReadablePlan: "none" }),
    ["-storeReadablePlan: none", "+storeReadablePlan: human"],
  ],
  [{ kind: "store-readable-plan" }, withSpec({ storeReadablePlan: "json" }), []],
  [{ kind: "leave-auto" }, withSpec({ approvePlan: "auto" }), setsPlan("auto", '""')],
  [{ kind: "leave-auto" }, withSpec({ approvePlan: PLAN }), []],
])("%j, case %#, changes its lines once", (intent, before, lines) => {
  const result = edited(before, intent);
  expect(result.diff["prod/vault.yaml"] ?? []).toEqual(lines);
  expect(edited(result, intent).diff).toEqual({});
});

test.each<[Intent, Scene, string]>([
  [APPROVE, withSpec({ approvePlan: "auto" }, {}), "not-manual"],
  [APPROVE, withSpec({ approvePlan: "disable" }), "not-manual"],
  [APPROVE, withSpec({ planOnly: true }), "not-manual"],
  [{ kind: "replan", token: "t1" }, withSpec({ approvePlan: "auto" }), "not-manual"],
  [{ kind: "store-readable-plan" }, withSpec({ cloud: { organization: "a" } }), "no-plan-file"],
  [{ kind: "store-readable-plan" }, withSpec({ backendConfig: { disable: true } }), "no-plan-file"],
  [{ kind: "suspend" }, withSpec({ suspend: "${PAUSED}" }), "templated"],
  [{ kind: "approve", planName: "auto", revision: "" }, withSpec({}), "bad-value"],
  [{ kind: "approve", planName: "plan-a\n  force: true", revision: "" }, withSpec({}), "bad-value"],
  [{ kind: "unlock", lockId: "${SECRET}" }, withSpec({}), "bad-value"],
])("%j, case %#, is refused", (intent, before, reason) => {
  expect(refusal(before, intent).reason).toBe(reason);
});

test("one refusal refuses a batch, and names its stack", () => {
  const dns = terraform("infra/dns", { approvePlan: "auto" });
  const both = scene({ "prod/all.yaml": yaml(vault, dns) }, [vault, dns]);
  expect(refusal(both, APPROVE, VAULT, "prod/infra/dns").detail).toMatch(/^prod\/infra\/dns: /);
});

describe("beside the stack", () => {
  test("encrypted files, remote bases, broken files and generators don't stop an approval", () => {
    const resources = ["vault.yaml", "secret.yaml", "broken.yaml", "gone", "https://git.example.com/a/b//c?ref=v1"];
    const files = {
      ...plain,
      "prod/kustomization.yaml": yaml({ resources, generators: ["ksops.yaml"] }),
      "prod/secret.yaml": yaml({
        ...object("Secret", "infra/a"),
        data: { a: "ENC[AES256_GCM,data:x]" },
        sops: { mac: "ENC[x]" },
      }),
      "prod/broken.yaml": "a: [",
    };
    expect(edited(scene(files)).diff).toEqual({ "prod/vault.yaml": setsPlan() });
  });

  test("a patch for every stack is left alone where a remote base may hold more of them", () => {
    const patches = [{ target: { kind: "Terraform" }, patch: yaml(object("Terraform", "any", { approvePlan: "" })) }];
    const files = {
      ...plain,
      "prod/kustomization.yaml": yaml({ resources: ["vault.yaml", "https://git.example.com/a/b"], patches }),
    };
    expect(edited(scene(files)).diff["prod/kustomization.yaml"]?.every((line) => line.startsWith("+"))).toBe(true);
  });

  test("a twin that an ignore rule leaves out is not the stack", () => {
    const files = {
      "prod/a/vault.yaml": yaml(vault),
      "prod/b/vault.yaml": yaml(vault),
      "prod/.github/vault.yaml": yaml(vault),
    };
    expect(refusal(scene(files)).reason).toBe("cannot-prove");
    expect(edited(scene({ ...files, ".sourceignore": "/*\n!/prod/b/\n" })).diff).toEqual({
      "prod/b/vault.yaml": setsPlan(),
    });
    const live = [
      gitRepository("flux-system/flux-system", { sparseCheckout: ["./prod/a"] }),
      ...(scene({}).live as Raw[]).slice(1),
    ];
    expect(edited({ files, live }).diff).toEqual({ "prod/a/vault.yaml": setsPlan() });
  });

  test("a symlink inside the tree is followed to the file", () => {
    const files = { "stacks/vault.yaml": yaml(vault), prod: { link: "./stacks" } };
    expect(edited(scene(files)).diff).toEqual({ "stacks/vault.yaml": setsPlan() });
  });
});

describe("where the Kustomization's parent is not among the objects", () => {
  const apps = fluxKustomization("apps", "./prod");

  test("its own manifest in the tree is not taken for another cluster", () => {
    expect(edited(scene({ ...plain, "clusters/a/apps.yaml": yaml(apps) })).diff).toEqual({
      "prod/vault.yaml": setsPlan(),
    });
  });

  test("a second one is, and the cluster's name tells them apart", () => {
    const twins = (own: string) =>
      scene({ ...plain, [`clusters/${own}/apps.yaml`]: yaml(apps), "clusters/staging/apps.yaml": yaml(apps) });
    expect(Object.keys(edited(twins("prod")).diff)).toEqual(["clusters/prod/apps.yaml"]);
    expect(refusal(twins("a"))).toMatchObject({
      reason: "manifest-shared",
      detail: expect.stringContaining("clusters/staging/apps.yaml"),
      snippet: { lines: expect.stringContaining(`approvePlan: ${PLAN}`) },
    });
  });

  test("one manifest that two clusters include counts twice", () => {
    const including = yaml({ resources: ["../common/apps.yaml"] });
    const files = {
      ...plain,
      "common/apps.yaml": yaml(apps),
      "eu/kustomization.yaml": including,
      "us/kustomization.yaml": including,
    };
    expect(refusal(scene(files)).reason).toBe("manifest-shared");
  });

  test("a namesake that reads another repository doesn't count", () => {
    const theirs = yaml(
      gitRepository("flux-system/theirs", { url: OTHER_URL }),
      fluxKustomization("theirs", "./prod", { sourceRef: { kind: "GitRepository", name: "theirs" } }),
    );
    expect(edited(scene({ ...plain, "tenants/theirs.yaml": theirs })).diff).toEqual({ "prod/vault.yaml": setsPlan() });
  });
});

const annotated = (annotations: object) => extend(vault, { metadata: { annotations } });
const inlinePatch = {
  patches: [{ target: { kind: "Terraform" }, patch: yaml([{ op: "add", path: "/spec/approvePlan", value: "" }]) }],
};
const replacements = [
  {
    source: { kind: "Terraform", fieldPath: "spec.interval" },
    targets: [{ select: { kind: "Terraform" }, fieldPaths: ["spec.approvePlan"] }],
  },
];
test.each<[string, Scene, string, string]>([
  [
    "a repository that isn't this one",
    { ...scene(plain), context: { urls: [OTHER_URL] } },
    "other-repository",
    "fleet.git",
  ],
  ["a branch that isn't this one", { ...scene(plain), context: { branch: "next" } }, "other-repository", "branch main"],
  ["a path out of the tree", scene(plain, [vault], { path: "../prod" }), "path-outside-repository", "../prod"],
  ["a resource out of the tree", scene(listing("../../vault.yaml")), "path-outside-repository", "../../vault.yaml"],
  [
    "a symlink out of the tree",
    scene({ ...listing("a.yaml"), "prod/a.yaml": { link: "../../prod/a.yaml" } }),
    "path-outside-repository",
    "a.yaml",
  ],
  ["an absolute symlink", scene({ prod: { link: "/srv/stacks" } }), "path-outside-repository", "prod"],
  ["a loop of symlinks", scene({ prod: { link: "a" }, a: { link: "prod" } }), "not-in-tree", "missing"],
  [
    "another team's stack of the same name",
    scene({ "prod/a.yaml": yaml(terraform("theirs/vault")) }),
    "not-in-tree",
    "./prod",
  ],
  ["a manifest that is no longer listed", scene({ ...plain, ...listing() }), "not-in-tree", "still listed"],
  ["a manifest that is ignored", scene({ ...plain, "prod/.sourceignore": "vault.yaml" }), "not-in-tree", "ignore rule"],
  [
    "a manifest in a remote base",
    scene(listing("https://token@git.example.com/a?ref=v1")),
    "not-in-tree",
    "https://git.example.com/a is remote",
  ],
  [
    "a name that may be another stack's",
    scene({ "prod/a.yaml": yaml(terraform("infra/${NAME}")) }, [vault, terraform("infra/dns")]),
    "cannot-prove",
    "or another Terraform",
  ],
  [
    "a kustomization that includes itself",
    scene({ ...plain, ...listing("vault.yaml", ".") }),
    "cannot-prove",
    "includes itself",
  ],
  [
    "a plugin",
    scene({
      ...plain,
      "prod/kustomization.yaml": yaml({ resources: ["vault.yaml"], transformers: [yaml(object("Rewriter", "a"))] }),
    }),
    "cannot-prove",
    "Rewriter",
  ],
  [
    "a replacement that sets the field",
    scene({ ...plain, "prod/kustomization.yaml": yaml({ resources: ["vault.yaml"], replacements }) }),
    "cannot-prove",
    "replacement",
  ],
  ["an inline patch that Git doesn't have", scene(plain, [vault], inlinePatch), "cannot-prove", "inline patch"],
  ["an encrypted manifest", scene({ "prod/a.yaml": yaml({ ...vault, sops: { mac: "ENC[x]" } }) }), "encrypted", "SOPS"],
  [
    "ssa: IfNotPresent",
    scene({ "prod/a.yaml": yaml(annotated({ "kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent" })) }),
    "never-arrives",
    "IfNotPresent",
  ],
  [
    "reconcile: disabled on the live object",
    scene(plain, [annotated({ "kustomize.toolkit.fluxcd.io/reconcile": "disabled" })]),
    "never-arrives",
    "disabled",
  ],
  [
    "an ignored field",
    scene(plain, [vault], { ignore: [{ paths: ["/spec/approvePlan"], target: { kind: "Terraform" } }] }),
    "never-arrives",
    "spec.ignore",
  ],
])("%s is refused", (_, before, reason, cause) => {
  expect(refusal(before)).toMatchObject({ code: "refused", reason, detail: expect.stringContaining(cause) });
});

test("a suspended Kustomization is a warning", () => {
  expect(edited(scene(plain, [vault], { suspend: true })).warnings).toEqual([
    "Kustomization flux-system/apps is suspended: the change arrives once it is resumed.",
  ]);
});

test.each(["its own files", "a shared base"])(
  "seventy rounds on %s leave no file longer than one round does",
  (layout) => {
    const objects = [
      terraform("infra/vault", { sourceRef: { kind: "GitRepository", name: "code" } }),
      gitRepository("infra/code"),
    ];
    const overlay = yaml({ resources: ["../base/all.yaml"] });
    const files: Files = { "base/all.yaml": yaml(...objects), "prod/kustomization.yaml": overlay };
    if (layout === "a shared base") files["staging/kustomization.yaml"] = overlay;
    let current = scene(files, objects);
    const sizes = new Set<number>();

    for (let round = 10; round < 80; round++) {
      const commit = `c${round}${COMMIT.slice(3)}`;
      const planName = `plan-main-${commit.slice(0, 10)}`;
      const approved = edited(current, { kind: "approve", planName, revision: `main@sha1:${commit}` });
      expect(approved.held).toBe(commit);
      current = edited(approved, { kind: "release", approvalId: `a${round}`, planName, held: commit });
      sizes.add(JSON.stringify(current.files).length);
    }
    expect(sizes.size).toBe(1);
    expect(JSON.stringify(current.files)).toContain("done-a79");
    expect(JSON.stringify(current.files)).not.toContain("commit");
  },
);
