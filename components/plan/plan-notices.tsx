import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { VisibleText } from "@/components/ui/visible-text";
import type { PlanFront } from "@/lib/plan/indexer";
import { hashOf, TEXT_ANCHOR } from "@/lib/plan/review/entry";
import { unparsedInside } from "@/lib/plan/review/risk";
import { counted } from "@/lib/plan/review/wording";

type PlanHead = PlanFront["head"];

const FIRST_ITEMS = 20;
const FIRST_LINES = 10;
const FIRST_CHARACTERS = 2000;

/** Why the page below may not be the whole plan. */
export function ReadingNotices({ head, unparsedLines }: { head: PlanHead; unparsedLines: number }): ReactNode {
  const { complete, problems, unparsed } = head;
  const inside = unparsedInside(head, unparsedLines);
  return (
    <>
      {!complete && (
        <Notice tone="danger" title="This plan could not be read whole, so it can't be approved">
          <ul className="list-disc pl-4">
            {problems.slice(0, FIRST_ITEMS).map((problem, index) => (
              <li key={index}>
                <VisibleText text={problem} />
              </li>
            ))}
            {problems.length > FIRST_ITEMS && <li>And {counted(problems.length - FIRST_ITEMS, "more problem")}.</li>}
          </ul>
          <p>Read the raw text. If the stored plan is cut short, have the controller plan again.</p>
        </Notice>
      )}
      {unparsedLines > 0 && (
        <Notice
          tone="warn"
          title={`${counted(unparsedLines, "line was", "lines were")} not understood, and may describe changes`}
        >
          {inside > 0 && <p>{counted(inside, "line is", "lines are")} in what the verdict lists as Not known.</p>}
          {unparsed.slice(0, FIRST_ITEMS).map((text) => (
            <Unparsed key={text.line} text={text} />
          ))}
          <More count={unparsed.length - FIRST_ITEMS} noun="more passage" line={unparsed[FIRST_ITEMS]?.line} />
        </Notice>
      )}
    </>
  );
}

function Unparsed({ text: { line, lines } }: { text: PlanHead["unparsed"][number] }): ReactNode {
  return (
    <div>
      <a href={hashOf({ anchor: TEXT_ANCHOR, line })} className="link text-xs">
        From line {line} of the raw text
      </a>
      <Quoted text={lines.slice(0, FIRST_LINES).join("\n")} />
      <More count={lines.length - FIRST_LINES} noun="more line" line={line + FIRST_LINES} />
    </div>
  );
}

function Quoted({ text }: { text: string }): ReactNode {
  return (
    <pre className="mt-1 rounded border bg-surface px-2 py-1 font-mono text-xs whitespace-pre-wrap">
      <VisibleText text={text.slice(0, FIRST_CHARACTERS)} />
      {text.length > FIRST_CHARACTERS && <span className="font-sans text-muted"> … the raw text has the rest</span>}
    </pre>
  );
}

function More({ count, noun, line }: { count: number; noun: string; line: number | undefined }): ReactNode {
  if (count <= 0) return null;
  return (
    <a href={hashOf({ anchor: TEXT_ANCHOR, line })} className="link text-xs">
      {counted(count, noun)} in the raw text
    </a>
  );
}

/** The tool's own warnings. */
export function Warnings({ head: { warnings } }: { head: PlanHead }): ReactNode {
  if (warnings.length === 0) return null;
  return (
    <Notice tone="warn" title={counted(warnings.length, "warning")}>
      {warnings.slice(0, FIRST_ITEMS).map(({ title, detail }, index) => (
        <details key={index}>
          <summary>
            <VisibleText text={title} />
          </summary>
          <Quoted text={detail} />
        </details>
      ))}
      <More count={warnings.length - FIRST_ITEMS} noun="more warning" line={undefined} />
    </Notice>
  );
}
