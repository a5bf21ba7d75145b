import type { StackRef } from "./ref";

export const PHASES = [
  "awaiting-approval",
  "planning",
  "applying",
  "ready",
  "drifted",
  "failed",
  "locked",
  "blocked",
  "plan-only",
  "suspended",
  "deleting",
] as const;
export type Phase = (typeof PHASES)[number];

/** What the controller does with a plan that has changes. */
export const MODES = ["manual", "auto", "forced", "plan-only", "drift-only"] as const;
export type Mode = (typeof MODES)[number];

/** The end of an apply, from the Apply condition: `lastApplied` stays the same when one name is applied twice. */
export interface ApplyResult {
  succeeded: boolean;
  at: string;
}

/** One `Terraform` object. It holds only what we show or act on: variables and backend settings never get here. */
export interface Stack extends StackRef {
  uid: string;
  generation: number;
  phase: Phase;
  /** The controller's reason and message for the phase, masked. */
  reason: string | null;
  message: string;
  mode: Mode;
  approvePlan: string;
  path: string;
  workspace: string;
  source: { kind: string; namespace: string; name: string } | null;
  dependsOn: StackRef[];
  readablePlan: "none" | "human" | "json";
  /** False with `spec.cloud` or a disabled backend, where asking for a readable plan breaks the stack. */
  hasPlanFile: boolean;
  destroy: boolean;
  destroysOnDeletion: boolean;
  /** A copy that the Branch Planner made for a pull request. */
  isPreview: boolean;
  pendingPlan: string | null;
  planHasChanges: boolean;
  plannedAt: string | null;
  plannedRevision: string | null;
  attemptedRevision: string | null;
  /** Null before controller 0.16.4. */
  plannedGeneration: number | null;
  lastApplied: string | null;
  appliedRevision: string | null;
  /** Null if there has been no apply, and while one runs. */
  lastApply: ApplyResult | null;
  /** Why the last apply failed. One retry later the controller reports only the drift that it left. */
  applyError: string | null;
  isApplying: boolean;
  lockId: string | null;
}
