import type { PlanStore } from "@/lib/archive/store";
import { fail, type Outcome } from "@/lib/outcome";
import { isInProgress } from "@/lib/rules/approval";
import { type AutoRule, harmlessUnder } from "@/lib/rules/automatic";
import type { CaseFile } from "./case-file";
import type { Ledger } from "./ledger";
import type { Approval } from "./records";

const PLANS_SEARCHED = 20;

export interface HarmlessDeps {
  plans: PlanStore;
  ledger: Ledger;
}

/** The rule that may approve the plan by itself now, or why none may. Null where no such rule selects it. */
export async function automaticRule(
  { ledger, plans }: HarmlessDeps,
  file: CaseFile,
): Promise<Outcome<AutoRule> | null> {
  const rule = harmlessUnder(file, file.reading);
  if (!rule?.ok) return rule;
  const { plan, stack, now } = file;
  const recent = (await plans.newest(PLANS_SEARCHED, plan.stack)).filter(({ uid }) => uid === plan.uid);
  // Where only a secret differs, a plan that was turned down comes back under another id.
  const alike = recent.filter(
    ({ digest, priorApplyAt }) => digest === plan.digest && priorApplyAt === plan.priorApplyAt,
  );
  const restoredAt = (await ledger.read.restoredAt()) ?? "";
  if ([plan, ...alike].some(({ plannedAt, firstPlannedAt = plannedAt }) => firstPlannedAt <= restoredAt)) {
    return fail("refused", "The database was restored after this plan was made, so a rejection of it may be lost.");
  }
  const events = await Promise.all([plan, ...alike].map(({ id }) => ledger.read.events(id)));
  const past = {
    approvals: (await ledger.read.approvalsOf(plan.stack)).filter(({ uid }) => uid === plan.uid),
    lastApply: stack.lastApply,
    wasObjectedTo: events.flat().some(({ kind }) => kind === "rejected" || kind === "vote-withdrawn"),
    isRepeat: recent.some(({ apply, digest }) => apply?.at === plan.priorApplyAt && digest === plan.digest),
  };
  const why = whyHalted(rule.value, past, now);
  return why ? fail("refused", why) : rule;
}

const DAY_MS = 86_400_000;

export interface Past {
  /** The stack's approvals. */
  approvals: Approval[];
  lastApply: { succeeded: boolean; at: string } | null;
  /** Someone has rejected this plan before, or taken a vote on it back. */
  wasObjectedTo: boolean;
  /** The apply before it made the very same changes. */
  isRepeat: boolean;
}

/** Superseded before its merge, an approval was only overtaken. Any other end without an apply is somebody's no. */
function wasStopped({ state, withdrawn, release }: Approval): boolean {
  if (withdrawn) return true;
  if (state === "superseded") return release.state !== "none";
  return !isInProgress({ state }) && state !== "applied" && state !== "no-changes";
}

/** Why a person must look although the plan is harmless. This is what keeps a rule from approving in a loop. */
export function whyHalted({ autoApprove }: AutoRule, past: Past, now: Date): string | null {
  const { approvals, lastApply } = past;
  if (past.wasObjectedTo) return "Someone has objected to this plan.";
  if (lastApply?.succeeded === false) return "The stack's last apply failed.";
  const latest = approvals.reduce<Approval | null>((a, b) => (a && a.createdAt > b.createdAt ? a : b), null);
  const sinceApply = approvals.filter(({ priorApplyAt }) => (priorApplyAt ?? "") >= (lastApply?.at ?? ""));
  if (sinceApply.some(wasStopped) || latest?.withdrawn) {
    return "An earlier approval of this stack was withdrawn, closed or not applied.";
  }
  if (past.isRepeat) return "The same changes were applied last time, and have come back.";
  const today = approvals.filter((one) => one.consent?.automatic && now.getTime() - Date.parse(one.createdAt) < DAY_MS);
  return today.length >= autoApprove.maxPerDay ? `The limit of ${autoApprove.maxPerDay} in 24 hours is reached.` : null;
}
