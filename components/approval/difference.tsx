import { type ReactNode, useEffect, useState } from "react";
import { Notice } from "@/components/ui/notice";
import { VisibleText } from "@/components/ui/visible-text";
import type { Preview } from "@/lib/proposal/preview";

/** What a click will do. */
export interface Shown {
  /** One for each thing that is shown. */
  facts: string[];
  /** Of all that the server checks, which can be more. */
  mark: string;
}

/** A click that comes this soon after a change was meant for what was there before. */
const READING_MS = 1500;
const FACTS_LISTED = 6;

export function shownOf(previews: Preview[], more: string[] = []): Shown {
  const facts = previews.flatMap(({ delivery, repository, base, patch, warnings }) => [
    `${delivery} to ${base} in ${repository}`,
    ...(patch.match(/^[+-].*/gm) ?? []),
    ...warnings,
  ]);
  return { facts: [...more, ...facts], mark: JSON.stringify([more, previews.map(({ fingerprint }) => fingerprint)]) };
}

function Only({ label, of, notIn }: { label: string; of: Shown; notIn: Shown }): ReactNode {
  const others = new Set(notIn.facts);
  const facts = of.facts.filter((fact) => !others.has(fact));
  if (facts.length === 0) return null;
  return (
    <div className="flex gap-2 text-xs">
      <span className="w-12 shrink-0 text-muted">{label}</span>
      <p className="min-w-0 font-mono whitespace-pre-wrap">
        <VisibleText text={facts.slice(0, FACTS_LISTED).join("\n")} />
        {facts.length > FACTS_LISTED && `\nand ${facts.length - FACTS_LISTED} more`}
      </p>
    </div>
  );
}

/** How `shown` differs from what it was at first. `isFresh` for a moment after each change. */
export function useDifference(
  shown: Shown | undefined,
  isSending: boolean,
): { difference: ReactNode; isFresh: boolean } {
  const [first, setFirst] = useState(shown);
  if (shown && !first) setFirst(shown);
  const mark = shown?.mark;
  const [readMark, setReadMark] = useState<string>();
  useEffect(() => {
    if (mark === undefined) return;
    const timer = setTimeout(() => setReadMark(mark), READING_MS);
    return () => clearTimeout(timer);
  }, [mark]);
  if (!shown || !first || isSending) return { difference: null, isFresh: false };
  return {
    isFresh: mark !== (readMark ?? first.mark),
    difference: mark !== first.mark && (
      <Notice tone="warn" role="status" title="This has changed since you opened it">
        <Only label="Before" of={first} notIn={shown} />
        <Only label="Now" of={shown} notIn={first} />
        {first.facts.join() === shown.facts.join() && (
          <p>The same lines change, but the stack&apos;s spec or the lines around them are not as they were.</p>
        )}
      </Notice>
    ),
  };
}
