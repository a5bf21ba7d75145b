import { expect, test } from "vitest";
import { stringify } from "yaml";
import { git } from "@/demo/git";
import type { KubeObject } from "@/demo/kube/objects";
import { listen } from "@/demo/listen";
import { branchesOf, type Host, plainHost } from "./testing/hosts";
import { codeOf, stack, userOf } from "./testing/stacks";
import { problemOf, valueOf, World } from "./testing/world";

const PAYMENTS = userOf("paymentsApprover");
const refsOf = ({ bare }: Host) => git(bare, "for-each-ref");

/** Changes a live object by hand, and has Countersign read the cluster anew. */
async function tamper(world: World<Host>, objects: KubeObject[]): Promise<void> {
  for (const object of objects) {
    await world.clusters.get("prod")!.store.put(object);
    await world.clusters.get("prod")!.store.putStatus(object);
  }
  await world.restart();
}

test("labels that lead off the allow-list, out of the tree or to another team's stack change nothing", async ({
  onTestFinished,
}) => {
  const requests: string[] = [];
  const elsewhere = await listen(async (request, response) => {
    requests.push(request.url ?? "");
    response.end();
  });
  onTestFinished(() => elsewhere.stop());
  const world = await World.start(plainHost, [stack("app", { namespace: "payments" }), stack("app-of-others")]);
  const refs = await refsOf(world.host);
  const store = world.storeOf("app");
  const live = await world.live("app");
  const flux = (await store.get("Kustomization", "flux-system", "flux-system"))!;
  const source = (await store.get("GitRepository", "flux-system", "flux-system"))!;
  const metadata = { namespace: "payments", name: "theirs" };
  const labels = { "kustomize.toolkit.fluxcd.io/name": "theirs", "kustomize.toolkit.fluxcd.io/namespace": "payments" };
  const claim = async (spec: object, url: string, status = flux.status) => {
    await tamper(world, [
      { ...source, metadata, spec: { ...source.spec, url } },
      {
        ...flux,
        metadata,
        status,
        spec: { ...flux.spec, sourceRef: { kind: "GitRepository", name: "theirs" }, ...spec },
      },
      { ...live, metadata: { ...live.metadata, labels } },
    ]);
    return problemOf(await world.give("app", {}, PAYMENTS));
  };
  const ours = (source.spec as { url: string }).url;

  const offTheList = await claim({}, `${elsewhere.url.replace("//", "//user:hunter2@")}/platform/clusters.git`);
  expect(offTheList.reason).toBe("repository-not-allowed");
  expect(JSON.stringify([offTheList, world.logged])).not.toContain("hunter2");
  expect((await claim({ path: "../../etc" }, ours)).reason).toBe("path-outside-repository");
  expect((await claim({}, ours, {})).reason).toBe("not-in-inventory");

  // A Kustomization of their own, which builds the other team's stack under their stack's name.
  const rename = stringify([{ op: "replace", path: "/metadata/name", value: "app" }]);
  const patches = [{ target: { kind: "Terraform", name: "app-of-others" }, patch: rename }];
  const disguised = await claim({ path: "./clusters/prod/apps", targetNamespace: "payments", patches }, ours);
  expect(disguised.code).toBe("refused");

  expect(await refsOf(world.host)).toBe(refs);
  expect(requests).toEqual([]);
});

test("a marker with our stack's name on another team's line leaves that line alone", async () => {
  const world = await World.start(plainHost, [stack("app", { namespace: "payments" }), stack("theirs")]);
  await world.editManifest("theirs", (text) =>
    text.replace('approvePlan: ""', '$& # {"$$approvePlan": "prod/payments/app"}'),
  );
  await world.reconcile();
  const { branch } = await world.approve("app", {}, PAYMENTS);
  expect(await git(world.host.bare, "diff", "--name-only", "main", branch)).toBe("clusters/prod/payments/app.yaml");
});

test("the preview masks variables, shows a viewer no lines, and writes nothing", async () => {
  const world = await World.start(plainHost, [stack("app")]);
  await world.editManifest("app", (text) => text.replace("  approvePlan", "  values:\n    password: hunter2\n$&"));
  await world.reconcile();
  const preview = async (role: "approver" | "viewer") =>
    valueOf(await world.services.approvals.preview(userOf(role), world.plan("app")));
  expect((await preview("approver")).patch).toContain(
    '     password: …\n-  approvePlan: ""\n+  approvePlan: "plan-main-',
  );
  expect((await preview("viewer")).patch).toBe("");
  expect(await branchesOf(world.host)).toEqual(["main"]);
});

test("the state of a dependency is told only to those who may see it", async () => {
  const dependsOn = [{ namespace: "apps", name: "base" }];
  const base = stack("base", { applied: codeOf(1) });
  const world = await World.start(plainHost, [base, stack("app", { namespace: "payments", spec: { dependsOn } })]);
  await world.changeCode("base", codeOf(2));
  expect(problemOf(await world.give("app")).detail).toContain("has a plan of its own");
  expect(problemOf(await world.give("app", {}, PAYMENTS)).detail).toMatch(
    /base, which isn't ready. Ask the team that owns it.$/,
  );
});

test("a stack in a namespace that is no longer watched is not taken for deleted", async () => {
  const world = await World.start(plainHost, [stack("app")]);
  const { planId, branch } = await world.approve("app");
  world.namespaces = ["flux-system"];
  await world.restart();
  await world.follow();
  expect((await world.approval(planId)).state).toBe("open");
  expect(await branchesOf(world.host)).toEqual([branch, "main"]);
});
