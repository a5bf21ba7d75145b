import { fail, type Outcome } from "@/lib/outcome";
import { type AutoRule, harmlessUnder, whyHalted } from "@/lib/rules/automatic";
import type { CaseFile } from "./case-file";
import type { Context } from "./context";

const PLANS_SEARCHED = 20;

/** The rule that may approve the plan by itself now, or why none may. Null where no such rule selects it. */
export async function automaticRule({ ledger, plans }: Context, file: CaseFile): Promise<Outcome<AutoRule> | null> {
  const rule = harmlessUnder(file, file.reading);
  if (!rule?.ok) return rule;
  const { plan, stack, now } = file;
  const recent = (await plans.newest(PLANS_SEARCHED, plan.stack)).filter(({ uid }) => uid === plan.uid);
  // Where only a secret differs, a plan that was turned down comes back under another id.
  const alike = recent.filter(
    ({ digest, priorApplyAt }) => digest === plan.digest && priorApplyAt === plan.priorApplyAt,
  );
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
