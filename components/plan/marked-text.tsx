"use client";

import { createContext, Fragment, type ReactNode, useContext, useMemo, useState } from "react";
import { VisibleText } from "@/components/ui/visible-text";
import { endsOf, piecesOf } from "@/lib/plan/review/pieces";
import type { Piece, Span } from "@/lib/plan/review/row";
import { matchesIn } from "@/lib/plan/review/search";
import { patternFor, patternForParts } from "@/lib/plan/review/search-pattern";
import { counted } from "@/lib/plan/review/wording";

/** The search whose matches are marked. */
export const Query = createContext<RegExp | null>(null);
/** What is marked in a line whose key and values match only together. */
export const QueryParts = createContext<RegExp | null>(null);

export function MarkMatches({ query, children }: { query: string; children: ReactNode }): ReactNode {
  const [whole, parts] = useMemo(() => [patternFor(query), patternForParts(query)], [query]);
  return (
    <Query value={whole}>
      <QueryParts value={parts}>{children}</QueryParts>
    </Query>
  );
}

interface MarkedTextProps {
  text: string;
  marks?: Span[] | undefined;
  /** In place of both, for a text that came without the middles of its long stretches. `onWhole` asks for those. */
  pieces?: Piece[] | undefined;
  onWhole?(): void;
}

/** Text from a plan, with the words that differ and the search's matches marked. */
export function MarkedText({ text, marks = [], pieces, onWhole }: MarkedTextProps): ReactNode {
  const found = matchesIn(text, useContext(Query));
  if (!pieces && marks.length + found.length === 0 && !endsOf(text)) return <VisibleText text={text} />;
  return (pieces ?? piecesOf(text, marks, found)).map((piece, index) => {
    const stretch = <Stretch piece={piece} onWhole={onWhole} />;
    const content = piece.found ? <mark className="found">{stretch}</mark> : stretch;
    return piece.differs ? <b key={index}>{content}</b> : <Fragment key={index}>{content}</Fragment>;
  });
}

/** Only the middle of one stretch is folded, so a mark inside a very long line is never out of sight. */
function Stretch({ piece, onWhole }: { piece: Piece; onWhole: (() => void) | undefined }): ReactNode {
  const [open, setOpen] = useState(false);
  const ends = piece.ends ?? (open ? null : endsOf(piece.text));
  if (!ends) return <VisibleText text={piece.text} />;
  return (
    <>
      <VisibleText text={ends.start} />
      <button
        type="button"
        className="mx-1 rounded bg-accent-soft px-1.5 font-sans font-medium text-accent hover:underline"
        onClick={() => {
          setOpen(true);
          if (piece.ends) onWhole?.();
        }}
      >
        {open ? "Loading" : "Show"} {counted(ends.between, "more character")}
      </button>
      <VisibleText text={ends.end} />
    </>
  );
}
