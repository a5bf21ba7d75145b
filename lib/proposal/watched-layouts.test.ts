import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { minimalCrd } from "@/e2e/harness/crds";
import { type Kube, KUBE_PROGRAMS, startKube } from "@/e2e/harness/kube";
import { missing, PROJECT_ROOT } from "@/e2e/harness/programs";
import { applyChartRbac } from "@/e2e/harness/rights";
import { Credentials } from "@/lib/cluster/credentials";
import { Fleet } from "@/lib/cluster/fleet";
import { editTree } from "@/lib/manifest/edit";
import { findLocations } from "@/lib/manifest/origin";
import { readSavedObjects } from "@/lib/manifest/saved-objects";
import { readFiles } from "@/lib/manifest/testing/real";
import { APPROVE, stackOf, treeOf } from "@/lib/manifest/testing/scene";

describe.skipIf(missing(...KUBE_PROGRAMS, "helm"))("as the watches see it, with the chart's rights", () => {
  let kube: Kube;
  afterAll(() => kube?.stop());
  beforeAll(async () => {
    kube = await startKube();
    await kube.install(
      minimalCrd("source.extensions.fluxcd.io", "ArtifactGenerator", "artifactgenerators", ["v1beta1"]),
    );
    await kube.install(minimalCrd("argoproj.io", "Application", "applications", ["v1alpha1"]));
    await applyChartRbac(kube.admin);
    for (const namespace of ["flux-system", "infra", "argocd"]) await kube.admin.createNamespace(namespace);
  });

  test.each([
    ["artifact-generator", "prod/infra/vault", "apps/production/vault.yaml"],
    ["resourceset-stack", "prod/flux-system/net", "cluster/stacks.yaml"],
    ["values-build-variable", "prod/infra/vault", "chart/envs/stacks.yaml"],
  ])("%s is edited", async (name, key, file) => {
    const [layout, stack] = [join(PROJECT_ROOT, "fixtures", "layouts", name), stackOf(key)];
    const saved = readSavedObjects(readFileSync(join(layout, "objects.json"), "utf8"));
    for (const { metadata, ...rest } of saved.ok ? (saved.value as any[]) : []) {
      const object = { ...rest, metadata: { ...metadata, uid: undefined, generation: undefined } };
      await kube.admin.apply(object);
      onTestFinished(async () => void (await kube.admin.delete(object)));
    }
    const token = await kube.serviceAccountToken("countersign", "countersign");
    const credentials = Credentials.open({ files: [await kube.writeKubeconfig({ token })], context: undefined });
    if (!credentials.ok) throw new Error(credentials.problem.detail);
    const config = { name: "prod", readSecrets: false, usernamePrefix: "", groupsPrefix: "" };
    const fleet = new Fleet([{ config, credentials: credentials.value }], String);
    fleet.start();
    onTestFinished(() => fleet.stop());
    await fleet.clusters.get("prod")?.untilTried(30_000);

    const tree = treeOf(readFiles(join(layout, "repo")));
    const urls = findLocations(stack, fleet.objects).map(({ url }) => url);
    expect(editTree([{ stack, intent: APPROVE }], { fleet: fleet.objects, tree, urls, holds: true })).toMatchObject({
      value: { edits: [{ path: file }], warnings: [] },
    });
  });
});
