import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { valuesOf } from "@/demo/flux/substitution";
import { filesUnder, type Files } from "@/demo/git";
import { findCondition } from "@/demo/kube/conditions";
import { isKind, keyOf, milliseconds } from "@/demo/kube/objects";
import type { PlannerContext } from "./branch-planner";
import { Report } from "./report";
import type { PlanResult, Runner, Variables } from "./runner";
import { RunnerPod } from "./runner-pod";
import { storePlan } from "./stored-plans";
import { appliesByItself, isApproved, planName, type Terraform, type TerraformStatus } from "./terraform";
import { callWebhooks, type WebhookNetwork } from "./webhook";

export interface TofuContext extends PlannerContext {
  runner: Runner;
  webhooks?: WebhookNetwork | undefined;
  /** How long a plan and an apply take, so that people can see them happen. */
  pace: { planMs: number; applyMs: number };
}

export interface Artifact {
  url: string;
  revision: string;
}

/** One pass of tofu-controller 0.16.5 over one stack, with the spec and the revision that it found at its start. */
export class Pass {
  private readonly report: Report;
  private readonly pod: RunnerPod;
  private saved: TerraformStatus;
  private code: Files = {};
  private variables: Variables = {};

  constructor(
    private readonly context: TofuContext,
    private readonly stack: Terraform,
    private readonly artifact: Artifact | undefined,
  ) {
    this.report = new Report(stack, artifact?.revision ?? "", context.now);
    this.pod = new RunnerPod(context.store, stack, context.now);
    this.saved = structuredClone(this.report.status);
  }

  /** Gives the time until the next pass, unless the spec or the revision changes first. */
  async run(): Promise<number> {
    const { stack, artifact, report } = this;
    const { spec } = stack;
    if (spec.suspend) return Infinity;
    const retry = milliseconds(spec.retryInterval, 15_000);
    report.started();
    if (stack.metadata.deletionTimestamp) return (await this.finalize()) ? Infinity : retry;

    const obstacle = artifact && (await this.unreadyDependency(artifact.revision));
    if (!artifact || obstacle) {
      if (obstacle) report.notReady("DependencyNotReady", obstacle);
      else report.sourceMissing("Source is not ready, artifact not found");
      if (obstacle)
        await this.pod.event(
          "Normal",
          "DependencyNotReady",
          `Dependencies do not meet ready condition, retrying in ${retry / 1000}s`,
        );
      await this.save();
      return retry;
    }

    if (report.ready?.status !== "Unknown") report.progressing("Reconciliation in progress");
    if (this.isOutdated(artifact.revision) && !isApproved(spec, report.pending)) report.dropPending();
    await this.save();
    if (this.waits() && !isApproved(spec, report.pending)) return Infinity;

    report.progressing("Initializing");
    await this.save();
    await this.pod.start();
    const succeeded = (await this.download(artifact)) && (await this.work(artifact.revision));
    report.finished(succeeded);
    await this.save();
    await this.pod.finish();
    if (!succeeded) return retry;
    return this.waits() ? Infinity : milliseconds(spec.interval, 3_600_000);
  }

  private async download({ url, revision }: Artifact): Promise<boolean> {
    try {
      this.code = filesUnder(await this.context.origins.files(url, revision), this.stack.spec.path ?? "");
      this.variables = await this.readVariables();
      return true;
    } catch (error) {
      this.report.notReady("ArtifactFailed", (error as Error).message);
      return false;
    }
  }

  /** Nothing watches the objects of `varsFrom`, so a change there is first seen by a check for drift. */
  private async readVariables(): Promise<Variables> {
    const { metadata, spec } = this.stack;
    const variables: Variables = Object.fromEntries((spec.vars ?? []).map(({ name, value }) => [name, value]));
    for (const { kind, name } of spec.varsFrom ?? []) {
      const source = isKind(kind) && (await this.context.store.get(kind, metadata.namespace, name));
      if (source) Object.assign(variables, valuesOf(source));
    }
    return variables;
  }

  /** A deletion waits for the stack's dependents and for its source, and destroys with no approval. True once it has gone. */
  private async finalize(): Promise<boolean> {
    const { stack, artifact, report } = this;
    const { store } = this.context;
    const { namespace, name } = stack.metadata;
    const dependents = ((await store.list("Terraform")) as Terraform[])
      .filter(({ metadata, spec }) =>
        spec.dependsOn?.some((one) => one.name === name && (one.namespace ?? metadata.namespace) === namespace),
      )
      .map(({ metadata }) => metadata.name);
    if (dependents.length > 0) {
      const message = `Deletion in progress, but blocked. Please delete ${dependents.join(", ")} to resume ...`;
      report.notReady("DeletionBlockedByDependants", message);
    } else if (!artifact) report.sourceMissing("Source is not ready, artifact not found");
    else if (!stack.spec.destroyResourcesOnDeletion || (await this.destroy(artifact))) {
      await store.delete("Terraform", namespace, name);
      return true;
    }
    await this.save();
    return false;
  }

  private async destroy(artifact: Artifact): Promise<boolean> {
    if (!(await this.download(artifact)) || !(await this.plan(artifact.revision))) return false;
    return !this.report.pending || this.apply();
  }

  private async work(revision: string): Promise<boolean> {
    const { report } = this;
    const { spec } = this.stack;
    await this.forceUnlock();
    if (this.onlyChecksDrift(revision)) {
      const result = await this.runPlan("DriftDetectionFailed");
      if ("error" in result) return false;
      if (!result.changes) {
        report.noDrift();
        return true;
      }
      report.drifted(result.plan.text ?? "");
      await this.pod.event("Warning", "DriftDetected", `Drift detected.\n${result.plan.text ?? ""}`);
      if (!appliesByItself(spec)) return false;
      await this.save();
    }

    if ((spec.force || !report.pending) && !(await this.plan(revision))) return false;
    if (!report.pending || !isApproved(spec, report.pending)) return this.writeOutputs();

    // What gets applied is a fresh plan at the source's present revision, and only if it has the approved name.
    if (!appliesByItself(spec)) {
      if (!(await this.plan(revision))) return false;
      if (report.pending !== spec.approvePlan) return true;
    }
    return (await this.apply()) && this.writeOutputs();
  }

  private writeOutputs(): true {
    const names = this.context.runner.outputs?.(this.stack) ?? [];
    if (names.length > 0) this.report.outputs(names);
    return true;
  }

  private async plan(revision: string): Promise<boolean> {
    this.report.progressing("Terraform Planning");
    await this.save();
    const result = await this.runPlan("TFExecPlanFailed");
    if ("error" in result) return false;

    const failure = await callWebhooks(this.stack, result.plan.json, this.context.webhooks);
    if (failure) {
      this.report.webhookFailed(failure);
      return false;
    }

    const form = this.stack.spec.storeReadablePlan;
    if (form === "human" || form === "json") {
      const plan = form === "json" ? result.plan.json : result.plan.text;
      if (plan === undefined) {
        this.report.notReady("TFExecPlanFailed", `The stand-in has no recording of this plan as '${form}'.`);
        return false;
      }
      await storePlan(this.context.store, this.stack, planName(revision), form, plan);
    }
    this.pod.say("save the plan");
    if (result.changes) await this.pod.event("Normal", "TerraformPlanSucceed", "Planned.");
    this.report.planned(result.changes);
    await this.save();
    return true;
  }

  private async runPlan(failureReason: string): Promise<PlanResult> {
    this.pod.say("creating a plan");
    await sleep(this.context.pace.planMs);
    const result = await this.context.runner.plan(this.stack, this.code, this.variables);
    if ("error" in result) {
      if (result.lock) this.report.locked(result.lock);
      this.report.notReady(failureReason, runnerError("Plan", result));
      this.pod.say("error creating the plan", result.error);
      await this.pod.event("Warning", failureReason, runnerError("Plan", result));
    }
    return result;
  }

  private async apply(): Promise<boolean> {
    this.report.applying();
    await this.save();
    this.pod.say("running apply");
    await sleep(this.context.pace.applyMs);
    const { error } = await this.context.runner.apply(this.stack, this.code, this.variables);
    if (error !== undefined) {
      this.report.applyFailed(runnerError("Apply", { error }));
      this.pod.say("unable to apply plan", error);
      await this.pod.event("Warning", "TFExecApplyFailed", runnerError("Apply", { error }));
      return false;
    }
    this.pod.print("\nApply complete!\n");
    await this.pod.event("Normal", "TerraformAppliedSucceed", "Applied successfully");
    this.report.applied();
    await this.save();
    return true;
  }

  private async forceUnlock(): Promise<void> {
    const { forceUnlock, lockIdentifier } = this.stack.spec.tfstate ?? {};
    const held = this.report.status.lock?.pending;
    if (!held || !(forceUnlock === "auto" || (forceUnlock === "yes" && lockIdentifier === held))) return;
    await this.context.runner.unlock(this.stack);
    this.report.unlocked(held);
    await this.save();
  }

  private waits(): boolean {
    return this.report.pending !== undefined && !appliesByItself(this.stack.spec);
  }

  private isOutdated(revision: string): boolean {
    const { lastAttemptedRevision, lastPlannedGeneration } = this.report.status;
    return revision !== lastAttemptedRevision || this.stack.metadata.generation !== lastPlannedGeneration;
  }

  private onlyChecksDrift(revision: string): boolean {
    const { spec, metadata } = this.stack;
    const { status, pending } = this.report;
    if (spec.approvePlan === "disable") return true;
    if (spec.disableDriftDetection || spec.destroy || pending) return false;
    const isSameRevision = status.lastAttemptedRevision === revision && status.lastPlannedRevision === revision;
    return isSameRevision && metadata.generation === status.observedGeneration;
  }

  private async unreadyDependency(revision: string): Promise<string | undefined> {
    const { spec, metadata } = this.stack;
    for (const { name, namespace = metadata.namespace } of spec.dependsOn ?? []) {
      const key = keyOf({ namespace, name });
      const dependency = (await this.context.store.get("Terraform", namespace, name)) as Terraform | undefined;
      if (!dependency)
        return `unable to get '${key}' dependency: Terraform.infra.contrib.fluxcd.io "${name}" not found`;

      const { status = {} } = dependency;
      const isReady = findCondition(status.conditions, "Ready")?.status === "True";
      if (!isReady || dependency.metadata.generation !== status.observedGeneration) {
        return `dependency '${key}' is not ready`;
      }
      const fields = ["kind", "name", "namespace"] as const;
      const sharesSource = fields.every((field) => dependency.spec.sourceRef[field] === spec.sourceRef[field]);
      if (sharesSource && revision !== status.lastAppliedRevision && revision !== status.lastPlannedRevision) {
        return `dependency '${key}' is not updated yet`;
      }
    }
    return undefined;
  }

  /** The real controller writes the conditions first and the other fields after, and a watcher sees both steps. */
  private async save(): Promise<void> {
    const status = structuredClone(this.report.status);
    for (const next of [{ ...this.saved, conditions: status.conditions }, status]) {
      if (!isDeepStrictEqual(next, this.saved)) await this.patch(next);
      this.saved = next;
    }
  }

  /** Only what the pass has changed is written, and it goes on from memory whatever others have written. */
  private async patch(next: TerraformStatus): Promise<void> {
    const { store } = this.context;
    const { namespace, name } = this.stack.metadata;
    const keys = Object.keys({ ...this.saved, ...next }) as (keyof TerraformStatus)[];
    const changed = keys.filter((key) => !isDeepStrictEqual(next[key], this.saved[key]));
    const live = (await store.get("Terraform", namespace, name)) as Terraform | undefined;
    const status = { ...(live?.status ?? next), ...Object.fromEntries(changed.map((key) => [key, next[key]])) };
    await store.putStatus({ ...this.stack, status });
  }
}

function runnerError(step: string, { error, lock }: { error: string; lock?: string }): string {
  return `error running ${step}: rpc error: code = Internal desc = ${lock ? "" : "exit status 1\n"}${error}`;
}
