import { describe, expect, onTestFinished, test } from "vitest";
import { reconcileKustomizations } from "./flux/kustomizations";
import { reconcileSources } from "./flux/sources";
import { findCondition } from "./kube/conditions";
import { git, readFiles } from "./git";
import { approvalsBranch, approvalsFile, approvalsPath, onApprovalsBranch } from "./platform/approvals-branch";
import type { StackDefinition } from "./platform/definition";
import { manifestFiles } from "./platform/manifests";
import { startPlatform } from "./platform/platform";
import { commit, edit, scratch } from "./testing/scratch";
import type { Terraform } from "./tofu/terraform";

const version = (n: number) => ({ "main.tf": `locals { version = ${n} }\n` });
const change = (n: number) => ({ message: `Version ${n}`, code: version(n), plan: { text: `plan ${n}` } });
const approval = (value: string | undefined): [RegExp, string] => [/approvePlan: .*/, `approvePlan: "${value}"`];

/** The stack `app`, with version 1 applied and version 2 in Git, unless `details` say otherwise. */
async function start(details: Partial<StackDefinition> = {}, ...others: Partial<StackDefinition>[]) {
  const usual = { cluster: "test", namespace: "team", name: "app", applied: version(1) };
  const changes = [change(2), { ...change(3), late: true }];
  const stacks = [details, ...others].map((each) => ({ ...usual, changes, ...each }));
  const platform = await startPlatform({
    dir: scratch(),
    stacks,
    access: { tokens: new Map(), grants: [] },
    manual: true,
  });
  onTestFinished(platform.stop);
  const { store, controllers } = platform.clusters[0]!;
  const { manifests, code } = platform.repositories;

  const write = (name: string, ...edits: [string | RegExp, string][]) =>
    edit(manifests, `clusters/test/team/${name}.yaml`, ...edits);
  const see = async (name = "app") => {
    const { status = {} } = (await store.get("Terraform", "team", name)) as Terraform;
    const { reason, status: ready, message } = findCondition(status.conditions, "Ready")!;
    const stored = (await store.get("ConfigMap", "team", `tfplan-default-${name}`))?.data?.tfplan;
    return {
      ...status,
      reason,
      ready,
      message,
      stored,
      pending: status.plan?.pending,
      applied: status.plan?.lastApplied,
    };
  };
  const merge = async (...edits: [string | RegExp, string][]) => {
    await write("app", ...edits);
    await controllers.settle();
    return see();
  };
  return { platform, store, controllers, manifests, code, write, see, merge };
}

describe("a stack whose code is in another repository", () => {
  test("waits, and goes through the real controller's steps once approved", async () => {
    const { store, see, merge } = await start();
    const { pending, ...waiting } = await see();
    expect(pending).toBe(`plan-main-${waiting.lastPlannedRevision?.slice(10, 20)}`);
    expect(waiting).toMatchObject({ ready: "Unknown", reason: "TerraformPlannedWithChanges", stored: "plan 2" });

    const steps = new Set<string>();
    store.subscribe(({ after }) => {
      if (after?.kind !== "Terraform") return;
      const { conditions, plan } = (after as Terraform).status!;
      const { status, reason, message } = findCondition(conditions, "Ready")!;
      steps.add(`${status} ${reason === "Progressing" ? message : reason}${plan?.pending ? ", pending" : ""}`);
    });
    expect(await merge(approval(pending))).toMatchObject({ applied: pending, pending: undefined, stored: "plan 2" });
    expect([...steps]).toEqual([
      "Unknown TerraformPlannedWithChanges, pending",
      "Unknown Initializing, pending",
      "Unknown Terraform Planning, pending",
      "Unknown Applying, pending",
      "Unknown TerraformAppliedSucceed, pending",
      "Unknown TerraformAppliedSucceed",
      "True TerraformAppliedSucceed",
    ]);
    expect(await merge(approval("done-1"))).toMatchObject({ reason: "TerraformPlannedNoChanges", applied: pending });
  });

  test("is not applied by a prefix of its plan's name", async () => {
    const { see, merge } = await start();
    const { pending, applied } = await see();
    expect(await merge(approval("plan-main"))).toMatchObject({ pending, applied });
  });

  test("gets a new name for the same plan at any commit", async () => {
    const { code, controllers, see } = await start();
    const before = await see();
    await commit(code, { "team/app/main.tf": `# a comment\n${version(2)["main.tf"]}` });
    await controllers.settle();
    expect(await see()).toMatchObject({ stored: "plan 2", pending: expect.stringMatching(/^plan-main-/) });
    expect((await see()).pending).not.toBe(before.pending);
  });

  test("fails on code with no recording, and keeps the old ConfigMap", async () => {
    const { code, controllers, see } = await start();
    await commit(code, { "team/app/main.tf": "locals {}" });
    await controllers.settle();
    expect(await see()).toMatchObject({ reason: "TFExecPlanFailed", pending: undefined, stored: "plan 2" });
  });

  test("applies a fresh plan under the approved name, not the one that was read", async () => {
    const changes = [change(2)];
    const { see, merge } = await start({ changes });
    const { pending } = await see();
    changes[0]!.plan = { text: "another plan" };
    expect(await merge(approval(pending))).toMatchObject({ applied: pending, stored: "another plan" });
  });

  test("applies a later plan unseen while the approval is left in Git", async () => {
    const drift = { text: "drift" };
    const { see, merge } = await start({ changes: [], drift });
    const { pending } = await merge(approval("replan-1"));
    await merge(approval(pending));
    drift.text = "later drift";
    await merge(["interval: 1h", "interval: 2h"]);
    expect(await see()).toMatchObject({ reason: "TerraformAppliedSucceed", applied: pending, stored: "later drift" });
  });
});

describe("a stack whose code is beside its manifest", () => {
  const hold = (revision?: string): [string, string] => [
    "branch: main",
    `branch: main\n    commit: ${revision?.slice(10)}`,
  ];

  test.each(["shared", "own"] as const)("defeats its own approval without a hold (%s source)", async (source) => {
    const { see, merge } = await start({ source });
    const before = await see();
    const after = await merge(approval(before.pending));
    expect(after).toMatchObject({ applied: before.applied, reason: "TerraformPlannedWithChanges" });
    expect(after.pending).not.toBe(before.pending);
  });

  test.each(["the hold", "the merge"])("applies the reviewed code when it sees %s first", async (first) => {
    const { platform, controllers, write, see, merge } = await start({ source: "own" });
    const { pending, lastPlannedRevision } = await see();
    await write("app", approval(pending), hold(lastPlannedRevision));
    if (first === "the merge") {
      await commit(platform.repositories.manifests, { "terraform/test/team/app/main.tf": version(3)["main.tf"] });
      await reconcileSources(controllers.context);
      await reconcileKustomizations(controllers.context);
      await controllers.settleStacks();
      expect(await see()).toMatchObject({ stored: "plan 3", reason: "TerraformPlannedWithChanges" });
    }
    await controllers.settle();
    expect(await see()).toMatchObject({ applied: pending, lastAppliedRevision: lastPlannedRevision, stored: "plan 2" });

    const released = await merge(approval("done-1"), [/ +commit: .*\n/, ""]);
    expect(released.reason).toBe(first === "the merge" ? "TerraformPlannedWithChanges" : "TerraformPlannedNoChanges");
    expect(released.lastPlannedRevision).not.toBe(lastPlannedRevision);
  });

  test("stalls, looking busy, if its dependency is not ready as the hold lands", async () => {
    const base = { name: "base", changes: [] };
    const { controllers, write, see, merge } = await start(
      { source: "own", spec: { dependsOn: [{ name: "base" }] } },
      base,
    );
    const { pending, lastPlannedRevision, applied } = await see();
    await write("app", approval(pending), hold(lastPlannedRevision));
    await reconcileSources(controllers.context);
    await reconcileKustomizations(controllers.context);
    await controllers.settleStacks();
    await write("base", ["spec:", "spec:\n  suspend: true"]);
    await controllers.settle();
    await write("base", ["suspend: true", "suspend: false"]);
    await controllers.settle();

    const stalled = await see();
    expect(stalled).toMatchObject({
      message: "Reconciliation in progress",
      lastAttemptedRevision: lastPlannedRevision,
      applied,
    });
    expect([undefined, pending]).not.toContain(stalled.pending);
    expect((await merge(approval("done-1"), [/ +commit: .*\n/, ""])).reason).toBe("TerraformPlannedWithChanges");
  });

  test("can be given a source of its own, which is pruned when it goes", async () => {
    const { store, merge } = await start({ source: "shared" });
    const source = `---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: new, namespace: team},
      spec: {url: "https://git.demo.invalid/platform/clusters.git", ref: {branch: main}}}\n`;
    const moved = await merge([/name: flux-system\n.*\n/, `name: new\n${source}`]);
    expect(moved).toMatchObject({ reason: "TerraformPlannedWithChanges", observedGeneration: 2 });
    expect((await merge([source, ""])).reason).toBe("ArtifactFailed");
    expect(await store.get("GitRepository", "team", "new")).toBeUndefined();
  });
});

describe("a stack on the approvals branch", () => {
  const enrolled = (name: string, spec = {}) =>
    onApprovalsBranch({ cluster: "test", namespace: "team", name, spec: { webhooks: undefined, ...spec } });

  async function startEnrolled(...stacks: Partial<StackDefinition>[]) {
    const world = await start(...stacks);
    const push = async (text: string) => {
      await commit(world.manifests, { [approvalsPath("test")]: text }, approvalsBranch);
      await world.controllers.settle();
    };
    const ready = async (name: string) => {
      const { status } = (await world.store.get("Kustomization", "flux-system", name)) as Terraform;
      return findCondition(status?.conditions, "Ready");
    };
    const approve = async (name: string) =>
      push(approvalsFile({ [`cs_team_${name}`]: (await world.see(name)).pending!.slice("plan-".length) }));
    return { ...world, push, ready, approve };
  }

  test("is applied by a value there, and no other stack plans", async () => {
    const { store, see, approve } = await startEnrolled(enrolled("app"), enrolled("other"));
    const [{ pending }, other] = [await see(), await store.get("Terraform", "team", "other")];
    expect(other).toMatchObject({
      metadata: { annotations: { "countersign.dev/seal": "none" } },
      spec: { approvePlan: "plan-none" },
    });
    await approve("app");
    expect(await see()).toMatchObject({ reason: "TerraformAppliedSucceed", applied: pending });
    expect(await store.get("Terraform", "team", "other")).toEqual(other);
  });

  test("keeps the order of a chain with one on auto", async () => {
    const { see, approve } = await startEnrolled(
      enrolled("app"),
      enrolled("middle", { approvePlan: "auto", dependsOn: [{ name: "app" }] }),
      enrolled("last", { dependsOn: [{ name: "middle" }] }),
    );
    const reasons = async () => [(await see("middle")).reason, (await see("last")).reason];
    expect(await reasons()).toEqual(["DependencyNotReady", "DependencyNotReady"]);
    await approve("app");
    expect(await reasons()).toEqual(["TerraformAppliedSucceed", "TerraformPlannedWithChanges"]);
  });

  test.each([
    { fault: "a line break", text: approvalsFile({ cs_team_app: "x\r  force: true" }), says: "may have only letters" },
    { fault: "another's variable", text: approvalsFile({ HOME: "x" }), says: "each key must be cs_" },
    { fault: "no seal", text: approvalsFile({ cs_team_app_seal: "x" }), says: "must hold a seal" },
    { fault: "immutability", text: `${approvalsFile()}immutable: true\n`, says: "may not be immutable" },
    { fault: "another object", text: approvalsFile().replace("name: c", "name: other-c"), says: "cannot patch" },
  ])("is not reached by a file with $fault", async ({ text, says }) => {
    const { see, push, ready } = await startEnrolled(enrolled("app"));
    const before = await see();
    await push(text);
    expect(await ready("countersign-approvals")).toMatchObject({ message: expect.stringContaining(says) });
    expect(await ready("flux-system")).toMatchObject({ status: "True" });
    expect(await see()).toEqual(before);
  });

  test("builds no other file of that branch", async () => {
    const { manifests, approve, ready } = await startEnrolled(enrolled("app"));
    await commit(manifests, { "test/flux-system/kustomization.yaml": "resources: [gone]" }, approvalsBranch);
    await approve("app");
    expect(await ready("countersign-approvals")).toMatchObject({ status: "True" });
  });

  test("is open to any field, and to a failed build, without the policy", async () => {
    const { store, see, push, ready } = await startEnrolled(enrolled("app"));
    await store.delete("ValidatingAdmissionPolicyBinding", "", "countersign-approvals");
    await push(approvalsFile({ "bad-key": "x" }));
    expect(await ready("flux-system")).toMatchObject({ status: "False", reason: "BuildFailed" });
    await push(approvalsFile({ cs_team_app: "x\r  force: true" }));
    expect((await see()).reason).toBe("TerraformAppliedSucceed");
  });

  test("waits for the interval if the ConfigMap is not watched", async () => {
    const { controllers, see, push } = await startEnrolled(enrolled("app"));
    const unwatched = (data = {}) => approvalsFile(data).replace("Enabled", "Disabled");
    await push(unwatched());
    const { pending } = await see();
    await push(unwatched({ cs_team_app: pending!.slice("plan-".length) }));
    expect((await see()).pending).toBe(pending);
    controllers.context.now = () => new Date(Date.now() + 11 * 60_000);
    await controllers.settle();
    expect((await see()).applied).toBe(pending);
  });

  test("gets its variables unreplaced at the first sync after set-up, and can leave again", async () => {
    const { store, controllers, manifests } = await start({ source: "shared" });
    const before = await readFiles(manifests, "main");
    await commit(manifests, { [approvalsPath("test")]: approvalsFile() }, approvalsBranch);
    await commit(manifests, manifestFiles([enrolled("app")]));
    const spec = async () => (await store.get("Terraform", "team", "app"))?.spec;
    await reconcileSources(controllers.context);
    await reconcileKustomizations(controllers.context);
    expect(await spec()).toMatchObject({ approvePlan: "plan-${cs_team_app:=none}" });
    await controllers.sync();
    expect(await spec()).toMatchObject({ approvePlan: "plan-none" });

    await commit(manifests, before);
    await controllers.sync();
    expect(await spec()).toMatchObject({ approvePlan: "" });
    expect(await store.list("Kustomization")).toHaveLength(1);
  });
});

describe("a stack that is taken out of Git", () => {
  async function remove(starting: ReturnType<typeof start>) {
    const world = await starting;
    await edit(world.manifests, "clusters/test/kustomization.yaml", ["  - team/app.yaml\n", ""]);
    await world.controllers.settle();
    return world;
  }

  test("is destroyed with no approval if its spec says so, and goes", async () => {
    const planned: unknown[] = [];
    const { store } = await remove(
      start({
        ...{ source: "shared", spec: { destroyResourcesOnDeletion: true }, destroy: { text: "destroy" } },
        whilePlanning: async ({ metadata }) => void planned.push(metadata.deletionTimestamp),
      }),
    );
    expect(planned).toEqual([undefined, expect.any(String)]);
    expect(await store.list("Terraform")).toEqual([]);
  });

  test("goes if its own source is kept, and hangs if that is pruned with it", async () => {
    expect(await (await remove(start({ source: "own" }))).store.list("Terraform")).toEqual([]);
    const pruned = start({ source: "own" });
    const { merge, see } = await pruned;
    await merge(["prune: disabled", "prune: enabled"]);
    await remove(pruned);
    expect((await see()).reason).toBe("ArtifactFailed");
  });

  test("comes back if it was only moved to another Kustomization", async () => {
    const { store, controllers, manifests, see } = await start();
    const before = await store.get("Terraform", "team", "app");
    const files = await readFiles(manifests, "main");
    await commit(manifests, {
      "moved/app.yaml": files["clusters/test/team/app.yaml"]!,
      "clusters/test/team/app.yaml": `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization,
        metadata: {name: moved, namespace: flux-system},
        spec: {path: ./moved, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}}\n`,
    });
    await controllers.settle();
    const { metadata } = (await store.get("Terraform", "team", "app"))!;
    expect(metadata.labels).toMatchObject({ "kustomize.toolkit.fluxcd.io/name": "moved" });
    expect(metadata.uid).not.toBe(before?.metadata.uid);
    expect((await see()).reason).toBe("TerraformPlannedWithChanges");
  });

  test("waits for its dependents", async () => {
    const { see } = await remove(start({}, { name: "next", spec: { dependsOn: [{ name: "app" }] } }));
    expect((await see()).reason).toBe("DeletionBlockedByDependants");
  });
});

test("a change in varsFrom at the same revision is taken for drift", async () => {
  const metadata = { namespace: "team", name: "sizes" };
  const sizes = (size: string) => ({ apiVersion: "v1", kind: "ConfigMap", metadata, data: { size } });
  const { controllers, manifests, see, merge } = await start({
    ...{ changes: [], beside: [sizes("small")], spec: { varsFrom: [{ kind: "ConfigMap", name: "sizes" }] } },
    variables: { applied: { size: "small" }, changes: [{ values: { size: "large" }, plan: { text: "grow" } }] },
  });
  await edit(manifests, "clusters/test/team/sizes.yaml", ["small", "large"]);
  controllers.context.now = () => new Date(Date.now() + 2 * 3_600_000);
  await controllers.settle();
  expect(await see()).toMatchObject({ reason: "DriftDetected", message: "grow", pending: undefined });
  const { pending } = await merge(approval("replan-1"));
  await merge(approval(pending));
  expect((await merge(approval("done-1"))).reason).toBe("TerraformPlannedNoChanges");
});

test("a pull request has a preview while it changes the stack's path and is not merged", async () => {
  const { store, controllers, code, see } = await start({
    spec: { branchPlanner: { enablePathScope: true }, destroyResourcesOnDeletion: true },
    annotations: { note: "not copied" },
    changes: [{ ...change(2), branch: "7-second" }],
  });
  await git(code, "branch", "8-elsewhere", "main");
  await commit(code, { "README.md": "text" }, "8-elsewhere");
  await controllers.settle();
  const [, copy, ...others] = await store.list("Terraform");
  expect(others).toEqual([]);
  expect(copy?.metadata).not.toHaveProperty("annotations");
  expect(copy?.spec).not.toHaveProperty("destroyResourcesOnDeletion");
  expect(await see("app-pr-7")).toMatchObject({ stored: "plan 2", pending: expect.stringMatching(/^plan-7-second-/) });

  await commit(code, { "team/app/main.tf": version(2)["main.tf"] });
  await controllers.settle();
  expect(await store.list("Terraform")).toHaveLength(1);
});

test("a digest on an OCI source renames the plan", async () => {
  const { see, merge } = await start({ source: "oci" });
  const { pending, applied, lastPlannedRevision } = await see();
  const digest = lastPlannedRevision!.split("@")[1]!;
  const renamed = `plan-${digest.slice(0, 10)}`;
  const held = await merge(approval(pending), ["tag: stable", `tag: stable\n    digest: ${digest}`]);
  expect(held).toMatchObject({ pending: renamed, applied });
  expect((await merge(approval(renamed))).applied).toBe(renamed);
});

test("drift leaves nothing to approve until the spec changes", async () => {
  const { see, merge } = await start({ changes: [], drift: { text: "drift" } });
  expect(await see()).toMatchObject({ ready: "False", reason: "DriftDetected", message: "drift", pending: undefined });
  const { pending, plan } = await merge(approval("replan-1"));
  expect(plan?.isDriftDetectionPlan).toBe(true);
  expect((await merge(approval(pending))).reason).toBe("TerraformAppliedSucceed");
  expect((await merge(approval("done-1"))).reason).toBe("TerraformPlannedNoChanges");
});

test("a failed apply turns into drift at the retry, and planning again fixes it", async () => {
  const changes = [{ ...change(2), plan: { text: "plan 2", applyError: "Error: quota" } }];
  const { controllers, see, merge } = await start({ changes });
  const { pending } = await see();
  expect(await merge(approval(pending))).toMatchObject({ reason: "TFExecApplyFailed", pending: undefined });
  controllers.context.now = () => new Date(Date.now() + 20_000);
  await controllers.settle();
  expect(await see()).toMatchObject({ reason: "DriftDetected", reconciliationFailures: 2 });
  expect((await merge(approval("replan-1"))).pending).toBe(pending);
  expect((await merge(approval(pending))).applied).toBe(pending);
});

test("a lock yields only to its own identifier", async () => {
  const { see, merge } = await start({ lock: "abc" });
  expect(await see()).toMatchObject({ reason: "TFExecPlanFailed", lock: { pending: "abc" } });
  const unlock = 'spec:\n  tfstate: { forceUnlock: "yes", lockIdentifier: other }';
  expect((await merge(["spec:", unlock])).lock?.pending).toBe("abc");
  const unlocked = await merge(["other", "abc"]);
  expect([unlocked.reason, unlocked.lock]).toEqual(["TerraformPlannedWithChanges", {}]);
});

test("a suspended stack ignores its approval until it is resumed", async () => {
  const { see, merge } = await start();
  const { pending } = await see();
  expect(await merge(approval(pending), ["spec:", "spec:\n  suspend: true"])).toMatchObject({
    pending,
    observedGeneration: 1,
  });
  expect((await merge(["suspend: true", "suspend: false"])).applied).toBe(pending);
});

test("turning on storeReadablePlan stores the pending plan", async () => {
  const { see, merge } = await start({ spec: { storeReadablePlan: undefined } });
  expect((await see()).stored).toBeUndefined();
  expect((await merge(["spec:", "spec:\n  storeReadablePlan: human"])).stored).toBe("plan 2");
});

test("auto applies by itself, and stops when it is left", async () => {
  const { platform, see, merge } = await start({ spec: { approvePlan: "auto" } });
  expect(await see()).toMatchObject({ reason: "TerraformAppliedSucceed", stored: "plan 2" });
  await merge(approval(""));
  await platform.pushLateChanges();
  expect(await see()).toMatchObject({ reason: "TerraformPlannedWithChanges", stored: "plan 3" });
});

test("a stack plans only once its dependency is applied", async () => {
  const { see, merge } = await start({}, { name: "next", spec: { dependsOn: [{ name: "app" }] } });
  expect(await see("next")).toMatchObject({ reason: "DependencyNotReady", pending: undefined });
  await merge(approval((await see()).pending));
  expect((await see("next")).reason).toBe("TerraformPlannedWithChanges");
});

test.each([
  { fault: "broken YAML", from: "spec:", to: "spec: [", says: "team/app.yaml" },
  { fault: "no namespace", from: "  namespace: team\n", to: "", says: "namespace not specified" },
  { fault: "a number for approvePlan", from: '""', to: "7", says: "must be a string" },
])("a manifest with $fault fails the Kustomization and changes no stack", async ({ from, to, says }) => {
  const { store, see, merge } = await start();
  const before = await see();
  expect(await merge([from, to])).toEqual(before);
  expect((await store.get("Kustomization", "flux-system", "flux-system"))?.status).toMatchObject({
    conditions: [{ status: "False", message: expect.stringContaining(says) }],
  });
});

test("a stack that writes outputs is Ready while its plan waits, so a dependant on auto goes first", async () => {
  const { see, merge } = await start(
    { outputs: ["url"], spec: { writeOutputsToSecret: { name: "out" } } },
    { name: "next", spec: { approvePlan: "auto", dependsOn: [{ name: "app" }] } },
    { name: "new", applied: undefined, outputs: ["url"], spec: { writeOutputsToSecret: { name: "new" } } },
  );
  const { pending, ...waiting } = await see();
  expect(pending).toMatch(/^plan-main-/);
  expect(waiting).toMatchObject({ ready: "True", reason: "TerraformOutputsWritten", availableOutputs: ["url"] });
  expect((await see("next")).reason).toBe("TerraformAppliedSucceed");
  expect(await see("new")).toMatchObject({ ready: "Unknown", reason: "TerraformPlannedWithChanges" });
  expect(await merge(approval(pending))).toMatchObject({ reason: "TerraformOutputsWritten", applied: pending });
});

test("a source fetches no repository but the platform's own", async () => {
  const { store, merge } = await start({ source: "own" });
  expect((await merge(["clusters.git", "other.git"])).reason).toBe("ArtifactFailed");
  expect((await store.get("GitRepository", "team", "app"))?.status).toMatchObject({
    conditions: expect.arrayContaining([expect.objectContaining({ message: expect.stringContaining("knows only") })]),
  });
});
