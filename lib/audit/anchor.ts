import type { Head } from "./chain";

/** A head as a commit carries it. `url` is the installation's address. */
export interface Anchor extends Head {
  url: string;
}

export const ANCHOR_TRAILER = "Countersign-Audit:";

// A squash may indent the messages that it joins. What users wrote is always behind a `>` or in quotes.
const ANCHOR_LINE = /^[ \t]*Countersign-Audit: ([0-9a-f]{16}) ([1-9]\d{0,14}) ([0-9a-f]{64}) (\S+)[ \t\r]*$/;

export function anchorLine({ trail, seq, hash, url }: Anchor): string {
  return `${ANCHOR_TRAILER} ${trail} ${seq} ${hash} ${url}`;
}

/** For a commit's message, and for a pull request's body, which a squash may take in its place. */
export function withAnchor(text: string, line: string | undefined): string {
  if (line === undefined) return text;
  const endsInTrailer = /\nCountersign-[\w-]+: .*$/.test(text.trimEnd());
  return `${text.trimEnd()}${endsInTrailer ? "\n" : "\n\n"}${line}\n`;
}

export function anchorsIn(message: string): Anchor[] {
  return message.split("\n").flatMap((line) => {
    const [, trail, seq, hash, url] = ANCHOR_LINE.exec(line) ?? [];
    return trail && hash && url ? [{ trail, seq: Number(seq), hash, url }] : [];
  });
}
