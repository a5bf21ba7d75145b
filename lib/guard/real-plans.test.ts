import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { missing } from "@/e2e/harness/programs";
import { APPROVER } from "@/lib/approval/testing/stacks";
import { valueOf } from "@/lib/approval/testing/world";
import { temporaryFolder } from "@/lib/git/testing/origin";
import { NO_FILTERS } from "@/lib/plan/review/filters";
import { TofuRunner } from "./testing/tofu";
import { guardedWorld, withCode } from "./testing/world";

// OpenTofu, Git, TLS and all of Countersign are real here. Flux and the controller are the demo's stand-ins.

const codeOf = (version: number) => ({
  "main.tf": `
variable "password" {
  sensitive = true
}

variable "target" {
  default = "staging"
}

resource "terraform_data" "pool" {
  triggers_replace = { version = ${version}, size = file("size"), zones = toset(["c", "a", "b"]) }
  provisioner "local-exec" {
    command = "echo ${version} \${file("size")} > made"
    environment = { TARGET = var.target }
  }
}

resource "terraform_data" "login" {
  triggers_replace = { version = ${version}, password = var.password }
}

output "made_at" {
  value = timestamp()
}
`,
});

beforeEach(({ skip }) => void (missing("tofu") && skip(missing("tofu")!)));

async function start() {
  const runner = new TofuRunner(temporaryFolder());
  const file = (name: string) => join(runner.folderOf("app"), name);
  runner.variables.password = "CANARY-first";
  writeFileSync(file("size"), "small");
  const world = await guardedWorld([withCode("app", codeOf(1))], { runner });
  const made = () => (existsSync(file("made")) ? readFileSync(file("made"), "utf8").trim() : null);
  return { world, runner, file, made };
}

test("a plan whose world changes after its approval is stopped, and so is one in which only a secret or a provisioner's variable differs", async () => {
  const { world, runner, file, made } = await start();
  const answers: unknown[] = [];

  /** Gives the refusal, once the release has brought a plan to review again. */
  async function approveWhile(change: () => void) {
    const { planId } = await world.approveAndMerge("app");
    change();
    expect(await world.released(planId)).toMatchObject({ state: "refused", appliedPlanId: null });
    expect(await world.manifest("app")).not.toContain("seal");
    await world.reconcile();
    expect(made()).toBeNull();
    const refusal = (await world.guardOf(planId)).refusal!;
    expect(refusal).toMatchObject({ cause: "differs", approvedPlanId: planId, pendingPlanId: refusal.planId });
    expect(world.plan("app")).not.toBe(planId);
    const { plans } = world.context;
    answers.push(refusal, await plans.whole(refusal.planId), await plans.text(refusal.planId));
    return refusal;
  }

  // The controller stores text, and the page shows the JSON that the guard got.
  expect((await world.live("app")).spec.storeReadablePlan).toBe("human");
  const document = valueOf(await world.services.plans.document(APPROVER, world.plan("app")));
  expect(await new Response(document).json()).toMatchObject({ format: "json" });

  const grown = await approveWhile(() => writeFileSync(file("size"), "large"));
  expect(grown).toMatchObject({ looksAlike: false, addresses: ["terraform_data.pool"] });
  expect(await world.context.plans.text(grown.planId)).toContain("large");

  const open = async (id: string) => valueOf(await world.services.review.view(APPROVER, id, NO_FILTERS));
  const viewed = new Set((await open(grown.planId)).entries!.map(({ mark }) => mark));
  const rotated = await approveWhile(() => (runner.variables.password = "CANARY-second"));
  expect(rotated).toMatchObject({ looksAlike: true, addresses: ["terraform_data.login"] });

  // Only the change with the new secret is to be viewed again, and the page gets no part of the seal.
  const page = await open(rotated.planId);
  expect(page.entries!.map(({ anchor, mark, since }) => [anchor, viewed.has(mark), since])).toEqual([
    ["terraform_data.login", false, "differs"],
    ["terraform_data.pool", true, undefined],
    ["outputs", true, undefined],
  ]);
  const parts = Object.values((await world.context.plans.sealParts(rotated.planId))!.parts);
  expect(parts).toHaveLength(3);
  for (const part of parts) expect(JSON.stringify(page)).not.toContain(part);
  answers.push(page);

  const redirected = await approveWhile(() => (runner.variables.target = "CANARY-production"));
  expect(redirected).toMatchObject({ looksAlike: true, addresses: ["terraform_data.pool"] });
  expect((await world.guardOf(redirected.planId)).coverage).toEqual({
    provisioned: { names: ["terraform_data.pool (local-exec)"], more: 0 },
  });

  const { planId } = await world.approveAndMerge("app");
  expect(await world.released(planId)).toMatchObject({ state: "applied", appliedPlanId: redirected.planId });
  expect(made()).toBe("1 large");

  const stopped = [grown.planId, rotated.planId, redirected.planId];
  expect((await world.audited("guard-refused")).map((entry) => entry.planId).reverse()).toEqual(stopped);
  expect(world.announced().map((news) => news.planId)).toEqual(stopped);
  const files = readdirSync(world.dataDir).filter((name) => name.startsWith("countersign.db"));
  const stored = files.map((name) => readFileSync(join(world.dataDir, name), "latin1")).join();
  expect(stored).toContain(rotated.planId);
  expect([stored, JSON.stringify([answers, await world.live("app")]), world.logged].join()).not.toContain("CANARY");
});

test("an unchanged plan goes through every time, under the id that was read", async () => {
  const { world, made } = await start();
  for (const version of [1, 2, 3]) {
    if (version > 1) await world.changeCode("app", codeOf(version));
    const { planId } = await world.approveAndMerge("app");
    const { seal } = (await world.context.plans.record(planId))!;
    expect(await world.manifest("app")).toContain(`countersign.dev/seal: ${seal}\n`);
    expect(await world.released(planId)).toMatchObject({ state: "applied", appliedPlanId: planId });
    expect(await world.timeline(planId)).toContain("guard-passed");
    expect(made()).toBe(`${version} small`);
  }
  expect(await world.audited("guard-refused")).toEqual([]);
});
