import type { Refusal } from "@/lib/store/guard";

export const UNSEALED_FLAG =
  "It passed the guard under an approval that Countersign did not seal, so nothing shows that it is the plan that was read.";

export const PUT_OFF =
  "The last approval is still in the cluster. The new code is planned once its release arrives, or after Plan again.";

/** Why a plan was stopped. It names no resource, since it goes to the stack's status and to channels. */
export function refusalReason({ cause, looksAlike }: Pick<Refusal, "cause" | "looksAlike">): string {
  switch (cause) {
    case "differs":
      return looksAlike
        ? "The plan differs from the one that was reviewed, in a value that is masked."
        : "The plan differs from the one that was reviewed.";
    case "spent":
      return "The plan was made under an approval that has ended or was withdrawn.";
    case "unsealed":
      return "The approval was not sealed by Countersign, and the guard is set to refuse those.";
  }
}
