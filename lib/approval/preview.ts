import { formatPatch, structuredPatch } from "diff";
import type { FileEdit } from "@/lib/manifest/tree";
import type { Proposal } from "@/lib/store/records";
import type { Draft } from "./draft";

/** What a click would do, in Git's terms. */
export interface Preview {
  repository: string;
  base: string;
  delivery: Proposal["delivery"];
  /** What the host calls a pull request. */
  noun: string;
  patch: string;
  held: string | null;
  warnings: string[];
}

const CONTEXT_LINES = 3;
const HARMLESS_KEYS =
  "apiVersion|kind|name|namespace|interval|retryInterval|path|branch|tag|commit|approvePlan|storeReadablePlan|suspend|workspace|op";
const HARMLESS_LINE = new RegExp(
  `^[\\s-]*("?[\\w./-]+"?:\\s*[|>{[]?-?|"?(${HARMLESS_KEYS})"?:\\s*[^,{[#]*,?|[\\w./-]+\\.ya?ml|[\\]},]*)\\s*$`,
);

/** The lines around an edit can be variables or backend settings, which hold secrets in clear. */
function maskContext(line: string): string {
  if (!line.startsWith(" ") || HARMLESS_LINE.test(line)) return line;
  return `${/^[\s-]*("?[\w./-]+"?: |# ?)?/.exec(line)?.[0]}…`;
}

const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|(?:[^\s,{}[\]:]|:(?![\s"'{[]|$))+/g;
const AFTER_HARMLESS_KEY = new RegExp(`(^|[\\s{,])"?\\$?(${HARMLESS_KEYS})"?:\\s*$`);

/** A line that we change can hold more than our change: in flow style, in JSON, or as the last line of its file. */
function maskChanged(line: string, carriedOver: Set<string>): string {
  const text = line.slice(1);
  if (HARMLESS_LINE.test(text)) return line;
  const masked = text.replace(TOKEN, (token, at: number) => {
    const isKey = text.charAt(at + token.length) === ":";
    const isShown =
      isKey || /^([-#]|""|'')$/.test(token) || AFTER_HARMLESS_KEY.test(text.slice(Math.max(at - 60, 0), at));
    return isShown || !carriedOver.has(token) ? token : "…";
  });
  return line.charAt(0) + masked;
}

function maskHunk(lines: string[]): string[] {
  const tokensOf = (sign: string): string[] =>
    lines.flatMap((line) => (line.startsWith(sign) ? (line.slice(1).match(TOKEN) ?? []) : []));
  const removed = new Set(tokensOf("-"));
  const carriedOver = new Set(tokensOf("+").filter((token) => removed.has(token)));
  return lines.map((line) => (/^[+-]/.test(line) ? maskChanged(line, carriedOver) : maskContext(line)));
}

export function patchOf(edits: FileEdit[]): string {
  return edits
    .map(({ path, before, after }) => {
      const names = [before === null ? "/dev/null" : `a/${path}`, after === null ? "/dev/null" : `b/${path}`] as const;
      const patch = structuredPatch(...names, before ?? "", after ?? "", undefined, undefined, {
        context: CONTEXT_LINES,
      });
      const hunks = patch.hunks.map((hunk) => ({ ...hunk, lines: maskHunk(hunk.lines) }));
      return formatPatch({ ...patch, hunks });
    })
    .join("");
}

export function previewOf({ remote, base, edits, holds, warnings }: Draft): Preview {
  const held = Object.values(holds).at(-1) ?? null;
  const { url, delivery } = remote.config;
  return { repository: url, base, delivery, noun: remote.forge.noun, patch: patchOf(edits), held, warnings };
}
