import { join } from "node:path";
import type { KubeObject } from "@/demo/kube/objects";
import { readText } from "@/demo/platform/recordings";
import { Report } from "@/demo/tofu/report";
import { planObjects } from "@/demo/tofu/stored-plans";
import { planName, type Terraform, type TerraformStatus } from "@/demo/tofu/terraform";
import { PROJECT_ROOT } from "../programs";

export type State = "waiting" | "applied" | "drifted" | "failed" | "unchanged";

export const STACKS_PER_TEAM = 50;
const PARTS = ["network", "dns", "vault", "database", "queue", "cache", "gateway", "grafana", "backups", "runners"];
const STAGES = ["dev", "perf", "prod", "qa", "staging"];
const RESOURCES = ["aws_iam_role", "aws_s3_bucket", "aws_security_group", "aws_route53_record", "vault_policy"];
const RESOURCES_PER_STACK = 20;
const HOUR_MS = 3_600_000;

/** A team's stacks: 10% wait, 10% hold the plan that was applied, 4% have drifted and 4% fail. */
const STATES: Record<number, State> = {
  ...{ 0: "waiting", 11: "waiting", 22: "waiting", 33: "waiting", 44: "waiting" },
  ...{ 1: "applied", 12: "applied", 23: "applied", 34: "applied", 45: "applied" },
  ...{ 13: "drifted", 35: "drifted", 14: "failed", 46: "failed" },
};

const recorded = (path: string): string => readText(join(PROJECT_ROOT, "demo", "plans", path));
const PLANS = ["gateway", "quota", "vault-policies", "every-action", "grafana-update"].map((name) =>
  recorded(`${name}/plan.txt`),
);
const DRIFT = recorded("vault-drift/plan.txt");
const ERROR = `error running Plan: rpc error: code = Internal desc = exit status 1\n${recorded("plan-error/error.txt")}`;

export const teamName = (team: number): string => `team-${String(team).padStart(3, "0")}`;
export const firstState = (index: number): State => STATES[index % STACKS_PER_TEAM] ?? "unchanged";

/** The manifest of a fleet's nth stack. Each reads its stage's network, and writes outputs. */
export function stackManifest(index: number): Terraform {
  const namespace = teamName(Math.floor(index / STACKS_PER_TEAM));
  const part = PARTS[index % PARTS.length] ?? "";
  const stage = STAGES[Math.floor((index % STACKS_PER_TEAM) / PARTS.length)] ?? "";
  const name = `${part}-${stage}`;
  const readsNetwork = {
    dependsOn: [{ name: `network-${stage}` }],
    varsFrom: [{ kind: "Secret", name: `network-${stage}-outputs` }],
  };
  return {
    apiVersion: "infra.contrib.fluxcd.io/v1alpha2",
    kind: "Terraform",
    metadata: { namespace, name, labels: { team: namespace, stage } },
    spec: {
      interval: "1h",
      approvePlan: "",
      storeReadablePlan: "human",
      enableInventory: true,
      path: `./${namespace}/${stage}/${part}`,
      sourceRef: { kind: "GitRepository", name: "infrastructure" },
      writeOutputsToSecret: { name: `${name}-outputs` },
      ...(part !== "network" && readsNetwork),
    },
  };
}

/** What the controller reports of a stack that it applied hours ago. */
export function firstStatus(stack: Terraform, state: State, revision: string): TerraformStatus {
  const created = { ...stack, metadata: { ...stack.metadata, generation: 1 } };
  const earlier = nextStatus(created, "applied", revision, Date.now() - 3 * HOUR_MS);
  const status = nextStatus({ ...created, status: earlier }, state, revision, Date.now() - HOUR_MS);
  const { namespace, name } = stack.metadata;
  const entries = Array.from({ length: RESOURCES_PER_STACK }, (_, n) => ({
    t: RESOURCES[n % RESOURCES.length],
    n: `${name.replace("-", "_")}_${n}`,
    id: `arn:aws:example:eu-west-1:000000000000:${namespace}/${name}-${n}`,
  }));
  return Object.assign(status, { inventory: { entries }, availableOutputs: ["endpoint", "id"] });
}

/** The status after one more pass of the controller. A plan that waits is the one that `applied` applies. */
export function nextStatus(stack: Terraform, state: State, revision: string, at: number = Date.now()): TerraformStatus {
  const report = new Report(stack, revision, () => new Date(at));
  if (state === "drifted") report.drifted(DRIFT);
  else if (state === "failed") report.notReady("TFExecPlanFailed", ERROR);
  else if (state !== "applied" || !report.pending) report.planned(state !== "unchanged");
  if (state === "applied") {
    report.applying();
    report.applied();
  }
  report.finished(state !== "drifted" && state !== "failed");
  return report.status;
}

/** A recorded plan with one more change. Plans of the same `version` are alike. */
export function storedPlan(stack: Terraform, revision: string, version: number): KubeObject {
  const change = [
    "  # terraform_data.release will be updated in-place",
    '  ~ resource "terraform_data" "release" {',
    '        id    = "70c70294-b494-7cfe-a9ea-19887093d80e"',
    `      ~ input = "v${version}" -> "v${version + 1}"`,
    "    }",
  ].join("\n");
  const text = (PLANS[version % PLANS.length] ?? "").replace(
    /^(Plan: .*?)(\d+)(?= to change)/m,
    (_, start: string, count: string) => `${change}\n\n${start}${Number(count) + 1}`,
  );
  return planObjects(stack, planName(revision), "human", text)[0] as KubeObject;
}
