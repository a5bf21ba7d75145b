"use client";

import { ChevronDown, ChevronUp, Search as Magnifier } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { MAX_QUERY_LENGTH } from "@/lib/plan/review/filters";
import { counted, grouped } from "@/lib/plan/review/wording";
import { setParams } from "./url-state";
import { useKeys } from "./use-keys";

const TYPING_PAUSE_MS = 150;

interface SearchBoxProps {
  query: string;
  /** How the search stands, in words. */
  status: string;
  busy: boolean;
  canStep: boolean;
  onStep(by: 1 | -1): void;
}

export function SearchBox({ query, status, busy, canStep, onStep }: SearchBoxProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  // What is typed runs ahead of the URL, until the URL catches up.
  const [draft, setDraft] = useState<string | null>(null);
  if (draft === query) setDraft(null);
  // The box is uncontrolled: during a live refresh React can be late to render, and would undo each key meanwhile.
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = query;
  }, [query]);
  useEffect(() => {
    if (draft === null) return undefined;
    const timer = setTimeout(() => setParams({ q: draft }, ""), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  // An Enter that comes before the answer waits for it.
  const entered = useRef<1 | -1>(undefined);
  const isSettled = (): boolean => input.current?.value === query && !busy;
  useEffect(() => {
    if (!isSettled() || !entered.current) return;
    onStep(entered.current);
    entered.current = undefined;
  });
  useKeys({ "/": () => input.current?.select() });

  function onKeyDown(event: KeyboardEvent<HTMLInputElement>): void {
    const by = event.shiftKey ? -1 : 1;
    if (event.key === "Enter" && isSettled()) onStep(by);
    else if (event.key === "Enter") entered.current = by;
    if (event.key !== "Escape") return;
    // The browser would clear the box. Leaving it as it is lets n and p go on through the matches.
    event.preventDefault();
    event.currentTarget.blur();
  }

  return (
    <div role="search" className="flex min-w-0 flex-1 items-center gap-1">
      <label className="relative min-w-24 flex-1 sm:max-w-80">
        <Magnifier aria-hidden className="pointer-events-none absolute top-2 left-2 size-4 text-muted" />
        <input
          ref={input}
          type="search"
          aria-label="Search the plan"
          placeholder="Search every line"
          maxLength={MAX_QUERY_LENGTH}
          spellCheck={false}
          autoCapitalize="off"
          defaultValue={query}
          onChange={(event) => setDraft(event.target.value)}
          onKeyDown={onKeyDown}
          className="field h-8! w-full pl-7!"
        />
      </label>
      <span role="status" className="px-1 text-xs whitespace-nowrap text-muted tabular-nums">
        {status}
      </span>
      {canStep && (
        <>
          <Button size="small" variant="quiet" aria-label="Previous match" onClick={() => onStep(-1)}>
            <ChevronUp aria-hidden className="size-4" />
          </Button>
          <Button size="small" variant="quiet" aria-label="Next match" onClick={() => onStep(1)}>
            <ChevronDown aria-hidden className="size-4" />
          </Button>
        </>
      )}
    </div>
  );
}

/** Of `total` matches, `steps` can be stepped through. The reader is at number `at` of those, from 0, or at none. */
export function matchStatus(total: number, steps: number, at: number): string {
  if (at < 0) return counted(total, "match", "matches");
  return `${grouped(at + 1)} of ${grouped(steps)}${total > steps ? ` (${grouped(total)} in all)` : ""}`;
}
