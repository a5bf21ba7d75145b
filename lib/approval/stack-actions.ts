import { createHash } from "node:crypto";
import type { User } from "@/lib/auth/user";
import type { Intent } from "@/lib/manifest/intent";
import { findCode, findOrigin } from "@/lib/manifest/origin";
import { done, fail, type Outcome, type Problem } from "@/lib/outcome";
import { isInProgress } from "@/lib/rules/approval";
import { actionsFor, type Setting, type StackAction, whyNot } from "@/lib/stack/actions";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import type { EditRequest } from "@/lib/store/records";
import { lacksAuthority } from "./authority";
import type { Context } from "./context";
import { type Draft, draft, draftTogether, newProposal, personOf } from "./draft";
import type { Follower } from "./follower";
import { type Preview, previewOf } from "./preview";
import { changeText } from "./texts";
import { type ProposalView, viewProposal } from "./views";

export interface SetUpResult<T> {
  /** One for each repository and branch. */
  changes: T[];
  skipped: { stack: StackRef; problem: Problem }[];
}

const SET_UP: StackAction[] = ["store-readable-plan", "own-source"];
const ALREADY_IN_GIT = fail("stale", "Git already has this change. It takes effect once it is synced.", {
  reason: "in-git",
});

function intentOf({ guarding }: Context, action: StackAction, stack: Stack): Intent {
  if (action === "guard") return { kind: action, url: guarding.urlFor(stack.cluster) ?? "" };
  if (action === "unlock") return { kind: action, lockId: stack.lockId ?? "" };
  if (action !== "replan") return { kind: action };
  // The token is new for each generation, and the same for a second click.
  return {
    kind: action,
    token: createHash("sha256").update(`${stack.uid} ${stack.generation}`).digest("hex").slice(0, 10),
  };
}

/** Everything but an approval that a person can ask for, each as a change to Git. */
export class StackActions {
  private ownSources: { objects: unknown; needs: WeakMap<Stack, boolean> } | undefined;

  constructor(
    private readonly context: Context,
    private readonly follower: Follower,
  ) {}

  available(stack: Stack): StackAction[] {
    return actionsFor(stack, this.settingOf(stack));
  }

  /** What the stack lacks before its plans can be read and approved. */
  setUpOf(stack: Stack): StackAction[] {
    return this.available(stack).filter((action) => SET_UP.includes(action));
  }

  async preview(user: User, ref: StackRef, action: StackAction): Promise<Outcome<Preview>> {
    const drafted = await this.draftOne(user, ref, action, this.context.pollMs);
    return drafted.ok ? done(previewOf(drafted.value)) : drafted;
  }

  take(user: User, ref: StackRef, action: StackAction): Promise<Outcome<ProposalView>> {
    return this.context.replicas.turns.take(stackKey(ref), async () => {
      const drafted = await this.draftOne(user, ref, action, 0);
      return drafted.ok ? this.propose(user, action, drafted.value) : drafted;
    });
  }

  async previewSetUp(user: User, refs: StackRef[]): Promise<SetUpResult<Preview>> {
    const { changes, skipped } = await this.draftSetUp(user, refs, this.context.pollMs);
    return { changes: changes.map(previewOf), skipped };
  }

  setUp(user: User, refs: StackRef[]): Promise<SetUpResult<ProposalView>> {
    return this.context.replicas.turns.take("set-up", async () => {
      const { changes: drafts, skipped } = await this.draftSetUp(user, refs, 0);
      const changes: ProposalView[] = [];
      for (const drafted of drafts) {
        const proposed = await this.propose(user, "set-up", drafted);
        if (proposed.ok) changes.push(proposed.value);
        else skipped.push(...drafted.requests.map(({ stack }) => ({ stack, problem: proposed.problem })));
      }
      return { changes, skipped };
    });
  }

  private settingOf(stack: Stack): Setting {
    const { guarding } = this.context;
    return {
      needsOwnSource: this.knownToNeedOwnSource(stack),
      guard: guarding.stateOf(stack).state,
      guardNotReady: guarding.whyNotReady(stack.cluster),
    };
  }

  /** The inbox asks this of every stack, and the answer lasts until the stack or an object around it changes. */
  private knownToNeedOwnSource(stack: Stack): boolean {
    const { objects } = this.context.fleet;
    if (this.ownSources?.objects !== objects) this.ownSources = { objects, needs: new WeakMap() };
    const needs = this.ownSources.needs.get(stack) ?? this.needsOwnSource(stack);
    this.ownSources.needs.set(stack, needs);
    return needs;
  }

  private needsOwnSource(stack: Stack): boolean {
    const { fleet, remotes } = this.context;
    const code = findCode(stack, fleet.objects);
    if (stack.mode !== "manual" || code?.kind !== "GitRepository" || !code.isShared) return false;
    const origin = findOrigin(stack, fleet.objects);
    if (!origin.ok || code.branch === null || code.heldAt !== null) return false;
    const [manifests, ofCode] = [remotes.find(origin.value.url), remotes.find(code.url)];
    const isSameRepository = manifests.ok && ofCode.ok && manifests.value === ofCode.value;
    return isSameRepository && manifests.value.config.holds && (origin.value.branch ?? code.branch) === code.branch;
  }

  private async changeableStack(user: User, ref: StackRef): Promise<Outcome<Stack>> {
    const stack = this.context.fleet.stack(ref);
    if (!stack || !(await this.context.access.allows(user, "get", ref))) {
      return fail("not-found", "There is no such stack, or it is not yours to see.");
    }
    return (await lacksAuthority(this.context, user, ref)) ?? done(stack);
  }

  private async draftOne(user: User, ref: StackRef, action: StackAction, maxAgeMs: number): Promise<Outcome<Draft>> {
    const found = await this.changeableStack(user, ref);
    if (!found.ok) return found;
    const stack = found.value;
    const reason = whyNot(action, stack, this.settingOf(stack));
    if (reason) return fail("stale", reason, { reason: "not-applicable" });
    if (action === "replan") {
      const approvals = await this.context.ledger.unsettledOf(stack);
      if (approvals.some(isInProgress)) {
        return fail("stale", "An approval of this stack is under way. Withdraw it first.", {
          reason: "approval-under-way",
        });
      }
    }
    const drafted = await draft(
      this.context,
      [{ stack: refOf(stack), intent: intentOf(this.context, action, stack) }],
      maxAgeMs,
    );
    return drafted.ok && drafted.value.edits.length === 0 ? ALREADY_IN_GIT : drafted;
  }

  /** Each stack is tried alone first, so that one which can't be edited doesn't stop the others. */
  private async draftSetUp(user: User, refs: StackRef[], maxAgeMs: number): Promise<SetUpResult<Draft>> {
    const skipped: SetUpResult<Draft>["skipped"] = [];
    const alone: { draft: Draft }[] = [];
    const startedAt = Date.now();
    const age = (): number => maxAgeMs + Date.now() - startedAt;
    for (const ref of new Map(refs.map((one) => [stackKey(one), one])).values()) {
      const drafted = await this.draftSetUpOf(user, ref, age());
      if (drafted.ok) alone.push({ draft: drafted.value });
      else skipped.push({ stack: ref, problem: drafted.problem });
    }
    const changes: Draft[] = [];
    for (const { items, drafted } of await draftTogether(this.context, alone)) {
      if (drafted.ok) changes.push(drafted.value);
      else {
        const requests = items.flatMap((item) => item.draft.requests);
        skipped.push(...requests.map(({ stack }) => ({ stack, problem: drafted.problem })));
      }
    }
    return { changes, skipped };
  }

  private async draftSetUpOf(user: User, ref: StackRef, maxAgeMs: number): Promise<Outcome<Draft>> {
    const found = await this.changeableStack(user, ref);
    if (!found.ok) return found;
    const [first, ...rest] = this.setUpOf(found.value).map((action) => ({
      stack: ref,
      intent: intentOf(this.context, action, found.value),
    }));
    if (!first) return fail("stale", "The stack needs no set-up.", { reason: "not-applicable" });
    const drafted = await draft(this.context, [first, ...rest], maxAgeMs);
    return drafted.ok && drafted.value.edits.length === 0 ? ALREADY_IN_GIT : drafted;
  }

  private async propose(user: User, kind: StackAction | "set-up", drafted: Draft): Promise<Outcome<ProposalView>> {
    const { ledger, url } = this.context;
    const { requests, remote } = drafted;
    const isSame = (other: EditRequest[]): boolean => JSON.stringify(other) === JSON.stringify(requests);
    let proposal = (await ledger.read.unsettledProposals()).find((other) => isSame(other.requests));
    if (!proposal) {
      proposal = newProposal(this.context, drafted, user, {
        kind,
        text: changeText(url, kind, requests, personOf(user)),
      });
      await ledger.enter({ proposal });
      await this.follower.step(remote, proposal);
    }
    const view = viewProposal(this.context, await ledger.read.proposal(proposal.id));
    return view.state === "closed" ? fail("refused", view.note ?? "The change was closed at once.") : done(view);
  }
}
