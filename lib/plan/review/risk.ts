import type { z } from "zod";
import type { Action, PlanHead } from "@/lib/plan/model";
import { byGravity, findingsBesideData, titleOf, unparsedIn } from "./entry";
import { isGrant, isTrigger } from "./resource-kinds";
import { capitalised, counted, grouped, listed } from "./wording";
import type * as schema from "../schema";

/**
 * - `danger`: something is destroyed or replaced at a cost, or the plan could not be read whole
 * - `caution`: it has a finding, touches access, destroys a grant or what holds nothing, fires a trigger, forgets a resource, invokes an action, or has text that was not understood
 * - `routine`: any other change
 * - `none`: nothing changes
 */
export type RiskLevel = Risk["level"];

const TITLES_NAMED = 2;

export type Risk = z.output<typeof schema.risk>;

export function destroys(action: Action): boolean {
  return action === "delete" || action === "replace";
}

export function assessRisk(head: PlanHead): Risk {
  const count = (action: Action): number => head.changes.filter((change) => change.action === action).length;
  const figures = {
    destroyed: count("delete"),
    replaced: count("replace"),
    holdingData: head.changes.filter((change) => change.losesData).length,
    touchingAccess: head.changes.filter((change) => change.changesAccess).length,
  };
  const [level, headline] = verdict(head, figures, count);
  return { level, headline, ...figures };
}

/** How many of a plan's `unparsedLines` stand inside its changes and outputs. */
export function unparsedInside(head: Pick<PlanHead, "unparsed">, unparsedLines: number): number {
  return head.unparsed.reduce((rest, text) => rest - text.lines.length, unparsedLines);
}

/** For scripts, to which a plan without changes is as routine as any. */
export function verdictOf(head: PlanHead): z.output<typeof schema.verdict> {
  const { level, headline } = assessRisk(head);
  return { level: level === "none" ? "routine" : level, headline };
}

/** Names the gravest findings. A headline is sent to chats and lists, so it quotes nothing of the plan. */
function foundIn({ changes, outside, outputs }: PlanHead): string | undefined {
  const findings = [...[...changes, ...outside].flatMap(findingsBesideData), ...unparsedIn(outputs)];
  const titles = [...new Set(findings.sort(byGravity).map(titleOf))];
  const named = titles.slice(0, TITLES_NAMED).map((title) => title.charAt(0).toLowerCase() + title.slice(1));
  const more = findings.filter((finding) => titles.indexOf(titleOf(finding)) >= TITLES_NAMED).length;
  return named.length > 0 ? [...named, ...(more > 0 ? [counted(more, "more finding")] : [])].join("; ") : undefined;
}

function verdict(
  head: PlanHead,
  { destroyed, replaced, holdingData, touchingAccess }: Omit<Risk, "level" | "headline">,
  count: (action: Action) => number,
): [RiskLevel, string] {
  if (!head.complete) return ["danger", "Incomplete plan: it may do more than is shown"];

  const found = foundIn(head);
  const costly = head.changes.filter(({ action, costsNothing }) => destroys(action) && !costsNothing);
  // To take a grant away is the same change of access as to take a member off a list.
  if (costly.some(({ type }) => !isGrant(type))) {
    const deeds = [
      destroyed > 0 && `destroys ${counted(destroyed, "resource")}`,
      replaced > 0 && `replaces ${destroyed > 0 ? grouped(replaced) : counted(replaced, "resource")}`,
    ];
    const data =
      destroyed + replaced === 1 ? ", which holds data" : `, of which ${counted(holdingData, "holds", "hold")} data`;
    return ["danger", sentence(deeds) + (holdingData > 0 ? data : "") + (found ? `; ${found}` : "")];
  }

  const triggers = head.changes.filter(({ action, type }) => action === "replace" && isTrigger(type)).length;
  const revoked = costly.filter(({ action }) => action === "delete").length;
  const cautions = sentence([
    revoked > 0 && `destroys ${counted(revoked, "grant")}`,
    costly.length > revoked && `replaces ${counted(costly.length - revoked, "grant")}`,
    destroyed > revoked &&
      `destroys ${counted(destroyed - revoked, "resource that holds", "resources that hold")} nothing`,
    !found &&
      touchingAccess > costly.filter((one) => one.changesAccess).length &&
      `changes access in ${counted(touchingAccess, "resource")}`,
    triggers > 0 && `replaces ${counted(triggers, "trigger")}, which may run commands`,
    count("forget") > 0 && `stops managing ${counted(count("forget"), "resource")}`,
    count("invoke") > 0 && `invokes ${counted(count("invoke"), "action")}`,
    head.unparsed.length > 0 && "has text that was not understood",
  ]);
  if (found) return ["caution", capitalised(found) + (cautions && `; ${cautions.toLowerCase()}`)];
  if (cautions !== "") return ["caution", cautions];

  const deeds = sentence(
    (["create", "update", "replace", "import", "move", "read"] as const).map(
      (action) => count(action) > 0 && `${action}s ${grouped(count(action))}`,
    ),
  );
  if (deeds !== "") return ["routine", `${deeds}; ${replaced > 0 ? "loses" : "destroys"} nothing`];
  return head.outputs.length > 0 ? ["routine", "Changes only outputs"] : ["none", "No changes"];
}

function sentence(parts: (string | false)[]): string {
  return capitalised(listed(parts.filter((part) => part !== false)));
}
