import { findCondition, withCondition, withoutCondition, type Condition } from "@/demo/kube/conditions";
import { timestamp, type Clock } from "@/demo/kube/objects";
import { appliesByItself, planName, type Terraform, type TerraformStatus } from "./terraform";
import type { WebhookFailure } from "./webhook";

const messageLimit = 20_000;

/** A stack's status while one pass changes it: a method for each thing that the controller reports. */
export class Report {
  readonly status: TerraformStatus;

  constructor(
    private readonly stack: Terraform,
    private readonly revision: string,
    private readonly now: Clock,
  ) {
    this.status = { observedGeneration: -1, ...structuredClone(stack.status) };
  }

  get pending(): string | undefined {
    return this.status.plan?.pending;
  }

  get ready(): Condition | undefined {
    return findCondition(this.status.conditions, "Ready");
  }

  started(): void {
    this.mark("Reconciling", "True", "Progressing", "Fulfilling prerequisites");
  }

  progressing(message: string): void {
    this.mark("Ready", "Unknown", "Progressing", message);
  }

  sourceMissing(message: string): void {
    this.mark("Ready", "False", "ArtifactFailed", message);
    this.remove("Reconciling");
  }

  notReady(reason: string, message: string): void {
    this.conclude("False", reason, message);
  }

  dropPending(): void {
    delete this.status.plan?.pending;
  }

  planned(hasChanges: boolean): void {
    const { status, revision } = this;
    const { spec, metadata } = this.stack;
    const lastApply = findCondition(status.conditions, "Apply");
    const followsDrift =
      lastApply?.status === "True" && (status.lastDriftDetectedAt ?? "") > lastApply.lastTransitionTime;

    status.plan = { lastApplied: status.plan?.lastApplied, isDestroyPlan: spec.destroy || undefined };
    status.lastPlannedRevision = revision;
    status.lastPlannedGeneration = metadata.generation;
    status.lastPlanAt = this.time();
    this.lockGone();
    if (!hasChanges) {
      this.mark("Plan", "False", "TerraformPlannedNoChanges", "Plan no changes");
      return this.conclude("True", "TerraformPlannedNoChanges", `Plan no changes: ${revision}`);
    }

    status.plan = { ...status.plan, pending: planName(revision), isDriftDetectionPlan: followsDrift || undefined };
    const manual = appliesByItself(spec) ? "" : `: set approvePlan: "${this.pending}" to approve this plan.`;
    const hint = spec.planOnly ? ": This object is in the plan only mode." : manual;
    this.mark("Plan", "True", "TerraformPlannedWithChanges", "Plan generated");
    this.conclude("Unknown", "TerraformPlannedWithChanges", `Plan generated${hint}`);
  }

  nothingToDestroy(): void {
    this.planned(false);
    this.conclude("True", "TerraformPlannedNoChanges", `No objects need to be destroyed: ${this.revision}`);
  }

  webhookFailed({ message, isRefusal }: WebhookFailure): void {
    if (isRefusal) {
      this.mark("Plan", "False", "PostPlanningWebhookFailed", message);
      this.status.lastPlannedRevision = this.revision;
      this.dropPending();
    }
    this.notReady("PostPlanningWebhookFailed", message);
  }

  applying(): void {
    this.progressing("Applying");
    this.mark("Apply", "Unknown", "Progressing", "Apply started");
  }

  applied(): void {
    const { status, revision } = this;
    const { pending, isDestroyPlan, isDriftDetectionPlan } = status.plan ?? {};
    const message = isDestroyPlan ? "Destroy applied successfully" : "Applied successfully";
    if (isDriftDetectionPlan) status.lastAppliedByDriftDetectionAt = this.time();
    status.plan = { lastApplied: pending, isDestroyPlan };
    status.lastAppliedRevision = revision;
    this.mark("Apply", "True", "TerraformAppliedSucceed", message);
    this.conclude("Unknown", "TerraformAppliedSucceed", `${message}: ${revision}`);
  }

  applyFailed(message: string): void {
    this.mark("Apply", "False", "TerraformAppliedFail", message);
    this.notReady("TFExecApplyFailed", message);
    this.dropPending();
  }

  /** Writing them makes the stack Ready, even while a plan is pending. */
  outputs(names: string[]): void {
    this.status.availableOutputs = names.toSorted();
    this.mark("Output", "True", "TerraformOutputsAvailable", "Outputs available");
    if (!this.stack.spec.writeOutputsToSecret) return;
    const message = this.stack.spec.destroy ? "No Outputs written" : "Outputs written";
    this.mark("Output", "True", "TerraformOutputsWritten", message);
    this.conclude("True", "TerraformOutputsWritten", `${message}: ${this.revision}`);
  }

  drifted(plan: string): void {
    this.status.lastDriftDetectedAt = this.time();
    this.lockGone();
    this.notReady("DriftDetected", plan);
  }

  noDrift(): void {
    this.lockGone();
    this.conclude("True", "NoDrift", `No drift: ${this.revision}`);
  }

  locked(id: string): void {
    this.mark("StateLocked", "True", "LockHeld", `Terraform Locked with Lock Identifier: ${id}`);
    this.status.lock = { pending: id, lastApplied: this.status.lock?.pending ?? this.status.lock?.lastApplied };
  }

  unlocked(id: string): void {
    this.mark("StateLocked", "False", "ForceUnlock", `Terraform Force Unlock with Lock Identifier: ${id}`);
    this.status.lock = { lastApplied: id };
  }

  finished(succeeded: boolean): void {
    const { status, ready } = this;
    status.reconciliationFailures = succeeded ? undefined : (status.reconciliationFailures ?? 0) + 1;
    if (!succeeded) return;
    status.lastSuccessfulReconcileAt = this.time();
    if (ready?.reason === "TerraformAppliedSucceed") this.conclude("True", ready.reason, ready.message);
  }

  private conclude(ready: Condition["status"], reason: string, message: string): void {
    if (ready !== "Unknown") this.remove("Reconciling");
    this.mark("Ready", ready, reason, message);
    this.status.observedGeneration = this.stack.metadata.generation;
    this.status.lastAttemptedRevision = this.revision;
  }

  private lockGone(): void {
    this.remove("StateLocked");
    this.status.lock &&= {};
  }

  private mark(type: string, status: Condition["status"], reason: string, text: string): void {
    const characters = [...text];
    const message = characters.length > messageLimit ? `${characters.slice(0, messageLimit).join("")}...` : text;
    const observedGeneration = this.stack.metadata.generation;
    const condition = { type, status, reason, message, observedGeneration, lastTransitionTime: this.time() };
    this.status.conditions = withCondition(this.status.conditions, condition);
  }

  private remove(type: string): void {
    this.status.conditions = withoutCondition(this.status.conditions, type);
  }

  private time(): string {
    return timestamp(this.now());
  }
}
