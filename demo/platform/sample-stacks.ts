import { join } from "node:path";
import { alikeStacks } from "./alike-stacks";
import type { StackDefinition } from "./definition";
import { previewedStacks } from "./previewed-stacks";
import { fleetStacks } from "./fleet-stacks";
import { guarded, guardStacks, unguarded } from "./guard-stacks";
import { monorepoStacks } from "./monorepo-stacks";
import { readFolder, recordedChange, recordedPlan } from "./recordings";

type Details = Partial<StackDefinition>;

function stack(id: string, ...details: Details[]): StackDefinition {
  const [cluster = "", namespace = "", name = ""] = id.split("/");
  return Object.assign({ cluster, namespace, name }, ...details) as StackDefinition;
}

/** A retry shows as `Progressing` for a moment, which every 15 seconds would make the demo restless. */
const rarelyRetried: Details = { spec: { retryInterval: "30m" } };

function after(name: string): Details {
  return { spec: { dependsOn: [{ name }], retryInterval: "3s" } };
}

/** The demo's platform. `plans` is the folder demo/plans. */
export function sampleStacks(plans: string): StackDefinition[] {
  const change = (name: string, message: string): ReturnType<typeof recordedChange> =>
    recordedChange(join(plans, name), message);
  const late = ({ applied, changes }: ReturnType<typeof recordedChange>): Details => ({
    applied,
    changes: changes.map((each) => ({ ...each, late: true })),
  });
  const settled = (name: string): Details => ({ applied: readFolder(join(plans, name, "after")) });

  const flags = { ...change("flags", "Turn on the new checkout"), inBase: true };
  const members = change("members", "Let sessions last a working day");
  members.changes.push({
    message: "Make the on-call account an admin",
    code: readFolder(join(plans, "members/later")),
    plan: recordedPlan(join(plans, "members"), "later"),
    late: true,
  });

  return [
    stack(
      "production/access/vault-policies",
      change("vault-policies", "Add an auditors policy, and widen developers' access"),
    ),
    stack("production/access/vault-shared", rarelyRetried, {
      applied: readFolder(join(plans, "vault-policies/before")),
      drift: recordedPlan(join(plans, "vault-drift")),
    }),
    stack(
      "production/monitoring/service-dashboards",
      change("grafana-update", "Chart p99 latency for checkout, and retire the billing dashboard"),
    ),
    stack("production/monitoring/tenant-dashboards", change("size-1mb", "Give each tenant a dashboard")),
    stack("production/network/subnets", change("subnets", "Add a subnet in a third zone")),
    stack("production/network/resolvers", change("resolvers", "Run a resolver in the third zone"), after("subnets")),
    stack(
      "production/network/load-balancer",
      change("load-balancer", "Send traffic to the third zone"),
      after("resolvers"),
    ),
    stack("production/payments/app-secrets", change("secrets", "Rotate the payment API's credentials"), {
      spec: { storeReadablePlan: "json" },
    }),
    stack("production/payments/vault-mounts", change("vault-destroy", "Remove the legacy billing secrets")),
    stack("production/platform/backups", change("retention", "Keep backups for 30 days"), rarelyRetried, {
      lock: "7c1e5b0a-42d3-8f6e-b915-d04a6c3e27f8",
    }),
    stack("production/platform/cdn", change("cache", "Cache for an hour, and compress"), { source: "oci" }),
    stack("production/platform/log-retention", settled("retention"), {
      spec: { approvePlan: "auto", storeReadablePlan: undefined },
    }),
    stack("production/platform/workers", change("every-action", "Restructure the worker pools"), {
      spec: { writeOutputsToSecret: { name: "workers-outputs" } },
      outputs: ["replicas", "retired"],
    }),
    stack("production/regulated/archive", change("vault-destroy", "Remove the archive's old mounts")),
    stack("production/regulated/ledger", change("quota", "Raise the ledger's quota"), { labels: { tier: "critical" } }),
    stack("production/regulated/status-page", change("cache", "Cache the status page for an hour")),
    stack("production/tooling/ci-runners", change("runner-pool", "Grow the CI runner pool"), { source: "own" }),
    stack("production/tooling/image-registry", change("cleanup", "Clean up old images sooner"), { source: "shared" }),
    stack("production/web/edge-cache", change("cache", "Cache the shop's pages for an hour"), { spec: unguarded }),
    stack("production/web/feature-flags", flags),
    stack("production/web/upload-quota", change("quota", "Raise the quota for uploads"), { spec: unguarded }),

    stack("staging/access/members", members),
    stack("staging/access/vault-policies", settled("vault-policies")),
    stack("staging/monitoring/service-dashboards", change("grafana-create", "Add the service dashboards")),
    stack("staging/network/vpc", change("plan-error", "Take the VPC's range from a variable"), {
      spec: { ...rarelyRetried.spec, alwaysCleanupRunnerPod: false },
    }),
    stack("staging/platform/log-retention", late(change("retention", "Keep logs for 30 days")), {
      spec: { approvePlan: "auto" },
    }),
    stack("staging/web/feature-flags", flags),
    stack("staging/web/quotas", change("quota", "Raise the web team's quota"), {
      spec: { ...unguarded, storeReadablePlan: undefined },
    }),
    ...previewedStacks(plans),
    ...fleetStacks(plans),
    ...alikeStacks(plans),
    ...guardStacks(plans),
    ...monorepoStacks(plans),
  ].map(guarded);
}
