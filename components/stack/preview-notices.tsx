import Link from "next/link";
import type { ReactNode } from "react";
import type { Tone } from "@/components/ui/badge";
import { Notice } from "@/components/ui/notice";
import { Prose, VisibleText } from "@/components/ui/visible-text";
import { hashOf } from "@/lib/plan/review/entry";
import type { EarlyApproval } from "@/lib/preview/schema";
import type { PreviewMatch, PreviewOrigin } from "@/lib/preview/previews";
import { stackKey, stackPath } from "@/lib/stack/ref";
import type { Verdict } from "@/lib/stack/trouble/preview";
import { PullRequest } from "./previews";

const VERDICTS: Record<Verdict, { tone: Tone; title: string; detail: string }> = {
  same: {
    tone: "good",
    title: "This is the plan that was previewed",
    detail: "It shows the same changes. Masked secrets and provisioners can't be compared.",
  },
  more: {
    tone: "warn",
    title: "This plan does more than was previewed",
    detail: "It has the preview's changes, and others that come from other commits or from drift.",
  },
  "same-actions": {
    tone: "warn",
    title: "This plan takes the previewed actions, but its values may differ",
    detail: "The preview is text and this plan is JSON, and their values did not match one by one.",
  },
  differs: { tone: "warn", title: "This is not the plan that was previewed", detail: "Review it again." },
  unknown: {
    tone: "warn",
    title: "It is not known whether this is the plan that was previewed",
    detail: "One of the two could not be read whole.",
  },
};

/** On the page of a copy, and of its plans. */
export function OriginNotice({ origin: { link, changePath, primary, whyVoid } }: { origin: PreviewOrigin }): ReactNode {
  return (
    <Notice tone={whyVoid ? "warn" : "accent"} title={whyVoid ? "This preview is void" : "A preview of a pull request"}>
      <p>
        <PullRequest link={link} />
        {primary && (
          <>
            {" for "}
            <Link href={stackPath(primary)} prefetch={false} className="link">
              <VisibleText text={stackKey(primary)} />
            </Link>
          </>
        )}
        . {whyVoid ?? "Once it is merged, the stack makes a plan of its own, which is compared with this."}{" "}
        {changePath && primary && (
          <Link href={changePath} prefetch={false} className="link">
            All its stacks
          </Link>
        )}
      </p>
    </Notice>
  );
}

/** On the page of a real plan. */
export function MatchNotices({ planId, matches }: { planId: string; matches: PreviewMatch[] }): ReactNode {
  const previewed = matches.filter((match) => match.planId !== null);
  if (previewed.length === 0) {
    return (
      <Notice tone="warn" title={VERDICTS.differs.title}>
        <p>No changes were previewed for what was merged since the last apply:</p>
        <ul className="flex flex-wrap gap-x-3">
          {matches.map(({ link }) => (
            <li key={link.label}>
              <PullRequest link={link} />
            </li>
          ))}
        </ul>
      </Notice>
    );
  }
  return previewed.map(({ link, planId: previewId, verdict, isMerged }) => (
    <Notice key={link.label} tone={VERDICTS[verdict].tone} title={VERDICTS[verdict].title}>
      <p>
        <PullRequest link={link} />
        {isMerged ? " was merged into its code. " : " has such a preview, though Git doesn't show its merge. "}
        {VERDICTS[verdict].detail}{" "}
        <Link href={`/plans/${previewId}/compare/${planId}`} prefetch={false} className="link">
          Compare with the preview
        </Link>
      </p>
    </Notice>
  ));
}

const OUTCOMES: Partial<Record<EarlyApproval["state"], [title: string, tone: Tone]>> = {
  approved: ["This plan was approved before the merge, and that has yet to go to Git", "accent"],
  used: ["This is the plan that was approved before the merge", "good"],
  differs: ["This is not the plan that was approved before the merge", "warn"],
};

/** On the page of a real plan that an approved preview was held against. */
export function EarlyNotice({ planId, early }: { planId: string; early: EarlyApproval }): ReactNode {
  const { state, link, approvers, detail, addresses, moreAddresses } = early;
  const [title, tone] = OUTCOMES[state] ?? ["The approval from before the merge was not used", "warn"];
  return (
    <Notice tone={tone} title={title}>
      <p className="whitespace-pre-line">
        <PullRequest link={link} /> had its preview approved by{" "}
        <Prose text={approvers.map(({ name }) => name).join(", ")} />.{" "}
        <VisibleText
          text={
            state === "used"
              ? "This plan has exactly those changes, secrets included, from the same code."
              : (detail ?? "")
          }
        />{" "}
        <Link href={`/plans/${early.planId}/compare/${planId}`} prefetch={false} className="link">
          Compare with the preview
        </Link>
      </p>
      {addresses.length > 0 && (
        <ul aria-label="What differs" className="font-mono text-xs wrap-anywhere">
          {addresses.map((address) => (
            <li key={address}>
              <a href={hashOf({ anchor: address })} className="link">
                <VisibleText text={address} />
              </a>
            </li>
          ))}
          {moreAddresses > 0 && <li>and {moreAddresses} more</li>}
        </ul>
      )}
    </Notice>
  );
}
