import type { z } from "zod";
import { mayMount, mountIntent } from "@/lib/actions/mounting";
import type { StackActions } from "@/lib/actions/stack-actions";
import { changesUnderWay, isPartOfSetUp } from "@/lib/actions/under-way";
import { type Access, NO_STACK } from "@/lib/auth/access";
import { type ProposalView, viewProposal } from "@/lib/proposal/views";
import type { User } from "@/lib/user";
import { type NotReady, webhookLines } from "@/lib/guard/readiness";
import { isProtected } from "@/lib/guard/protection";
import { findReleaseOrigin } from "@/lib/manifest/mount";
import { findCode, findOrigin } from "@/lib/manifest/origin";
import { done, type Outcome } from "@/lib/outcome";
import { groupBy } from "@/lib/group-by";
import type { StackAction } from "@/lib/stack/actions";
import { matcher, pageOf, type StackQuery } from "@/lib/stack/filter";
import { MAX_SET_UP } from "@/lib/stack/limits";
import { namespacesOf, refOf, stackKey, type StackRef } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import { type State, statusOf } from "@/lib/stack/state";
import { warningsOf, whyUnreadable } from "@/lib/stack/warnings";
import { shownUnreadable, toItems, type StackItemsDeps } from "./stack-items";
import type * as schema from "./schema";
import { knownBy, namedWithState, readStates } from "./states";
import { awaitsSync } from "@/lib/approval/awaits-sync";

export type ClusterView = StackPage["clusters"][number];

export type StackPage = z.output<typeof schema.stackPage>;

export type StackDetail = z.output<typeof schema.stack>;

export interface SetUpItem extends StackRef {
  needs: StackAction[];
  /** The same, if its approvals are to be edits of its manifest. */
  needsInPlace: StackAction[];
  /** Why it can't use the approvals branch. */
  whyInPlace: string | null;
  /** Its cluster's controller is not ready for the guard. */
  waits: boolean;
  mayApprove: boolean;
  /** Its set-up, under way or closed unmerged. */
  change: ProposalView | null;
}

/** A cluster whose controller is not ready for the guard. */
export interface ControllerItem extends Pick<NotReady, "state" | "detail" | "snippets"> {
  cluster: string;
  /** Who can add the mount that it lacks: this user with a click, another, or whoever edits its release. */
  mountBy: "you" | "another" | "hand" | null;
  /** The stacks to name when asking for the mount. */
  stacks: StackRef[];
  change: ProposalView | null;
  /** The lines that guard one stack, where only its call could show that the controller is ready. */
  webhook: string | null;
}

/** A preview stays if its primary is not among them, since nothing else would lead to it. */
function withoutPreviews(stacks: Stack[]): Stack[] {
  const previews = stacks.filter(({ previewOf }) => previewOf !== null);
  if (previews.length === 0) return stacks;
  const named = new Set(previews.map(({ previewOf }) => previewOf?.primary.name));
  const primaries = new Set(stacks.filter(({ name, isPreview }) => named.has(name) && !isPreview).map(stackKey));
  return stacks.filter(({ previewOf }) => previewOf === null || !primaries.has(stackKey(previewOf.primary)));
}

/** Stacks, from memory, for those who may see them. */
export class Stacks {
  constructor(
    private readonly deps: StackItemsDeps & { access: Access },
    private readonly actions: StackActions,
  ) {}

  visible(user: User): Promise<Stack[]> {
    return this.deps.access.visible(user, this.deps.fleet.stacks, (stack) => stack);
  }

  clusters(): ClusterView[] {
    const { fleet, access } = this.deps;
    return fleet.health.map((health) => ({ ...health, accessError: access.failureIn(health.name) }));
  }

  async list(user: User, query: StackQuery): Promise<StackPage> {
    const visible = await this.visible(user);
    const known = knownBy(this.deps);
    const stateOf = query.state ? await readStates(this.deps) : (stack: Stack): State => statusOf(stack, known).phase;
    const matches = matcher(query, stateOf);
    const matching = (query.previews === "hide" ? withoutPreviews(visible) : visible).filter(
      (stack) =>
        matches(stack) && (query.guard === undefined || query.guard === this.deps.guarding.stateOf(stack).state),
    );
    const { items, next } = pageOf(matching, query);
    return {
      items: await toItems(this.deps, items),
      next,
      total: matching.length,
      namespaces: namespacesOf(visible),
      clusters: this.clusters(),
    };
  }

  async detail(user: User, ref: StackRef): Promise<Outcome<StackDetail>> {
    const { fleet, access } = this.deps;
    const stack = (await access.allows(user, "get", ref)) ? fleet.stack(ref) : undefined;
    const [item] = stack ? await toItems(this.deps, [stack]) : [];
    if (!stack || !item) return NO_STACK;

    const { message } = statusOf(stack, knownBy(this.deps));
    const { path, workspace, approvePlan, readablePlan, lockId, plannedRevision, appliedRevision } = stack;
    const code = findCode(stack, fleet.objects);
    const origin = findOrigin(stack, fleet.objects);
    const key = stackKey(stack);
    const underWay = await changesUnderWay(this.deps.ledger);
    const isThis = (other: StackRef): boolean => other.name === stack.name && stackKey(other) === key;
    const dependants = fleet.stacks.filter(({ dependsOn }) => dependsOn.some(isThis));
    const isReleased = await awaitsSync(this.deps.ledger.read, stack);
    const stateOf = await readStates(this.deps);
    const dependency = async (other: StackRef): Promise<StackDetail["dependsOn"][number]> => {
      const found = (await access.allows(user, "get", other)) && fleet.stack(other);
      return found ? namedWithState(found, stateOf) : { ...other, phase: null, state: null };
    };
    return done({
      ...item,
      ...{ message, path, workspace, approvePlan, readablePlan, lockId, plannedRevision, appliedRevision },
      applyError: stack.applyError,
      isPreview: stack.isPreview,
      warnings: warningsOf(stack, code?.heldAt ?? null, isProtected(this.deps.guarding, stack)).filter(
        ({ kind }) => !isReleased || (kind !== "armed" && kind !== "held"),
      ),
      unreadable: shownUnreadable(
        this.deps,
        stack,
        whyUnreadable(stack, fleet.clusters.get(stack.cluster)?.config.readSecrets ?? false, item.guard === "guarded"),
      ),
      code,
      manifest: origin,
      dependsOn: await Promise.all(stack.dependsOn.map(dependency)),
      dependants: (await access.visible(user, dependants, refOf)).map((one) => namedWithState(one, stateOf)),
      // A yes from just before the cluster went away would offer actions that can only be refused.
      mayApprove: item.live && (await access.allows(user, "approve", stack)),
      actions: this.actions.available(stack).filter((action) => !underWay(stack, action)),
      closedChanges: (await this.actions.changes.closed()).get(key) ?? [],
      changes: (await this.changesByStack()).get(key) ?? [],
    });
  }

  /** The stacks that set-up would change. */
  async toSetUp(user: User): Promise<SetUpItem[]> {
    const [underWay, closed] = [await changesUnderWay(this.deps.ledger), await this.actions.changes.closed()];
    const changeOf = (stack: StackRef): ProposalView | null => {
      const open = underWay(stack, "set-up");
      if (open) return viewProposal(this.deps.remotes, open);
      return closed.get(stackKey(stack))?.find(({ kind }) => isPartOfSetUp(kind)) ?? null;
    };
    const lacking = (await this.visible(user))
      .map((stack) => ({ stack, needs: this.actions.setUpOf(stack) }))
      .filter(({ needs }) => needs.length > 0)
      .map(({ stack, needs }) => ({
        ...refOf(stack),
        needs,
        needsInPlace: this.actions.setUpOf(stack, "in-place"),
        whyInPlace: this.actions.whyInPlace(stack)?.detail ?? null,
      }));
    return Promise.all(
      lacking.map(async (item) => ({
        ...item,
        waits: this.actions.holdsUp(item.cluster) !== null,
        mayApprove: await this.deps.access.allows(user, "approve", item),
        change: changeOf(item),
      })),
    );
  }

  /** The stacks that this user can take off the approvals branch, as many as one change takes. */
  async mayLeaveBranch(user: User): Promise<StackRef[]> {
    const underWay = await changesUnderWay(this.deps.ledger);
    const onBranch = (await this.visible(user)).filter(
      (stack) => stack.usesApprovalsBranch && !stack.isPreview && !underWay(stack, "set-up"),
    );
    const allowed = await Promise.all(onBranch.map((stack) => this.deps.access.allows(user, "approve", stack)));
    return onBranch
      .filter((_, index) => allowed[index])
      .slice(0, MAX_SET_UP)
      .map(refOf);
  }

  /** Of the clusters in which the user sees a stack. */
  async controllersToSetUp(user: User): Promise<ControllerItem[]> {
    const { fleet, guarding, ledger } = this.deps;
    const clusters = groupBy(await this.visible(user), ({ cluster }) => cluster);
    const proposals = await ledger.read.unsettledProposals();
    const items: ControllerItem[] = [];
    for (const [cluster, visible] of clusters) {
      const readiness = this.actions.holdsUp(cluster);
      if (!readiness) continue;
      const { state, detail, snippets } = readiness;
      const intent = mountIntent(readiness);
      const isInGit = intent !== null && findReleaseOrigin(cluster, intent, fleet.objects).ok;
      const lacking = visible.filter((stack) => this.actions.setUpOf(stack).length > 0);
      const proposal = proposals.find(({ requests }) =>
        requests.some((one) => one.intent.kind === "mount" && one.stack.cluster === cluster),
      );
      const byClick = isInGit && ((await mayMount(this.deps, user, cluster)) ? "you" : "another");
      items.push({
        ...{ cluster, state, detail, snippets },
        mountBy: state === "no-mount" ? byClick || "hand" : null,
        stacks: (lacking.length > 0 ? lacking : visible).slice(0, Math.max(1, MAX_SET_UP / clusters.size)).map(refOf),
        change: proposal ? viewProposal(this.deps.remotes, proposal) : null,
        webhook: state === "unseen" ? webhookLines(guarding.urlFor(cluster) ?? "") : null,
      });
    }
    return items;
  }

  private async changesByStack(): Promise<Map<string, ProposalView[]>> {
    const byStack = new Map<string, ProposalView[]>();
    for (const proposal of await this.deps.ledger.read.unsettledProposals()) {
      if (proposal.kind === "approve" || proposal.kind === "release") continue;
      const view = viewProposal(this.deps.remotes, proposal);
      const keys = proposal.requests.map(({ stack }) => stackKey(stack));
      for (const key of new Set(keys)) byStack.set(key, [...(byStack.get(key) ?? []), view]);
    }
    return byStack;
  }
}
