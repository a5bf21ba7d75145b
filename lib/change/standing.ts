import type { Ledger } from "@/lib/approval/ledger";
import type { ObservedPlans } from "@/lib/archive/observed-plans";
import type { PlanRecord, PlanStore } from "@/lib/archive/store";
import type { Fleet } from "@/lib/cluster/fleet";
import type { CommitDetails } from "@/lib/git/types";
import { findCode } from "@/lib/manifest/origin";
import { isInProgress } from "@/lib/rules/approval";
import { isStale } from "@/lib/stack/plan-state";
import { commitOf } from "@/lib/stack/revision";
import type { Stack } from "@/lib/stack/stack";
import { symptomOf } from "@/lib/stack/trouble/episode";
import type { EpisodeStore } from "@/lib/troubleshooting/episode-store";
import type { Branch, Touch } from "./branch";
import { isFinal, type Result } from "./result";
import type { Results } from "./results";
import type { ChangedStack, Progress } from "./schema";
import type { Span } from "./span";

export type Standing = Pick<
  ChangedStack,
  "state" | "progress" | "detail" | "plan" | "error" | "later" | "earlier" | "holdsOtherRepository"
>;

export interface StandingDeps {
  fleet: Fleet;
  plans: PlanStore;
  observedPlans: ObservedPlans;
  ledger: Ledger;
  episodes: EpisodeStore;
  results: Results;
}

/** A change that is on its branch, and one stack that it touches. */
export interface Landed extends Touch {
  branch: Branch;
  span: Span;
  mergedAt: string;
  stack: Stack;
  /** Where the stack's code, or its manifest, comes from if that is elsewhere. */
  other: Branch | null;
}

const PLANS_READ = 50;
/** How far a cluster's clock may be behind a forge's, or a committer's. */
const SKEW_MS = 3_600_000;
/** A cluster's times have whole seconds. */
const ROUNDING_MS = 1000;
const RANKS = ["applied", "no-changes", "failed"];

export function at(progress: Progress, detail: string | null = null): Standing {
  return {
    state: progress,
    progress,
    detail,
    plan: null,
    error: null,
    later: null,
    earlier: null,
    holdsOtherRepository: false,
  };
}

export function shownPlan({ id, summary, risk }: PlanRecord): NonNullable<ChangedStack["plan"]> {
  return { id, summary, risk };
}

const needsSync = ({ by }: Touch): boolean => by.some((part) => part !== "code" && part !== "dependency");

/** Whether the pass behind a result had all of the change. In doubt it had not. */
async function carries(result: Result, landed: Landed, isHeld: boolean, isSynced: boolean): Promise<boolean> {
  const { branch, span, stack, by, life, mergedAt } = landed;
  const hasCode = (): Promise<boolean> => branch.holds(commitOf(result.revision), span.to);
  if (!needsSync(landed)) return hasCode();
  if (by.includes("code") && !(await hasCode())) return false;
  // A stack of that name may have had results before: one that is put back, or that comes from another repository.
  if (life === "added") {
    const fetched = result.manifests?.fetched;
    return fetched ? branch.holds(fetched, span.to) : Date.parse(result.at) > Date.parse(mergedAt) - ROUNDING_MS;
  }
  // An applier that waits for the stack to be ready reports the commit only after the apply.
  if (!isSynced) return branch.holds(result.manifests?.synced ?? null, span.to);
  if (!result.manifests?.fetched) {
    return Date.parse(result.at) >= Date.parse(mergedAt) && (isHeld || !branch.has("code", stack) || hasCode());
  }
  // In one repository, new code reaches the controller before the manifests that came with it are applied.
  const mustBeSure = result.state === "no-changes" || (result.state === "applied" && by.includes("manifest"));
  return branch.holds(mustBeSure ? result.manifests.synced : result.manifests.fetched, span.to);
}

/** The commit of the branch that a result is of. */
function positionOf({ revision, manifests }: Result, branch: Branch, stack: Stack): string | null {
  return branch.has("code", stack) ? commitOf(revision) : (manifests?.fetched ?? null);
}

/** Oldest first. The archive adds the applies from before the results were kept. */
async function historyOf(
  { results }: StandingDeps,
  stack: Stack,
  plans: PlanRecord[],
  since: number,
): Promise<Result[]> {
  const { past, latest } = await results.of(stack, new Date(since - ROUNDING_MS));
  const archived = plans.flatMap(({ apply, revision }): Result[] =>
    apply?.succeeded ? [{ state: "applied", at: apply.at, revision, manifests: null }] : [],
  );
  const distinct = new Map([...past, ...archived].reverse().map((result) => [`${result.state} ${result.at}`, result]));
  const sorted = [...distinct.values()].sort(
    (a, b) => a.at.localeCompare(b.at) || RANKS.indexOf(a.state) - RANKS.indexOf(b.state),
  );
  return latest ? [...sorted, latest] : sorted;
}

function notYet(stack: Stack, isSynced: boolean, isHeld: boolean): Standing {
  if (!isSynced) return at("pending", "Its applier has yet to report this commit.");
  if (stack.phase === "suspended") return at("blocked", "It is suspended.");
  if (stack.phase === "deleting") return at("blocked", "It is being deleted.");
  if (stack.phase === "blocked") return at("blocked", "It waits for a stack that it depends on.");
  if (stack.mode === "drift-only") return at("blocked", "It only checks for drift.");
  return isHeld
    ? at("blocked", "Its source is held at another commit.")
    : at("pending", "The controller has yet to plan it.");
}

function planOf(
  { observedPlans }: StandingDeps,
  stack: Stack,
  result: Result,
  plans: PlanRecord[],
): PlanRecord | undefined {
  if (result.state === "applied") return plans.find(({ apply }) => apply?.at === result.at);
  const ofRevision = plans.filter(({ revision }) => revision === result.revision);
  if (result.state === "failed") return ofRevision.find(({ apply }) => apply?.succeeded === false);
  if (result.state === "no-changes" || result.state === "drifted") return undefined;
  const observed = observedPlans.observed(stack);
  if (observed.state === "archived") return plans.find(({ id }) => id === observed.planId);
  return observed.state === "unreadable" ? undefined : ofRevision.find(({ apply }) => apply === null);
}

async function errorOf({ episodes }: StandingDeps, stack: Stack, { revision }: Result): Promise<string | null> {
  const symptom = symptomOf(stack);
  if (symptom?.kind === "failure" && symptom.revision === revision) return symptom.message;
  const episode = (await episodes.newest(stack, PLANS_READ)).find(
    (one) => one.kind === "failure" && one.revision === revision,
  );
  return (episode && (await episodes.withMessage(stack, episode.id))?.message) ?? null;
}

async function progressOf(
  { ledger }: StandingDeps,
  stack: Stack,
  { state }: Result,
  plan: PlanRecord | undefined,
): Promise<Standing> {
  if (state === "drifted") return at(state, "The controller reports drift, and has no plan to approve. Plan again.");
  if (state === "planned") return at(state, "It only plans, and never applies.");
  if (state !== "waiting") return at(state);
  if (plan && isInProgress(await ledger.read.latestApproval(plan.id))) return at("approved");
  if (plan && (await ledger.read.rejection(plan.id))) return at("rejected");
  if (stack.phase === "blocked" || stack.phase === "suspended") return notYet(stack, true, false);
  return isStale(stack) ? at("pending", "The controller is planning again.") : at("waiting");
}

/** Where a merged change stands in one stack: by the first result that ends it, or else by the latest. */
export async function standingOf(deps: StandingDeps, landed: Landed): Promise<Standing> {
  const { branch, span, stack, other } = landed;
  const isHeld = Boolean(findCode(stack, deps.fleet.objects)?.heldAt);
  const isSynced = !needsSync(landed) || (await branch.holds(branch.syncedFor(stack), span.to));

  const plans = await deps.plans.newest(PLANS_READ, stack);
  const since = Date.parse(landed.mergedAt) - SKEW_MS;
  const history = await historyOf(deps, stack, plans, since);
  const own: Result[] = [];
  for (const result of history.filter(({ at }) => Date.parse(at) >= since)) {
    if (!(await carries(result, landed, isHeld, isSynced))) continue;
    own.push(result);
    if (isFinal(result)) break;
  }
  const result = own.at(-1);
  if (!result) return notYet(stack, isSynced, isHeld);

  const plan = planOf(deps, stack, result, plans);
  const standing = await progressOf(deps, stack, result, plan);
  const laterThan = async (one: Result): Promise<CommitDetails[] | null> => {
    const to = positionOf(one, branch, stack);
    return to && (await branch.holds(to, span.to)) ? branch.commitsTo({ from: span.to, to }, stack) : null;
  };
  const later = await laterThan(result);
  // A commit that mends a failure doesn't make it undone.
  let failure = result.state === "failed" && !later ? result : undefined;
  for (const one of later ? own.filter(({ state }) => state === "failed").slice(0, 1) : [])
    if (!(await laterThan(one))) failure = one;

  const before = history.slice(0, history.indexOf(result)).findLast(isFinal);
  const from = before ? positionOf(before, branch, stack) : commitOf(plan?.baseRevision ?? null);
  const isBehind = from !== null && (await branch.holds(span.from, from));
  const earlier = isBehind ? await branch.commitsTo({ from, to: span.from }, stack) : null;
  const [otherFrom, otherTo] = [before, result].map((one) => one && other && positionOf(one, other, stack));
  const holdsOther =
    other &&
    otherFrom &&
    otherTo &&
    otherFrom !== otherTo &&
    (await other.holds(otherTo, otherFrom)) &&
    (await other.touch({ from: otherFrom, to: otherTo }, stack));

  const shown = (commits: CommitDetails[] | null): ChangedStack["later"] =>
    commits &&
    commits.map(({ sha, subject, author }) => ({
      sha,
      subject,
      author: author.name,
      url: branch.remote.forge.commitUrl(sha),
    }));
  return {
    ...standing,
    state: failure ? "failed" : later ? "overtaken" : standing.state,
    plan: plan ? shownPlan(plan) : null,
    error: failure ? await errorOf(deps, stack, failure) : null,
    ...{ later: shown(later), earlier: shown(earlier), holdsOtherRepository: Boolean(holdsOther) },
  };
}
