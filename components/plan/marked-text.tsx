"use client";

import { createContext, Fragment, type ReactNode, useContext, useState } from "react";
import { VisibleText } from "@/components/ui/visible-text";
import { piecesOf } from "@/lib/plan/review/pieces";
import type { Span } from "@/lib/plan/review/row";
import { matchesIn } from "@/lib/plan/review/search";
import { counted } from "@/lib/plan/review/wording";

/** The search whose matches are marked. */
export const Query = createContext("");

const LONG = 1500;
const ENDS = 300;

/** Text from a plan, with the words that differ and the search's matches marked. */
export function MarkedText({ text, marks = [] }: { text: string; marks?: Span[] }): ReactNode {
  const found = matchesIn(text, useContext(Query));
  if (marks.length + found.length === 0) return <Stretch text={text} />;
  return piecesOf(text, marks, found).map((piece, index) => {
    const stretch = <Stretch text={piece.text} />;
    const content = piece.found ? <mark className="found">{stretch}</mark> : stretch;
    return piece.differs ? <b key={index}>{content}</b> : <Fragment key={index}>{content}</Fragment>;
  });
}

function Stretch({ text }: { text: string }): ReactNode {
  return text.length > LONG ? <LongStretch text={text} /> : <VisibleText text={text} />;
}

/** Only the middle of one stretch is folded, so a mark inside a very long line is never out of sight. */
function LongStretch({ text }: { text: string }): ReactNode {
  const [open, setOpen] = useState(false);
  if (open) return <VisibleText text={text} />;
  const start = text.slice(0, ENDS).replace(/[\uD800-\uDBFF]$/, "");
  const end = text.slice(-ENDS).replace(/^[\uDC00-\uDFFF]/, "");
  return (
    <>
      <VisibleText text={start} />
      <button
        type="button"
        className="mx-1 rounded bg-accent-soft px-1.5 font-sans font-medium text-accent hover:underline"
        onClick={() => setOpen(true)}
      >
        Show {counted(text.length - start.length - end.length, "more character")}
      </button>
      <VisibleText text={end} />
    </>
  );
}
