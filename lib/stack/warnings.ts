import type { z } from "zod";
import type { Problem } from "@/lib/outcome";
import { isIdle } from "./guarding";
import type { Stack } from "./stack";
import type * as schema from "./schema";

type StackWarning = z.output<typeof schema.warning>;

export const DESTROYS_ON_DELETION: StackWarning = {
  kind: "destroys-on-deletion",
  title: "Destroys when deleted",
  detail:
    "Deleting or renaming this stack destroys its resources, with no plan to approve, and the guard lets that through. To review it first, remove spec.destroyResourcesOnDeletion and use spec.destroy.",
};

/** An approval is still in the spec, and no apply is under way for it. */
export function isArmed(stack: Stack): boolean {
  const { mode, approvePlan, phase } = stack;
  return mode === "manual" && approvePlan.startsWith("plan-") && !isIdle(approvePlan) && phase !== "applying";
}

/** `heldAt` is the commit or digest at which the stack's source is pinned. `isProtected`: the guard has the last word. */
export function warningsOf(stack: Stack, heldAt: string | null, isProtected: boolean): StackWarning[] {
  const warnings: StackWarning[] = [];
  const warn = (kind: StackWarning["kind"], title: string, detail: string): number =>
    warnings.push({ kind, title, detail });

  if (isArmed(stack) && !isProtected) {
    const detail = `approvePlan is still ${stack.approvePlan}. Any later plan at that revision would be applied unseen.`;
    warn("armed", "An approval is still armed", detail);
  }
  if (heldAt !== null) {
    warn("held", "Its source is held", `It stays at ${heldAt.slice(0, 19)}, so newer code is not planned.`);
  }
  if (stack.mode === "forced" && isProtected && stack.approvePlan !== "auto") {
    warn(
      "forced",
      "Set to apply by force",
      "The guard stops every plan that spec.force would apply. Remove it, and the next plan waits for approval.",
    );
  } else if (stack.mode === "forced") {
    warn("forced", "Applies by force", "spec.force applies every plan, whatever approvePlan says.");
  }
  if (stack.destroy) warn("destroy", "Set to destroy", "spec.destroy makes every plan destroy all that it manages.");
  if (stack.destroysOnDeletion) warnings.push(DESTROYS_ON_DELETION);
  return warnings;
}

/** What resuming a stack would apply, if anything. `isApproved`: an approval of ours is in progress. */
export function appliedOnResume(stack: Stack, isApproved: boolean, isProtected: boolean): string | null {
  const { mode, approvePlan, pendingPlan } = stack;
  if (approvePlan === "auto" ? mode !== "plan-only" : mode === "forced" && !isProtected) {
    return "Resuming applies whatever the stack plans, with no approval.";
  }
  if (mode !== "manual") return null;
  if (isApproved) {
    return `Resuming applies the approved plan${pendingPlan ? ` ${pendingPlan}` : ""}. To prevent that, withdraw its approval first.`;
  }
  if (!isArmed(stack) || isProtected) return null;
  const what = pendingPlan?.startsWith(approvePlan) ? pendingPlan : "any plan at that revision";
  return `Resuming applies ${what}, since approvePlan is still ${approvePlan}. To prevent that, clear it in Git first.`;
}

/** Why this stack's plans can't be read, as far as its spec tells. */
export function whyUnreadable(stack: Stack, readsSecrets: boolean, isGuarded = false): Problem | null {
  // The guard gets each plan, whatever the controller stores.
  if (isGuarded) return null;
  if (!stack.hasPlanFile) {
    return {
      code: "refused",
      reason: "no-plan-file",
      detail: "This stack plans remotely or has no backend, so the controller keeps no plan. Review it where it runs.",
    };
  }
  const snippet = { file: null, lines: "spec:\n  storeReadablePlan: human" };
  if (stack.readablePlan === "none") {
    const detail = "The controller keeps no readable plan for this stack. Set it up, and its next plan shows here.";
    return { code: "refused", reason: "no-readable-plan", detail, snippet };
  }
  if (stack.readablePlan === "json" && !readsSecrets) {
    const detail =
      "This stack keeps its plans as JSON in Secrets, which Countersign reads only with `readSecrets: true` for the cluster (or --read-secrets). Turn that on, or store them as text.";
    return { code: "refused", reason: "secrets-not-read", detail, snippet };
  }
  return null;
}
