import type { GitLocation } from "@/lib/manifest/origin";
import type { ApplyResult, Mode, Stack } from "@/lib/stack/stack";

// What a change in a stack means for the trail, as pure functions. The cluster keeps no history, so all that a later
// judgement needs is noted at the moment that we see it.

/** What in a spec lets the controller apply. */
export interface Licence {
  mode: Mode | "deleting";
  approvePlan: string;
}

/** `approvePlan` has taken a value that lets a plan be applied. */
export interface GrantCase {
  kind: "grant";
  seenAt: string;
  value: string;
  generation: number;
  /** The plan that waited then, if we had read it. */
  planId: string | null;
  /** What its applier had synced then. Empty if we didn't know yet. */
  locations: GitLocation[];
}

export interface ApplyCase extends ApplyResult {
  kind: "apply";
  seenAt: string;
  generation: number;
  planName: string | null;
  revision: string | null;
  error: string | null;
  /** Null if we can't tell what the spec said when the apply began. */
  licence: Licence | null;
  /** It was over when we first saw the stack. */
  isPast: boolean;
}

export type Case = GrantCase | ApplyCase;

export interface Grant {
  value: string;
  generation: number;
  how: "countersign" | "by-hand" | "no-commit" | "unknown";
  approvedBy: string | null;
  commit: string | null;
  approvalId: string | null;
  /** Whether a plan has been applied under it. */
  isUsed: boolean;
}

export interface Notes {
  uid: string;
  generation: number;
  licence: Licence;
  /** Whether the present `approvePlan` has become a case. */
  isGrantSeen: boolean;
  /** What the spec said when we saw the running apply begin. */
  applyingUnder: Licence | null;
  applyAt: string | null;
  /** The last grant that was judged. */
  grant: Grant | null;
  /** Seen and not yet entered, oldest first. */
  cases: Case[];
}

/** Of a stack that we see for the first time, only a recent approval is looked up in Git. */
const RECENT_MS = 24 * 3_600_000;

/** Before 0.16.0 the controller also took any prefix of the name. */
export function approves(approvePlan: string, planName: string | null): boolean {
  return approvePlan !== "" && planName !== null && planName.startsWith(approvePlan);
}

function licenceOf({ phase, mode, approvePlan, destroysOnDeletion }: Stack): Licence {
  return { mode: phase === "deleting" && destroysOnDeletion ? "deleting" : mode, approvePlan };
}

function isNewGrant(known: Notes | undefined, stack: Stack, now: Date): boolean {
  const { approvePlan, pendingPlan, lastApplied, lastApply } = stack;
  if (stack.isPreview) return false;
  if (approvePlan === known?.licence.approvePlan) return !known.isGrantSeen && approves(approvePlan, pendingPlan);
  if (approves(approvePlan, pendingPlan)) return true;
  if (known) return approvePlan === "auto" || approvePlan.startsWith("plan-") || approves(approvePlan, lastApplied);
  return approves(approvePlan, lastApplied) && now.getTime() - Date.parse(lastApply?.at ?? "") < RECENT_MS;
}

function licenceOfApply(known: Notes | undefined, stack: Stack, apply: ApplyResult): Licence | null {
  if (known?.applyingUnder) return known.applyingUnder;
  const licence = licenceOf(stack);
  const wasPlannedUnderIt = stack.plannedGeneration === stack.generation && apply.at >= (stack.plannedAt ?? "");
  const namesIt = apply.succeeded && licence.mode === "manual" && approves(stack.approvePlan, stack.lastApplied);
  const isUnchanged = stack.generation === (known?.generation ?? 1);
  return wasPlannedUnderIt || namesIt || isUnchanged ? licence : null;
}

/** The notes after this sight of the stack. `circumstances` is called only for a new grant. */
export function observe(
  before: Notes | undefined,
  stack: Stack,
  now: Date,
  circumstances: () => Pick<GrantCase, "planId" | "locations">,
): Notes {
  const known = before?.uid === stack.uid ? before : undefined;
  const { lastApply, approvePlan, generation } = stack;
  const seenAt = now.toISOString();
  const cases: Case[] = [];
  const isGrant = isNewGrant(known, stack, now);
  if (isGrant) cases.push({ kind: "grant", seenAt, value: approvePlan, generation, ...circumstances() });
  const hasApplied = lastApply !== null && lastApply.at > (known?.applyAt ?? "");
  if (hasApplied) {
    const licence = licenceOfApply(known, stack, lastApply);
    const planName = lastApply.succeeded ? stack.lastApplied : null;
    const revision = lastApply.succeeded ? stack.appliedRevision : null;
    const outcome = { ...lastApply, generation, planName, revision, error: stack.applyError };
    const apply: Case = { kind: "apply", seenAt, ...outcome, licence, isPast: !known };
    // An apply that the new value can't account for came before it.
    if (licence?.approvePlan === approvePlan) cases.push(apply);
    else cases.unshift(apply);
  }
  return {
    uid: stack.uid,
    generation,
    licence: licenceOf(stack),
    isGrantSeen: isGrant || (approvePlan === known?.licence.approvePlan && known.isGrantSeen),
    applyingUnder: stack.isApplying ? (known?.applyingUnder ?? licenceOf(stack)) : null,
    applyAt: hasApplied ? lastApply.at : (known?.applyAt ?? null),
    grant: known?.grant ?? null,
    cases: [...(before?.cases ?? []), ...cases],
  };
}
