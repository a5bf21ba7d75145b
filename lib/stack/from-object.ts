import { z } from "zod";
import type { Mode, Phase, Stack } from "./stack";

// A field of an unexpected type reads as absent: one odd object must not take the list down.
const text = z.string().catch("");
const flag = z.boolean().catch(false);
const count = z.number().catch(0);
const part = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodCatch<z.ZodObject<Shape>> => {
  const schema = z.object(shape);
  return schema.catch(() => schema.parse({}));
};

const condition = z.object({ type: text, status: text, reason: text, message: text, lastTransitionTime: text });
const terraform = z.object({
  metadata: z.object({
    name: z.string(),
    namespace: z.string(),
    uid: text,
    generation: count,
    deletionTimestamp: text,
    labels: z.record(z.string(), z.string()).catch({}),
  }),
  spec: part({
    approvePlan: text,
    path: text,
    workspace: text,
    storeReadablePlan: z.enum(["none", "human", "json"]).catch("none"),
    suspend: flag,
    force: flag,
    planOnly: flag,
    destroy: flag,
    destroyResourcesOnDeletion: flag,
    cloud: z.object({}).nullable().catch(null),
    backendConfig: part({ disable: flag }),
    sourceRef: part({ kind: text, name: text, namespace: text }),
    dependsOn: z.array(z.object({ name: text, namespace: text })).catch([]),
  }),
  status: part({
    conditions: z.array(condition).catch([]),
    plan: part({ pending: text, lastApplied: text }),
    lock: part({ pending: text }),
    lastPlanAt: text,
    lastPlannedRevision: text,
    lastPlannedGeneration: count,
    lastAttemptedRevision: text,
    lastAppliedRevision: text,
  }),
});

type Terraform = z.output<typeof terraform>;
type Condition = z.output<typeof condition>;

const BLOCKED = ["DependencyNotReady", "DeletionBlockedByDependantsReason"];
const APPLY_ENDINGS = ["TerraformAppliedSucceed", "TFExecApplyFailed"];
const RETRIED: Phase[] = ["drifted", "failed", "locked"];

function conditionOf({ status }: Terraform, type: string): Condition | undefined {
  return status.conditions.find((entry) => entry.type === type);
}

/** The controller writes its conditions first and the rest of the status after. Between the two, an apply is not over. */
function isEndingApply(object: Terraform): boolean {
  const reason = conditionOf(object, "Ready")?.reason ?? "";
  const appliedAt = conditionOf(object, "Apply")?.lastTransitionTime ?? "";
  return object.status.plan.pending !== "" && APPLY_ENDINGS.includes(reason) && appliedAt >= object.status.lastPlanAt;
}

function modeOf({ spec }: Terraform): Mode {
  if (spec.approvePlan === "disable") return "drift-only";
  if (spec.force) return "forced";
  if (spec.planOnly) return "plan-only";
  return spec.approvePlan === "auto" ? "auto" : "manual";
}

function phaseOf(object: Terraform, mode: Mode): Phase {
  const { metadata, spec, status } = object;
  const ready = conditionOf(object, "Ready");
  if (metadata.deletionTimestamp) return "deleting";
  if (spec.suspend) return "suspended";
  if (isEndingApply(object)) return "applying";
  if (ready?.status === "False") {
    if (conditionOf(object, "StateLocked")?.status === "True") return "locked";
    if (ready.reason === "DriftDetected") return "drifted";
    return BLOCKED.includes(ready.reason) ? "blocked" : "failed";
  }
  if (status.plan.pending) {
    if (mode === "plan-only" || mode === "drift-only") return "plan-only";
    return mode === "manual" && spec.approvePlan !== status.plan.pending ? "awaiting-approval" : "applying";
  }
  if (ready?.status === "True") return "ready";
  return ready?.reason === "TerraformAppliedSucceed" ? "applying" : "planning";
}

/** `mask` takes secrets out of the controller's messages. Gives null for what is no Kubernetes object. */
export function toStack(cluster: string, raw: unknown, mask: (message: string) => string): Stack | null {
  const parsed = terraform.safeParse(raw);
  if (!parsed.success) return null;
  const object = parsed.data;
  const { metadata, spec, status } = object;
  const { namespace, name, uid, generation } = metadata;
  const ready = conditionOf(object, "Ready");
  const apply = conditionOf(object, "Apply");
  const mode = modeOf(object);
  const isApplying = apply?.status === "Unknown" || isEndingApply(object);
  return {
    cluster,
    namespace,
    name,
    uid,
    generation,
    phase: phaseOf(object, mode),
    reason: ready?.reason || null,
    message: mask(ready?.message ?? ""),
    mode,
    approvePlan: spec.approvePlan,
    path: spec.path || ".",
    workspace: spec.workspace || "default",
    source: spec.sourceRef.name ? { ...spec.sourceRef, namespace: spec.sourceRef.namespace || namespace } : null,
    dependsOn: spec.dependsOn.map((other) => ({ cluster, namespace: other.namespace || namespace, name: other.name })),
    readablePlan: spec.storeReadablePlan,
    hasPlanFile: spec.cloud === null && !spec.backendConfig.disable,
    destroy: spec.destroy,
    destroysOnDeletion: spec.destroyResourcesOnDeletion,
    isPreview: metadata.labels["infra.weave.works/branch-planner"] === "true",
    pendingPlan: status.plan.pending || null,
    planHasChanges: status.plan.pending !== "" || conditionOf(object, "Plan")?.status !== "False",
    plannedAt: status.lastPlanAt || null,
    plannedRevision: status.lastPlannedRevision || null,
    attemptedRevision: status.lastAttemptedRevision || null,
    plannedGeneration: status.lastPlannedGeneration || null,
    lastApplied: status.plan.lastApplied || null,
    appliedRevision: status.lastAppliedRevision || null,
    lastApply: apply && !isApplying ? { succeeded: apply.status === "True", at: apply.lastTransitionTime } : null,
    applyError: apply?.status === "False" ? mask(apply.message) : null,
    isApplying,
    lockId: status.lock.pending || null,
  };
}

/** A drifted or failed stack turns to Progressing on every retry. It keeps its phase until the retry has a result. */
export function steady(previous: Stack | undefined, next: Stack): Stack {
  const isRetry =
    previous !== undefined &&
    next.phase === "planning" &&
    RETRIED.includes(previous.phase) &&
    previous.uid === next.uid &&
    previous.generation === next.generation;
  return isRetry ? { ...next, phase: previous.phase, reason: previous.reason, message: previous.message } : next;
}
