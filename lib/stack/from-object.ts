import { z } from "zod";
import { sha256 } from "@/lib/sha256";
import { mappingAt } from "@/lib/syntax/data";
import { destinationHashOf } from "./destination";
import { secondsOf } from "./duration";
import { UNDER_SPENT_NAME } from "./guarding";
import { inputsOf } from "./inputs";
import { previewHashOf } from "./preview-hash";
import {
  APPROVALS_ANNOTATION,
  type Mode,
  type Phase,
  type PreviewOf,
  SEAL_ANNOTATION,
  type Stack,
  type Webhook,
} from "./stack";
import { planNameOf } from "./status-plan";

// A field of an unexpected type reads as absent: one odd object must not take the list down.
// Most fields are absent, and `catch` alone would word an error for each.
const or = <T>(schema: z.ZodType<T>, absent: () => T): z.ZodType<T> =>
  z.catch<z.ZodType<T>>(schema.default(absent as () => z.core.util.NoUndefined<T>), absent);
const text = or(z.string(), () => "");
const flag = or(z.boolean(), () => false);
const count = or(z.number(), () => 0);
const part = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> => {
  const schema = z.object(shape);
  return or(schema, () => schema.parse({}));
};
const list = <T>(item: z.ZodType<T>): z.ZodType<T[]> => or(z.array(item), () => []);
const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | null> => or(schema.nullable(), () => null);

const BREAK_GLASS_ANNOTATION = "break-the-glass.tf-controller/requestedAt";
const EXPECTED_FAILURES = 3;
const MESSAGE_LIMIT = 20_000;
const DEFAULT_RETRY_SECONDS = 15;
const DEFAULT_MAX_RETRY_SECONDS = 24 * 3600;

const named = part({ name: text });
const reference = part({ kind: text, name: text });
const variable = part({ name: text, value: z.unknown().optional(), valueFrom: part({ secretKeyRef: named }) });
const condition = z.object({ type: text, status: text, reason: text, message: text, lastTransitionTime: text });
const terraform = z.object({
  metadata: z.object({
    name: z.string(),
    namespace: z.string(),
    uid: text,
    generation: count,
    deletionTimestamp: text,
    labels: z.record(z.string(), z.string()).catch({}),
    annotations: part({ [SEAL_ANNOTATION]: text, [APPROVALS_ANNOTATION]: text, [BREAK_GLASS_ANNOTATION]: text }),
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
    cloud: optional(z.object({})),
    backendConfig: part({ disable: flag }),
    sourceRef: part({ kind: text, name: text, namespace: text }),
    dependsOn: z.array(z.object({ name: text, namespace: text })).catch([]),
    webhooks: list(
      part({ stage: text, url: text, enabled: z.boolean().catch(true), payloadType: text, testExpression: text }),
    ),
    interval: text,
    retryInterval: text,
    retryStrategy: text,
    maxRetryInterval: text,
    remediation: optional(z.object({ retries: count })),
    disableDriftDetection: flag,
    breakTheGlass: flag,
    branchPlanner: optional(z.object({ enablePathScope: flag })),
    writeOutputsToSecret: part({ name: text, outputs: list(text) }),
    readInputsFromSecrets: list(part({ name: text, as: text })),
    tfVarsFiles: list(text),
    values: z.unknown().optional(),
    vars: list(variable),
    varsFrom: list(part({ kind: text, name: text, varsKeys: list(text) })),
    backendConfigsFrom: list(reference),
    fileMappings: list(part({ secretRef: named, path: text })),
    runnerPodTemplate: part({ spec: part({ env: list(variable), envFrom: list(part({ secretRef: named })) }) }),
  }),
  status: part({
    conditions: z.array(condition).catch([]),
    plan: part({ pending: text, lastApplied: text }),
    lock: part({ pending: text }),
    lastPlanAt: text,
    lastPlannedRevision: text,
    lastPlannedGeneration: count,
    lastDriftDetectedAt: text,
    lastSuccessfulReconcileAt: text,
    reconciliationFailures: count,
    availableOutputs: list(text),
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

const usesApprovalsBranch = ({ metadata }: Terraform): boolean =>
  metadata.annotations[APPROVALS_ANNOTATION] === "branch";

/**
 * Where commits come faster than a plan ends, the controller drops each plan as soon as it has made it. On the approvals
 * branch an approval follows the commits, so the last plan still waits until the next one is made.
 */
function droppedPlanOf(object: Terraform): string | null {
  const { metadata, status } = object;
  const [plan, apply] = [conditionOf(object, "Plan"), conditionOf(object, "Apply")];
  // The controller writes a new plan's condition before its time.
  const isUnspent =
    plan?.status === "True" &&
    plan.lastTransitionTime <= status.lastPlanAt &&
    (apply?.lastTransitionTime ?? "") < status.lastPlanAt;
  const isOfThisSpec = status.lastPlannedGeneration === metadata.generation;
  const isLast = status.lastPlannedRevision !== "" && status.lastPlannedRevision === status.lastAttemptedRevision;
  return isUnspent && isOfThisSpec && isLast ? planNameOf(status.lastPlannedRevision) : null;
}

/**
 * On the approvals branch two plans fail with nothing wrong: one from before Flux has first replaced the variables, and
 * one under a spent name. The next spec ends both. If that doesn't come, the failure shows.
 */
function awaitsNextValue(object: Terraform, { reason, message }: Condition): boolean {
  const isExpected = message.endsWith("unexpected result: $true") || message.includes(UNDER_SPENT_NAME);
  const isRecent = object.status.reconciliationFailures <= EXPECTED_FAILURES;
  return usesApprovalsBranch(object) && reason === "PostPlanningWebhookFailed" && isExpected && isRecent;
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
  // There `approvePlan` can have moved on to the plan's next name.
  if (usesApprovalsBranch(object) && ready?.status === "Unknown" && ready.message === "Applying") return "applying";
  if (ready?.status === "False") {
    if (conditionOf(object, "StateLocked")?.status === "True") return "locked";
    if (ready.reason === "ReplanRequested" || awaitsNextValue(object, ready)) return "planning";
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

/** The controller counts characters, and adds three dots. */
function isCut(message: string): boolean {
  return message.length > MESSAGE_LIMIT && message.endsWith("...") && [...message].length === MESSAGE_LIMIT + 3;
}

function bareUrl(url: string): string {
  if (!URL.canParse(url)) return "";
  const { protocol, host, pathname } = new URL(url);
  return host === "" ? "" : `${protocol}//${host}${pathname}`;
}

function webhooksOf({ spec }: Terraform, mask: (message: string) => string): Webhook[] {
  return spec.webhooks
    .filter(({ stage }) => stage === "post-planning")
    .map(({ url, enabled, payloadType, testExpression }) => ({
      url: mask(bareUrl(url)),
      enabled,
      payloadType: payloadType || "SpecAndPlan",
      testExpression: mask(testExpression),
    }));
}

function secretsReadBy({ spec }: Terraform): string[] {
  const { env, envFrom } = spec.runnerPodTemplate.spec;
  const secrets = [
    ...spec.readInputsFromSecrets,
    ...[...spec.varsFrom, ...spec.backendConfigsFrom].filter(({ kind }) => kind === "Secret"),
    ...[...spec.vars, ...env].map(({ valueFrom }) => valueFrom.secretKeyRef),
    ...[...spec.fileMappings, ...envFrom].map(({ secretRef }) => secretRef),
  ];
  return [...new Set(secrets.flatMap(({ name }) => name || []))];
}

function previewOf(cluster: string, { metadata: { labels, namespace, name: own } }: Terraform): PreviewOf | null {
  const id = labels["infra.weave.works/pr-id"] ?? "";
  const name = labels["infra.weave.works/primary-resource"];
  return name && own === `${name}-pr-${id}` && /^\d{1,15}$/.test(id)
    ? { pullRequest: Number(id), primary: { cluster, namespace, name } }
    : null;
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
  const isPreview = mode === "plan-only" && metadata.labels["infra.weave.works/branch-planner"] === "true";
  const [phase, isOnBranch] = [phaseOf(object, mode), usesApprovalsBranch(object)];
  const dropped =
    isOnBranch && mode === "manual" && phase === "planning" && !status.plan.pending ? droppedPlanOf(object) : null;
  const written = spec.writeOutputsToSecret.outputs;
  return {
    cluster,
    namespace,
    name,
    uid,
    generation,
    labels: metadata.labels,
    phase: dropped ? "awaiting-approval" : phase,
    isReady: ready?.status === "True",
    reason: ready?.reason || null,
    message: mask(ready?.message ?? ""),
    stateAt: ready?.lastTransitionTime || null,
    isMessageCut: isCut(ready?.message ?? ""),
    isWorking: ready?.reason === "Progressing" || isApplying,
    hasGivenUp: conditionOf(object, "Stalled")?.status === "True",
    succeededAt: status.lastSuccessfulReconcileAt || null,
    mode,
    approvePlan: spec.approvePlan,
    usesApprovalsBranch: isOnBranch,
    specHash: isOnBranch ? sha256(JSON.stringify({ ...mappingAt(raw, "spec"), approvePlan: null })) : null,
    destinationHash: destinationHashOf(mappingAt(raw, "spec")),
    path: spec.path || ".",
    inputs: inputsOf(spec),
    workspace: spec.workspace || "default",
    source: spec.sourceRef.name ? { ...spec.sourceRef, namespace: spec.sourceRef.namespace || namespace } : null,
    dependsOn: spec.dependsOn.map((other) => ({ cluster, namespace: other.namespace || namespace, name: other.name })),
    readablePlan: spec.storeReadablePlan,
    hasPlanFile: spec.cloud === null && !spec.backendConfig.disable,
    destroy: spec.destroy,
    destroysOnDeletion: spec.destroyResourcesOnDeletion,
    isPreview,
    previewOf: isPreview ? previewOf(cluster, object) : null,
    previewHash: previewHashOf(name, mappingAt(raw, "spec")),
    previewScope:
      spec.branchPlanner && (spec.branchPlanner.enablePathScope && /[^./]/.test(spec.path) ? "path" : "all"),
    webhooks: webhooksOf(object, mask),
    seal: metadata.annotations[SEAL_ANNOTATION] || null,
    intervalSeconds: secondsOf(spec.interval),
    retrySeconds: secondsOf(spec.retryInterval) ?? DEFAULT_RETRY_SECONDS,
    backsOff: spec.retryStrategy === "ExponentialBackoff",
    maxRetrySeconds: secondsOf(spec.maxRetryInterval) ?? DEFAULT_MAX_RETRY_SECONDS,
    maxRetries: spec.remediation && spec.remediation.retries >= 0 ? spec.remediation.retries : null,
    failures: status.reconciliationFailures,
    detectsDrift: !spec.disableDriftDetection && !spec.destroy,
    lastDriftDetectedAt: status.lastDriftDetectedAt || null,
    outputsSecret: spec.writeOutputsToSecret.name || null,
    outputs: status.availableOutputs,
    // An entry may rename its output, as `name:key`.
    writtenOutputs: written.length > 0 ? written.map((entry) => entry.split(":")[0] ?? entry) : null,
    readsSecrets: secretsReadBy(object),
    breaksGlass: spec.breakTheGlass || metadata.annotations[BREAK_GLASS_ANNOTATION] !== "",
    pendingPlan: status.plan.pending || dropped,
    isPlanningAgain: dropped !== null,
    planHasChanges: status.plan.pending !== "" || conditionOf(object, "Plan")?.status !== "False",
    plannedAt: status.lastPlanAt || null,
    plannedRevision: status.lastPlannedRevision || null,
    unchangedRevision:
      (conditionOf(object, "Plan")?.reason === "TerraformPlannedNoChanges" && status.lastPlannedRevision) || null,
    attemptedRevision: status.lastAttemptedRevision || null,
    plannedGeneration: status.lastPlannedGeneration || null,
    lastApplied: status.plan.lastApplied || null,
    appliedRevision: status.lastAppliedRevision || null,
    lastApply: apply && !isApplying ? { succeeded: apply.status === "True", at: apply.lastTransitionTime } : null,
    applyError: apply?.status === "False" ? mask(apply.message) : null,
    isApplyErrorCut: apply?.status === "False" && isCut(apply.message),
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
  if (!isRetry) return next;
  const { phase, reason, message, stateAt, isMessageCut } = previous;
  return { ...next, phase, reason, message, stateAt, isMessageCut };
}
