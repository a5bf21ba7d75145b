"use client";

import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { FileDiff, GitCommitHorizontal, TriangleAlert, X } from "lucide-react";
import dynamic from "next/dynamic";
import Link from "next/link";
import { type ReactNode, useEffect, useRef } from "react";
import { api } from "@/components/ui/api";
import { Button } from "@/components/ui/button";
import { Time } from "@/components/ui/time";
import { VisibleText } from "@/components/ui/visible-text";
import { changePath } from "@/lib/change-path";
import { counted } from "@/lib/plan/review/wording";
import type { CodeCommit, CodeSince } from "@/lib/review/code-changes";
import { shortRevision } from "@/lib/stack/revision";
import { ManifestCommits, useCauses } from "./causes";
import { setParams } from "./url-state";
import { untilLoaded } from "@/components/ui/until-loaded";

const GitDiff = dynamic(async () => (await untilLoaded(() => import("@/components/ui/git-diff"))).GitDiff);

const FIRST_COMMITS = 2;

export interface CodeProps {
  planId: string;
  /** A waiting plan gets a new revision with every commit. */
  revision: string | null;
}

export function toggleCode(): void {
  const params = new URLSearchParams(location.search);
  setParams({ code: params.has("code") && !params.has("view") ? "" : "1", view: "" });
}

function useCode({ planId, revision }: CodeProps): UseQueryResult<CodeSince> {
  return useQuery({
    queryKey: ["plan-code", planId, revision],
    queryFn: () => api<CodeSince>(`/plans/${planId}/code`),
    staleTime: Infinity,
  });
}

/** Why the plan exists: the newest commits to the stack's code since its last apply. */
export function Cause(props: CodeProps): ReactNode {
  const query = useCode(props);
  const code = query.data?.kind === "changes" ? query.data : undefined;
  const causes = useCauses(props).data;
  // No commit to the code has a part in destroying the whole stack.
  const isOfCode = !causes?.destroysAll;
  const rest = (code?.commits.length ?? 0) - FIRST_COMMITS;
  return (
    <section
      aria-label="Why this plan exists"
      className="flex flex-wrap items-start gap-x-3 gap-y-1 rounded-lg border bg-surface px-3.5 py-2"
    >
      <h2 className="leading-7 font-semibold">Why</h2>
      <div className="min-w-0 flex-1 py-1 max-sm:order-last max-sm:basis-full max-sm:pt-0">
        <ManifestCommits causes={causes} />
        {isOfCode && <Commits query={query} limit={FIRST_COMMITS} />}
        {isOfCode && rest > 0 && (
          <p className="mt-1 text-xs text-muted">
            And {code?.moreCommits && "over "}
            {counted(rest, "earlier commit")}, listed with the diff.
          </p>
        )}
        <Doubt text={code?.doubt} />
        <Doubt text={causes?.doubt} />
      </div>
      {props.revision && (
        <span title="Planned at this revision" className="min-w-0 font-mono text-xs leading-7 wrap-anywhere text-muted">
          <VisibleText text={shortRevision(props.revision)} />
        </span>
      )}
      {code && (
        <Button size="small" className="ml-auto" onClick={toggleCode}>
          <FileDiff aria-hidden className="size-3.5" /> Code diff
        </Button>
      )}
    </section>
  );
}

function Doubt({ text }: { text?: string | null }): ReactNode {
  return (
    text && (
      <p className="mt-1 flex gap-2 text-xs leading-5 wrap-anywhere">
        <TriangleAlert aria-hidden className="mt-0.5 size-4 shrink-0 text-warn" />
        <span>
          <VisibleText text={text} />
        </span>
      </p>
    )
  );
}

function Commits({ query, limit }: { query: UseQueryResult<CodeSince>; limit?: number }): ReactNode {
  const { data, error, refetch } = query;
  if (error) {
    return (
      <p className="text-xs wrap-anywhere">
        The commits could not be read. <VisibleText text={error.message} />{" "}
        <button type="button" className="link" onClick={() => refetch()}>
          Try again
        </button>
      </p>
    );
  }
  if (data?.kind !== "changes" || data.commits.length === 0) {
    const why =
      data?.kind === "none" ? data.why : "No new commit touches the code: the source went back, or to another branch.";
    return (
      <p className="text-xs leading-5 wrap-anywhere text-muted">
        <VisibleText text={data ? why : "Reading the commits…"} />
      </p>
    );
  }
  return (
    <ul className="flex flex-col gap-1">
      {data.commits.slice(0, limit).map((commit) => (
        <Commit key={commit.sha} commit={commit} repository={data.repository} />
      ))}
    </ul>
  );
}

function Commit({ commit, repository }: { commit: CodeCommit; repository: string | null }): ReactNode {
  const { sha, subject, author, date, url } = commit;
  const short = sha.slice(0, 7);
  return (
    <li className="flex gap-2">
      <GitCommitHorizontal aria-hidden className="mt-0.5 size-4 shrink-0 text-muted" />
      <div className="flex min-w-0 flex-wrap items-baseline gap-x-2 wrap-anywhere">
        <p>
          <VisibleText text={subject} />
        </p>
        <p className="text-xs text-muted">
          {url ? (
            <a href={url} rel="noreferrer" className="link font-mono">
              {short}
            </a>
          ) : (
            <span className="font-mono">{short}</span>
          )}{" "}
          · <VisibleText text={author.name} /> · <Time at={date} />
          {repository && (
            <>
              {" · "}
              <Link href={changePath(repository, sha)} prefetch={false} className="link whitespace-nowrap">
                All its stacks
              </Link>
            </>
          )}
        </p>
      </div>
    </li>
  );
}

/** The commits and the diff of the code, to read beside the changes. */
export function CodePane(props: CodeProps): ReactNode {
  const query = useCode(props);
  const code = query.data?.kind === "changes" ? query.data : undefined;
  const pane = useRef<HTMLElement>(null);
  useEffect(() => {
    // On a phone it opens far below the button that asked for it.
    if ((pane.current?.getBoundingClientRect().top ?? 0) > innerHeight) pane.current?.scrollIntoView();
  }, []);
  return (
    <section
      ref={pane}
      tabIndex={0}
      aria-label="Code since the last apply"
      className="mb-2.5 flex scroll-mt-12 flex-col gap-2.5 rounded-lg border bg-surface p-3 lg:sticky lg:top-(--stuck) lg:max-h-[calc(100vh-var(--stuck)-1rem)] lg:overflow-y-auto lg:[overflow-anchor:none]"
    >
      <div className="flex items-center justify-between gap-2">
        <h3 className="font-semibold">Code since the last apply</h3>
        <Button size="small" variant="quiet" aria-label="Close the code" onClick={toggleCode}>
          <X aria-hidden className="size-4" />
        </Button>
      </div>
      <Commits query={query} />
      {code?.moreCommits && <p className="text-xs text-muted">Earlier commits are not listed.</p>}
      <Doubt text={code?.doubt} />
      {code?.from === null && (
        <p className="text-xs text-muted">No earlier apply is known, so there is nothing to compare the code with.</p>
      )}
      {code && code.leftOut.length > 0 && (
        <p className="text-xs wrap-anywhere">
          Also changed, but binary or too large to show:{" "}
          <span className="font-mono">
            <VisibleText text={code.leftOut.join(", ")} />
          </span>
        </p>
      )}
      {code?.patch && <GitDiff patch={code.patch} />}
    </section>
  );
}
