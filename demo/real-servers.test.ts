import { expect, onTestFinished, test } from "vitest";
import { startGitea } from "@/e2e/harness/gitea";
import { KUBE_PROGRAMS, startKube } from "@/e2e/harness/kube";
import { realObjectStore } from "@/e2e/harness/object-store";
import { missing } from "@/e2e/harness/programs";
import { Controllers } from "./controllers";
import { Origins } from "./flux/origins";
import { addresses } from "./platform/definition";
import { bootstrapObjects, manifestFiles } from "./platform/manifests";
import { scratch } from "./testing/scratch";
import { recordedRunner } from "./tofu/runner";
import type { Terraform } from "./tofu/terraform";

test("the stand-in controllers drive a real API server from Gitea", async ({ skip }) => {
  const reason = missing(...KUBE_PROGRAMS, "gitea");
  if (reason) skip(reason);
  const kube = await startKube();
  onTestFinished(kube.stop);
  const gitea = await startGitea();
  onTestFinished(gitea.stop);

  const files = manifestFiles([{ cluster: "test", namespace: "team", name: "app" }]);
  const manifests = await gitea.createRepository("clusters", files);
  const code = await gitea.createRepository("infrastructure", { "team/app/main.tf": "locals {}\n" });
  const repositories = {
    [addresses.manifests]: manifests.url.replace("//", `//countersign:${gitea.token}@`),
    [addresses.code]: code.bare,
  };
  const store = realObjectStore(kube.admin);
  const runner = recordedRunner({ "team/app": { changes: [{ plan: { text: "the plan" } }] } });
  const controllers = new Controllers({ store, runner, origins: new Origins({ repositories, mirrors: scratch() }) });
  const plan = async () => ((await store.get("Terraform", "team", "app")) as Terraform).status?.plan;

  for (const object of bootstrapObjects("test")) await store.put(object);
  await controllers.settle();
  const pending = `plan-main-${(await code.git("rev-parse", "HEAD")).slice(0, 10)}`;
  expect(await plan()).toEqual({ pending });
  expect((await store.get("ConfigMap", "team", "tfplan-default-app"))?.data).toEqual({ tfplan: "the plan" });

  const path = "clusters/test/team/app.yaml";
  await manifests.commit({ [path]: files[path]!.replace('""', pending) });
  await controllers.settle();
  expect(await plan()).toEqual({ lastApplied: pending });
}, 180_000);
