import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openDataDir } from "./data-dir";
import { git, readRefs } from "./git";
import { guardHost, guardWebhook } from "./guard/set-up";
import { findCondition } from "./kube/conditions";
import { listen, loopback } from "./listen";
import { sampleStacks } from "./platform/sample-stacks";
import { startStandIn, type StandIn } from "./start";
import { edit, plansFolder, scratch } from "./testing/scratch";
import type { Terraform } from "./tofu/terraform";

/** Listens where the guard would, and passes every plan. */
function passEverything({ config }: StandIn): void {
  const { listen, tls } = JSON.parse(readFileSync(config, "utf8")).guard;
  const server = createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }, (request, response) => {
    request.resume().on("end", () => response.end('{"passed":true}'));
  });
  server.listen(listen.port, loopback);
  onTestFinished(() => void server.close());
}

async function start(dir: string): Promise<StandIn> {
  const standIn = await startStandIn({ dir, stacks: sampleStacks(plansFolder), port: 0 });
  onTestFinished(standIn.stop);
  passEverything(standIn);
  await standIn.pushLateChanges();
  return standIn;
}

async function stacksOf({ clusters }: StandIn): Promise<Record<string, Terraform>> {
  const all: Record<string, Terraform> = {};
  for (const { name, store } of clusters) {
    for (const stack of (await store.list("Terraform")) as Terraform[]) {
      all[`${name}/${stack.metadata.namespace}/${stack.metadata.name}`] = stack;
    }
  }
  return all;
}

test("the sample platform shows each state, and its repositories hold no secret", async () => {
  const standIn = await start(scratch());
  const reasons = Object.entries(await stacksOf(standIn))
    .map(([id, { status }]) => [id, findCondition(status?.conditions, "Ready")?.reason])
    .filter(([, reason]) => reason !== "TerraformPlannedWithChanges");
  expect(Object.fromEntries(reasons)).toEqual({
    "production/access/vault-shared": "DriftDetected",
    "production/monorepo/firewall": "DependencyNotReady",
    "production/monorepo/queues": "NoDrift",
    "production/monorepo/routes": "DependencyNotReady",
    "production/monorepo/team-access": "DriftDetected",
    "production/network/load-balancer": "DependencyNotReady",
    "production/network/resolvers": "DependencyNotReady",
    "production/platform/backups": "TFExecPlanFailed",
    "production/platform/log-retention": "NoDrift",
    // Its plan waits too. Writing outputs made it Ready, and the next pass began and found the plan still waiting.
    "production/platform/workers": "Progressing",
    "production/tooling/build-cache": "NoDrift",
    "production/platform/autoscaling": "NoDrift",
    "production/tooling/uptime-probes": "NoDrift",
    "staging/tooling/uptime-probes": "TerraformPlannedNoChanges",
    "staging/access/vault-policies": "TerraformPlannedNoChanges",
    "staging/network/vpc": "TFExecPlanFailed",
    "staging/platform/log-retention": "TerraformAppliedSucceed",
  });
  for (const repository of Object.values(standIn.repositories)) {
    expect(await git(repository, "log", "--all", "--patch")).not.toContain("CANARY");
  }
});

test("with no guard to call, nothing is planned, and the stand-in still stops", async () => {
  const stacks = sampleStacks(plansFolder).filter(({ name }) => name === "certificates");
  const standIn = await startStandIn({ dir: scratch(), stacks, port: 0 });
  await standIn.stop();
  const { status } = (await stacksOf(standIn))["production/platform/certificates"]!;
  expect(findCondition(status?.conditions, "Ready")?.reason).toBe("TerraformAppliedSucceed");
});

test("a controller can call the guard only once its release has the mount", async () => {
  const standIn = await start(scratch());
  const { manifests } = standIn.repositories;
  const { controllers } = standIn.clusters.find(({ name }) => name === "sandbox")!;
  const change = async (file: string, ...replacements: [string, string][]) => {
    await edit(manifests, `clusters/sandbox/${file}.yaml`, ...replacements);
    await controllers.settle();
    return findCondition((await stacksOf(standIn))["sandbox/web/redirects"]?.status?.conditions, "Ready")?.message;
  };
  const webhooks = `webhooks: ${JSON.stringify([guardWebhook])}\n  interval:`;
  expect(await change("web/redirects", ["interval:", webhooks])).toContain("failed to load webhook TLS certificate");

  await change("flux-system/tofu-controller", [
    "concurrency: 4",
    `volumeMounts: [{ mountPath: /etc/certs/${guardHost} }]`,
  ]);
  expect(await change("web/redirects", ["1h", "2h"])).toContain("Plan generated");
  expect(await controllers.context.store.get("Deployment", "flux-system", "tofu-controller")).toMatchObject({
    spec: { template: { spec: { containers: [{ volumeMounts: [{ mountPath: `/etc/certs/${guardHost}` }] }] } } },
    status: { observedGeneration: 2 },
  });
});

test("a data folder from before a cluster was added starts without it", async () => {
  const dir = scratch();
  const stacks = sampleStacks(plansFolder).filter(({ name }) => name === "upload-quota");
  await (await startStandIn({ dir, stacks, port: 0 })).stop();
  const later = await startStandIn({ dir, stacks: sampleStacks(plansFolder), port: 0 });
  await later.stop();
  expect(Object.keys(await stacksOf(later))).toEqual(["production/web/upload-quota"]);
});

test.each([
  { forge: false, kind: "git" },
  { forge: true, kind: "gitea" },
])("a data folder that began with the forge $kind keeps it", async ({ forge, kind }) => {
  const options = { dir: scratch(), port: 0, stacks: sampleStacks(plansFolder).filter(({ name }) => name === "dns") };
  await (await startStandIn({ ...options, forge })).stop();
  const later = await startStandIn({ ...options, forge: true });
  await later.stop();
  expect(JSON.parse(readFileSync(later.config, "utf8")).repositories[0].forge).toBe(kind);
});

test("a push is noticed and applied, and a second start carries on from there", async () => {
  const dir = scratch();
  const id = "production/access/vault-policies";
  const first = await start(dir);
  const before = await stacksOf(first);
  const pending = before[id]!.status!.plan!.pending!;
  await edit(first.repositories.manifests, `clusters/${id}.yaml`, ['""', pending]);
  await expect
    .poll(async () => (await stacksOf(first))[id]?.status?.plan, { timeout: 30_000 })
    .toEqual({ lastApplied: pending });
  await Promise.all(first.clusters.map(({ controllers }) => controllers.settle()));
  await first.stop();

  const after = await stacksOf(first);
  const renamed = Object.keys(after).filter(
    (key) => after[key]?.status?.plan?.pending !== before[key]?.status?.plan?.pending,
  );
  const onMain = ["monorepo/dns", "monorepo/peering", "cloud/aws-network", "monorepo/team-access", "monorepo/mail"].map(
    (name) => `production/${name}`,
  );
  const tooling = ["production/tooling/ci-runners", "production/tooling/image-registry"];
  expect(renamed).toEqual([id, ...tooling, ...onMain, "staging/monorepo/mail"]);

  const refs = await readRefs(first.repositories.code);
  const second = await start(dir);
  const essence = (stacks: Record<string, Terraform>) =>
    Object.values(stacks).map(({ metadata, status }) => [metadata.uid, status?.plan]);
  expect(essence(await stacksOf(second))).toEqual(essence(after));
  expect([second.tokens, await readRefs(second.repositories.code)]).toEqual([first.tokens, refs]);
});

test("a data folder keeps the user's files, and loses only the last start's demo.json", async () => {
  const root = scratch();
  writeFileSync(join(root, "notes.txt"), "mine");
  const first = await openDataDir(root);
  writeFileSync(first.demoJson, JSON.stringify({ repo: join(first.own, "git") }));
  (await openDataDir(root)).release();
  expect(readdirSync(root).sort()).toEqual(["countersign-demo", "notes.txt"]);
});

test.each([
  ["demo.json", "{}"],
  ["demo.json", "mine"],
  ["countersign-demo", "mine"],
  ["countersign-demo/config.json", "mine"],
])("a data folder with the user's own %s (%s) is refused", async (path, text) => {
  const root = scratch();
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
  await expect(openDataDir(root)).rejects.toMatchObject({
    code: "refused",
    message: expect.stringContaining("--data-dir"),
  });
  expect(readFileSync(join(root, path), "utf8")).toBe(text);
});

test("a data folder is refused while a demo runs in it", async () => {
  const root = scratch();
  const running = await listen(async () => undefined);
  (await openDataDir(root)).claim(running.port);
  await expect(openDataDir(root)).rejects.toThrow("already running");
  await running.stop();
  await expect(openDataDir(root)).resolves.toBeDefined();
});

test("a temporary data folder goes at the end", async () => {
  const dir = await openDataDir();
  dir.release();
  expect(existsSync(dirname(dir.own))).toBe(false);
});
