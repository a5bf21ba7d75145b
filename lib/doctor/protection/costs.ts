import type { RepositoryConfig } from "@/lib/config/schema";
import { counted } from "@/lib/plan/review/wording";
import { fault, note, ok, type Result, unchecked, warning } from "../findings";
import type { Protection } from "./protection";

/** What goes to a branch: only approvals, approvals beside the manifests, or set-up and actions alone. */
export type Use = "approvals-branch" | "in-place" | "set-up";

export const listed = (items: string[]): string => [...new Set(items)].join("; ");
export const coveredBy = ({ rules }: Protection): string =>
  rules.length > 0 ? ` It falls under: ${listed(rules)}.` : "";

const BYPASS = "Countersign's account may bypass the reviews: `bypassProtection: true` lets it.";

const reviewsLeft = ({ reviews, isExempt }: Protection, config: RepositoryConfig): number =>
  isExempt && config.bypassProtection ? 0 : reviews;

/** `fix` is the protection under which a click needs nobody. */
export function costOnApprovalsBranch(
  protection: Protection,
  config: RepositoryConfig,
  branch: string,
  fix: string,
): Result {
  if (config.delivery === "pull-request") {
    const waits = "After a click, the approval's pull request waits for a person, as the repository's `delivery` asks.";
    return note(waits, "For one click, take `delivery` out of the repository's settings.");
  }
  const { checks, steps, obstaclesUnseen, isExempt } = protection;
  const obstacles = [
    ...protection.obstacles,
    ...(reviewsLeft(protection, config) > 0 ? ["a review is required"] : []),
    ...(checks.length > 0 ? [`checks are required (${listed(checks)}), and the branch has no CI to report them`] : []),
  ];
  if (obstacles.length > 0) {
    const way = `Unless you want that: ${fix}${isExempt && !config.bypassProtection ? ` ${BYPASS}` : ""}`;
    const detail = `On ${branch}, ${listed(obstacles)}.${coveredBy(protection)}`;
    return warning("After a click, the approval's pull request waits for a person.", way, { detail });
  }
  if (obstaclesUnseen) return unchecked(`Whether a click merges into ${branch} at once.`, obstaclesUnseen);
  const queue = steps.find((step) => step.startsWith("the merge "));
  return queue
    ? note(`After a click, the approval goes through ${queue} of ${branch}.`, `To merge at once: ${fix}`)
    : ok(`A click merges into ${branch} at once.`);
}

export function costOfCommit(protection: Protection, branch: string): Result {
  if (protection.mayPush) return ok(`A click commits to ${branch} at once.`);
  if (protection.mayPush === undefined) {
    const why = "With `delivery: direct`, its rule must let Countersign push, which only a real push would show.";
    return unchecked(`Whether a click commits to ${branch} at once.`, why);
  }
  const fix = "Let Countersign's account push there, or take `delivery: direct` out of the repository's settings.";
  return fault(`${branch} takes no direct commit from Countersign.`, fix, { detail: coveredBy(protection).trim() });
}

/** On a branch that holds manifests, where people merge unless `delivery` says otherwise. */
export function costOnManifests(protection: Protection, config: RepositoryConfig, branch: string, use: Use): Result[] {
  const { checks, steps, obstacles, obstaclesUnseen, isExempt } = protection;
  const weMerge = config.delivery === "auto-merge";
  const reviews = weMerge ? reviewsLeft(protection, config) : protection.reviews;
  const costs = new Set([
    `a ${config.forge === "gitlab" ? "merge" : "pull"} request that ${weMerge ? "Countersign" : "a person"} merges`,
    ...(reviews > 0 ? [counted(reviews, "review")] : []),
    ...(checks.length > 0 ? [`passing checks (${listed(checks)})`] : []),
    ...steps,
  ]);
  const what = use === "in-place" ? "An approval" : "Set-up, or an action that edits a manifest,";
  const title = `${what} on ${branch} takes ${new Intl.ListFormat("en").format(costs)}.`;
  const saving =
    "A release, where one is due, meets the same rules. The approvals branch saves both: see docs/approvals-branch.md." +
    (isExempt && !config.bypassProtection ? ` ${BYPASS}` : "");
  const results = [use === "in-place" && costs.size > 1 ? note(title, saving) : ok(title)];
  // We merge releases even where people merge approvals.
  if (obstacles.length > 0 && (weMerge || use === "in-place")) {
    const fix = "Let its account merge there, or have a person merge each of its changes.";
    const detail = `On ${branch}, ${listed(obstacles)}.${coveredBy(protection)}`;
    results.push(warning(`Countersign can't merge into ${branch}.`, fix, { detail }));
  }
  return obstaclesUnseen ? [...results, unchecked(`Whether ${branch} asks for more.`, obstaclesUnseen)] : results;
}
