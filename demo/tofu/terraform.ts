import type { SourceRef } from "@/demo/flux/sources";
import type { Condition } from "@/demo/kube/conditions";
import type { KubeObject } from "@/demo/kube/objects";
import type { Webhook } from "./webhook";

export interface TerraformSpec {
  sourceRef: SourceRef;
  path?: string;
  interval?: string;
  retryInterval?: string;
  approvePlan?: string;
  storeReadablePlan?: "none" | "human" | "json";
  workspace?: string;
  webhooks?: Webhook[];
  suspend?: boolean;
  alwaysCleanupRunnerPod?: boolean;
  branchPlanner?: { enablePathScope?: boolean };
  force?: boolean;
  planOnly?: boolean;
  destroy?: boolean;
  destroyResourcesOnDeletion?: boolean;
  disableDriftDetection?: boolean;
  dependsOn?: { name: string; namespace?: string }[];
  vars?: { name: string; value?: unknown }[];
  varsFrom?: { kind: string; name: string }[];
  writeOutputsToSecret?: { name: string };
  enableInventory?: boolean;
  breakTheGlass?: boolean;
  tfstate?: { forceUnlock?: "yes" | "no" | "auto"; lockIdentifier?: string };
}

export interface TerraformStatus {
  conditions?: Condition[];
  observedGeneration?: number;
  plan?: { pending?: string; lastApplied?: string; isDestroyPlan?: boolean; isDriftDetectionPlan?: boolean };
  lock?: { pending?: string; lastApplied?: string };
  lastAppliedRevision?: string;
  lastAttemptedRevision?: string;
  lastPlannedRevision?: string;
  lastPlannedGeneration?: number;
  lastPlanAt?: string;
  lastDriftDetectedAt?: string;
  lastAppliedByDriftDetectionAt?: string;
  lastSuccessfulReconcileAt?: string;
  availableOutputs?: string[];
  reconciliationFailures?: number;
}

export interface Terraform extends KubeObject {
  spec: TerraformSpec;
  status?: TerraformStatus;
}

/** The name comes from the revision alone, which is the root of all three hazards. */
export function planName(revision: string): string {
  const named = /^([^@]*)@[^@:]*:([^@]*)$/.exec(revision);
  return named ? `plan-${named[1]}-${named[2]?.slice(0, 10)}` : `plan-${revision.slice(0, 10)}`;
}

export function appliesByItself({ force, approvePlan }: TerraformSpec): boolean {
  return force === true || approvePlan === "auto";
}

export function isApproved({ force, planOnly, approvePlan }: TerraformSpec, pending?: string): boolean {
  if (force) return true;
  if (planOnly || !approvePlan || !pending) return false;
  return approvePlan === "auto" || pending.startsWith(approvePlan);
}
