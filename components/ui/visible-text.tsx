import type { ReactNode } from "react";

/** Characters that draw nothing, or that reorder their neighbours. Tabs and line feeds are fine. */
const INVISIBLE = /([^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}\p{Cs}\u034f\u115f\u1160\u3164\uffa0])/gu;

const EMOJI = String.raw`\p{Extended_Pictographic}`;
const JOINED = String.raw`(?![\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Common}\p{sc=Han}])[\p{L}\p{M}]`;
const RIGHT_TO_LEFT = String.raw`[\p{scx=Arabic}\p{scx=Hebrew}]`;
/** Where such characters are spelling. They can't hide a difference between two names in Latin letters. */
const SPELLING = new RegExp(
  `(${[
    String.raw`(?<=${EMOJI}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=${EMOJI})`,
    // The flags of England, Scotland and Wales.
    String.raw`\u{1f3f4}\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f}`,
    String.raw`(?<=(?!\p{sc=Inherited})${JOINED}\p{M}{0,3})[\u200c\u200d]|[\u200c\u200d](?=(?=\p{L})${JOINED})`,
    String.raw`(?<=${RIGHT_TO_LEFT}[\p{P} ]?)[\u200e\u200f\u061c]|[\u200e\u200f\u061c](?= ?${RIGHT_TO_LEFT})`,
  ].join("|")})`,
  "u",
);

function codeOf(character: string): string {
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
}

/** For places that take no markup: titles, labels, and text that another library draws. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, (character) => `<${codeOf(character)}>`);
}

/** What a person wrote, or their name. It is `VisibleText`, but for what emoji and scripts such as Persian are spelt with. */
export function Prose({ text }: { text: string }): ReactNode {
  return text.split(SPELLING).map((part, index) => (index % 2 === 0 ? <VisibleText key={index} text={part} /> : part));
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
