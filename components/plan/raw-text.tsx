"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type CSSProperties, type ReactNode, useEffect, useRef } from "react";
import { api } from "@/components/ui/api";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { VisibleText } from "@/components/ui/visible-text";
import { TEXT_ANCHOR } from "@/lib/plan/review/entry";
import { grouped } from "@/lib/plan/review/wording";
import type { TextPage } from "@/lib/review/plan-review";
import { Chunks } from "./chunks";
import { LineNumber } from "./line";
import { MarkedText, MarkMatches } from "./marked-text";
import { MissingLine } from "./missing-line";
import { matchStatus, SearchBox } from "./search-box";
import { type Source, sourcePath } from "./source";
import { setParams } from "./url-state";
import { useKeys } from "./use-keys";
import type { Jump } from "./use-navigation";
import { useSearch } from "./use-search";
import "./lines.css";

const PAGE_LINES = 2000;
/** A guarded plan's text is compared just after the plan is archived. One that is not by then may never be. */
const WAIT_FOR_TEXT = { everyMs: 2000, times: 15 };

interface RawTextProps {
  source: Source;
  query: string;
  /** The line to show. The page is the one that holds it. */
  jump: Jump | undefined;
  onJump(line: number): void;
}

/** The masked text as it was stored, a page at a time. */
export function RawText({ source, query, jump, onJump }: RawTextProps): ReactNode {
  const from = Math.floor(((jump?.line ?? 1) - 1) / PAGE_LINES) * PAGE_LINES + 1;
  const { data, error, refetch } = useQuery({
    queryKey: ["plan-text", source, from],
    queryFn: () => api<TextPage>(sourcePath(source, "text", { from: String(from), count: String(PAGE_LINES) })),
    placeholderData: keepPreviousData,
    staleTime: ({ state }) => (state.data?.storedText?.isAttached === false ? 0 : Infinity),
    refetchInterval: ({ state: { data, dataUpdateCount } }) =>
      data?.storedText?.isAttached === false &&
      !data.storedText.problem &&
      dataUpdateCount < WAIT_FOR_TEXT.times &&
      WAIT_FOR_TEXT.everyMs,
  });
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!jump?.inPlace) body.current?.querySelector("[data-target]")?.scrollIntoView({ block: "center" });
  }, [data, jump]);

  if (error) {
    return (
      <Notice tone="danger" role="alert" title="The text could not be loaded">
        {error.message}
        <Button size="small" className="self-start" onClick={() => refetch()}>
          Try again
        </Button>
      </Notice>
    );
  }
  if (!data) return <p className="text-muted">Loading the text…</p>;

  const lines = data.lines.map((text, index) => {
    const line = data.from + index;
    return (
      <div key={line} className="line" data-target={line === jump?.line || undefined}>
        <LineNumber anchor={TEXT_ANCHOR} line={line} />
        <i />
        <code>
          <MarkedText text={text} />
        </code>
      </div>
    );
  });
  const gutter = { "--gutter": `${String(data.total).length + 2}ch` } as CSSProperties;
  return (
    <section aria-label="Raw text" className="rounded-lg border bg-surface">
      <h2 className="sr-only">Raw text</h2>
      {data.storedText && <Origin planId={source.planId} {...data.storedText} />}
      <Pager page={data} onJump={onJump}>
        <TextSearch key={data.total} {...{ source, query, jump, onJump }} />
        {jump?.line !== undefined && jump.line > data.total && (
          <div className="order-last -mx-3 -mb-1.5 grow basis-full">
            <MissingLine line={jump.line} total={data.total} of="text" />
          </div>
        )}
      </Pager>
      <div ref={body} className="lines py-1" style={gutter}>
        <MarkMatches query={query}>
          <Chunks lines={lines} />
        </MarkMatches>
      </div>
    </section>
  );
}

function TextSearch({ source, query, jump, onJump }: RawTextProps): ReactNode {
  const { hits, busy, progress, error } = useSearch(source, query, "text");
  const { lines = [], count = 0 } = hits?.get(TEXT_ANCHOR) ?? {};
  const at = jump?.line ?? 0;
  const step = (by: 1 | -1): void => {
    const next =
      by > 0 ? (lines.find((line) => line > at) ?? lines[0]) : (lines.findLast((line) => line < at) ?? lines.at(-1));
    if (next !== undefined) onJump(next);
  };
  useKeys({ n: () => step(1), p: () => step(-1), x: () => setParams({ q: "" }) });
  const found = hits ? matchStatus(count, lines.length, lines.indexOf(at)) : "";
  const status = busy ? progress : error ? "The search failed" : found;
  return (
    <div className="flex min-w-64 flex-1">
      <SearchBox {...{ query, status, busy }} canStep={lines.length > 0} onStep={step} />
    </div>
  );
}

function Origin({ planId, isAttached, problem }: NonNullable<TextPage["storedText"]> & { planId: string }): ReactNode {
  return (
    <p className="border-b px-3 py-1.5 text-xs wrap-anywhere text-muted">
      {isAttached ? (
        <>
          This is the text that the controller stored. It says the same as{" "}
          <a href={`/api/v1/plans/${planId}/download?form=reviewed`} download className="link">
            the JSON that the guard received
          </a>
          .
        </>
      ) : (
        <>
          This is the JSON that the guard received.{" "}
          <VisibleText text={problem ?? "No stored text has been compared with it."} />
        </>
      )}
    </p>
  );
}

interface PagerProps extends Pick<RawTextProps, "onJump"> {
  page: TextPage;
  children: ReactNode;
}

function Pager({ page: { from, lines, total }, onJump, children }: PagerProps): ReactNode {
  const last = from + lines.length - 1;
  const [first, end, all] = [from, last, total].map(grouped);
  return (
    <div className="sticky top-0 z-10 flex flex-wrap items-center gap-2 rounded-t-lg border-b bg-surface px-3 py-1.5 text-xs">
      {children}
      <p className="text-muted">
        {lines.length > 0 ? `Lines ${first} to ${end} of ${all}` : `The text has only ${all} lines`}, with secrets
        masked
      </p>
      {lines.length < total && (
        <>
          <form action={(form) => onJump(Number(form.get("line")))}>
            <input
              name="line"
              type="number"
              min={1}
              max={total}
              required
              aria-label="Go to line"
              placeholder="Go to line"
              className="field h-7! w-28"
            />
          </form>
          <Button size="small" disabled={from === 1} onClick={() => onJump(Math.min(from - PAGE_LINES, total))}>
            Previous
          </Button>
          <Button size="small" disabled={last >= total} onClick={() => onJump(last + 1)}>
            Next
          </Button>
        </>
      )}
    </div>
  );
}
