import type { ReactNode } from "react";

/** Characters that draw nothing, or that reorder their neighbours. Tabs and line feeds are fine. */
const INVISIBLE = /([^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}\p{Cs}\u034f\u115f\u1160\u3164\uffa0])/gu;

function codeOf(character: string): string {
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
}

/** For places that take no markup: titles, labels, and text that another library draws. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, (character) => `<${codeOf(character)}>`);
}

/** Someone else's text, with each control character and direction override shown by its code. */
export function VisibleText({ text }: { text: string }): ReactNode {
  const parts = text.split(INVISIBLE);
  if (parts.length === 1) return text;
  return parts.map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span key={index} className="mx-px rounded-sm border border-warn bg-warn-soft px-0.5 text-[0.85em] text-warn">
        {codeOf(part)}
      </span>
    ),
  );
}
