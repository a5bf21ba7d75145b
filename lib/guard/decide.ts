import { hasEnded, isSettled } from "@/lib/approval/life";
import type { GuardConfig } from "@/lib/config/guard";
import type { Approval } from "@/lib/store/records";
import type { Call } from "./call";

export interface SealedApproval extends Approval {
  /** Of the plan that was read. Null if the stack was not guarded then. */
  seal: string | null;
  /** The stack has been applied since, which the approval's state may not say yet. */
  isUsed: boolean;
}

export type RefusalCause =
  /** The plan is not the one that was reviewed. */
  | "differs"
  /** Its approval has ended or was withdrawn, and is not out of the cluster yet. */
  | "spent"
  | "unsealed";

export type Decision =
  /** `review`: no approval is in play. `empty`: there is nothing to apply. */
  | { passed: true; cause: "review" | "empty" | "unsealed" }
  | { passed: true; cause: "sealed"; approval: SealedApproval }
  | { passed: false; cause: RefusalCause; approval: SealedApproval | null };

export type Facts = Pick<Call, "approvePlan" | "annotation" | "force" | "planOnly" | "isFinal" | "seal"> & {
  plan: { isEmpty: boolean };
};

/** The controller takes any start of a plan's name for an approval, down to "p". */
export function isUnderApproval({ approvePlan, force, planOnly, isFinal }: Omit<Facts, "plan">): boolean {
  if (approvePlan === "" || isFinal || (planOnly && !force)) return false;
  return approvePlan.startsWith("plan-") || "plan-".startsWith(approvePlan);
}

function isInForce(approval: SealedApproval): boolean {
  return !hasEnded(approval) && !approval.isUsed && !approval.withdrawn && approval.leaving?.cause !== "withdrawn";
}

/**
 * The call before an apply looks like any other, so every plan that is made under an approval counts as that one.
 * `approvals` are ours for this object and this `approvePlan`, newest first.
 */
export function decide(call: Facts, approvals: SealedApproval[], unsealed: GuardConfig["unsealed"]): Decision {
  if (!isUnderApproval(call)) return { passed: true, cause: "review" };
  if (call.plan.isEmpty) return { passed: true, cause: "empty" };

  // Our own record comes first: with variables or a chart, the annotation can reach the cluster after the approval.
  const current = approvals.find(isInForce);
  if (current?.seal) {
    return current.seal === call.seal
      ? { passed: true, cause: "sealed", approval: current }
      : { passed: false, cause: "differs", approval: current };
  }
  const past = approvals.find((one) => one.seal !== null && (one.seal === call.annotation || !isSettled(one)));
  if (past) return { passed: false, cause: "spent", approval: past };
  if (call.annotation !== null && call.annotation !== call.seal) {
    return { passed: false, cause: "differs", approval: null };
  }
  // A seal that no approval of ours committed was copied there by hand.
  return unsealed === "flag"
    ? { passed: true, cause: "unsealed" }
    : { passed: false, cause: "unsealed", approval: current ?? null };
}
