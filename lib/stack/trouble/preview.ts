import { hashesOf } from "@/lib/plan/digest";
import type { PlanHead } from "@/lib/plan/model";

/** How a real plan stands to the Branch Planner's plan for a pull request that led to it. */
export type Verdict =
  | "same"
  /** It has every previewed change, and others. */
  | "more"
  /** It does the same things to the same resources, but text and JSON can't be matched value by value. */
  | "same-actions"
  | "differs"
  /** One of them could not be read whole. */
  | "unknown";

/** What is done to each resource and output, with a hash of the values that change. */
function deedsOf({ changes, outputs }: PlanHead): Map<string, string> {
  return new Map([
    ...changes.map(({ address, action, deposed, movedFrom, imported, replaceOrder, keepsOld, shape }) => {
      const deed = JSON.stringify([address, action, deposed, movedFrom, Boolean(imported), replaceOrder, keepsOld]);
      // Text may leave out the id of an import.
      return [deed, `${shape} ${imported?.id}`] as const;
    }),
    ...outputs.map((output) => {
      const deed = JSON.stringify("op" in output ? ["output", output.key, output.op] : output);
      return [deed, hashesOf([output]).shape] as const;
    }),
  ]);
}

/** `preview` is null if it had no changes. */
export function compareWithPreview(preview: PlanHead | null, real: PlanHead): Verdict {
  if (preview === null) return "differs";
  if ([preview, real].some(({ complete, unparsed }) => !complete || unparsed.length > 0)) return "unknown";
  const isOneFormat = preview.format === real.format;
  if (isOneFormat && preview.digest === real.digest) return "same";

  const [previewed, planned] = [deedsOf(preview), deedsOf(real)];
  if ([...previewed.keys()].some((deed) => !planned.has(deed))) return "differs";
  const valuesMatch = [...previewed].every(([deed, shape]) => planned.get(deed) === shape);
  if (planned.size > previewed.size) return valuesMatch ? "more" : "differs";
  // Where two plans of one format have other digests, something in them differs.
  if (isOneFormat) return "differs";
  return valuesMatch ? "same" : "same-actions";
}
