"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef } from "react";
import { api } from "@/components/ui/api";
import { Button } from "@/components/ui/button";
import type { Entry } from "@/lib/plan/review/entry";
import { type Excerpt, isGap, type Span } from "@/lib/plan/review/row";
import { newestThatFit, writeSpans } from "@/lib/plan/review/spans";
import { counted } from "@/lib/plan/review/wording";
import { DiffLines } from "./diff-lines";
import { GistList } from "./gist-list";
import { MissingLine } from "./missing-line";
import { type Source, sourcePath } from "./source";
import { isDue, type Jump } from "./use-navigation";

/** How many of a change's matches are unfolded before anyone steps to them. */
const FIRST_MATCHES = 5;

export interface BodyProps {
  source: Source;
  entry: Entry;
  /** Sent with the page. */
  first: Excerpt | undefined;
  unfolded: Span[] | undefined;
  matches: number[] | undefined;
  jump: Jump | undefined;
  split: boolean;
  onUnfold(anchor: string, spans: Span[]): void;
}

/** A guess, for a body that has not loaded. Long changes come folded. */
export function bodyHeight({ size }: Entry): number {
  return Math.min(size, 25) * 20 + 8;
}

export function ChangeBody({ source, entry, first, unfolded, matches, jump, split, onUnfold }: BodyProps): ReactNode {
  const around = (matches ?? []).filter((line) => line > 0).slice(0, FIRST_MATCHES);
  const spans = [...around.map((line): Span => [Math.max(1, line - 1), line + 2]), ...(unfolded ?? [])];
  const unfold = writeSpans(newestThatFit(spans));
  const { data, error, refetch } = useQuery({
    queryKey: ["plan-lines", source, entry.anchor, unfold],
    queryFn: () => api<Excerpt>(sourcePath(source, "lines", { change: entry.anchor, unfold })),
    initialData: unfold === "" ? first : undefined,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });

  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const line = body.current?.querySelector("[data-target]");
    if (line && isDue(jump, "line")) line.scrollIntoView({ block: "center" });
  }, [data, jump]);

  if (error) {
    return (
      <p role="alert" className="flex flex-wrap items-center gap-2 px-3 py-2 text-danger">
        These lines could not be loaded. {error.message}
        <Button size="small" onClick={() => refetch()}>
          Try again
        </Button>
      </p>
    );
  }
  const excerpt = data ?? first;
  if (!excerpt) {
    return (
      <p aria-busy style={{ height: bodyHeight(entry) }} className="px-3 py-1 text-xs leading-5 text-muted">
        Loading about {counted(entry.size, "line")}…
      </p>
    );
  }
  const last = excerpt.parts.at(-1);
  if (!last) return <p className="px-3 py-2 text-xs text-muted">The plan shows no attributes.</p>;
  const total = isGap(last) ? last.from + last.count - 1 : last.line;
  return (
    <div ref={body}>
      {jump?.line !== undefined && jump.line > total && <MissingLine line={jump.line} total={total} of="change" />}
      {excerpt.gists.map((gist, index) => (
        <GistList key={index} anchor={entry.anchor} gist={gist} />
      ))}
      <DiffLines
        anchor={entry.anchor}
        parts={excerpt.parts}
        split={split}
        targetLine={jump?.line}
        onUnfold={onUnfold}
      />
    </div>
  );
}
