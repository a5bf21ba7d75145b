import { randomUUID } from "node:crypto";
import { afterAll } from "vitest";
import { git, type Files } from "@/demo/git";
import { type Gitea, type GiteaRepository, startGitea } from "@/e2e/harness/gitea";
import type { RepositoryConfig } from "@/lib/config/schema";
import { GitHubStandIn } from "@/lib/forge/testing/github";
import { git as gitSync, Origin } from "@/lib/git/testing/origin";
import type { ProposalView } from "@/lib/proposal/views";

export type MergeStyle = "merge" | "squash" | "rebase";

/** A repository, and what its maintainer can do there. */
export interface Host {
  config: Pick<RepositoryConfig, "url" | "forge" | "token">;
  bare: string;
  /** Set if its address serves only the API, so that Git must go to `bare`. */
  isApiOnly?: boolean;
  commit(files: Files): Promise<string>;
  merge(change: ProposalView, style?: MergeStyle): Promise<void>;
}

export interface PlainHost extends Host {
  origin: Origin;
}

export interface GiteaHost extends Host {
  gitea: Gitea;
  repository: GiteaRepository;
  comments(number: number | null): Promise<string[]>;
}

export const plainHost = async (files: Files): Promise<PlainHost> => hostOf(new Origin(files));

/** For many pull requests at once. Gitea checks all the open ones at each merge, which takes minutes. */
export async function gitHubStandIn(files: Files) {
  const standIn = new GitHubStandIn();
  const { config } = await standIn.start();
  const { aliases, delivery, ...access } = config;
  const host = hostOf(standIn.origin);
  await host.commit(files);
  /** GitHub knows of a merge that is made there, whatever its style. */
  const merge: PlainHost["merge"] = async (change, style) => {
    const pull = standIn.pulls.find(({ branch, state }) => branch === change.branch && state === "open");
    await host.merge(change, style);
    if (pull) Object.assign(pull, { state: "merged", mergeCommit: gitSync(host.bare, "rev-parse", "main") });
  };
  return { ...host, merge, config: access, isApiOnly: true, github: standIn, pulls: standIn.pulls };
}

function hostOf(origin: Origin): PlainHost {
  const run = (...args: string[]) => gitSync(origin.clone, ...args);
  const update = () => {
    run("fetch", "--prune", "origin");
    run("reset", "--hard", "origin/main");
  };
  return {
    origin,
    config: { url: origin.bare, forge: "git" },
    bare: origin.bare,
    async commit(changes) {
      update();
      return origin.commit(changes);
    },
    async merge({ branch }, style = "merge") {
      update();
      if (style === "merge") run("merge", "--no-ff", "--no-edit", `origin/${branch}`);
      else if (style === "rebase") run("cherry-pick", `origin/${branch}`);
      else {
        run("merge", "--squash", `origin/${branch}`);
        run("commit", "--message", "Squashed");
      }
      run("push", "--atomic", "origin", "HEAD", `:${branch}`);
    },
  };
}

/** Call it at the top of a test file. Gitea starts when a test first needs it. */
export function giteaHosts(): (files: Files) => Promise<GiteaHost> {
  let starting: Promise<Gitea> | undefined;
  afterAll(async () => (await starting)?.stop());
  return async (files) => {
    const gitea = await (starting ??= startGitea());
    const repository = await gitea.createRepository(randomUUID(), files);
    return {
      gitea,
      repository,
      config: { url: repository.url, forge: "gitea", token: gitea.token },
      bare: repository.bare,
      commit: (changes) => repository.commit(changes),
      merge: ({ number }, style) => repository.merge(number ?? 0, style),
      async comments(number) {
        const comments = await gitea.api<{ body: string }[]>("GET", `${repository.path}/issues/${number}/comments`);
        return comments.map(({ body }) => body);
      },
    };
  };
}

export async function branchesOf({ bare }: Host): Promise<string[]> {
  return (await git(bare, "for-each-ref", "--format=%(refname:short)", "refs/heads")).split("\n");
}

/** Of Countersign's commits on main, oldest first. */
export async function subjectsOf({ bare }: Host): Promise<string[]> {
  const ours = ["--reverse", "--topo-order", "--committer=noreply.invalid", "--format=%s"];
  return (await git(bare, "log", ...ours, "main")).split("\n").filter(Boolean);
}

/** What a branch changes. */
export const filesOf = ({ bare }: Host, branch: string) => git(bare, "diff", "--name-only", `main...${branch}`);
