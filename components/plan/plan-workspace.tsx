"use client";

import clsx from "clsx";
import { ClipboardCopy, Download } from "lucide-react";
import dynamic from "next/dynamic";
import Link from "next/link";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useDiscussion } from "@/components/discussion/use-discussion";
import { api } from "@/components/ui/api";
import { Button, buttonClass } from "@/components/ui/button";
import { Empty } from "@/components/ui/page";
import { untilLoaded } from "@/components/ui/until-loaded";
import { WhenReady } from "@/components/ui/when-ready";
import { hashOf, TEXT_ANCHOR } from "@/lib/plan/review/entry";
import { grouped } from "@/lib/plan/review/wording";
import { ChangeList } from "./change-list";
import { CodePane, toggleCode } from "./code";
import type { Listing } from "./source";
import { setParams, useFragment } from "./url-state";
import { useKeys } from "./use-keys";
import type { Jump } from "./use-navigation";
import { useReview } from "./use-review";
import { useToast } from "./use-toast";

const AllThreads = dynamic(
  async () => (await untilLoaded(() => import("@/components/discussion/all-threads"))).AllThreads,
  {
    ssr: false,
  },
);

const RawText = dynamic(async () => (await untilLoaded(() => import("./raw-text"))).RawText, {
  loading: () => <p className="text-muted">Loading the text…</p>,
});

const VIEWS = { "": "Changes", discussion: "Discussion", text: "Raw text", history: "History" };
type View = keyof typeof VIEWS;

interface PlanWorkspaceProps extends Listing {
  /** Viewed marks are shared by the plans of one scope. */
  viewedScope: string;
  revision: string | null;
  history: ReactNode;
}

/** Everything below the verdict: the changes, the discussion, the raw text and the history. */
export function PlanWorkspace({ viewedScope, revision, history, ...listing }: PlanWorkspaceProps): ReactNode {
  const { source } = listing;
  const total = listing.opening.counts.all;
  const params = useSearchParams();
  const view = (["discussion", "text", "history"] as const).find((name) => name === params.get("view")) ?? "";
  const review = useReview(listing, viewedScope);
  const toast = useToast();
  const threadCount = useDiscussion(source.planId).data?.threads.length;
  const counts: Partial<Record<View, number>> = { "": total, discussion: threadCount || undefined };
  const [textJump, setTextJump] = useState<Jump>();

  useFragment((targets, onLine) => {
    const [first] = targets;
    if (first?.anchor === TEXT_ANCHOR) {
      setParams({ view: "text" });
      setTextJump({ ...first, inPlace: onLine });
    } else {
      review.follow(targets, onLine, (isFound) =>
        isFound ? setParams({ view: "" }) : toast.say("The link names a change that is not in this plan"),
      );
    }
  });

  const show = (next: View): void => setParams({ view: next }, "");
  const copyMarkdown = (): void => {
    const answer = api<{ markdown: string }>(`/plans/${source.planId}/markdown`);
    void toast.copy(
      "the plan as Markdown",
      answer.then(({ markdown }) => markdown),
    );
  };
  useKeys({
    r: () => show(view === "text" ? "" : "text"),
    h: () => show(view === "history" ? "" : "history"),
    T: () => show(view === "discussion" ? "" : "discussion"),
    c: toggleCode,
    m: copyMarkdown,
  });

  const code = params.has("code") && <CodePane planId={source.planId} revision={revision} />;
  return (
    <WhenReady className="flex flex-col gap-3">
      <div className="flex items-center gap-1 border-b">
        <div role="group" aria-label="View" className="mr-auto -mb-px flex min-w-0 overflow-x-auto">
          {(Object.keys(VIEWS) as View[]).map((name) => (
            <button
              key={name}
              type="button"
              data-view={name}
              aria-pressed={view === name}
              onClick={() => show(name)}
              className={clsx(
                "border-b-2 px-1.5 py-2 font-medium whitespace-nowrap -outline-offset-2 max-sm:text-[0.8125rem] sm:px-2.5",
                view === name ? "border-accent" : "border-transparent text-muted hover:text-ink",
              )}
            >
              {VIEWS[name]}
              {counts[name] !== undefined && (
                <span className="ml-0.5 font-normal text-muted"> {grouped(counts[name])}</span>
              )}
            </button>
          ))}
        </div>
        <Button size="small" variant="quiet" onClick={copyMarkdown}>
          <ClipboardCopy aria-hidden className="size-4" />
          <span className="max-sm:sr-only">Copy as Markdown</span>
        </Button>
        <a href={`/api/v1/plans/${source.planId}/download`} download className={buttonClass("quiet", "small")}>
          <Download aria-hidden className="size-4" />
          <span className="max-sm:sr-only">Download</span>
        </a>
      </div>
      {view === "" && total > 0 && <ChangeList {...listing} review={review} toast={toast} beside={code} />}
      {view === "" && total === 0 && (
        <>
          <Empty title="No changes to list">The raw text shows all that the tool printed.</Empty>
          {code}
        </>
      )}
      {view === "text" && (
        <RawText
          source={source}
          query={review.filters.query}
          jump={textJump}
          onJump={(line) => {
            setParams({}, hashOf({ anchor: TEXT_ANCHOR, line }));
            setTextJump({ anchor: TEXT_ANCHOR, line });
          }}
        />
      )}
      {view === "discussion" && <AllThreads planId={source.planId} />}
      {view === "history" && (
        <>
          {history}
          <Link prefetch={false} href={`/audit?plan=${source.planId}`} className="link self-start">
            This plan's audit trail
          </Link>
        </>
      )}
      {toast.element}
    </WhenReady>
  );
}
