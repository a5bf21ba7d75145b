import type { Change, Plan } from "@/lib/plan/model";
import { canHaveFindings, findingsIn, unparsedIn } from "./findings";
import { assessRisk, needingALook, type Risk } from "./risk";

function loosens(change: Change): boolean {
  return canHaveFindings({ ...change, section: "changes" }) && findingsIn(change, change.attributes).length > 0;
}

/** The verdict of the plan's page, for the archive: no list or message may call routine what the page warns of. */
export function riskOfPlan(plan: Plan): Risk {
  const risk = assessRisk(plan);
  if (risk.level !== "routine") return risk;
  const isUnread = (change: Pick<Change, "attributes">): boolean => unparsedIn(change.attributes).length > 0;
  const changes = plan.changes.filter((change) => isUnread(change) || loosens(change));
  const others = [...plan.outside, { attributes: plan.outputs }].filter(isUnread);
  return needingALook(risk, changes.length + others.length);
}
