import type { Inputs } from "./inputs";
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
/** The phases, and the two things that people can have decided about a plan that the controller still holds. */
export const STATES = [PHASES[0], "approved", "rejected", ...PHASES.slice(1)] as const;

export type Phase = (typeof PHASES)[number];

/** What the controller does with a plan that has changes. */
export const MODES = ["manual", "auto", "forced", "plan-only", "drift-only"] as const;
export type Mode = (typeof MODES)[number];

/** The end of an apply, from the Apply condition: `lastApplied` stays the same when one name is applied twice. */
export interface ApplyResult {
  succeeded: boolean;
  at: string;
}

/** The annotation in which an approval carries the guard's seal. */
export const SEAL_ANNOTATION = "countersign.dev/seal";
/** Set to `branch` on a stack that takes its approvals from the approvals branch. */
export const APPROVALS_ANNOTATION = "countersign.dev/approvals";

/** A post-planning webhook. */
export interface Webhook {
  /** Without credentials, query and fragment; `""` if it is no URL. Its path may still be secret, so never show it. */
  url: string;
  enabled: boolean;
  payloadType: string;
  testExpression: string;
}

/** What a copy that the Branch Planner made stands for. */
export interface PreviewOf {
  pullRequest: number;
  primary: StackRef;
}

/** One `Terraform` object. It holds only what we show or act on: variables and backend settings never get here. */
export interface Stack extends StackRef {
  uid: string;
  generation: number;
  labels: Record<string, string>;
  phase: Phase;
  /** The Ready condition, which is what its dependants wait for. */
  isReady: boolean;
  /** The controller's reason and message for the phase, masked. */
  reason: string | null;
  message: string;
  /** When the controller reported that phase. */
  stateAt: string | null;
  /** The controller cut the message short. */
  isMessageCut: boolean;
  /** A pass is under way, even if the phase is still that of the last one. */
  isWorking: boolean;
  /** It has used up its retries. */
  hasGivenUp: boolean;
  /** When a pass last succeeded. */
  succeededAt: string | null;
  mode: Mode;
  approvePlan: string;
  usesApprovalsBranch: boolean;
  /** On the approvals branch, a hash of the spec without `approvePlan`. The spec may hold secrets: never show or store it. */
  specHash: string | null;
  /** Of the folder, state and credentials that the spec names. It is not keyed, so never store or show it. */
  destinationHash: string;
  path: string;
  inputs: Inputs;
  workspace: string;
  source: { kind: string; namespace: string; name: string } | null;
  dependsOn: StackRef[];
  readablePlan: "none" | "human" | "json";
  /** False with `spec.cloud` or a disabled backend, where asking for a readable plan breaks the stack. */
  hasPlanFile: boolean;
  destroy: boolean;
  destroysOnDeletion: boolean;
  /** A copy that the Branch Planner made for a pull request. One that can apply is none, whatever its labels say. */
  isPreview: boolean;
  /** Null also for a copy whose labels don't say, or don't fit its name. */
  previewOf: PreviewOf | null;
  /** Of all in its spec that a copy shares. It is not keyed, so never store or show it. */
  previewHash: string;
  /** `spec.branchPlanner`: which pull requests the Branch Planner would plan it for. Null if that is not set. */
  previewScope: "path" | "all" | null;
  webhooks: Webhook[];
  seal: string | null;
  /** Null if it is no duration. */
  intervalSeconds: number | null;
  /** The pause after a failure or drift. With `backsOff`, the first of them: it doubles with each failure. */
  retrySeconds: number;
  backsOff: boolean;
  maxRetrySeconds: number;
  /** After this many failures in a row the controller gives up. Null if it never does. */
  maxRetries: number | null;
  failures: number;
  detectsDrift: boolean;
  lastDriftDetectedAt: string | null;
  /** The Secret, in the stack's namespace, that outputs are written to. */
  outputsSecret: string | null;
  /** The names of the outputs in the state. */
  outputs: string[];
  /** The names of the outputs that go to the Secret. Null for all of them. */
  writtenOutputs: string[] | null;
  /** The names of the Secrets, in the stack's namespace, that it takes variables, files or settings from. */
  readsSecrets: string[];
  /** Whether `spec.breakTheGlass` or its annotation lets someone open a shell in the runner. */
  breaksGlass: boolean;
  pendingPlan: string | null;
  /** The controller has dropped `pendingPlan` for a newer commit, and is planning again. Only on the approvals branch. */
  isPlanningAgain: boolean;
  planHasChanges: boolean;
  plannedAt: string | null;
  plannedRevision: string | null;
  /** The planned revision, if its plan had no changes. */
  unchangedRevision: string | null;
  attemptedRevision: string | null;
  /** Null before controller 0.16.4. */
  plannedGeneration: number | null;
  lastApplied: string | null;
  appliedRevision: string | null;
  /** Null if there has been no apply, and while one runs. */
  lastApply: ApplyResult | null;
  /** Why the last apply failed. One retry later the controller reports only the drift that it left. */
  applyError: string | null;
  isApplyErrorCut: boolean;
  isApplying: boolean;
  lockId: string | null;
}
