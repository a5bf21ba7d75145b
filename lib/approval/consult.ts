import { isDeepStrictEqual } from "node:util";
import type { Policy } from "@/lib/config/rules";
import type { PlanHead } from "@/lib/plan/model";
import { versionOf } from "@/lib/policy/whole-plans";
import type { Case } from "@/lib/rules/assess";
import { blocks, describeReport } from "@/lib/rules/report";
import type { PlanRecord, PlanStore } from "@/lib/archive/store";
import type { Ledger } from "./ledger";
import type { Rulebook } from "./rulebook";
import { keepVerdicts } from "./vote-store";

interface ConsultDeps {
  plans: PlanStore;
  ledger: Ledger;
  rules: Rulebook;
}

/** Runs the policies, and keeps what they said: for other replicas, the plan's page later on, and the audit trail. */
export async function consult(
  { rules, plans, ledger }: ConsultDeps,
  plan: PlanRecord,
  { policies, head }: { policies: Policy[]; head: PlanHead },
  failureRerunMs?: number,
): Promise<Case["policies"]> {
  const version = versionOf(plan);
  const subject = {
    ...{ version, format: plan.format, addresses: head.changes.map(({ address }) => address) },
    whole: rules.wholePlans.get(plan.stack, version),
    masked: (maxBytes: number) => plans.textUpTo(plan.id, maxBytes),
    kept: await rules.store.verdicts(plan.id),
  };
  const found = await Promise.all(
    policies.map(async (policy) => ({ policy, verdict: await rules.runner.run(policy, subject, failureRerunMs) })),
  );
  const verdicts = found.map(({ verdict }) => verdict);
  const results = found.map(({ policy, verdict: { report } }) => ({ policy, report }));
  // What couldn't be run here must not take the place of a verdict that can't be had again.
  const hasRun = subject.whole !== undefined || plan.format === "text";
  if (!hasRun || isDeepStrictEqual(verdicts, subject.kept)) return results;

  const audit = results
    .filter(({ report }) => blocks(report))
    .map(({ report }) => {
      const detail = describeReport(report);
      const key = ["policy-denied", plan.id, report.policy, report.denials].join(" ");
      const facts = { policy: report.policy, denials: report.denials };
      return { kind: "policy-denied", stack: plan.stack, planId: plan.id, detail, facts, key };
    });
  await ledger.enter({ stack: plan.stack, audit, also: keepVerdicts(plan.id, verdicts) });
  return results;
}
