import { isDeepStrictEqual } from "node:util";
import { cached } from "@/lib/cached";
import type { Ledger } from "@/lib/approval/ledger";
import { type Access, NO_STACK } from "@/lib/auth/access";
import type { Fleet } from "@/lib/cluster/fleet";
import type { Identity } from "@/lib/git/types";
import type { Guarding } from "@/lib/guard/guarding";
import { isProtected } from "@/lib/guard/protection";
import type { EditRequest } from "@/lib/manifest/edit";
import { type ProposalView, viewProposal } from "@/lib/proposal/views";
import type { Replicas } from "@/lib/replicas/replicas";
import { sha256 } from "@/lib/sha256";
import { type User, personOf } from "@/lib/user";
import { type NotReady, readinessOf, requiresGuard, whyNotReady } from "@/lib/guard/readiness";
import type { Intent } from "@/lib/manifest/intent";
import { findApprovalsFile } from "@/lib/manifest/approvals-branch/location";
import { findCode, findOrigin } from "@/lib/manifest/origin";
import { done, fail, type Failure, type Outcome, type Problem } from "@/lib/outcome";
import { isInProgress } from "@/lib/rules/approval";
import { actionsFor, type ApprovalRoute, type Setting, setUpFor, type StackAction, whyNot } from "@/lib/stack/actions";
import { againToken } from "@/lib/stack/guarding";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import { appliedOnResume } from "@/lib/stack/warnings";
import { lacksAuthority } from "@/lib/approval/authority";
import { type Draft, type DraftDeps, draft, draftTogether, newProposal } from "@/lib/proposal/draft";
import { lockStacks } from "@/lib/approval/stack-lock";
import type { ApprovalReconciler } from "@/lib/approval/reconciler";
import { lacksForBranch, prepareBranch } from "./approvals-branch";
import { RequestedChanges } from "./changes";
import { alreadyAsked, changesUnderWay, isPartOfSetUp, stacksOf } from "./under-way";
import type { Proposal } from "@/lib/proposal/records";
import { specMarkOf } from "@/lib/approval/previewed";
import { draftMount } from "./mounting";
import { CHANGED, type Preview, previewOf } from "@/lib/proposal/preview";
import { changeText } from "@/lib/approval/texts";
import { lacksOwnSource } from "@/lib/manifest/chain";

export interface SetUpResult<T> {
  /** One for each repository and branch. */
  changes: T[];
  skipped: { stack: StackRef; problem: Problem }[];
  /** The stacks that are set up for the edit in place although the approvals branch was asked for, and why. */
  inPlace: { stack: StackRef; problem: Problem }[];
}

interface SetUpDrafts extends SetUpResult<Draft> {
  /** The stacks that an earlier change covers. */
  covered: { stack: StackRef; proposal: Proposal }[];
}

/** The change for one stack, and why a part that it needs is not in it. */
interface Steps {
  draft: Draft;
  leftOut: Problem | null;
  /** Why it doesn't put the stack on the approvals branch. */
  inPlace?: Problem | undefined;
}

/** Each writes where an approval is, or moves that. */
const NOT_DURING_APPROVAL: StackAction[] = ["replan", "guard", "approvals-branch", "leave-branch"];
const PARTLY = "The change has only a part of what the stack needs.";
const MOUNT_FIRST: Problem = {
  code: "stale",
  reason: "mount-first",
  detail:
    "Its controller gets the guard's certificate first. Set the stack up once that change is merged and rolled out.",
};
const APPROVAL_UNDER_WAY = fail("stale", "An approval of this stack is under way. Withdraw it first.", {
  reason: "approval-under-way",
});
const ALREADY_IN_GIT = fail("stale", "Git already has this change. It takes effect once it is synced.", {
  reason: "in-git",
});

function intentOf(guarding: Guarding, action: StackAction, stack: Stack): Intent {
  if (action === "guard") return { kind: action, url: guarding.urlFor(stack.cluster) ?? "" };
  if (action === "unlock") return { kind: action, lockId: stack.lockId ?? "" };
  if (action !== "replan") return { kind: action };
  if (stack.usesApprovalsBranch) return { kind: action, token: againToken(stack) };
  // The token is new for each generation, and the same for a second click.
  return { kind: action, token: sha256(`${stack.uid} ${stack.generation}`).slice(0, 10) };
}

const intentsOf = ({ requests }: { requests: EditRequest[] }): Intent[] => requests.map(({ intent }) => intent);

function asSkipped(covered: SetUpDrafts["covered"]): SetUpResult<unknown>["skipped"] {
  return covered.map(({ stack, proposal }) => ({ stack, problem: alreadyAsked(proposal).problem }));
}

interface StackActionsDeps extends DraftDeps {
  url: string;
  committer: Identity;
  pollMs: number;
  unguarded: "refuse" | "allow";
  access: Access;
  guarding: Guarding;
  ledger: Ledger;
  replicas: Replicas;
}

/** Everything but an approval that a person can ask for, each as a change to Git. */
export class StackActions {
  readonly changes: RequestedChanges;
  /** The inbox asks this of every stack, and the answer lasts until the stack or an object around it changes. */
  private readonly ownSources = new WeakMap<Fleet["objects"], WeakMap<Stack, boolean>>();

  constructor(
    private readonly deps: StackActionsDeps,
    private readonly reconciler: ApprovalReconciler,
  ) {
    this.changes = new RequestedChanges(deps, reconciler);
  }

  get setsUpGuard(): boolean {
    return requiresGuard(this.deps);
  }

  available(stack: Stack): StackAction[] {
    return actionsFor(stack, this.settingOf(stack));
  }

  /** What set-up would do for the stack. */
  setUpOf(stack: Stack, route?: ApprovalRoute): StackAction[] {
    return setUpFor(stack, this.stackSettingOf(stack), route);
  }

  /** One that can be approved in place may stay so. */
  needsSetUp(stack: Stack): boolean {
    return this.setUpOf(stack, stack.usesApprovalsBranch ? "branch" : "in-place").length > 0;
  }

  /** Why set-up leaves a stack that takes approvals with the edit in place. */
  whyInPlace(stack: Stack): Problem | undefined {
    if (stack.mode !== "manual" || stack.usesApprovalsBranch || this.setUpOf(stack).includes("approvals-branch"))
      return undefined;
    const detail = whyNot("approvals-branch", stack, this.settingOf(stack)) ?? "";
    return lacksForBranch(this.deps, stack)?.problem ?? { code: "refused", reason: "not-applicable", detail };
  }

  /** What the set-up of the cluster's stacks waits for, if anything. */
  holdsUp(cluster: string): NotReady | null {
    const readiness = requiresGuard(this.deps) ? readinessOf(this.deps, cluster) : null;
    return readiness?.state === "ready" ? null : readiness;
  }

  async preview(user: User, ref: StackRef, action: StackAction): Promise<Outcome<Preview>> {
    const found = await this.changeableStack(user, ref);
    if (!found.ok) return found;
    const earlier = (await changesUnderWay(this.deps.ledger))(ref, action);
    const drafted = earlier ? alreadyAsked(earlier) : await this.draftOne(found.value, action, this.deps.pollMs);
    return drafted.ok ? done(this.previewOf(drafted.value)) : drafted;
  }

  /** A repeat gives the change that is under way. `previewed` is the fingerprint of the only change that may be made. */
  take(user: User, ref: StackRef, action: StackAction, previewed?: string): Promise<Outcome<ProposalView>> {
    const { ledger, remotes, replicas } = this.deps;
    const take = async (): Promise<Outcome<ProposalView>> => {
      const found = await this.changeableStack(user, ref);
      if (!found.ok) return found;
      const drafted = await this.draftOne(found.value, action, 0);
      if (!drafted.ok) return drafted;
      const earlier = (await changesUnderWay(ledger))(ref, action);
      const isRepeat = earlier && !earlier.closing && isDeepStrictEqual(intentsOf(earlier), intentsOf(drafted.value));
      if (earlier) return isRepeat ? done(viewProposal(remotes, earlier)) : alreadyAsked(earlier);
      if (previewed !== undefined && previewed !== this.previewOf(drafted.value).fingerprint) return CHANGED;
      return this.propose(user, action, drafted.value);
    };
    const locked = (): Promise<Outcome<ProposalView>> => lockStacks(replicas.fencedLocks, [ref], take);
    return isPartOfSetUp(action) ? replicas.fencedLocks.take("set-up", locked) : locked();
  }

  async previewSetUp(user: User, refs: StackRef[], route: ApprovalRoute = "branch"): Promise<SetUpResult<Preview>> {
    const { changes, skipped, inPlace, covered } = await this.draftSetUp(user, refs, route, this.deps.pollMs);
    return {
      changes: changes.map((one) => this.previewOf(one)),
      skipped: [...skipped, ...asSkipped(covered)],
      inPlace,
    };
  }

  /** `previewed` has the fingerprints of the changes: all of them are made, or none. */
  setUp(
    user: User,
    refs: StackRef[],
    route: ApprovalRoute = "branch",
    previewed?: string[],
  ): Promise<SetUpResult<ProposalView>> {
    return this.deps.replicas.fencedLocks.take("set-up", async () => {
      const { changes: drafts, skipped, inPlace, covered } = await this.draftSetUp(user, refs, route, 0);
      // Whoever asks again is given their change again, and is told of anyone else's.
      const own = covered.filter(({ proposal: { by, closing } }) => by?.username === user.username && !closing);
      skipped.push(...asSkipped(covered.filter((one) => !own.includes(one))));
      const earlier = [...new Set(own.map(({ proposal }) => proposal))];
      const changes = earlier.map((proposal) => viewProposal(this.deps.remotes, proposal));
      const fingerprints = drafts.map((one) => this.previewOf(one).fingerprint);
      const isAsShown = !previewed || isDeepStrictEqual(previewed.toSorted(), fingerprints.toSorted());
      for (const drafted of drafts) {
        const proposed = isAsShown ? await this.propose(user, "set-up", drafted) : CHANGED;
        if (proposed.ok) changes.push(proposed.value);
        else skipped.push(...stacksOf(drafted).map((stack) => ({ stack, problem: proposed.problem })));
      }
      return { changes, skipped, inPlace };
    });
  }

  /** What a resumed or replanned stack then does lies in its spec, most of which the diff doesn't show. */
  private previewOf(drafted: Draft): Preview {
    const stacks = stacksOf(drafted).flatMap((ref) => this.deps.fleet.stack(ref) ?? []);
    return previewOf(drafted, stacks.map(specMarkOf));
  }

  private settingOf(stack: Stack): Setting {
    return { ...this.stackSettingOf(stack), guardNotReady: whyNotReady(this.deps, stack.cluster) };
  }

  private stackSettingOf(stack: Stack): Omit<Setting, "guardNotReady"> {
    const known = cached(this.ownSources, this.deps.fleet.objects, () => new WeakMap());
    return {
      needsOwnSource: cached(known, stack, () => this.needsOwnSource(stack)),
      guard: this.deps.guarding.stateOf(stack).state,
      requiresGuard: requiresGuard(this.deps),
      whyNoBranch: () =>
        stack.usesApprovalsBranch && findApprovalsFile(stack, this.deps.fleet.objects).ok
          ? "The stack is on the approvals branch already."
          : (lacksForBranch(this.deps, stack)?.problem.detail ?? null),
    };
  }

  private needsOwnSource(stack: Stack): boolean {
    const { fleet, remotes } = this.deps;
    const code = findCode(stack, fleet.objects);
    if (stack.mode !== "manual" || code?.kind !== "GitRepository" || !lacksOwnSource(stack, fleet.objects))
      return false;
    const origin = findOrigin(stack, fleet.objects);
    if (!origin.ok || code.branch === null || code.heldAt !== null) return false;
    const [manifests, ofCode] = [remotes.find(origin.value.url), remotes.find(code.url)];
    const isSameRepository = manifests.ok && ofCode.ok && manifests.value === ofCode.value;
    return isSameRepository && manifests.value.config.holds && (origin.value.branch ?? code.branch) === code.branch;
  }

  private async changeableStack(user: User, ref: StackRef): Promise<Outcome<Stack>> {
    const stack = this.deps.fleet.stack(ref);
    if (!stack || !(await this.deps.access.allows(user, "get", ref))) return NO_STACK;
    return (await lacksAuthority(this.deps, user, ref)) ?? done(stack);
  }

  private async draftOne(stack: Stack, action: StackAction, maxAgeMs: number): Promise<Outcome<Draft>> {
    const setting = this.settingOf(stack);
    const reason = whyNot(action, stack, setting);
    if (reason) return fail("stale", reason, { reason: "not-applicable" });

    // A stack that is to take approvals gets all that they need in the one change.
    const isTakingApprovals = setting.requiresGuard && (action === "guard" || action === "leave-auto");
    const manual: Stack = { ...stack, mode: "manual" };
    const notReady = isTakingApprovals && this.setUpOf(manual).includes("guard") ? setting.guardNotReady : null;
    const drafted =
      action === "leave-branch"
        ? await this.draftSetUpOf(stack, "in-place", maxAgeMs)
        : isTakingApprovals && !notReady
          ? await this.draftSetUpOf(manual, "branch", maxAgeMs, action)
          : await this.draftSteps(stack, [action], maxAgeMs);
    if (!drafted.ok) return drafted;
    const { draft: result, leftOut, inPlace } = drafted.value;
    if (leftOut) result.warnings.push(leftOut.detail);
    if (inPlace) result.warnings.push(`Its approvals will be edits in place. ${inPlace.detail}`);
    if (action === "resume") {
      const isApproved = (await this.deps.ledger.unsettledOf(stack)).some((one) => isInProgress(one) && !one.withdrawn);
      const applied = appliedOnResume(stack, isApproved, isProtected(this.deps.guarding, stack));
      if (applied) result.warnings.push(applied);
    }
    if (notReady) {
      result.warnings.push(
        `This leaves the stack unguarded, so its plans can't be approved yet. ${notReady} See to that in Set up first, and this change guards the stack too.`,
      );
    }
    return done(this.withCaveats(result));
  }

  /** `before` is a step that comes first. Where the branch can't be, the stack is set up in place. */
  private async draftSetUpOf(
    stack: Stack,
    route: ApprovalRoute,
    maxAgeMs: number,
    ...before: StackAction[]
  ): Promise<Outcome<Steps>> {
    const stepsFor = (way: ApprovalRoute): StackAction[] => [...new Set([...before, ...this.setUpOf(stack, way)])];
    const steps = stepsFor(route);
    let inPlace = route === "branch" ? this.whyInPlace(stack) : undefined;
    if (steps.includes("approvals-branch")) {
      const drafted = await this.draftSteps(stack, steps, maxAgeMs, steps.length);
      if (drafted.ok || drafted.problem.code !== "refused" || stack.usesApprovalsBranch) return drafted;
      inPlace = drafted.problem;
    }
    const rest = inPlace ? stepsFor("in-place") : steps;
    if (inPlace?.code === "unavailable") return { ok: false, problem: inPlace };
    // With nothing else to do, the reason is the whole answer. It is a fault only if the edit was tried.
    if (inPlace && rest.length === 0) {
      return {
        ok: false,
        problem: steps.length > 0 ? inPlace : { ...inPlace, code: "stale", reason: "not-applicable" },
      };
    }
    const drafted = await this.draftSteps(stack, rest, maxAgeMs);
    return drafted.ok ? done({ ...drafted.value, inPlace }) : drafted;
  }

  /** The first `required` steps must succeed. If a later one can't be made, those before it still go ahead. */
  private async draftSteps(
    stack: Stack,
    steps: StackAction[],
    maxAgeMs: number,
    required = 1,
  ): Promise<Outcome<Steps>> {
    const [first, ...later] = steps;
    if (!first) return fail("stale", "The stack needs no set-up.", { reason: "not-applicable" });
    if (steps.some((step) => NOT_DURING_APPROVAL.includes(step))) {
      if ((await this.deps.ledger.unsettledOf(stack)).some(isInProgress)) return APPROVAL_UNDER_WAY;
    }
    const requestOf = (step: StackAction): EditRequest => ({
      stack: refOf(stack),
      intent: intentOf(this.deps.guarding, step, stack),
    });
    let failure: Failure | null = null;
    for (let count = later.length; count >= required - 1; count--) {
      const drafted = await draft(this.deps, [requestOf(first), ...later.slice(0, count).map(requestOf)], maxAgeMs);
      if (drafted.ok) {
        if (drafted.value.edits.length === 0) return failure ?? ALREADY_IN_GIT;
        const leftOut = failure && { ...failure.problem, detail: `${PARTLY} ${failure.problem.detail}` };
        return done({ draft: drafted.value, leftOut });
      }
      failure = drafted;
      if (drafted.problem.code === "unavailable") break;
    }
    return failure ?? ALREADY_IN_GIT;
  }

  private withCaveats(drafted: Draft): Draft {
    const guarded = drafted.requests.filter(({ intent }) => intent.kind === "guard");
    const caveats = [...new Set(guarded.map(({ stack }) => stack.cluster))].flatMap((cluster) => {
      const readiness = readinessOf(this.deps, cluster);
      return readiness.state === "ready" ? readiness.caveats : [];
    });
    return { ...drafted, warnings: [...drafted.warnings, ...caveats] };
  }

  /**
   * Each stack is tried alone first, so that one which can't be edited doesn't stop the others. In a cluster that is
   * not ready for the guard no stack is changed: the controller's mount comes first, and then one change for them all.
   */
  private async draftSetUp(user: User, refs: StackRef[], route: ApprovalRoute, maxAgeMs: number): Promise<SetUpDrafts> {
    const underWay = await changesUnderWay(this.deps.ledger);
    const covered: SetUpDrafts["covered"] = [];
    const inPlace: SetUpResult<Draft>["inPlace"] = [];
    const skipped: SetUpResult<Draft>["skipped"] = [];
    const skip = (stacks: StackRef[], problem: Problem): number =>
      skipped.push(...stacks.map((stack) => ({ stack, problem })));
    const ofStacks: { draft: Draft }[] = [];
    const waiting = new Map<string, { readiness: NotReady; stacks: [StackRef, ...StackRef[]] }>();
    const startedAt = performance.now();
    const age = (): number => maxAgeMs + performance.now() - startedAt;

    for (const ref of new Map(refs.map((one) => [stackKey(one), one])).values()) {
      const found = await this.changeableStack(user, ref);
      // Nothing holds up leaving.
      const isLeaving = found.ok && route === "in-place" && found.value.usesApprovalsBranch;
      const readiness = isLeaving ? null : this.holdsUp(ref.cluster);
      const proposal = found.ok && underWay(ref, readiness ? "mount" : "set-up");
      if (proposal) {
        covered.push({ stack: ref, proposal });
        continue;
      }
      if (found.ok && readiness) {
        if (!waiting.get(ref.cluster)?.stacks.push(ref)) waiting.set(ref.cluster, { readiness, stacks: [ref] });
        continue;
      }
      const drafted = found.ok ? await this.draftSetUpOf(found.value, route, age()) : found;
      if (drafted.ok) ofStacks.push(drafted.value);
      if (drafted.ok && drafted.value.inPlace) inPlace.push({ stack: ref, problem: drafted.value.inPlace });
      const problem = drafted.ok ? drafted.value.leftOut : drafted.problem;
      if (problem) skip([ref], problem);
    }

    const mounts: { draft: Draft }[] = [];
    for (const cluster of waiting.values()) {
      const drafted = await draftMount(this.deps, user, cluster, age());
      if (drafted.ok) mounts.push({ draft: drafted.value });
      skip(cluster.stacks, drafted.ok ? MOUNT_FIRST : drafted.problem);
    }

    const changes: Draft[] = [];
    for (const drafts of [mounts, ofStacks]) {
      for (const { items, drafted } of await draftTogether(this.deps, drafts)) {
        if (drafted.ok) changes.push(this.withCaveats(drafted.value));
        else for (const item of items) skip(stacksOf(item.draft), drafted.problem);
      }
    }
    return { changes, skipped, inPlace, covered };
  }

  private async propose(user: User, kind: StackAction | "set-up", drafted: Draft): Promise<Outcome<ProposalView>> {
    const { ledger, url } = this.deps;
    const { requests, remote } = drafted;
    const unprepared = await prepareBranch(this.deps, drafted);
    if (unprepared) return unprepared;
    const text = changeText(url, kind, requests, personOf(user));
    const proposal = newProposal(this.deps, drafted, user, { kind, text });
    await ledger.enter({ proposal });
    await this.reconciler.deliver(remote, proposal);
    const view = viewProposal(this.deps.remotes, await ledger.read.proposal(proposal.id));
    return view.state === "closed" ? fail("refused", view.note ?? "The change was closed at once.") : done(view);
  }
}
