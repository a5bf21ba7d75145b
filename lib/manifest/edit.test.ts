import { describe, expect, test } from "vitest";
import type { Intent } from "./intent";
import { COMMIT, OTHER_URL, PLAN, SOURCES, appliedByFlux, extend, fluxKustomization } from "./testing/objects";
import {
  application,
  appliedByArgo,
  under,
  URL,
  gitRepository,
  object,
  terraform,
  yaml,
  type Raw,
  withOwnCode,
} from "./testing/objects";
import {
  APPROVE,
  VAULT,
  approvesIn,
  edited,
  filesEdited,
  refusal,
  setsPlan,
  type Files,
  type Scene,
} from "./testing/scene";

const vault = terraform("infra/vault");
const scene = (files: Files, objects: Raw[] = [vault], spec = {}): Scene => ({
  files,
  live: [...SOURCES, ...appliedByFlux(fluxKustomization("apps", "./prod", spec), objects)],
});
const underArgo = (files: Files): Scene => ({
  files,
  live: appliedByArgo(application("apps", { source: { repoURL: URL, path: "prod" } }), [vault]),
});
const withSpec = (spec: Record<string, unknown>, liveSpec = spec) =>
  scene({ "prod/vault.yaml": yaml(terraform("infra/vault", spec)) }, [terraform("infra/vault", liveSpec)]);
const plain = { "prod/vault.yaml": yaml(vault) };
const listing = (...resources: string[]) => ({ "prod/kustomization.yaml": yaml({ resources }) });
const built = (more: object) =>
  scene({ ...plain, "prod/kustomization.yaml": yaml({ resources: ["vault.yaml"], ...more }) });
const READABLE: Intent = { kind: "store-readable-plan" };
const unlock = (lockId: string): Intent => ({ kind: "unlock", lockId });
const unlocked = { tfstate: { forceUnlock: "yes", lockIdentifier: "a" } };

test.each<[Intent, Scene, string[]]>([
  [{ kind: "replan", token: "t1" }, withSpec({}), setsPlan('""', '"replan-t1"')],
  [{ kind: "suspend" }, withSpec({}), ["+suspend: true"]],
  [{ kind: "resume" }, withSpec({ suspend: true }), ["-suspend: true", "+suspend: false"]],
  [{ kind: "resume" }, withSpec({}, { suspend: true }), ["+suspend: false"]],
  [{ kind: "resume" }, withSpec({}), []],
  [unlock("1700000000"), withSpec({}), ["+tfstate:", '+lockIdentifier: "1700000000"', '+forceUnlock: "yes"']],
  [unlock("b"), withSpec(unlocked), ["-lockIdentifier: a", "+lockIdentifier: b"]],
  [READABLE, withSpec({ storeReadablePlan: "none" }), ["-storeReadablePlan: none", "+storeReadablePlan: human"]],
  [READABLE, withSpec({ storeReadablePlan: "json" }), []],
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
  [READABLE, withSpec({ cloud: { organization: "a" } }), "no-plan-file"],
  [READABLE, withSpec({ backendConfig: { disable: true } }), "no-plan-file"],
  [{ kind: "suspend" }, withSpec({ suspend: "${PAUSED}" }), "templated"],
  [{ kind: "approve", planName: "auto", revision: "" }, withSpec({}), "bad-value"],
  [{ kind: "approve", planName: "plan-a\n  force: true", revision: "" }, withSpec({}), "bad-value"],
  [unlock("${SECRET}"), withSpec({}), "bad-value"],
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
    expect(edited(scene(files)).diff).toEqual(approvesIn("prod/vault.yaml"));
  });

  test("a patch for every stack is left alone where a remote base may hold more of them", () => {
    const patches = [{ target: { kind: "Terraform" }, patch: yaml(object("Terraform", "any", { approvePlan: "" })) }];
    const before = built({ resources: ["vault.yaml", "https://git.example.com/a/b"], patches });
    expect(edited(before).diff["prod/kustomization.yaml"]?.every((line) => line.startsWith("+"))).toBe(true);
  });

  test("a twin that an ignore rule leaves out is not the stack", () => {
    const files = {
      "prod/a/vault.yaml": yaml(vault),
      "prod/b/vault.yaml": yaml(vault),
      "prod/.github/vault.yaml": yaml(vault),
    };
    expect(refusal(scene(files)).reason).toBe("cannot-prove");
    expect(edited(scene({ ...files, ".sourceignore": "/*\n!/prod/b/\n" })).diff).toEqual(
      approvesIn("prod/b/vault.yaml"),
    );
    const sparse = gitRepository("flux-system/flux-system", { sparseCheckout: ["./prod/a"] });
    const live = (scene({}).live as Raw[]).with(0, sparse);
    expect(edited({ files, live }).diff).toEqual(approvesIn("prod/a/vault.yaml"));
  });

  test("Argo CD follows a symlink inside the tree to the file", () => {
    const files = { "stacks/vault.yaml": yaml(vault), prod: { link: "./stacks" } };
    expect(edited(underArgo(files)).diff).toEqual(approvesIn("stacks/vault.yaml"));
  });

  test("Flux doesn't see a linked kustomization or manifest, and scans the rest of the folder", () => {
    const patched = {
      resources: ["vault.yaml"],
      patches: [{ patch: yaml(terraform("infra/vault", { approvePlan: "x" })) }],
    };
    const files = {
      ...{ ...plain, "shared/list": yaml(patched), "prod/kustomization.yaml": { link: "../shared/list" } },
      ...{ "shared/copy": yaml(vault), "prod/copy.yaml": { link: "../shared/copy" } },
    };
    expect(edited(scene(files)).diff).toEqual(approvesIn("prod/vault.yaml"));
  });
});

describe("where the Kustomization's parent is not among the objects", () => {
  const apps = fluxKustomization("apps", "./prod");

  test("its own manifest in the tree is not taken for another cluster", () => {
    expect(edited(scene({ ...plain, "clusters/a/apps.yaml": yaml(apps) })).diff).toEqual(approvesIn("prod/vault.yaml"));
  });

  test("a second one is, and the cluster's name tells them apart", () => {
    const twins = (own: string) =>
      scene({ ...plain, [`clusters/${own}/apps.yaml`]: yaml(apps), "clusters/staging/apps.yaml": yaml(apps) });
    expect(filesEdited(twins("prod"))).toEqual(["clusters/prod/apps.yaml"]);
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
    expect(edited(scene({ ...plain, "tenants/theirs.yaml": theirs })).diff).toEqual(approvesIn("prod/vault.yaml"));
  });
});

const annotated = (annotations: object) => extend(vault, { metadata: { annotations } });
const inlinePatch = {
  patches: [{ target: { kind: "Terraform" }, patch: yaml([{ op: "add", path: "/spec/approvePlan", value: "" }]) }],
};
const targets = [{ select: { kind: "Terraform" }, fieldPaths: ["spec.approvePlan"] }];
const replacements = [{ source: { kind: "Terraform", fieldPath: "spec.interval" }, targets }];
const written = (stack: object, live = [vault]) => scene({ "prod/a.yaml": yaml(stack) }, live);
const ignore = [{ paths: ["/spec/approvePlan"], target: { kind: "Terraform" } }];
const FLUX = "kustomize.toolkit.fluxcd.io";

describe.each(
  Object.entries<[what: string, before: Scene, cause: string][]>({
    "other-repository": [
      ["a repository that isn't this one", { ...scene(plain), context: { urls: [OTHER_URL] } }, "fleet.git"],
      ["a branch that isn't this one", { ...scene(plain), context: { branch: "next" } }, "branch main"],
    ],
    "path-outside-repository": [
      ["a path out of the tree", scene(plain, [vault], { path: "../prod" }), "../prod"],
      ["a resource out of the tree", scene(listing("../../vault.yaml")), "../../vault.yaml"],
      [
        "a symlink out of it",
        underArgo({ ...listing("a.yaml"), "prod/a.yaml": { link: "../../prod/a.yaml" } }),
        "a.yaml",
      ],
      ["an absolute symlink", underArgo({ prod: { link: "/srv/stacks" } }), "prod"],
    ],
    "not-in-tree": [
      ["a loop of symlinks", scene({ prod: { link: "a" }, a: { link: "prod" } }), "missing"],
      ["a symlink under Flux", scene({ "a/vault.yaml": yaml(vault), prod: { link: "a" } }), "which Flux leaves out"],
      ["another team's stack of the same name", written(terraform("theirs/vault")), "./prod"],
      ["a manifest that is no longer listed", scene({ ...plain, ...listing() }), "still listed"],
      ["a manifest that is ignored", scene({ ...plain, "prod/.sourceignore": "vault.yaml" }), "ignore rule"],
      [
        "a remote base",
        scene(listing("https://token@git.example.com/a?ref=v1")),
        "https://git.example.com/a is remote",
      ],
    ],
    "cannot-prove": [
      ["an open name", written(terraform("infra/${NAME}"), [vault, terraform("infra/dns")]), "or another Terraform"],
      ["a kustomization that includes itself", built({ resources: ["vault.yaml", "."] }), "includes itself"],
      ["a plugin", built({ transformers: [yaml(object("Rewriter", "a"))] }), "Rewriter"],
      ["a replacement that sets the field", built({ replacements }), "replacement"],
      ["an inline patch that Git doesn't have", scene(plain, [vault], inlinePatch), "inline patch"],
    ],
    encrypted: [["an encrypted manifest", written({ ...vault, sops: { mac: "ENC[x]" } }), "SOPS"]],
    "never-arrives": [
      ["ssa: IfNotPresent", written(annotated({ [`${FLUX}/ssa`]: "IfNotPresent" })), "IfNotPresent"],
      ["a live reconcile: disabled", scene(plain, [annotated({ [`${FLUX}/reconcile`]: "disabled" })]), "disabled"],
      ["an ignored field", scene(plain, [vault], { ignore }), "spec.ignore"],
    ],
  }),
)("%s", (reason, cases) => {
  test.each(cases)("%s is refused", (_, before, cause) => {
    expect(refusal(before)).toMatchObject({ code: "refused", reason, detail: expect.stringContaining(cause) });
  });
});

test("a suspended Kustomization is a warning", () => {
  expect(edited(scene(plain, [vault], { suspend: true })).warnings).toEqual([
    "Kustomization flux-system/apps is suspended: the change arrives once it is resumed.",
  ]);
});

test("a warning names no object of another team", () => {
  const source = gitRepository("payments/shared", { suspend: true });
  const sourceRef = { kind: "GitRepository", name: "shared", namespace: "payments" };
  const before = scene(plain, [vault, source], { sourceRef });
  expect(edited(before).warnings).toEqual([expect.stringMatching(/^GitRepository payments\/shared is suspended/)]);
  expect(edited(scene(plain, [vault, source, terraform("payments/ledger")], { sourceRef })).warnings).toEqual([
    "Another namespace's GitRepository is suspended: the change arrives once it is resumed.",
  ]);
});

test("a Kustomization is a warning if it waits for the stack to be ready, which a waiting plan never is", () => {
  const apps = fluxKustomization("apps", "./prod", { wait: true, timeout: "5m" });
  const root = fluxKustomization("flux-system", "./cluster");
  const files = { ...plain, "cluster/apps.yaml": yaml(apps) };
  const live = [...SOURCES, ...under(root, appliedByFlux(apps, [vault]))];
  expect(edited({ files, live }).warnings).toEqual([expect.stringContaining("an approval can take 5m to arrive")]);
});

test.each(["its own files", "a shared base"])(
  "seventy rounds on %s leave no file longer than one round does",
  (layout) => {
    const objects = withOwnCode();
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
