import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { Empty } from "@/components/ui/page";
import { counted } from "@/lib/plan/review/wording";
import type { ComparisonView } from "@/lib/review/plan-review";
import { stackKey } from "@/lib/stack/ref";
import { sinceTally, StackLink } from "./plan-heading";

/** What the comparison comes to, and every reason not to take it at its word. */
export function ComparisonNotices({ view: { earlier, later, opening, same } }: { view: ComparisonView }): ReactNode {
  const { all, since } = opening.counts;
  return (
    <>
      {[earlier, later].some(({ record }) => !record.complete || record.unparsedLines > 0) && (
        <Notice tone="danger" title="Part of these plans could not be read">
          They may differ in more than is shown here. Open each to see what was not understood.
        </Notice>
      )}
      {stackKey(earlier.record.stack) !== stackKey(later.record.stack) && (
        <Notice tone="warn">
          <p>
            These are plans of two stacks: from <StackLink stack={earlier.record.stack} /> to{" "}
            <StackLink stack={later.record.stack} />.
          </p>
        </Notice>
      )}
      {earlier.record.format !== later.record.format && (
        <Notice tone="warn">
          One plan was stored as text and the other as JSON. The text leaves unchanged attributes out, so the same
          change can look different.
        </Notice>
      )}
      {all === 0 ? (
        <Empty title="These plans show the same changes">
          Secrets are masked, and a plan doesn&apos;t show provisioners, so those can still differ.
        </Empty>
      ) : (
        <p>
          <strong className="font-semibold">{sinceTally(since)}.</strong>{" "}
          <span className="text-muted">
            {same > 0 && `Left out: ${counted(same, "change that is", "changes that are")} the same in both. `}
            {since.differs &&
              "Where a change differs, the first sign says which plan has the line, and the second is that plan's own."}
          </span>
        </p>
      )}
    </>
  );
}
