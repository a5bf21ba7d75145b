import { LRUCache } from "lru-cache";
import type { Access } from "@/lib/auth/access";
import { changePath } from "@/lib/change-path";
import { pullRequestLink } from "@/lib/forge/links";
import type { PullDetails } from "@/lib/forge/types";
import { groupBy } from "@/lib/group-by";
import { repositoryKey } from "@/lib/manifest/repo-url";
import { done, fail, type Outcome } from "@/lib/outcome";
import type { EarlyApprovals } from "@/lib/preview/early-approvals";
import type { Previews } from "@/lib/preview/previews";
import { type Remote, remoteFailure, type Remotes } from "@/lib/proposal/remotes";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import { breathe } from "@/lib/turns";
import type { User } from "@/lib/user";
import { Branch, placesOf, type Touch } from "./branch";
import { namedIn } from "./named";
import { inOrder } from "./order";
import { type ChangePage, changePage, type Choice } from "./page";
import type { Change, ChangedStack, ChangeLink, ChangeQuery } from "./schema";
import { commitAt, type Span, spanOf } from "./span";
import { at, shownPlan, type Standing, type StandingDeps, standingOf } from "./standing";

export interface ChangesDeps extends StandingDeps {
  access: Access;
  remotes: Remotes;
  previews: Pick<Previews, "verdictOf">;
  early: Pick<EarlyApprovals, "ofPullRequest">;
}

/**
 * Who reads. What they may not know of is left out first, so that it shows in nothing. `public` is told only of stacks
 * whose manifests are on the branch, where anyone can read them, and our pull requests about them.
 */
export type Reader = User | "all" | "public";

type Touched = Touch & Pick<ChangedStack, "stack" | "dependsOn" | "isDeclaredHere">;

const NO_CHANGE = fail("not-found", "There is no such change, or it reaches no stack that is yours to see.");
const NOT_PREVIEWED =
  "This changes the stack's manifest or its variables, which a preview doesn't see. Read the real plan after the merge.";
const DESTROYS = "Once it is pruned, its resources are destroyed with no approval.";
const LATEST = 3;
/** Each costs a call to its forge. An address names its repository, so it finds the others. */
const REPOSITORIES_ASKED = 10;
const AS_A_DEPENDANT: Touch = { by: ["dependency"], isCertain: false, life: null };

function linkTo(
  change: Pick<Change, "repository" | "title" | "pullRequest"> & { commit: { sha: string } },
): ChangeLink {
  const { repository, title, pullRequest, commit } = change;
  const label = pullRequest?.label ?? `Commit ${commit.sha.slice(0, 7)}`;
  return { path: changePath(repository, pullRequest?.number ?? commit.sha), label, title, repository };
}

/** A commit or a pull request: the stacks that it reaches, and where it stands in each. */
export class Changes {
  private readonly branches = new LRUCache<string, Branch>({ max: 50 });
  private readonly defaults = new Map<Remote, string | null>();
  private readonly spans = new LRUCache<string, Span>({ max: 5000 });
  /** An open page asks again at each event, and a forge counts calls. */
  private readonly pulls = new LRUCache<string, { pull: PullDetails | null }>({ max: 500, ttl: 3000 });

  constructor(private readonly deps: ChangesDeps) {}

  async read(user: User, { repository, pullRequest, commit = "" }: ChangeQuery): Promise<Outcome<Change>> {
    const { access, fleet } = this.deps;
    const remote = this.remote(repository);
    const visible = await access.visible(user, fleet.stacks, refOf);
    const names = new Set(remote && visible.flatMap((stack) => this.branchesOf(stack, remote)));
    if (!remote || names.size === 0) return NO_CHANGE;
    try {
      const pull = pullRequest === undefined ? null : await this.pull(remote, pullRequest);
      const change = pull ? await this.ofPull(remote, pull, user) : await this.ofCommit(remote, commit, names, user);
      return change?.stacks.length ? done(change) : NO_CHANGE;
    } catch (error) {
      return remoteFailure(error);
    }
  }

  /** `partOf` is the merge that a commit came with, which may reach more stacks. */
  async page(user: User, query: ChangeQuery & Choice): Promise<Outcome<ChangePage & { partOf: ChangeLink | null }>> {
    const { fleet } = this.deps;
    const change = await this.read(user, query);
    if (!change.ok) return change;
    const page = changePage(change.value, query, (ref) => fleet.stack(ref)?.mode);
    const [remote, stack] = [this.remote(query.repository), fleet.stack(page.open.stack)];
    const [name] = remote && stack && !page.pullRequest ? this.branchesOf(stack, remote) : [];
    try {
      const merge =
        remote && name !== undefined ? await (await this.branch(remote, name)).mergeOf(page.commit.sha) : null;
      return done({ ...page, partOf: merge && linkTo({ ...page, title: merge.subject, commit: merge }) });
    } catch (error) {
      return remoteFailure(error);
    }
  }

  /** For the palette: the changes that `typed` names. A repository that is down has none. */
  async find(user: User, typed: string): Promise<ChangeLink[]> {
    const named = namedIn(typed);
    if (!named) return [];
    const visible = await this.deps.access.visible(user, this.deps.fleet.stacks, refOf);
    const asked = this.deps.remotes.all
      .filter(
        (remote) => named.isIn(remote.config.url) && visible.some((one) => this.branchesOf(one, remote).length > 0),
      )
      .slice(0, REPOSITORIES_ASKED);
    const found = await Promise.all(
      asked.map(({ config }) => this.read(user, { ...named.which, repository: config.url })),
    );
    return found.flatMap((one) => (one.ok ? linkTo(one.value) : []));
  }

  /** For a stack's page: the latest changes to its code, whether or not they have been planned. */
  async latestOf(user: User, ref: StackRef): Promise<Outcome<ChangeLink[]>> {
    const { fleet, remotes, access } = this.deps;
    const stack = fleet.stack(ref);
    const [place] = placesOf(fleet, ref).code;
    const remote = place && remotes.known(place.url);
    if (!stack || stack.isPreview || !remote || !(await access.allows(user, "get", ref))) return done([]);
    try {
      const commits = await (await this.branch(remote, place.branch)).latestTo(stack, LATEST);
      const repository = repositoryKey(remote.config.url);
      return done(
        commits.map(({ sha, subject: title }) => linkTo({ repository, title, pullRequest: null, commit: { sha } })),
      );
    } catch (error) {
      return remoteFailure(error);
    }
  }

  /** Null if Git no longer has its commits. `ageMs` is how long ago the forge told of it. */
  async ofPull(remote: Remote, pull: PullDetails, reader: Reader, ageMs: number = 0): Promise<Change | null> {
    const { number, state, head, title, author, mergedAt } = pull;
    const key = JSON.stringify([remote.config.url, number, head, pull.base, state, state === "open" && pull.updatedAt]);
    if (!this.spans.has(key)) await remote.fetch(ageMs);
    const span = this.spans.get(key) ?? (await spanOf(remote, pull));
    if (!span) return null;
    this.spans.set(key, span);

    const branch = await this.branch(remote, pull.base);
    const since = state === "merged" ? (mergedAt ?? pull.updatedAt) : null;
    const stacks = [];
    for (const one of await this.stacksAt(branch, span, since, reader)) {
      await breathe();
      const preview = await this.previewOf(one, pull, reader);
      const isPreviewed =
        one.state === "unmerged" && (preview?.verdict === "changes" || preview?.verdict === "no-changes");
      stacks.push({ ...one, preview, ...(isPreviewed && at("previewed")) });
    }
    const { label } = pullRequestLink(remote.config.url, remote.config, pull);
    const pullRequest = { number, label, url: pull.url, head };
    return { ...this.headOf(remote, span), state, pullRequest, title, author, mergedAt: since, stacks };
  }

  private async ofCommit(
    remote: Remote,
    id: string,
    names: Set<string | null>,
    reader: Reader,
  ): Promise<Change | null> {
    const commit = await commitAt(remote.git, id);
    const from = commit?.parents[0];
    if (!commit || !from) return null;
    const span = { from, to: commit.sha };
    const found = new Map<string, ChangedStack>();
    for (const name of names) {
      const branch = await this.branch(remote, name);
      const isOnIt = async (): Promise<boolean> => branch.holds(await remote.git.head(branch.name), commit.sha);
      if (!(await isOnIt()) && !(await remote.fetch(5000).then(isOnIt))) continue;
      for (const one of await this.stacksAt(branch, span, commit.committedAt, reader))
        found.set(stackKey(one.stack), one);
    }
    const { subject: title, author, committedAt: mergedAt } = commit;
    return {
      ...this.headOf(remote, span),
      state: "merged",
      pullRequest: null,
      title,
      author: author.name,
      mergedAt,
      stacks: inOrder([...found.values()]),
    };
  }

  private headOf({ config, forge }: Remote, { to }: Span): Pick<Change, "repository" | "commit" | "isComplete"> {
    const isComplete = [...this.deps.fleet.clusters.values()].every(({ isCurrent }) => isCurrent);
    return { repository: repositoryKey(config.url), commit: { sha: to, url: forge.commitUrl(to) }, isComplete };
  }

  private async stacksAt(branch: Branch, span: Span, mergedAt: string | null, reader: Reader): Promise<ChangedStack[]> {
    const touched = await this.touched(branch, span, reader);
    const stacks: ChangedStack[] = [];
    for (const one of inOrder([...touched.values()])) {
      await breathe();
      const destroys = one.life === "removed" && this.deps.fleet.stack(one.stack)?.destroysOnDeletion;
      const standing =
        mergedAt === null
          ? at("unmerged", destroys ? DESTROYS : null)
          : await this.standing(branch, span, mergedAt, one);
      stacks.push({
        ...one,
        ...standing,
        preview: null,
        dependsOn: one.dependsOn.filter((ref) => touched.has(stackKey(ref))),
      });
    }
    return stacks;
  }

  private async touched(branch: Branch, span: Span, reader: Reader): Promise<Map<string, Touched>> {
    const { fleet } = this.deps;
    const following = fleet.stacks.filter(
      (one) => !one.isPreview && (branch.has("manifest", one) || (reader !== "public" && branch.has("code", one))),
    );
    const touched = new Map<string, Touched>();
    if (following.length === 0) return touched;
    const add = (stack: Stack, touch: Touch): unknown =>
      touched.set(stackKey(stack), {
        ...touch,
        stack: refOf(stack),
        dependsOn: stack.dependsOn,
        isDeclaredHere: branch.has("manifest", stack),
      });

    const visible = await this.visible(reader, following, refOf);
    for (const stack of visible) {
      const touch = await branch.touch(span, stack);
      if (touch) add(stack, touch);
    }
    const arrivals = (await branch.arrivals(span)).filter(
      ({ stack }) => fleet.watches(stack) && !touched.has(stackKey(stack)),
    );
    for (const arrival of await this.visible(reader, arrivals, ({ stack }) => stack)) {
      touched.set(stackKey(arrival.stack), { ...arrival, by: ["manifest"], isCertain: true, isDeclaredHere: true });
    }

    // They plan this commit only after what they depend on is applied, and then with its new outputs.
    const links = visible.flatMap((stack) => stack.dependsOn.map((above) => ({ stack, above: stackKey(above) })));
    const dependants = groupBy(links, ({ above }) => above);
    for (const key of touched.keys()) {
      for (const { stack } of dependants.get(key) ?? []) {
        if (!touched.has(stackKey(stack)) && branch.has("code", stack)) add(stack, AS_A_DEPENDANT);
      }
    }
    return touched;
  }

  private async standing(branch: Branch, span: Span, mergedAt: string, touched: Touched): Promise<Standing> {
    const { fleet, remotes } = this.deps;
    const stack = fleet.stack(touched.stack);
    if (!stack) {
      const isGone = touched.life === "removed" && fleet.lacks(touched.stack);
      return isGone ? at("deleted") : at("pending", "It is not in the cluster.");
    }
    if (touched.life === "removed") {
      if (stack.phase === "deleting") return at("applying", "It is being deleted.");
      const isLeft = await branch.holds(branch.syncedFor(stack), span.to);
      return isLeft
        ? at("blocked", "It is still in the cluster.")
        : at("pending", "Its removal has not been synced yet.");
    }
    const [place] = placesOf(fleet, stack)[branch.has("code", stack) ? "manifest" : "code"];
    const remote = place && remotes.known(place.url);
    const other = remote ? await this.branch(remote, place.branch) : null;
    return standingOf(this.deps, { ...touched, branch, span, mergedAt, stack, other: other === branch ? null : other });
  }

  private async previewOf(
    { stack, by }: ChangedStack,
    { number, head }: PullDetails,
    reader: Reader,
  ): Promise<ChangedStack["preview"]> {
    const none = { plan: null, why: null, approval: null };
    if (by.some((part) => part !== "code" && part !== "dependency"))
      return { ...none, verdict: "none", why: NOT_PREVIEWED };
    const user = typeof reader === "string" ? undefined : reader;
    const verdict = await this.deps.previews.verdictOf(stack, number, head, user);
    if (verdict.kind === "none") {
      const { reason, why } = verdict;
      return reason === "absent"
        ? null
        : { ...none, why, verdict: reason === "planning" || reason === "failed" ? reason : "none" };
    }
    // It was planned with the outputs as they are before the merge.
    if (by.includes("dependency")) return null;
    if (verdict.kind === "no-changes") return { ...none, verdict: "no-changes" };
    const early = await this.deps.early.ofPullRequest(stack, number);
    return {
      verdict: "changes",
      why: null,
      plan: shownPlan(verdict.plan),
      approval: early?.head === head ? early.state : null,
    };
  }

  private async visible<T>(reader: Reader, items: T[], stackOf: (item: T) => StackRef): Promise<T[]> {
    return typeof reader === "string" ? items : this.deps.access.visible(reader, items, stackOf);
  }

  private remote(repository: string): Remote | undefined {
    const { remotes } = this.deps;
    return remotes.known(repository) ?? remotes.all.find(({ config }) => repositoryKey(config.url) === repository);
  }

  private branchesOf(stack: Stack, remote: Remote): (string | null)[] {
    const { code, manifest } = placesOf(this.deps.fleet, stack);
    return [...code, ...manifest].filter(({ url }) => this.deps.remotes.is(url, remote)).map(({ branch }) => branch);
  }

  private async pull(remote: Remote, number: number): Promise<PullDetails | null> {
    const key = `${remote.config.url} ${number}`;
    if (!this.pulls.has(key)) this.pulls.set(key, { pull: await remote.forge.pull(number) });
    return this.pulls.get(key)?.pull ?? null;
  }

  /** Null is the default branch, which is asked for once. */
  private async branch(remote: Remote, wanted: string | null): Promise<Branch> {
    if (!this.defaults.has(remote)) this.defaults.set(remote, await remote.git.defaultBranch());
    const name = wanted ?? this.defaults.get(remote) ?? "";
    const key = `${remote.config.url} ${name}`;
    const branch = this.branches.get(key) ?? new Branch(this.deps, remote, name, name === this.defaults.get(remote));
    this.branches.set(key, branch);
    return branch;
  }
}
