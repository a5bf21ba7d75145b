import type { z } from "zod";
import { formatPatch, structuredPatch } from "diff";
import type { FileEdit } from "@/lib/manifest/tree";
import { deliveryOf, type Draft } from "./draft";
import { maskHunks } from "@/lib/mask/preview";
import { fail } from "@/lib/outcome";
import { sha256 } from "@/lib/sha256";
import { isOnApprovalsBranch } from "./records";
import type * as schema from "./schema";

/** What a click would do, in Git's terms. */
export type Preview = z.output<typeof schema.gitPreview>;

const CONTEXT_LINES = 3;

export const CHANGED = fail(
  "stale",
  "The change to Git is no longer the one that was shown, so nothing was done. Read it again.",
  { reason: "changed" },
);

export function patchOf(edits: FileEdit[]): string {
  return edits
    .map(({ path, before, after }) => {
      const names = [before === null ? "/dev/null" : `a/${path}`, after === null ? "/dev/null" : `b/${path}`] as const;
      const patch = structuredPatch(...names, before ?? "", after ?? "", undefined, undefined, {
        context: CONTEXT_LINES,
      });
      return formatPatch({ ...patch, hunks: maskHunks(patch.hunks, after ?? "") });
    })
    .join("");
}

/** `depends` is what else the reader went by, and the fingerprint must follow. */
export function previewOf(drafted: Draft, depends: unknown = null): Preview {
  const { remote, base, edits, holds, warnings } = drafted;
  const held = Object.values(holds).at(-1) ?? null;
  const [{ url }, delivery] = [remote.config, deliveryOf(drafted)];
  const shown = { repository: url, base, delivery, noun: remote.forge.noun, patch: patchOf(edits), held, warnings };
  // Line numbers don't count. Nor do the lines around on the approvals branch, which are other stacks' approvals.
  const patch = shown.patch.match(isOnApprovalsBranch(drafted) ? /^[+-].*/gm : /^[ +-].*/gm);
  return { ...shown, fingerprint: sha256(JSON.stringify([{ ...shown, patch }, depends])).slice(0, 32) };
}
