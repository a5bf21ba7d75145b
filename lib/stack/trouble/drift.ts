import { headOf } from "@/lib/plan/head";
import type { Plan } from "@/lib/plan/model";
import { readPlan } from "@/lib/plan/read";
import { entriesOf } from "@/lib/plan/review/entries";
import type { Entry } from "@/lib/plan/review/entry";
import { excerptOf } from "@/lib/plan/review/excerpt";
import { printAttributes } from "@/lib/plan/review/print";
import { type Excerpt, isGap } from "@/lib/plan/review/row";

export interface DriftedChange {
  entry: Entry;
  excerpt: Excerpt;
  /** Every line, where the excerpt folds some away. */
  whole: Excerpt["parts"] | null;
}

export interface Drift {
  /** What an apply would do to bring the resources back to the code. */
  changes: DriftedChange[];
  /** The controller cut the text, so there may be more. */
  isCut: boolean;
  /** Some of the text that we have is not among `changes`. */
  isPartlyRead: boolean;
}

const NAMED_IN_SUMMARY = 3;

/** Half a line could pass for a whole value, so a cut text is read up to its last line end. */
function planIn(message: string, isCut: boolean): Plan | null {
  const read = readPlan(Buffer.from(isCut ? message.slice(0, message.lastIndexOf("\n") + 1) : message));
  return read.ok ? read.value.plan : null;
}

/** `message` is that of a drifted stack, masked. */
export function readDrift(message: string, isCut: boolean): Drift {
  const plan = planIn(message, isCut);
  if (!plan) return { changes: [], isCut, isPartlyRead: true };
  const changes = entriesOf(headOf(plan)).map((entry): DriftedChange => {
    const diffs = entry.section === "outputs" ? plan.outputs : plan[entry.section][entry.position]?.attributes;
    const printout = printAttributes(diffs ?? []);
    const excerpt = excerptOf(printout);
    const whole = excerpt.parts.some(isGap) ? excerptOf(printout, [[1, printout.rows.length + 1]]).parts : null;
    return { entry, excerpt, whole };
  });
  return { changes, isCut, isPartlyRead: plan.unparsed.length > 0 || (!plan.complete && !isCut) };
}

/** What drifted, in one line. */
export function driftSummary(message: string, isCut: boolean): string {
  const plan = planIn(message, isCut);
  const named = plan ? [...plan.changes, ...plan.outside].map(({ address }) => address) : [];
  const addresses = [...new Set([...named, ...(plan?.outputs.length ? ["outputs"] : [])])];
  if (addresses.length === 0) return "The controller doesn't say what drifted";
  const more = addresses.length - NAMED_IN_SUMMARY;
  const rest = more > 0 ? ` and ${isCut ? "at least " : ""}${more} more` : isCut ? " and maybe more" : "";
  return addresses.slice(0, NAMED_IN_SUMMARY).join(", ") + rest;
}
