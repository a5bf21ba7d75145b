import type { z } from "zod";
import { fail, type Failure } from "@/lib/outcome";
import type { Draft } from "@/lib/proposal/draft";
import { CHANGED, previewOf } from "@/lib/proposal/preview";
import type { Cast } from "@/lib/rules/cast";
import { sha256 } from "@/lib/sha256";
import type { Stack } from "@/lib/stack/stack";
import type { User } from "@/lib/user";
import type { Approval } from "./records";
import type * as schema from "./schema";

/** What the caller was shown. A click that would do anything else is refused, and records no vote. */
export type Previewed = z.output<typeof schema.previewed>;

export type SpecMark = z.output<typeof schema.specMark>;

/** What a spec says of a plan that the plan itself may not show. Approving, holding and suspending leave it as it is. */
export function specMarkOf({ workspace, path, destinationHash, previewHash }: Stack): SpecMark {
  const short = (hash: string): string => sha256(hash).slice(0, 16);
  return { workspace, path, destination: short(destinationHash), whole: short(previewHash) };
}

function specDifference(read: SpecMark, now: SpecMark): string | null {
  const named = (["workspace", "path"] as const).filter((field) => read[field] !== now[field]);
  if (named.length > 0) return named.map((one) => `its ${one} was "${read[one]}" and is "${now[one]}"`).join(", and ");
  if (read.destination !== now.destination) return "it names another backend, account or runner";
  return read.whole === now.whole ? null : "its variables or other settings differ";
}

export function whySpecChanged(previewed: Previewed | undefined, stack: Stack | undefined): Failure | null {
  const difference = previewed?.spec && stack && specDifference(previewed.spec, specMarkOf(stack));
  if (!difference) return null;
  const detail = `The stack's spec has changed since you read this plan: ${difference}. A plan doesn't show all of that. Look at the manifest, and read the plan again.`;
  return fail("stale", detail, { reason: "spec-changed" });
}

/** `cast` is null where no rule applies, and `draft` where nothing goes to Git now. */
export function whyNotAsPreviewed(
  previewed: Previewed | undefined,
  { stack, cast, draft, comment }: { stack: Stack; cast: Cast | null; draft?: Draft; comment: string | undefined },
): Failure | null {
  if (!previewed) return null;
  const changed = (detail: string): Failure => fail("stale", detail, { reason: "changed" });
  const { fingerprint, approves, waives } = previewed;
  const wouldApprove = cast?.assessment.isSatisfied ?? true;
  const waived = cast?.added?.vote.override?.waived ?? [];
  const specChanged = whySpecChanged(previewed, stack);
  if (specChanged) return specChanged;
  if (approves === false && wouldApprove) {
    return changed("Your vote is now the last that is needed, and would approve the plan. It was not recorded.");
  }
  if (approves === true && !wouldApprove) {
    return changed("Your vote would no longer approve the plan, as the rules need others too. It was not recorded.");
  }
  if (waives && waived.some((source) => !waives.includes(source))) {
    return changed(`The override would now set aside ${waived.join(", ")}. It was not recorded.`);
  }
  if (fingerprint !== undefined && draft && fingerprint !== previewOf(draft).fingerprint) return CHANGED;
  const isCommentLost = cast?.added === null && !wouldApprove && isNew(comment, cast.earlier);
  return isCommentLost
    ? fail("stale", "You have voted already, so this comment was not recorded.", { reason: "voted-already" })
    : null;
}

function isNew(comment: string | undefined, recorded: { comment: string | null } | undefined): boolean {
  return Boolean(comment?.trim()) && comment?.trim() !== recorded?.comment;
}

/** Why a click adds nothing to the approval that is under way. Null for a repeat of the click that made it. */
export function whyTooLate(approval: Approval, user: User, comment: string | undefined): string | null {
  const isOwn = approval.by.username === user.username;
  if (isOwn && !isNew(comment, approval)) return null;
  const lost = comment?.trim() ? "this comment was not recorded" : "this click added nothing";
  return `${isOwn ? "You have" : `${approval.by.name} has`} approved this plan already, so ${lost}.`;
}
