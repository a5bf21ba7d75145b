import { toStack } from "../from-object";

export const PLAN = "plan-main-b8e362c206";
export const REVISION = "main@sha1:b8e362c206e3d0cbb7ed22ced771a0056455a2fb";
export const PLANNED_AT = "2026-01-01T10:00:00Z";

export const condition = (type, status, reason, message = "", lastTransitionTime = PLANNED_AT) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime,
});

export const pendingStatus = {
  conditions: [
    condition("Ready", "Unknown", "TerraformPlannedWithChanges"),
    condition("Plan", "True", "TerraformPlannedWithChanges"),
  ],
  plan: { pending: PLAN },
  lastPlanAt: PLANNED_AT,
  lastPlannedRevision: REVISION,
  lastPlannedGeneration: 1,
};

export function appliedStatus(at = "2026-01-01T10:00:05Z") {
  return {
    ...pendingStatus,
    conditions: [
      condition("Ready", "True", "TerraformAppliedSucceed", "", at),
      condition("Plan", "True", "TerraformPlannedWithChanges"),
      condition("Apply", "True", "TerraformAppliedSucceed", "", at),
    ],
    plan: { lastApplied: PLAN },
    lastAppliedRevision: REVISION,
  };
}

export function terraform(name, spec = {}, namespace = "infra", version = "v1alpha2") {
  return {
    apiVersion: `infra.contrib.fluxcd.io/${version}`,
    kind: "Terraform",
    metadata: { name, namespace },
    spec: { interval: "1m", storeReadablePlan: "human", sourceRef: { kind: "GitRepository", name: "code" }, ...spec },
  };
}

export function stack({ spec = {}, status = pendingStatus as object, metadata = {} } = {}) {
  const object = terraform("app", spec);
  const raw = { ...object, metadata: { ...object.metadata, uid: "uid-1", generation: 1, ...metadata }, status };
  return toStack("prod", raw, (message) => message.replaceAll("CANARY", "masked"))!;
}
