import type { Fleet } from "@/lib/cluster/fleet";
import type { ApprovalField } from "@/lib/manifest/slot";
import type { Remote, Remotes } from "@/lib/proposal/remotes";
import type { CommitDetails } from "@/lib/git/types";
import { approvalField } from "@/lib/manifest/approval-field";
import { findLocations, type GitLocation } from "@/lib/manifest/origin";
import { worldAt } from "@/lib/manifest/edit";
import { findSite, type Site } from "@/lib/manifest/site";
import { buildUnit } from "@/lib/manifest/unit";
import type { World } from "@/lib/manifest/world";
import { inTurns } from "@/lib/proposal/in-turns";
import { done, fail, type Outcome } from "@/lib/outcome";
import type { StackRef } from "@/lib/stack/ref";

/** Where a value of `approvePlan` that we saw in a cluster came from. */
export type Provenance =
  | { is: "committed"; commit: CommitDetails }
  /** Neither the commit that the cluster had synced nor any later one has it. `formerly`: an earlier one had. */
  | { is: "not-in-git"; formerly: boolean; synced: string }
  | { is: "unknown"; why: string };

/** Null where the tree has no such stack. */
type Value = Outcome<string | null>;

/** Each candidate costs a build of the tree, and one for each parent. */
const MAX_CANDIDATES = 40;
const TOO_MANY = "Too many commits mention that value to check them all.";

const unknown = (why: string): Provenance => ({ is: "unknown", why });

/** One stack's `approvePlan` through the history of one branch, read by building each tree as Flux or Argo CD would. */
class FieldHistory {
  private readonly values = new Map<string, Value>();

  constructor(
    private readonly fleet: Fleet,
    private readonly remote: Remote,
    private readonly branch: string,
    private readonly stack: StackRef,
    private readonly value: string,
  ) {}

  async trace(tip: string, synced: string | null): Promise<Provenance> {
    const { git } = this.remote;
    if (synced === null) return (await this.committedIn([tip])) ?? unknown("Its applier has synced no commit yet.");
    if (!(await git.has(synced))) return unknown(`The repository no longer has the synced commit ${synced}.`);

    // An applier reports a commit only after it has applied it, so the value can be from a later one.
    const later = await git.changesTo(this.value, { from: synced, to: tip, paths: [], limit: MAX_CANDIDATES + 1 });
    const committed = await this.committedIn([synced, ...later.map(({ sha }) => sha).reverse(), tip]);
    if (committed) return committed;
    if (later.length > MAX_CANDIDATES) return unknown(TOO_MANY);
    if (!(await git.isAncestor(synced, tip))) return unknown(`${this.branch} was rewritten since the last sync.`);

    const then = await this.at(synced);
    if (!then.ok || then.value === null) return unknown("The synced commit has no manifest for this stack.");
    const earlier = await this.candidates(synced);
    for (const { sha } of earlier) {
      const value = await this.at(sha);
      if (!value.ok || value.value === this.value) return { is: "not-in-git", formerly: true, synced };
    }
    return { is: "not-in-git", formerly: earlier.length > MAX_CANDIDATES, synced };
  }

  /** Null if each of the commits was read, and none has the value. */
  private async committedIn(commits: string[]): Promise<Provenance | null> {
    let unread: Provenance | null = null;
    for (const commit of commits) {
      const value = await this.at(commit);
      if (!value.ok) unread ??= unknown(value.problem.detail);
      else if (value.value === this.value) return this.introduction(commit);
    }
    return unread;
  }

  /** The commit that has the value while none of its parents has. Another stack's line in the same file is not it. */
  private async introduction(from: string): Promise<Provenance> {
    for (const commit of await this.candidates(from)) {
      const values = await Promise.all([commit.sha, ...commit.parents].map((sha) => this.at(sha)));
      if (values.some(({ ok }) => !ok)) break;
      const [has, ...had] = values.map((one) => one.ok && one.value === this.value);
      if (has && !had.includes(true)) return { is: "committed", commit };
      // It was taken out here, so what brought it back is something that we don't see, such as a merge.
      if (!has && had.includes(true)) break;
    }
    return unknown("Git has that value, but no single commit can be shown to have set it.");
  }

  /** The commits up to `to` that mention the value in a file with a say in it; in any file, if we don't know those. */
  private async candidates(to: string): Promise<CommitDetails[]> {
    const found = await this.read(to);
    const written = found.ok ? found.value.field.write("countersign-probe") : found;
    const layers = found.ok ? (found.value.site.manifest?.resource.layers ?? []) : [];
    const paths = written.ok
      ? [...layers.flatMap(({ place }) => place?.file ?? []), ...written.value.view.edits().map(({ path }) => path)]
      : [];
    return this.remote.git.changesTo(this.value, { from: null, to, paths, limit: MAX_CANDIDATES + 1 });
  }

  private async at(commit: string): Promise<Value> {
    let value = this.values.get(commit);
    if (!value) {
      const found = await this.read(commit);
      value = found.ok ? done(found.value.field.value) : found.problem.reason === "not-in-tree" ? done(null) : found;
      this.values.set(commit, value);
    }
    return value;
  }

  /** The reasons of a refusal are our own: the build's can name other stacks. */
  private async read(commit: string): Promise<Outcome<{ site: Site; field: ApprovalField }>> {
    const tree = await this.remote.git.tree(commit);
    const context = { tree, fleet: this.fleet.objects, urls: this.remote.urls, branch: this.branch };
    return inTurns(() => this.fieldIn(worldAt(context)));
  }

  private fieldIn(world: World): Outcome<{ site: Site; field: ApprovalField }> {
    const site = findSite(world, this.stack);
    if (!site.ok)
      return fail("refused", "Its manifest can't be found in the repository.", { reason: site.problem.reason });
    if (buildUnit(world.view, site.value.unit).gaps.some(({ hides }) => hides !== "objects")) {
      return fail("refused", "Its build has a step that Countersign can't follow, and that may set approvePlan.");
    }
    const field = approvalField(world, site.value);
    if (!field.ok)
      return fail("refused", "A template or a chart sets approvePlan, with no marker of this stack's own.");
    return done({ site: site.value, field: field.value });
  }
}

export function locationsOf(stack: StackRef, objects: Fleet["objects"]): GitLocation[] {
  const locations = findLocations(stack, objects);
  return locations.map(({ url, branch, path, syncedCommit }) => ({ url, branch, path, syncedCommit }));
}

/** `locations` are where the stack's applier read from when the value was seen, `ageMs` ago. A failure of Git is thrown. */
export async function traceValue(
  { fleet, remotes }: { fleet: Fleet; remotes: Remotes },
  stack: StackRef,
  value: string,
  { locations, ageMs }: { locations: GitLocation[]; ageMs: number },
): Promise<Provenance> {
  const traceIn = async (remote: Remote, location: GitLocation): Promise<Provenance> => {
    await remote.fetch(ageMs);
    const branch = location.branch ?? (await remote.git.defaultBranch());
    const tip = branch === null ? null : await remote.git.head(branch);
    if (branch === null || tip === null) return unknown("Its branch no longer exists.");
    return new FieldHistory(fleet, remote, branch, stack, value).trace(tip, location.syncedCommit);
  };
  const answers: Provenance[] = [];
  for (const location of locations) {
    const remote = remotes.find(location.url);
    const answer = remote.ok
      ? await traceIn(remote.value, location)
      : unknown("Its repository is not among Countersign's.");
    if (answer.is === "committed") return answer;
    answers.push(answer);
  }
  return (
    answers.find(({ is }) => is === "unknown") ??
    answers.find((answer) => answer.is === "not-in-git" && answer.formerly) ??
    answers[0] ??
    unknown("Countersign sees no Flux Kustomization or Argo CD Application that applies this stack from a Git branch.")
  );
}
