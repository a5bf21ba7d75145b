import clsx from "clsx";
import { UnfoldVertical } from "lucide-react";
import { memo, type ReactNode } from "react";
import { type Excerpt, type Gap, isGap, type Span } from "@/lib/plan/review/row";
import { sideBySide } from "@/lib/plan/review/side-by-side";
import { counted, grouped } from "@/lib/plan/review/wording";
import { Chunks } from "./chunks";
import { SideLine, UnifiedLine } from "./line";
import "./lines.css";

/** How many lines one click unfolds. */
const STEP = 1500;

interface DiffLinesProps {
  anchor: string;
  parts: Excerpt["parts"];
  split: boolean;
  targetLine: number | undefined;
  onUnfold(anchor: string, spans: Span[]): void;
}

export const DiffLines = memo(function DiffLines(props: DiffLinesProps): ReactNode {
  const { anchor, parts, split, targetLine, onUnfold } = props;
  const place = { anchor, targetLine, onUnfold };
  // With nothing on one side, two columns would only waste half the room.
  const oneSided = ["add", "remove"].some((op) => parts.every((part) => isGap(part) || part.op === op));
  const lines = (split && !oneSided ? sideBySide(parts) : parts).map((part) => {
    if (isGap(part))
      return <GapLine key={`gap ${part.from}`} gap={part} onUnfold={(span) => onUnfold(anchor, [span])} />;
    if ("line" in part) return <UnifiedLine key={part.line} {...place} row={part} />;
    const { left, right } = part;
    return (
      <div key={(left ?? right)?.line} className="line-pair">
        {left ? <SideLine {...place} row={left} side="before" /> : <div />}
        {right ? <SideLine {...place} row={right} side="after" /> : <div />}
      </div>
    );
  });
  return (
    <div className="lines py-1">
      <Chunks lines={lines} />
    </div>
  );
});

function GapLine({ gap, onUnfold }: { gap: Gap; onUnfold(span: Span): void }): ReactNode {
  const { from, count, changed, isUnread } = gap;
  const what = isUnread
    ? `${counted(count, "value")} known after apply`
    : changed === 0
      ? counted(count, "unchanged line")
      : `${counted(count, "more line")}, ${changed === count ? "all" : grouped(changed)} changed`;
  return (
    <button
      type="button"
      data-gap={from}
      onClick={(event) => {
        // The button goes when its lines come, and would take the keyboard's place with it.
        event.currentTarget.closest("article")?.focus({ preventScroll: true });
        onUnfold([from, from + Math.min(count, STEP)]);
      }}
      className={clsx(
        "flex w-full items-center gap-2.5 py-0.5 pl-5 text-left font-sans -outline-offset-2 hover:underline",
        changed === 0 || isUnread ? "bg-page text-muted" : "bg-accent-soft font-medium text-accent",
      )}
    >
      <UnfoldVertical aria-hidden className="size-3.5 shrink-0" />
      Show {count > STEP && `${grouped(STEP)} of `}
      {what}
    </button>
  );
}
