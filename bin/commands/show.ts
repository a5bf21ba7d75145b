import { Client } from "../client/client";
import type { ClientOptions } from "../client/connection";
import { print, printJson } from "../client/output";
import { loadReview, type Review } from "../client/review";
import { reviewText } from "../client/review-text";
import { planIdOf, readTarget } from "../client/target";

/** A branch's name may hold what a shell would run. */
function shellWord(text: string): string {
  return /^[\w@:./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** `--confirm` is left for the reader to type. */
function nextStep({ id, revision, summary, preview, status, rules: { click } }: Review): string[] {
  if (!preview || !status.mayApprove || click?.does === "nothing") return [];
  if (click?.does === "refuse") return [`You can't approve it now. ${click.why ?? "The rules above say why."}`];
  const pinned = revision ? ` --revision ${shellWord(revision)}` : "";
  const confirm = summary.destroy > 0 ? " --confirm STACK_NAME" : "";
  return [`To ${click?.does ?? "approve"}: countersign approve ${id}${pinned}${confirm}`];
}

export async function show(target: string, options: ClientOptions): Promise<void> {
  const client = Client.open(options);
  const review = await loadReview(client, await planIdOf(client, readTarget(target, client.origin)));
  await (options.json ? printJson(review) : print(reviewText(review).concat(nextStep(review))));
}
