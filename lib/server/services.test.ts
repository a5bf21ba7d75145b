import { mkdir, readFile, rename, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { chartRbac } from "@/e2e/harness/chart";
import { type Kube, KUBE_PROGRAMS, startKube } from "@/e2e/harness/kube";
import { missing } from "@/e2e/harness/programs";
import { startProxy } from "@/lib/cluster/testing/proxy";
import { WATCHED_KINDS } from "@/lib/manifest/live";
import { store } from "@/lib/plan/testing/objects";
import { recorded, recordedFiles } from "@/lib/plan/testing/plans";
import { stackQuery } from "@/lib/stack/filter";
import { appliedStatus, condition, pendingStatus, PLAN, terraform } from "@/lib/stack/testing/objects";
import { PlanStore } from "@/lib/archive/store";
import type { Services } from "./services";
import { logged, person, soon, startOnKube } from "./testing/on-kube";

// The watches, the archive and RBAC together, on a real API server. The test plays the controller.

const reason = missing(...KUBE_PROGRAMS, "helm");
const approver = person("approver", ["approvers"]);
const POLICIES = recorded("vault-policies/tofu.txt");
const DESTROY = recorded("vault-destroy/tofu.txt");
const rule = (verbs, more = {}) => ({
  apiGroups: ["infra.contrib.fluxcd.io"],
  resources: ["terraforms"],
  verbs,
  ...more,
});

const SHIPPED_RBAC = reason ? [] : await chartRbac();
const shippedRules = (name) =>
  SHIPPED_RBAC.find(({ kind, metadata }) => kind === "ClusterRole" && metadata.name === name).rules;

let kube: Kube;
let proxy: Awaited<ReturnType<typeof startProxy>>;
let services: Services;

const value = (outcome) => (outcome.ok ? outcome.value : outcome.problem);

const boot = () =>
  startOnKube(kube, { readSecrets: true, planVolume: join(kube.folder, "volume") }, { through: proxy.url });

beforeAll(async () => {
  if (reason) return;
  kube = await startKube();
  proxy = await startProxy(kube.url);
  for (const namespace of ["countersign", "infra", "team"]) await kube.admin.createNamespace(namespace);
  for (const object of SHIPPED_RBAC) await kube.admin.apply(object);
  const account = { kind: "ServiceAccount" as const, namespace: "countersign", name: "countersign" };
  await kube.grant(account, [{ apiGroups: [""], resources: ["secrets"], verbs: ["get", "list"] }]);
  await kube.grant({ kind: "Group", name: "approvers" }, shippedRules("countersign-approver"));
  services = await boot();
});
afterAll(async () => {
  await services?.stop();
  proxy?.stop();
  await kube?.stop();
});
beforeEach(({ skip }) => void (reason && skip(reason)));

async function newStack(name, spec = {}) {
  const object = terraform(name, spec);
  const uid = (await kube.admin.apply(object)).metadata.uid!;
  const ref = { cluster: "prod", namespace: "infra", name };
  const form = spec.storeReadablePlan ?? "human";
  const objectsOf = (text, cuts = []) =>
    store(text, { namespace: "infra", name, workspace: "default", uid, form }, cuts);
  async function put({ kind, name, labels, annotations, ownerUids, data }) {
    const ownerReferences = ownerUids.map((owner) => ({
      apiVersion: object.apiVersion,
      kind: "Terraform",
      name: ref.name,
      uid: owner,
    }));
    const encoded = Object.entries(data).map(([key, bytes]) => [
      key,
      Buffer.from(bytes).toString(kind === "Secret" ? "base64" : "utf8"),
    ]);
    const metadata = { name, namespace: "infra", labels, annotations, ownerReferences };
    await kube.admin.apply({ apiVersion: "v1", kind, metadata, data: Object.fromEntries(encoded) });
  }
  const detail = async () => value(await services.stacks.detail(approver, ref));
  return {
    ...{ object, ref, objectsOf, put, detail },
    setStatus: (status) => kube.admin.setStatus(object, status),
    pending: async () => (await detail()).pendingPlan,
    history: () => services.plans.history(approver, ref),
    /** Stores the plan and sets the status, as the controller does. Gives the id under which it is archived. */
    async plans(text, status = {}, name = PLAN) {
      const [stored] = objectsOf(text);
      await put({ ...stored, annotations: { ...stored.annotations, savedPlan: name } });
      await kube.admin.setStatus(object, { ...pendingStatus, plan: { pending: name }, ...status });
      const revision = status.lastPlannedRevision ?? pendingStatus.lastPlannedRevision;
      await soon(async () => [(await detail()).plannedRevision, (await detail()).pendingPlan?.summary]).toEqual([
        revision,
        expect.anything(),
      ]);
      return (await detail()).pendingPlan.id;
    },
  };
}

const documentOf = async (id: string) => new Response(value(await services.plans.document(approver, id))).json();

test("the shipped role can watch every kind that we follow", () => {
  const watchable = shippedRules("countersign")
    .filter(({ verbs }) => verbs.includes("list") && verbs.includes("watch"))
    .flatMap(({ apiGroups, resources }) => resources.map((resource) => `${resource}.${apiGroups[0]}`));
  expect(watchable).toEqual(expect.arrayContaining(WATCHED_KINDS.map(({ plural, group }) => `${plural}.${group}`)));
});

test("a renamed plan keeps its id, other changes get another, and so do the same after an apply", async () => {
  const stack = await newStack("ids");
  const at = (letter) => ({ lastPlannedRevision: `main@sha1:${letter.repeat(40)}` });
  const first = await stack.plans(POLICIES);
  expect(await stack.plans(POLICIES, at("a"), "plan-main-aaaaaaaaaa")).toBe(first);
  const other = await stack.plans(DESTROY, at("b"));
  expect(other).not.toBe(first);

  await stack.setStatus({ ...appliedStatus(), ...at("b") });
  await soon(async () => value(await services.planStatus(approver, other)).standing.state).toBe("applied");
  const conditions = [...pendingStatus.conditions, appliedStatus().conditions[2]];
  const again = await stack.plans(DESTROY, { ...at("c"), conditions, lastPlanAt: "2026-01-02T00:00:00Z" });
  expect((await stack.history()).map(({ id }) => id)).toEqual([again, other, first]);
});

test("a permalink outlives the plan, the stack and a restart, which archives nothing twice", async () => {
  const [gone, auto] = [await newStack("gone"), await newStack("auto", { approvePlan: "auto" })];
  const id = await gone.plans(DESTROY);
  await kube.admin.delete(gone.object);
  await auto.put(auto.objectsOf(POLICIES)[0]);
  await auto.setStatus(appliedStatus());
  await soon(auto.history).toMatchObject([
    { mode: "auto", apply: { succeeded: true }, summary: { add: 1, change: 2 } },
  ]);

  await expect(boot()).rejects.toThrow("Another Countersign is using");
  await services.stop();
  services = await boot();
  await soon(() => services.whyNotReady()).toBe(null);
  expect(await documentOf(id)).toMatchObject({
    state: "superseded",
    summary: { destroy: 3 },
  });
  expect(await auto.history()).toHaveLength(1);
});

test.each([
  ["plan-missing", () => []],
  ["hash-mismatch", (whole) => [{ ...whole, data: { tfplan: Buffer.from(DESTROY) } }]],
  ["other-owner", (whole) => [{ ...whole, ownerUids: ["another-stack"] }]],
  ["other-plan", (whole) => [{ ...whole, annotations: { ...whole.annotations, savedPlan: "plan-main-0000000000" } }]],
])("%s is never shown as the plan, and the right one is read once it is there", async (fault, spoil) => {
  const stack = await newStack(fault);
  const [whole] = stack.objectsOf(POLICIES);
  for (const object of spoil(whole)) await stack.put(object);
  await stack.setStatus(pendingStatus);
  await soon(stack.pending).toMatchObject({ id: null, name: PLAN, unreadable: { reason: fault } });
  expect(await stack.history()).toEqual([]);
  await stack.put(whole);
  await soon(stack.pending).toMatchObject({ summary: { add: 1 }, unreadable: null });
});

test("a plan that was applied and overwritten while we were down is not called unapplied", async () => {
  const stack = await newStack("unseen");
  const id = await stack.plans(POLICIES);
  await services.stop();
  const { conditions, ...applied } = appliedStatus();
  const noChanges = condition("Plan", "False", "TerraformPlannedNoChanges");
  await stack.setStatus({
    ...applied,
    conditions: [conditions[0], noChanges, conditions[2]],
    lastPlanAt: "2026-01-02T00:00:00Z",
  });
  services = await boot();
  await soon(async () => value(await services.planStatus(approver, id)).standing?.state).toBe("maybe-applied");
});

test("a plan that can't be archived still waits, with the cause", async () => {
  const stack = await newStack("full-disk");
  const save = vi.spyOn(PlanStore.prototype, "save").mockRejectedValue(new Error("disk is full"));
  await stack.put(stack.objectsOf(POLICIES)[0]);
  await stack.setStatus(pendingStatus);
  await soon(stack.detail).toMatchObject({
    phase: "awaiting-approval",
    pendingPlan: { id: null, unreadable: { detail: expect.stringContaining("disk is full") } },
  });
  save.mockRestore();
  await soon(stack.pending).toMatchObject({ summary: { add: 1 } });
});

test("a plan from before labels is found by its name", async () => {
  const stack = await newStack("legacy");
  await stack.put({ ...stack.objectsOf(POLICIES)[0], labels: {}, annotations: { savedPlan: PLAN } });
  await stack.setStatus(pendingStatus);
  await soon(stack.pending).toMatchObject({ summary: { change: 2 } });
});

test("a plan that is replaced with no change of status is not approved", async () => {
  const stack = await newStack("swapped");
  const id = await stack.plans(POLICIES);
  await stack.put(stack.objectsOf(DESTROY)[0]);
  expect(value(await services.approvals.give(approver, id, {})).code).toBe("stale");
  await soon(stack.pending).toMatchObject({ summary: { destroy: 3 } });
});

test("a plan whose stack has a newer generation is stale, and is not approved", async () => {
  const stack = await newStack("ahead");
  const id = await stack.plans(POLICIES);
  await kube.admin.patch(stack.object, { spec: { path: "./other" } });
  await soon(stack.pending).toMatchObject({ id, stale: true });
  expect(value(await services.approvals.preview(approver, id)).code).toBe("stale");
});

test("a stack without a readable plan is shown the line to add, unless that would break it", async () => {
  const [plain, cloud] = [
    await newStack("none", { storeReadablePlan: "none" }),
    await newStack("cloud", { storeReadablePlan: "none", cloud: {} }),
  ];
  await soon(plain.detail).toMatchObject({ unreadable: { snippet: { lines: "spec:\n  storeReadablePlan: human" } } });
  await soon(async () => (await cloud.detail()).unreadable?.reason).toBe("no-plan-file");
  expect((await cloud.detail()).unreadable.snippet).toBeUndefined();
  expect((await services.stacks.toSetUp(approver)).map(({ name }) => name)).toEqual(["none"]);
});

test("a plan on the fork's volume is read from the mount, and never through a link", async () => {
  const stack = await newStack("volume", { storeReadablePlan: "json" });
  const path = `plans/infra/volume/tfplan-default-${PLAN}.json.gz`;
  const file = join(kube.folder, "volume", path);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(join(kube.folder, "outside.gz"), gzipSync(recorded("vault-destroy/tofu.json")));
  await symlink(join(kube.folder, "outside.gz"), file);
  const reference = Buffer.from(JSON.stringify({ "file-path": `/tmp/tf-storage/${path}`, "plan-id": PLAN }));
  await stack.put({
    ...stack.objectsOf("{}")[0],
    annotations: { savedPlan: PLAN, "storage-type": "persistentVolume" },
    data: { reference },
  });
  await stack.setStatus(pendingStatus);
  await soon(stack.pending).toMatchObject({ id: null, unreadable: { detail: expect.stringContaining("is a link") } });

  await rename(join(kube.folder, "outside.gz"), file);
  await soon(stack.pending).toMatchObject({ summary: { destroy: 3 } });
});

test("no secret of any recorded plan reaches an answer, the log or the database", async () => {
  const files = recordedFiles(/(tofu|terraform)\.json$/).filter((file) => recorded(file).includes("CANARY"));
  expect(files.length).toBeGreaterThan(8);
  const answers = [];
  for (const [index, file] of files.entries()) {
    const stack = await newStack(`canary-${index}`, {
      storeReadablePlan: "json",
      vars: [{ name: "a", value: "CANARY" }],
    });
    await stack.put(stack.objectsOf(recorded(file))[0]);
    await stack.setStatus(pendingStatus);
    await soon(stack.pending).not.toBeOneOf([null, undefined]);
    const detail = await stack.detail();
    answers.push(detail, detail.pendingPlan.id && (await documentOf(detail.pendingPlan.id)));
  }
  const failed = await newStack("canary-status");
  const message = 'Error: Invalid value\n\n  on generated.auto.tfvars.json line 1:\n   1: {"password":"CANARY"}\n';
  await failed.setStatus({ conditions: [condition("Ready", "False", "TFExecPlanFailed", message)] });
  await soon(failed.detail).toMatchObject({ phase: "failed" });
  answers.push(await services.inbox(approver));

  await services.stop();
  const file = join(kube.folder, "data", "countersign.db");
  const database = new Sqlite(file);
  const blobs = database.prepare(
    ["head", "text", "index_front", "index_entries", "index_lines"]
      .map((column) => `select ${column} from plan_contents union all `)
      .join("") + "select attributes from plan_changes",
  );
  const unpacked = blobs
    .pluck()
    .all()
    .map((blob) => gunzipSync(blob).toString())
    .join();
  database.close();
  expect(unpacked).toContain("vault_generic_secret.literal");
  expect([JSON.stringify(answers), logged, unpacked, await readFile(file, "latin1")].join()).not.toContain("CANARY");
  services = await boot();
  await soon(() => services.whyNotReady()).toBe(null);
});

test("people see what RBAC gives them: everywhere, in a namespace, by name, or nothing", async () => {
  for (const name of ["one", "two"]) await kube.admin.apply(terraform(name, {}, "team"));
  const id = await (await newStack("private")).plans(POLICIES);
  await kube.grant({ kind: "Group", name: "team" }, [rule(["get"])], "team");
  await kube.grant({ kind: "User", name: "guest" }, [rule(["get"], { resourceNames: ["two"] })], "team");
  const sees = async (user) => {
    const { items, total, namespaces } = await services.stacks.list(user, stackQuery.parse({}));
    return [items.map(({ name }) => name), total, namespaces];
  };
  const member = person("member", ["team"]);
  expect(await sees(member)).toEqual([["one", "two"], 2, ["team"]]);
  expect(await sees(person("guest"))).toEqual([["two"], 1, ["team"]]);
  expect(await sees(person("stranger", ["system:masters"]))).toEqual([[], 0, []]);
  expect(await services.inbox(member)).toMatchObject({ waiting: [], attention: [], applied: [], stackCount: 2 });
  for (const outcome of [
    services.plans.document(member, id),
    services.approvals.give(member, id, {}),
    services.planStatus(member, id),
  ]) {
    expect(value(await outcome).code).toBe("not-found");
  }
});

test("a cluster that is away shows what was last known, to those who saw it, and takes no approval", async () => {
  const stack = await newStack("away");
  const id = await stack.plans(POLICIES);
  proxy.refuse(true);
  await soon(() => services.stacks.clusters()).toMatchObject([{ state: "unreachable", knownAt: expect.any(String) }]);
  expect(await stack.detail()).toMatchObject({ live: false, phase: "awaiting-approval", mayApprove: false });
  expect(value(await services.approvals.give(approver, id, {})).code).toBe("unavailable");
  expect(await services.stacks.visible(person("newcomer", ["approvers"]))).toEqual([]);

  proxy.refuse(false);
  await soon(stack.detail).toMatchObject({ live: true, mayApprove: true });
});
