import type { Proposal } from "@/lib/proposal/records";
import type { ApprovalState } from "@/lib/rules/approval";
import { isStale, type ObservedPlan } from "@/lib/stack/plan-state";
import type { Stack } from "@/lib/stack/stack";
import { awaitsDatabase, mayYetBeRead } from "@/lib/stack/unread";
import type { Person } from "@/lib/user";
import { OUTDATED } from "./outdated";
import type { Recheck } from "./recheck";
import { type Approval, hasAppliedSince, hasEnded, hasName } from "./records";
import { doneBy, type NewEvent, overtaken } from "./audit-entries";

type Name = Approval["formerNames"][number];

/** Its proposal is under way. */
export interface Open {
  kind: "open";
  /** Null while the stack's cluster can't be read. */
  cluster: { stack: Stack | undefined; plan: ObservedPlan } | null;
  /** Its proposal holds the source, at a commit that the branch still has. */
  isHeld: boolean;
  /** The branch has other code than the plan's. */
  isOutdated: boolean;
  /** The code of a plan that has another name now, beside the code that was read. */
  code: "same" | "changed" | "unknown";
  rules: Recheck;
  /** On the approvals branch: the name for the commit that its source has moved to, planned or not. */
  newest?: Name | null;
}

/** What counts after a merge onto the approvals branch. */
export interface OnBranch {
  /** The branch has none of its names. */
  isTakenOff: boolean;
  newest: (Name & Pick<Open, "code">) | null;
  /** The stack has lost what makes the branch safe. */
  obstacle: string | null;
  /** The apply follows with no further call. */
  hasPassedGuard: boolean;
}

/** Its proposal is merged, and the rest is up to the cluster. */
export interface InCluster {
  kind: "in-cluster";
  stack: Stack | undefined;
  plan: ObservedPlan;
  isHeld: boolean;
  isGuarded: boolean;
  /** The guard would stop any later plan under its name. */
  mayStay?: boolean;
  /** What Flux or Argo CD has applied since the merge. `lost`: the merge is no longer where they look. */
  sync: "behind" | "with-approval" | "without-approval" | "lost";
  /** Why the guard stopped the last plan that was made under this approval, if it did. */
  refusal: string | null;
  /** The plan of the stack's last apply, if we have it and can compare it with the approved one. */
  appliedPlanId: string | null;
  branch?: OnBranch;
}

/** Its release is wanted. */
export interface InGit {
  kind: "in-git";
  /** Whether the branch has its line, hold or seal. `irrelevant`: nothing applies its stack from there any more. */
  tree: "has-it" | "clean" | "irrelevant" | { obstacle: string };
  /** Why its release was closed, if a person or the host did that. */
  declined: { note: string | null } | null;
}

export type Observation =
  | Open
  /** `name` is the one that the merge really brought. */
  | { kind: "merged"; proposal: Proposal; name: Name }
  /** `othersGoOn`: it was shared, and is closed for the sake of some of its approvals only. */
  | { kind: "closed"; proposal: Proposal; othersGoOn: boolean }
  | { kind: "uneditable"; detail: string }
  | { kind: "reproposed"; proposalId: string }
  | InCluster
  | InGit
  | { kind: "release-proposed"; proposalId: string }
  /** Git has it, although it is settled. */
  | { kind: "left-over"; wasMerged: boolean }
  | { kind: "withdrawal"; by: Person; reason: string | null; hasPassedGuard: boolean }
  /** The database was restored, and may lack a later withdrawal. */
  | { kind: "restore"; at: string; reason: string }
  | { kind: "release-request"; by: Person };

export type Effect =
  /** Take its proposal this far. */
  | { do: "deliver"; goal: "pull-request" | "base" }
  | { do: "pause"; note: string }
  | { do: "close" }
  | { do: "repropose" }
  | { do: "release" }
  | { do: "refuse"; state: ApprovalState };

export type Wait = "verdict" | "controller" | "archive";

/** Measured on a monotonic clock. `waited` is how long the approval has been waiting for one thing without a break. */
export interface Timing {
  waited: Partial<Record<Wait, number>>;
  stallMs: number;
}

export interface Step {
  approval: Approval;
  events?: Omit<NewEvent, "planId">[];
  effect?: Effect;
  waitsFor?: Wait | undefined;
}

/** How long a stalled approval may keep its stack armed and held. */
export const GIVE_UP_MS = 15 * 60_000;
export const IDLE: Stack["phase"][] = ["awaiting-approval", "ready", "drifted", "failed", "locked", "plan-only"];
/** A slow plan that began under one name is applied many commits later. */
const NAMES_KEPT = 200;
const NEWER_PLAN = "The stack has a newer plan, with other changes.";
const NOT_SYNCED =
  "The approvals branch has it, and the stack doesn't yet. Check the Kustomization countersign-approvals, and the one that applies the stack.";
const DUE = { state: "due", proposalId: null, note: null } as const;
const PUBLISH_LESS = "If the merge published that artifact, so will the next: publish only when the code changes.";
const LEFT_OVER = "Git has this approval although it has ended, so it is being taken out.";
const NO_LONGER_SPARED =
  "It was spent, and is now taken out of Git: the guard has stopped a later plan under it, or no longer would.";
const NOT_CARRIED_OVER = {
  changed:
    "The stack's code has changed. The plan shows the same changes, but a plan doesn't show everything: review it again.",
  unknown: "The stack's source has moved, and Countersign can't compare the code. Review the plan again.",
};

/** The only place where an approval changes. It reads no clock, and does nothing itself. */
export function transition(approval: Approval, seen: Observation, timing: Timing): Step {
  const step = stepOf(approval, seen, timing);
  // On the approvals branch the guard stops what has ended, so nothing is released.
  return approval.onBranch ? { ...step, approval: { ...step.approval, release: approval.release } } : step;
}

function stepOf(approval: Approval, seen: Observation, timing: Timing): Step {
  const { release } = approval;
  switch (seen.kind) {
    case "open":
      return whileOpen(approval, seen);
    case "uneditable":
      return supersede(approval, `The edit can no longer be made. ${seen.detail}`);
    case "merged": {
      const withdrawn = approval.leaving?.cause === "withdrawn";
      const how = overtaken(seen.proposal) ?? { kind: "merged" as const, by: seen.proposal.mergedBy };
      const merged = { state: "merged", leaving: null, withdrawn, release: withdrawn ? DUE : release } as const;
      return {
        approval: { ...approval, ...seen.name, ...merged },
        events: [{ ...how, url: seen.proposal.pullRequest?.url ?? null }],
      };
    }
    case "closed": {
      if (seen.othersGoOn && !approval.leaving) return { approval, effect: { do: "repropose" }, waitsFor: "verdict" };
      const { closing, note, pullRequest } = seen.proposal;
      const state = (approval.leaving ?? closing)?.cause === "superseded" ? "superseded" : "closed";
      const detail = approval.leaving?.reason ?? note;
      return {
        approval: { ...approval, state, detail },
        events: [{ kind: state, detail, url: pullRequest?.url ?? null }],
      };
    }
    case "reproposed":
      return { approval: { ...approval, proposalId: seen.proposalId } };
    case "in-cluster":
      return afterMerge(approval, seen, timing);
    case "in-git":
      return whileReleasing(approval, seen);
    case "release-proposed":
      return { approval: { ...approval, release: { state: "proposed", proposalId: seen.proposalId, note: null } } };
    case "left-over": {
      const wasSpent = seen.wasMerged && release.state === "none";
      return {
        approval: { ...approval, release: DUE },
        events: [
          {
            kind: "releasing",
            detail: wasSpent ? NO_LONGER_SPARED : LEFT_OVER,
            ...(!seen.wasMerged && { flag: LEFT_OVER }),
          },
        ],
      };
    }
    case "withdrawal":
      return withdraw(approval, seen);
    case "restore":
      return { approval: { ...takenBack(approval, seen.reason), restoredAt: seen.at } };
    case "release-request":
      if (release.state !== "declined") return { approval, effect: { do: "refuse", state: approval.state } };
      return { approval: { ...approval, release: DUE }, events: [{ kind: "releasing", ...doneBy(seen.by) }] };
  }
}

/** Before the merge this closes the proposal. After it, the release goes out early, to race the controller. */
function takenBack(approval: Approval, reason: string): Approval {
  if (approval.state === "open") return { ...approval, leaving: { cause: "withdrawn", reason } };
  return { ...approval, withdrawn: true, release: DUE };
}

function withdraw(approval: Approval, { by, reason, hasPassedGuard }: Observation & { kind: "withdrawal" }): Step {
  const state = hasPassedGuard ? "applying" : approval.state;
  if (hasEnded(approval) || state === "applying") return { approval, effect: { do: "refuse", state } };
  if (approval.withdrawn || approval.leaving?.cause === "withdrawn") return { approval };
  return {
    approval: takenBack(approval, `Withdrawn by ${by.name}${reason ? `: ${reason}` : "."}`),
    events: [{ kind: "withdrawn", ...doneBy(by), detail: reason }],
  };
}

/** It stays open until its proposal is closed, since a merge can still come first. */
function supersede(approval: Approval, reason: string): Step {
  const leaving = approval.leaving ?? { cause: "superseded", reason };
  return { approval: { ...approval, leaving }, effect: { do: "close" } };
}

function renamed(approval: Approval, { planName, revision }: Name): Approval {
  const formerNames = [...approval.formerNames, { planName: approval.planName, revision: approval.revision }];
  return { ...approval, planName, revision, formerNames: formerNames.slice(-NAMES_KEPT) };
}

function whileOpen(approval: Approval, seen: Open): Step {
  if (approval.leaving) return { approval, effect: { do: "close" } };
  const plan = verdictOnPlan(approval, seen);
  if (plan.kind === "superseded") return supersede(approval, plan.reason);
  // A hold would take the source back to code that has been changed or reverted since.
  if (seen.isOutdated) return supersede(approval, OUTDATED);
  if (plan.kind === "renamed") {
    if (seen.code !== "same") return supersede(approval, NOT_CARRIED_OVER[seen.code]);
    return { approval: renamed(approval, plan), events: [{ kind: "renamed", detail: plan.planName }] };
  }
  if (seen.rules.kind === "superseded") return supersede(approval, seen.rules.reason);
  if (seen.rules.kind === "wait")
    return { approval, effect: { do: "pause", note: seen.rules.note }, waitsFor: "verdict" };
  // On a busy branch the controller is often at work. That holds back a merge, but not the pull request.
  if (plan.kind === "wait") return { approval, effect: { do: "deliver", goal: "pull-request" }, waitsFor: "verdict" };
  return { approval, effect: { do: "deliver", goal: "base" } };
}

type Verdict =
  | { kind: "current" | "wait" }
  | { kind: "renamed"; planName: string; revision: string }
  | { kind: "superseded"; reason: string };

/** Whether the stack still waits with the plan that was approved. */
export function verdictOnPlan(approval: Approval, seen: Pick<Open, "cluster" | "isHeld" | "newest">): Verdict {
  const verdict = verdictOnStatus(approval, seen);
  if (!approval.onBranch || !seen.cluster || verdict.kind === "superseded") return verdict;
  // The guard checks what the next plan holds, so there is no need to wait for it.
  return seen.newest ? { kind: "renamed", ...seen.newest } : { kind: "current" };
}

function verdictOnStatus(approval: Approval, { cluster, isHeld }: Pick<Open, "cluster" | "isHeld">): Verdict {
  if (!cluster) return { kind: "wait" };
  const { stack, plan } = cluster;
  const superseded = (reason: string): Verdict => ({ kind: "superseded", reason });
  if (stack?.uid !== approval.uid || stack.phase === "deleting") return superseded("The stack was deleted.");
  if (hasAppliedSince(approval, stack)) return superseded("The stack has been applied since this plan was made.");
  if (stack.mode !== "manual") return superseded("The stack no longer waits for approvals.");
  if (stack.pendingPlan === null) {
    if (stack.phase === "ready") return superseded("The stack has planned again, and has nothing to change.");
    return IDLE.includes(stack.phase) ? superseded("The controller has dropped this plan.") : { kind: "wait" };
  }
  if (mayYetBeRead(plan)) return { kind: "wait" };
  if (plan.state === "unreadable" && stack.pendingPlan !== approval.planName && !isHeld) {
    return superseded("The stack has a newer plan, which can't be read.");
  }
  if (plan.state !== "archived") return { kind: "wait" };
  if (plan.planId !== approval.planId) return superseded(NEWER_PLAN);
  if (isStale(stack) || stack.phase === "suspended") return { kind: "wait" };
  // A hold takes the source back to the reviewed commit, and the plan gets its old name again.
  if (isHeld || stack.pendingPlan === approval.planName) return { kind: "current" };
  return { kind: "renamed", planName: stack.pendingPlan, revision: stack.plannedRevision ?? "" };
}

function afterMerge(approval: Approval, seen: InCluster, timing: Timing): Step {
  const { stack, plan } = seen;
  const isSynced = stack !== undefined && standsFor(approval, stack.approvePlan);
  const syncedGeneration = approval.syncedGeneration ?? (isSynced ? stack.generation : null);
  const { state, detail, waitsFor } = progress({ ...approval, syncedGeneration }, seen, timing);
  const next = { ...approval, syncedGeneration, state, detail };

  const appliedAt = state === "applied" || state === "failed" ? stack?.lastApply?.at : undefined;
  if (appliedAt !== undefined && appliedAt !== approval.priorApplyAt) {
    // The controller applied a plan that it made again. Wait until we have read that one.
    const isPatient = (timing.waited.archive ?? 0) < timing.stallMs;
    if (plan.state === "reading" || awaitsDatabase(plan) || (isPatient && mayYetBeRead(plan))) {
      return { approval, waitsFor: "archive" };
    }
    next.appliedPlanId = seen.appliedPlanId;
  }
  // A restore withdraws what is under way, which says nothing of an apply that was over when we first looked.
  if (approval.restoredAt && stack && hasAppliedSince(approval, stack)) next.withdrawn = false;
  delete next.restoredAt;
  // A stopped plan comes back for review only when approvePlan changes.
  const needsRelease = !seen.mayStay || seen.isHeld || state === "refused";
  if (hasEnded(next) && needsRelease && next.release.state === "none") next.release = DUE;

  const events: Step["events"] = [];
  if (approval.syncedGeneration === null && syncedGeneration !== null) events.push({ kind: "synced" });
  if (state !== approval.state && state !== "synced" && state !== "merged")
    events.push({ kind: state, detail, appliedAt });
  if (state === "applied") {
    const applied = approval.formerNames.find(({ planName }) => planName === stack?.lastApplied);
    return { approval: applied && applied.planName !== next.planName ? renamed(next, applied) : next, events };
  }
  const newest = hasEnded(next) || state === "applying" ? null : seen.branch?.newest;
  if (newest?.code !== "same") return { approval: next, events, waitsFor };
  return {
    approval: renamed(next, newest),
    events: [...events, { kind: "renamed", detail: newest.planName }],
    waitsFor,
  };
}

/** On the approvals branch, the cluster and a pass of the controller can each be some names behind. */
function standsFor(approval: Approval, name: string | null): boolean {
  return approval.onBranch ? hasName(approval, name) : approval.planName === name;
}

/** Why an approval on the approvals branch can no longer be applied. From then on the guard stops it. */
function endingOnBranch(
  approval: Approval,
  stack: Stack,
  branch: OnBranch,
  { refusal, plan }: InCluster,
): Progress | null {
  const superseded = (detail: string): Progress => ({ state: "superseded", detail });
  if (approval.withdrawn) return { state: "closed", detail: "Withdrawn before it was applied." };
  if (refusal) return { state: "refused", detail: refusal };
  if (branch.obstacle) return superseded(branch.obstacle);
  if (stack.phase === "deleting") return { state: "closed", detail: "The stack was deleted." };
  if (stack.mode !== "manual") return superseded("The stack no longer waits for approvals.");
  if (branch.isTakenOff) return { state: "closed", detail: "Another commit took it off the approvals branch." };
  if (branch.newest && branch.newest.code !== "same") return superseded(NOT_CARRIED_OVER[branch.newest.code]);
  if (stack.pendingPlan !== null && plan.state === "archived" && plan.planId !== approval.planId) {
    return superseded(NEWER_PLAN);
  }
  return stack.phase === "ready" && !stack.planHasChanges ? { state: "no-changes", detail: null } : null;
}

type Progress = Pick<Approval, "state" | "detail"> & Pick<Step, "waitsFor">;

function progress(approval: Approval, seen: InCluster, { waited, stallMs }: Timing): Progress {
  const { stack, isHeld, isGuarded, sync, refusal } = seen;
  const { syncedGeneration } = approval;
  const idleMs = waited.controller ?? 0;
  const to = (state: ApprovalState, detail: string | null = null): Progress => ({ state, detail });
  const idle = (state: ApprovalState, detail?: string): Progress => ({ ...to(state, detail), waitsFor: "controller" });
  const stalled = (why: string): Progress =>
    idleMs < stallMs + GIVE_UP_MS ? idle("stalled", why) : to("superseded", `${why} Countersign has stopped waiting.`);

  if (stack?.uid !== approval.uid) return to("closed", "The stack was deleted.");
  const isSynced = standsFor(approval, stack.approvePlan);
  if (hasAppliedSince(approval, stack)) {
    if (stack.lastApply?.succeeded && standsFor(approval, stack.lastApplied)) return to("applied");
    const isOthers = !isSynced && (stack.mode !== "manual" || stack.approvePlan.startsWith("plan-"));
    if (!stack.lastApply?.succeeded && syncedGeneration !== null && !isOthers) return to("failed", stack.applyError);
    return to("superseded", "Another plan of this stack was applied first.");
  }

  const { branch } = seen;
  if (branch) {
    if (stack.isApplying && syncedGeneration !== null) return to("applying");
    const ending = branch.hasPassedGuard ? null : endingOnBranch(approval, stack, branch, seen);
    if (ending) return ending;
    if (!isSynced) return idle("merged", idleMs < stallMs ? undefined : NOT_SYNCED);
    if (stack.isWorking) return to("synced");
  }

  // Under a hold, a plan at another revision is one from between the merge and the hold.
  const isItsPlan = stack.plannedRevision === approval.revision || !isHeld;
  const hasDroppedIt = isItsPlan && stack.pendingPlan === null && IDLE.includes(stack.phase);
  if (refusal && (isSynced ? hasDroppedIt : syncedGeneration !== null)) {
    return approval.withdrawn ? to("closed", "Withdrawn, and the guard stopped the apply.") : to("refused", refusal);
  }

  if (!isSynced) {
    // A pass that began under the approval can still apply it.
    const mayStillApply = stack.isApplying || (isStale(stack) && stack.phase === "awaiting-approval");
    if (mayStillApply || (syncedGeneration === null && sync === "behind")) return to(approval.state, approval.detail);
    if (syncedGeneration !== null || sync !== "with-approval") {
      if (approval.withdrawn) return to("closed", "Withdrawn before it was applied.");
      return sync === "lost"
        ? to("superseded", "The stack's branch no longer has the merge: it was force-pushed, or replaced by another.")
        : to("superseded", "approvePlan was changed in Git before the plan was applied.");
    }
    return idleMs < stallMs
      ? idle("merged")
      : stalled("The commit was synced, but the stack's approvePlan did not change.");
  }

  // The controller plans again first, and the guard may yet stop it there.
  if (stack.phase === "applying" && (stack.isApplying || !isGuarded)) return to("applying");
  if (stack.phase === "blocked") return to("synced", stack.message);
  if (stack.phase === "suspended") return to("synced", "The stack is suspended. Resume it to go on.");
  if (!IDLE.includes(stack.phase)) return to(approval.state === "applying" ? "applying" : "synced");

  const hasPlannedSince = (stack.plannedGeneration ?? Infinity) >= (syncedGeneration ?? 0);
  if (hasPlannedSince && isItsPlan && !branch) {
    if (stack.phase === "ready" && !stack.planHasChanges) return to("no-changes");
    if (stack.phase === "awaiting-approval" && stack.plannedRevision !== approval.revision) {
      const advice = stack.source?.kind === "GitRepository" ? "" : ` ${PUBLISH_LESS}`;
      return stalled(`The source moved on before the apply, and the plan is now ${stack.pendingPlan}.${advice}`);
    }
  }
  // A webhook that gives no answer leaves the plan pending, and the controller tries again.
  const isUnanswered = stack.reason === "PostPlanningWebhookFailed" && standsFor(approval, stack.pendingPlan);
  if (isUnanswered && !refusal && stack.failures < (stack.maxRetries ?? Infinity)) {
    return to("synced", `The controller is trying its webhook again: ${stack.message}`);
  }
  if (idleMs < stallMs) return idle("synced");
  if (stack.phase === "failed" || stack.phase === "locked") return to("failed", stack.message);
  return stalled("The cluster has the approval, but the controller is idle and has applied nothing.");
}

function whileReleasing(approval: Approval, { tree, declined }: InGit): Step {
  const to = (change: Partial<Approval["release"]>): Step => ({
    approval: { ...approval, release: { ...approval.release, ...change } },
  });
  if (tree === "clean") return { ...to({ state: "done", note: null }), events: [{ kind: "released" }] };
  if (tree === "irrelevant") return to({ ...DUE, state: "none" });
  // What a person closed or the host declined is not proposed again until someone asks.
  if (approval.release.state === "declined") return { approval };
  if (tree !== "has-it") return to({ ...DUE, note: tree.obstacle });
  return declined ? to({ state: "declined", note: declined.note }) : { approval, effect: { do: "release" } };
}
