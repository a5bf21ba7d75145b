import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import { differenceOf } from "@/lib/approval/stack-code";
import type { Fleet } from "@/lib/cluster/fleet";
import { reachOf } from "@/lib/code/load";
import type { CommitDetails, Repository } from "@/lib/git/types";
import { type Declared, differingParts, mayChangeManifests, type Settings } from "@/lib/manifest/declared";
import { findCode, findLocations } from "@/lib/manifest/origin";
import { type DeclaredAt, declaredAt } from "@/lib/proposal/declared-at";
import type { Remote, Remotes } from "@/lib/proposal/remotes";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import { breathe } from "@/lib/turns";
import type { ChangedStack } from "./schema";
import type { Span } from "./span";

export type Touch = Pick<ChangedStack, "by" | "isCertain" | "life">;

/** A stack whose manifest comes or goes. It need not be in a cluster. */
export type Arrival = Pick<ChangedStack, "stack" | "dependsOn"> & { life: "added" | "removed" };

const COMMITS_NAMED = 10;
const MAX_SEARCHED = 2000;
/** More don't fit on git's command line. */
const MAX_PATHS = 2000;

/** The repository and branch of a stack's code, and those of its manifest. A null branch is the default one. */
export function placesOf(
  fleet: Fleet,
  stack: StackRef,
): Record<"code" | "manifest", { url: string; branch: string | null }[]> {
  const code = findCode(stack, fleet.objects);
  return {
    code: code?.kind === "GitRepository" && code.branch ? [code] : [],
    manifest: findLocations(stack, fleet.objects),
  };
}

/** What the commits of one branch do to stacks. Commits never change, so it remembers its answers. */
export class Branch {
  private readonly git: Repository;
  private readonly answers = new LRUCache<string, { value: unknown }>(upTo(50_000));
  private readonly trees = new LRUCache<string, { value: unknown }>({ max: 3, ttl: 60_000, ttlAutopurge: true });

  constructor(
    private readonly deps: { fleet: Fleet; remotes: Remotes },
    readonly remote: Remote,
    readonly name: string,
    private readonly isDefault: boolean,
  ) {
    this.git = remote.git;
  }

  /** Whether the stack's code, or its manifest, follows this branch. */
  has(part: "code" | "manifest", stack: StackRef): boolean {
    return placesOf(this.deps.fleet, stack)[part].some((place) => this.is(place));
  }

  /** The commit of this branch that the stack's applier has applied. */
  syncedFor(stack: StackRef): string | null {
    return findLocations(stack, this.deps.fleet.objects).find((place) => this.is(place))?.syncedCommit ?? null;
  }

  /** Whether `commit` has `ancestor` in its history. */
  async holds(commit: string | null, ancestor: string): Promise<boolean> {
    if (commit === null || commit === ancestor) return commit !== null;
    return this.once(
      this.answers,
      ["holds", commit, ancestor],
      async () => (await this.git.has(commit)) && this.git.isAncestor(ancestor, commit),
    );
  }

  /** Null if the stack is the same at both ends. */
  touch(span: Span, stack: Stack): Promise<Touch | null> {
    const [hasCode, hasManifest] = [this.has("code", stack), this.has("manifest", stack)];
    const key = ["touch", span, stackKey(stack), hasCode && [stack.path, stack.inputs], hasManifest];
    return this.once(this.answers, key, async () => {
      await breathe();
      const manifests = async (): Promise<Set<string>> =>
        new Set((await this.atBothEnds(span, ({ files }) => [...files])).flat());
      const code = hasCode ? await differenceOf(this.git, span, stack, manifests) : null;
      const [before, after] = hasManifest ? await this.settingsAt(span, stack) : [];
      const life = !before === !after ? null : after ? "added" : "removed";
      const settings = life ? (["manifest"] as const) : differingParts(before, after);
      const by = [...(code ? (["code"] as const) : []), ...settings];
      return by.length === 0 ? null : { by, life, isCertain: code === "reads" || settings.length > 0 };
    });
  }

  arrivals(span: Span): Promise<Arrival[]> {
    const { clusters } = this.deps.fleet;
    return this.once(
      this.answers,
      ["arrivals", span, [...clusters.values()].map(({ isCurrent }) => isCurrent)],
      async () => {
        const [before, after] = await this.atBothEnds(span, ({ stacks }) => stacks);
        const only = (here: typeof before, there: typeof before, life: Arrival["life"]): Arrival[] =>
          [...(here ?? [])].flatMap(([key, { stack, dependsOn }]) =>
            there?.has(key) ? [] : { stack, dependsOn, life },
          );
        return [...only(after, before, "added"), ...only(before, after, "removed")];
      },
    );
  }

  /** The newest commits of the branch itself that touch the stack: a merged pull request is one. Null if they come to nothing. */
  async commitsTo(span: Span, stack: Stack): Promise<CommitDetails[] | null> {
    if (span.from === span.to || !(await this.git.has(span.from)) || !(await this.touch(span, stack))) return null;
    return this.once(this.answers, ["commits", span, stackKey(stack)], async () => {
      const reach = this.has("code", stack) ? await reachOf(this.git, span.to, stack) : { known: [], possible: [] };
      const written = (await this.settingsAt(span, stack)).flatMap((settings) => settings?.files ?? []);
      const all = [...new Set([...reach.known, ...reach.possible, ...written])];
      const paths = all.length > MAX_PATHS ? [] : all;
      const found: CommitDetails[] = [];
      for (const commit of await this.git.history({ ...span, paths, limit: COMMITS_NAMED, firstParent: true })) {
        const [from] = commit.parents;
        if (from && (await this.touch({ from, to: commit.sha }, stack))) found.push(commit);
      }
      return found;
    });
  }

  /** The newest commits of the branch itself to the stack's code. It builds no manifests, so it is cheap. */
  async latestTo(stack: Stack, limit: number): Promise<CommitDetails[]> {
    const to = await this.git.head(this.name);
    if (to === null) return [];
    return this.once(this.answers, ["latest", to, stack.path, stack.inputs, limit], async () => {
      const paths = [...(await reachOf(this.git, to, stack)).known].slice(0, MAX_PATHS);
      const found = paths.length > 0 ? await this.git.history({ from: null, to, paths, limit, firstParent: true }) : [];
      return found.filter(({ parents }) => parents.length > 0);
    });
  }

  /** The merge that brought a commit to the branch. Null if it was made on the branch itself, or very long ago. */
  async mergeOf(commit: string): Promise<CommitDetails | null> {
    const to = await this.git.head(this.name);
    if (to === null || !(await this.holds(to, commit))) return null;
    return this.once(this.answers, ["merge", commit], async () => {
      const since = await this.git.history({ from: commit, to, paths: [], limit: MAX_SEARCHED, firstParent: true });
      // Newest first, so those that hold it come before those that don't.
      let [holding, lacking] = [0, since.length];
      while (lacking - holding > 1) {
        const middle = (holding + lacking) >> 1;
        if (await this.holds(since[middle]?.sha ?? null, commit)) holding = middle;
        else lacking = middle;
      }
      const oldest = since[holding];
      return oldest && !(await this.holds(oldest.parents[0] ?? null, commit)) ? oldest : null;
    });
  }

  private is({ url, branch }: { url: string; branch: string | null }): boolean {
    return this.deps.remotes.is(url, this.remote) && (branch === null ? this.isDefault : branch === this.name);
  }

  private settingsAt(span: Span, stack: Stack): Promise<(Settings | null)[]> {
    return this.atBothEnds(span, ({ settingsOf }) => settingsOf(stack));
  }

  /** No answers if no manifest can differ. The same live objects go into both. */
  private async atBothEnds<T>({ from, to }: Span, question: (declared: Declared) => T): Promise<T[]> {
    const ends = await this.once(this.trees, ["declared", from, to], async (): Promise<DeclaredAt[]> => {
      if (!mayChangeManifests(await this.git.changedPaths(from, to))) return [];
      const where = { fleet: this.deps.fleet.objects, branch: this.name };
      return [await declaredAt(this.remote, from, where), await declaredAt(this.remote, to, where)];
    });
    const answers: T[] = [];
    for (const ask of ends) answers.push(await ask(question));
    return answers;
  }

  private async once<T>(cache: Branch["answers"], parts: unknown[], work: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(parts);
    const entry = cache.get(key) ?? { value: await work() };
    cache.set(key, entry);
    return entry.value as T;
  }
}
