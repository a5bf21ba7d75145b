import { escapeRegExp } from "@/lib/syntax/data";

/** A test of a file's text. Equal keys mean equal tests. The text is undefined if it can't be read. */
export interface Sieve {
  key: string;
  passes(text: string | undefined): boolean;
}

const ESCAPES = /\\(?:([\\/])|(?:x|u00|U000000)([\da-fA-F]{2})|\r?\n[ \t]*)/g;

/** A text as it is, and with the escapes undone that can hide a word in quotes. Some JSON writers escape every slash. */
export function spellingsOf(text: string): string[] {
  if (!text.includes("\\")) return [text];
  const undo = (_: string, sign = "", code?: string): string => (code ? String.fromCharCode(parseInt(code, 16)) : sign);
  return [text, text.replace(ESCAPES, undo)];
}

export function containing(word: string): Sieve {
  return { key: `has ${word}`, passes: (text) => spellingsOf(text ?? "").some((one) => one.includes(word)) };
}

/** YAML and JSON can spell such a word only as it is, by the codes of its characters, or with an escaped line break. */
const PLAIN_WORD = /^[\w.${}-]+$/;
const ESCAPE = /\\[xuU]|[\w.${}-]\\[\r\n]/;

/** Passes every text whose values may have a kind that ends in one of `kinds`, or one of `words` in them. */
export function mayHold(kinds: readonly string[], words: readonly string[]): Sieve {
  const key = JSON.stringify([kinds, words]);
  if (![...kinds, ...words].every((word) => PLAIN_WORD.test(word))) return { key, passes: () => true };
  let ends: RegExp | undefined;
  const hasKind = (text: string): boolean =>
    kinds.length > 0 && (ends ??= new RegExp(`(?:${kinds.map(escapeRegExp).join("|")})(?!\\w)`)).test(text);
  return {
    key,
    passes: (text) =>
      text === undefined ||
      words.some((word) => text.includes(word)) ||
      hasKind(text) ||
      (text.includes("\\") && ESCAPE.test(text)),
  };
}
